# A relay serves the sidecars' socket, and passes calls on to the true driver. The relay is what gets wrapped.
# listens: /csi/ordinal-csi.sock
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
        - name: backend
          image: registry.example/disk:1
          args:
            - --socket=/csi/csi.sock.behind
            - --driver-name=disk.example.com
          securityContext: {privileged: true}
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: kubelet, mountPath: /var/lib/kubelet, mountPropagation: Bidirectional}
        - name: driver
          image: registry.example/relay:1
          env:
            - name: FROM
              value: unix:///csi/csi.sock
            - name: TO
              value: unix:///csi/csi.sock.behind
          volumeMounts:
            - {name: socket, mountPath: /csi}
        - name: sidecar
          image: registry.example/csi-node-driver-registrar:1
          args:
            - --csi-address=/csi/csi.sock
            - --kubelet-registration-path=/var/lib/kubelet/plugins/disk.example.com/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /csi}
      volumes:
        - name: socket
          hostPath: {path: /var/lib/kubelet/plugins/disk.example.com}
        - name: kubelet
          hostPath: {path: /var/lib/kubelet}
