# The socket is in a subPath.
# listens: /csi/ordinal-csi.sock
# dials: /run/sockets/csi.sock
# roles: controller
apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller
  namespace: storage
spec:
  selector:
    matchLabels: {app: controller}
  template:
    metadata:
      labels:
        app: controller
    spec:
      serviceAccountName: disk
      containers:
        - name: driver
          image: registry.example/disk:1
          args:
            - --endpoint=unix:///csi/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /csi, subPath: sockets}
        - name: sidecar
          image: registry.example/csi-provisioner:1
          args:
            - --csi-address=/run/sockets/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /run}
      volumes:
        - name: socket
          emptyDir: {}
