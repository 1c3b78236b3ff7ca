apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ordinal-movers
  labels:
    app.kubernetes.io/part-of: csi-ordinal
rules:
  # The admission policies ordinal-movers and ordinal-mover-keys limit these two.
  - apiGroups: [""]
    resources: [pods]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ordinal-movers
  labels:
    app.kubernetes.io/part-of: csi-ordinal
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ordinal-movers}
subjects:
  - {kind: ServiceAccount, name: ordinal-controller, namespace: csi-ordinal}
---
# Each swap's key is derived from this one Secret, so the controller reads no other.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ordinal-movers
  namespace: csi-ordinal
  labels:
    app.kubernetes.io/part-of: csi-ordinal
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [ordinal-mover-root]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ordinal-movers
  namespace: csi-ordinal
  labels:
    app.kubernetes.io/part-of: csi-ordinal
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ordinal-movers}
subjects:
  - {kind: ServiceAccount, name: ordinal-controller, namespace: csi-ordinal}
