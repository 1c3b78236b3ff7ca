# The objects are in a List.
# listens: /csi/csi.sock
# dials: /csi/csi.sock
# roles: node
apiVersion: v1
kind: List
items:
- apiVersion: storage.k8s.io/v1
  kind: CSIDriver
  metadata:
    name: disk.example.com
  spec:
    attachRequired: false
- apiVersion: apps/v1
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
