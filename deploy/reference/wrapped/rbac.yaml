apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: csi-reference-ordinal-proxy-node
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: ordinal-proxy-node
subjects:
  - kind: ServiceAccount
    name: node
    namespace: csi-reference
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: csi-reference-ordinal-proxy-controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: ordinal-proxy-controller
subjects:
  - kind: ServiceAccount
    name: controller
    namespace: csi-reference
