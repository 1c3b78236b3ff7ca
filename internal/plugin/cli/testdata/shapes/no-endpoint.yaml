# The endpoint is compiled in.
# listens: /run/disk/disk.sock
# dials: /run/disk/disk.sock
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
          command: [disk-controller]
          volumeMounts:
            - {name: socket, mountPath: /run/disk}
        - name: sidecar
          image: registry.example/csi-provisioner:1
          args:
            - --csi-address=/run/disk/disk.sock
          volumeMounts:
            - {name: socket, mountPath: /run/disk}
      volumes:
        - name: socket
          emptyDir: {}
