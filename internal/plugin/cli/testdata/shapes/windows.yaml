# Windows workloads are beside a Linux one.
# listens: /csi/csi.sock
# dials: /csi/csi.sock
# roles: node
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: windows
  namespace: storage
spec:
  selector:
    matchLabels: {app: windows}
  template:
    metadata:
      labels:
        app: windows
    spec:
      serviceAccountName: disk
      nodeSelector: {kubernetes.io/os: windows}
      containers:
        - name: driver
          image: registry.example/disk:1
          args:
            - '--endpoint=unix://C:\csi\csi.sock'
          volumeMounts:
            - {name: socket, mountPath: 'C:\csi'}
        - name: sidecar
          image: registry.example/csi-node-driver-registrar:1
          args:
            - '--csi-address=unix://C:\csi\csi.sock'
          volumeMounts:
            - {name: socket, mountPath: 'C:\csi'}
      volumes:
        - name: socket
          hostPath: {path: 'C:\var\lib\kubelet\plugins\disk'}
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
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: host-process
  namespace: storage
spec:
  selector:
    matchLabels: {app: host-process}
  template:
    metadata:
      labels:
        app: host-process
    spec:
      serviceAccountName: disk
      hostNetwork: true
      securityContext:
        windowsOptions: {hostProcess: true}
      containers:
        - name: driver
          image: registry.example/disk:1
          args:
            - --node
        - name: sidecar
          image: registry.example/csi-node-driver-registrar:1
          args:
            - '--csi-address=unix://C:\csi\csi.sock'
