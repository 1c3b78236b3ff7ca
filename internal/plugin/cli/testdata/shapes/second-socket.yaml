# A second socket is in the same folder, and a namesake on another volume.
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
        - name: driver
          image: registry.example/disk:1
          args:
            - --endpoint=unix:///csi/csi.sock
            - --addons=unix:///csi/addons.sock
            - --mounter=unix:///mounter/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: mounter, mountPath: /mounter}
        - name: sidecar
          image: registry.example/csi-provisioner:1
          args:
            - --csi-address=/csi/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /csi}
      volumes:
        - name: socket
          emptyDir: {}
        - name: mounter
          emptyDir: {}
