# Shell scripts start the programs.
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
          command: [/bin/sh, -ec]
          args:
            - |
              mkdir -p "$DIR/locks"
              exec disk --endpoint="unix://${DIR}/csi.sock" \
                --v=2
          env:
            - name: DIR
              value: /csi
          volumeMounts:
            - {name: socket, mountPath: /csi}
        - name: sidecar
          image: registry.example/tools:1
          command: [sh, -c, "exec csi-provisioner --csi-address $ADDRESS --leader-election"]
          env:
            - name: ADDRESS
              value: /csi/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /csi}
      volumes:
        - name: socket
          emptyDir: {}
