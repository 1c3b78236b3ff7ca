# The driver calls its own flag --csi-address, as the sidecars do.
# listens: /csi/csi.sock
# dials: /csi/csi.sock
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
            - --csi-address=unix:///csi/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /csi}
        - name: sidecar
          image: registry.example/csi-provisioner:1
          args:
            - --csi-address=/csi/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /csi}
      volumes:
        - name: socket
          emptyDir: {}
