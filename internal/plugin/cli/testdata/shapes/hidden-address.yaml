# The sidecar's address comes from a ConfigMap too.
# listens: /csi/csi.sock
# dials: /csi/csi.sock
# roles: controller
# flags: --csi-address=/csi/csi.sock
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
          env:
            - name: CSI_ENDPOINT
              valueFrom:
                configMapKeyRef: {name: disk, key: endpoint}
          volumeMounts:
            - {name: socket, mountPath: /csi}
        - name: sidecar
          image: registry.example/csi-provisioner:1
          args:
            - --csi-address=$(ADDRESS)
          env:
            - name: ADDRESS
              valueFrom:
                configMapKeyRef: {name: disk, key: address}
          volumeMounts:
            - {name: socket, mountPath: /csi}
      volumes:
        - name: socket
          emptyDir: {}
