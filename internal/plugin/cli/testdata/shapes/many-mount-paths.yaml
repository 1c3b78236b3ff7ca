# Each container mounts the volume somewhere else.
# listens: /srv/sockets/csi.sock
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
            - --endpoint=unix:///srv/sockets/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /srv/sockets/}
        - name: sidecar
          image: registry.example/csi-provisioner:1
          args:
            - --csi-address=/csi/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /csi/}
        - name: probe
          image: registry.example/livenessprobe:1
          args:
            - --csi-address=/probe/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /probe}
      volumes:
        - name: socket
          emptyDir: {}
