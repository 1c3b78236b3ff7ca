apiVersion: v1
kind: ServiceAccount
metadata:
  name: ordinal-controller
  namespace: csi-ordinal
  labels:
    app.kubernetes.io/part-of: csi-ordinal
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ordinal-controller
  labels:
    app.kubernetes.io/part-of: csi-ordinal
rules:
  # The admission policy ordinal-holds reads "hold-any".
  - apiGroups: [csi-ordinal.io]
    resources: [volumeholds]
    verbs: [get, list, watch, update, delete, hold-any]
  - apiGroups: [csi-ordinal.io]
    resources: [volumerecords]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [""]
    resources: [persistentvolumes, persistentvolumeclaims, nodes]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [get, list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [volumeattachments]
    verbs: [get, list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [list]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ordinal-controller
  labels:
    app.kubernetes.io/part-of: csi-ordinal
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ordinal-controller}
subjects:
  - {kind: ServiceAccount, name: ordinal-controller, namespace: csi-ordinal}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ordinal-controller
  namespace: csi-ordinal
  labels:
    app.kubernetes.io/part-of: csi-ordinal
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ordinal-controller
  namespace: csi-ordinal
  labels:
    app.kubernetes.io/part-of: csi-ordinal
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ordinal-controller}
subjects:
  - {kind: ServiceAccount, name: ordinal-controller, namespace: csi-ordinal}
