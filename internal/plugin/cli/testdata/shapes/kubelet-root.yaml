# Kubelet's root is elsewhere, and the driver mounts two parts of it.
# listens: /csi/csi.sock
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
            - --endpoint=unix:///csi/csi.sock
          securityContext: {privileged: true}
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: pods, mountPath: /var/lib/k0s/kubelet/pods, mountPropagation: Bidirectional}
            - {name: staging, mountPath: /var/lib/k0s/kubelet/plugins/kubernetes.io/csi, mountPropagation: Bidirectional}
            - {name: dev, mountPath: /dev}
        - name: sidecar
          image: registry.example/csi-node-driver-registrar:1
          args:
            - --csi-address=/csi/csi.sock
            - --kubelet-registration-path=/var/lib/k0s/kubelet/plugins/disk.example.com/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: registry, mountPath: /registration}
      volumes:
        - name: socket
          hostPath: {path: /var/lib/k0s/kubelet/plugins/disk.example.com}
        - name: registry
          hostPath: {path: /var/lib/k0s/kubelet/plugins_registry}
        - name: pods
          hostPath: {path: /var/lib/k0s/kubelet/pods}
        - name: staging
          hostPath: {path: /var/lib/k0s/kubelet/plugins/kubernetes.io/csi}
        - name: dev
          hostPath: {path: /dev}
