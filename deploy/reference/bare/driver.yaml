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
  annotations:
    # True of the driver with the flags that it has here. --stage and some quirks make a fact false.
    csi-ordinal.io/profile: separate-volumes=true,snapshots-outlive-volume=true,never-stages=true
spec:
  attachRequired: false
  volumeLifecycleModes: [Persistent, Ephemeral]
