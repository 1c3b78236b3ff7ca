# The usual shape, written with anchors and merge keys.
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata:
  name: disk.example.com
spec:
  attachRequired: false
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: &name controller
  namespace: storage
spec:
  selector:
    matchLabels: &labels
      app: *name
  template:
    metadata:
      labels: *labels # shared with the selector
    spec:
      serviceAccountName: disk
      containers:
        - &driver
          name: driver
          image: registry.example/disk:1
          args: [--endpoint=$(CSI_ENDPOINT)]
          env: [{name: CSI_ENDPOINT, value: "unix:///csi/csi.sock"}]
          volumeMounts:
            - {name: socket, mountPath: /csi}
        # Sidecars follow.
        - <<: *driver
          name: sidecar
          image: registry.example/csi-provisioner:1
          args: [--csi-address=$(ADDRESS)]
          env: [{name: ADDRESS, value: /csi/csi.sock}]
      volumes:
        - name: socket
          emptyDir: {}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: node
  namespace: storage
spec:
  template:
    metadata:
      labels: &labels
        app: node
    spec:
      serviceAccountName: disk
      volumes:
        - name: &socket socket
          hostPath: {path: /var/lib/kubelet/plugins/disk.example.com}
        - name: registry
          hostPath: {path: /var/lib/kubelet/plugins_registry}
        - name: kubelet
          hostPath: {path: &kubelet /var/lib/kubelet}
      containers:
        - name: driver
          image: registry.example/disk:1
          args: [--endpoint=unix:///csi/csi.sock]
          securityContext: {privileged: true}
          volumeMounts:
            - &mount {name: *socket, mountPath: /csi}
            - {name: kubelet, mountPath: *kubelet, mountPropagation: Bidirectional}
        - name: sidecar
          image: registry.example/csi-node-driver-registrar:1
          args:
            - --csi-address=/csi/csi.sock
            - --kubelet-registration-path=/var/lib/kubelet/plugins/disk.example.com/csi.sock
          volumeMounts:
            - *mount
            - {name: registry, mountPath: /registration}
  selector:
    matchLabels: *labels
