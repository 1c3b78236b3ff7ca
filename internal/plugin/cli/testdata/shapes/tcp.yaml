# One workload uses TCP, and is left out.
# listens: /csi/csi.sock
# dials: /csi/csi.sock
# roles: node
# flags: --skip=deployment/controller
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
            - --endpoint=tcp://127.0.0.1:9000
        - name: sidecar
          image: registry.example/csi-provisioner:1
          args:
            - --csi-address=tcp://127.0.0.1:9000
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: node
  namespace: storage
spec:
  selector:
    matchLabels: {app: node}
  template:
    metadata:
      labels:
        app: node
    spec:
      serviceAccountName: disk
      containers:
        - name: driver
          image: registry.example/disk:1
          args:
            - --endpoint=unix:///csi/csi.sock
          securityContext: {privileged: true}
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: kubelet, mountPath: /var/lib/kubelet, mountPropagation: Bidirectional}
        - name: sidecar
          image: registry.example/csi-node-driver-registrar:1
          args:
            - --csi-address=/csi/csi.sock
            - --kubelet-registration-path=/var/lib/kubelet/plugins/disk.example.com/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: registry, mountPath: /registration}
      volumes:
        - name: socket
          hostPath: {path: /var/lib/kubelet/plugins/disk.example.com}
        - name: registry
          hostPath: {path: /var/lib/kubelet/plugins_registry}
        - name: kubelet
          hostPath: {path: /var/lib/kubelet}
