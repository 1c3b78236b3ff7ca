# Controller and node share a pod.
# listens: /csi/csi.sock
# dials: /csi/csi.sock
# roles: both both controller
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: all
  namespace: storage
spec:
  selector:
    matchLabels: {app: all}
  template:
    metadata:
      labels:
        app: all
    spec:
      serviceAccountName: disk
      containers:
        - name: driver
          image: registry.example/disk:1
          args:
            - --endpoint=unix:///csi/csi.sock
            - --drivername=disk.example.com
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
        - name: provisioner
          image: registry.example/csi-provisioner:1
          args:
            - --csi-address=/csi/csi.sock
          volumeMounts:
            - {name: socket, mountPath: /csi}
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
        - name: provisioner
          image: registry.example/csi-provisioner:1
          args:
            - --csi-address=/csi/csi.sock
            - --node-deployment
          volumeMounts:
            - {name: socket, mountPath: /csi}
      volumes:
        - name: socket
          hostPath: {path: /var/lib/kubelet/plugins/disk.example.com}
        - name: registry
          hostPath: {path: /var/lib/kubelet/plugins_registry}
        - name: kubelet
          hostPath: {path: /var/lib/kubelet}
---
apiVersion: apps/v1
kind: StatefulSet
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
            - --endpoint=unix:///csi/csi.sock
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
          emptyDir: {}
