apiVersion: v1
kind: Namespace
metadata:
  name: csi-ordinal
  labels:
    app.kubernetes.io/part-of: csi-ordinal
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
