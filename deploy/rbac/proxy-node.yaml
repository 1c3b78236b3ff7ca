# For the account of a wrapped driver's node pods.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ordinal-proxy-node
  labels:
    app.kubernetes.io/part-of: csi-ordinal
rules:
  # The admission policy ordinal-holds narrows the writes to the node's own holds.
  - apiGroups: [csi-ordinal.io]
    resources: [volumeholds]
    verbs: [get, list, watch, create, update, patch, delete]
  # On a conflict: the volume's PV, its claim, and the mode annotations.
  - apiGroups: [csi-ordinal.io]
    resources: [volumerecords]
    verbs: [list]
  - apiGroups: [""]
    resources: [persistentvolumes, persistentvolumeclaims, namespaces]
    verbs: [get]
  - apiGroups: [storage.k8s.io]
    resources: [csidrivers]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
