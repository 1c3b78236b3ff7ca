# The mount path is the host path, and the registrar has a decoy there.
# listens: /var/lib/kubelet/plugins/disk.example.com/node/csi.sock
# dials: /csi/csi.sock
# roles: node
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
            - --csi-socket=/var/lib/kubelet/plugins/disk.example.com/node/csi.sock
          securityContext: {privileged: true}
          volumeMounts:
            - {name: socket, mountPath: /var/lib/kubelet/plugins/disk.example.com/node}
            - {name: kubelet, mountPath: /var/lib/kubelet, mountPropagation: Bidirectional}
        - name: sidecar
          image: registry.example/csi-node-driver-registrar:1
          args:
            - --csi-address=/csi/csi.sock
            - --kubelet-registration-path=/var/lib/kubelet/plugins/disk.example.com/node/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: decoy, mountPath: /var/lib/kubelet/plugins/disk.example.com/node}
      volumes:
        - name: socket
          hostPath: {path: /var/lib/kubelet/plugins/disk.example.com/node/}
        - name: registry
          hostPath: {path: /var/lib/kubelet/plugins_registry}
        - name: kubelet
          hostPath: {path: /var/lib/kubelet}
        - name: decoy
          emptyDir: {}
