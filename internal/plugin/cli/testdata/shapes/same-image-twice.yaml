# Other containers run the driver's image, as a prober and with no socket.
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
        - name: prober
          image: registry.example/disk:1
          args:
            - --type=liveness
            - --endpoint=unix:///csi/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /csi}
        - name: tainter
          image: registry.example/disk:1
          args:
            - --taint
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
