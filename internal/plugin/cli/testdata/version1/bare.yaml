# What the first release wrapped. Never write these two files again: they stand for users' clusters.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller
spec:
  selector:
    matchLabels: {app: controller}
  template:
    metadata:
      labels:
        app: controller
    spec:
      serviceAccount: disk
      initContainers:
      containers:
        - name: driver
          image: registry.example/disk
          args:
            - --endpoint=unix:///csi/csi.sock
          ports:
          volumeMounts:
            - {name: socket, mountPath: /csi}
        - name: sidecar
          image: registry.example/csi-provisioner:1
          args:
            - --csi-address=/csi/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /csi}
      volumes:
        - name: socket
          emptyDir:
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: node
spec:
  selector:
    matchLabels: {app: node}
  template:
    metadata:
      labels:
        app: node
    spec:
      initContainers:
        - name: modules
          image: registry.example/modprobe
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
kind: Deployment
metadata:
  name: renamed
  namespace: storage
spec:
  selector:
    matchLabels: {app: renamed}
  template:
    metadata:
      labels:
        app: renamed
    spec:
      serviceAccountName: disk
      containers:
        - name: driver
          image: registry.example/disk:1
          args:
            - --endpoint=unix:///csi/csi.sock
            - --addons=unix:///csi/addons.sock
            - --mounter=unix:///mounter/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: mounter, mountPath: /mounter}
        - name: sidecar
          image: registry.example/csi-provisioner:1
          args:
            - --csi-address=/csi/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /csi}
      volumes:
        - name: socket
          emptyDir: {}
        - name: mounter
          emptyDir: {}
