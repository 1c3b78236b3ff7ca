# No container can write to its root filesystem, and none in the controller pod is root.
# The driver on a node has to stay root, to mount.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller
  namespace: csi-reference
spec:
  template:
    spec:
      securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: driver
          args: # it shares no file with root's processes
            - --name=reference.csi-ordinal.io
            - --endpoint=unix:///csi/csi.sock
            - --root=/storage
            - --node-id=controller
            - --zone-file=/etc/zone
          securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        - name: provisioner
          securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        - name: attacher
          securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        - name: resizer
          securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        - name: snapshotter
          securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: node
  namespace: csi-reference
spec:
  template:
    spec:
      containers:
        - name: driver
          securityContext: {readOnlyRootFilesystem: true}
        - name: registrar
          securityContext: {readOnlyRootFilesystem: true}
