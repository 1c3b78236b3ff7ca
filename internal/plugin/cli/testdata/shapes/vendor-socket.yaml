# A vendor's helper has a socket and a sidecar of its own, in the driver's folder.
# listens: /csi/ordinal-csi.sock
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
        - name: group-snapshotter
          image: registry.example/groups:1
          args:
            - --csi-address=/csi/vendor.sock
          volumeMounts:
            - {name: socket, mountPath: /csi}
        - name: sidecar
          image: registry.example/csi-provisioner:1
          args:
            - --csi-address=/csi/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /csi}
        - name: helper
          image: registry.example/helper:1
          args:
            - --endpoint=unix:///csi/vendor.sock
          volumeMounts:
            - {name: socket, mountPath: /csi}
        - name: driver
          image: registry.example/disk:1
          args:
            - --endpoint=unix:///csi/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /csi}
      volumes:
        - name: socket
          emptyDir: {}
