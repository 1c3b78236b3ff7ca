apiVersion: v1
kind: Namespace
metadata:
  name: csi-reference
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata:
  name: reference.csi-ordinal.io
spec:
  attachRequired: false
  volumeLifecycleModes: [Persistent, Ephemeral]
