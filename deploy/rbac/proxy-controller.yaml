# For the account of a wrapped driver's controller pods.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ordinal-proxy-controller
  labels:
    app.kubernetes.io/part-of: csi-ordinal
rules:
  # The admission policy ordinal-holds reads "hold-attach": this account writes Attach holds only.
  - apiGroups: [csi-ordinal.io]
    resources: [volumeholds]
    verbs: [get, watch, create, update, patch, delete, hold-attach]
  - apiGroups: [csi-ordinal.io]
    resources: [volumerecords]
    verbs: [get, list, create, update, patch]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [persistentvolumes, namespaces]
    verbs: [get]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [list]
  - apiGroups: [storage.k8s.io]
    resources: [csinodes]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [csidrivers, storageclasses]
    verbs: [get]
  - apiGroups: [snapshot.storage.k8s.io]
    resources: [volumesnapshots]
    verbs: [get, list]
  - apiGroups: [snapshot.storage.k8s.io]
    resources: [volumesnapshotcontents, volumesnapshotclasses]
    verbs: [get]
  # A claim's Events show whether the driver was asked for it before it was wrapped.
  - apiGroups: [""]
    resources: [events]
    verbs: [list, create, patch]
