# The sidecars have no address flag, or no arguments.
# listens: /run/csi/socket
# dials: /run/csi/socket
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
          env:
            - name: CSI_ENDPOINT
              value: unix:///run/csi/socket
          volumeMounts:
            - {name: socket, mountPath: /run/csi}
        - name: sidecar
          image: registry.example/csi-provisioner:1
          args:
            - --v=2
          volumeMounts:
            - {name: socket, mountPath: /run/csi}
        - name: probe
          image: registry.example/livenessprobe:1
          volumeMounts:
            - {name: socket, mountPath: /run/csi}
      volumes:
        - name: socket
          emptyDir: {}
