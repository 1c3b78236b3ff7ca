# Only the driver has a user, and the pod is on the node's network.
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
      hostNetwork: true
      containers:
        - name: driver
          image: registry.example/disk:1
          args:
            - --endpoint=unix:///csi/csi.sock
          securityContext: {runAsUser: 65532, runAsGroup: 65532}
          volumeMounts:
            - {name: socket, mountPath: /csi}
        - name: sidecar
          image: registry.example/csi-provisioner:1
          args:
            - --csi-address=/csi/csi.sock
          securityContext:
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: socket, mountPath: /csi}
      volumes:
        - name: socket
          emptyDir: {}
