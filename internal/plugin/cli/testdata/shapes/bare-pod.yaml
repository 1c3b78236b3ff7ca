# A Pod, with no labels.
# listens: /csi/csi.sock
# dials: /csi/csi.sock
# roles: controller
apiVersion: v1
kind: Pod
metadata:
  name: controller
  namespace: storage
spec:
  serviceAccountName: disk
  containers:
    - name: driver
      image: registry.example/disk:1
      args:
        - --endpoint=unix:///csi/csi.sock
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
