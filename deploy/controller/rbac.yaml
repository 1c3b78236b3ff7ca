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
    verbs: [get, list, watch, update, patch, delete, hold-any]
  - apiGroups: [csi-ordinal.io]
    resources: [volumerecords]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [csi-ordinal.io]
    resources: [volumeswaps]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [csi-ordinal.io]
    resources: [volumerollouts]
    verbs: [get, list, watch, delete]
  # The admission policies ordinal-swaps and ordinal-rollouts want this for all namespaces.
  - apiGroups: [csi-ordinal.io]
    resources: [volumeswaps/status, volumerollouts/status]
    verbs: [update]
  # The admission policy ordinal-second-pvs narrows create and delete to second PVs, whose disk belongs to another PV.
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list, watch, create, patch, delete]
  # A swap puts a finalizer on a member's pod, and then evicts or deletes it. Only such pods are watched.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: [""]
    resources: [resourcequotas]
    verbs: [list]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]
  - apiGroups: [""]
    resources: [nodes, namespaces]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [statefulsets, deployments]
    verbs: [get, list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [volumeattachments, storageclasses, csinodes, csidrivers]
    verbs: [get, list, watch]
  - apiGroups: [snapshot.storage.k8s.io]
    resources: [volumesnapshots]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [snapshot.storage.k8s.io]
    resources: [volumesnapshotcontents, volumesnapshotclasses]
    verbs: [get, list]
  # For the metrics on snapshots and schedules. Only the CronJobs of schedules are watched.
  - apiGroups: [snapshot.storage.k8s.io]
    resources: [volumesnapshots, volumesnapshotcontents]
    verbs: [watch]
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [list, watch]
  # Where this kind exists, a validator warns of every data source that no such object registers.
  - apiGroups: [populator.storage.k8s.io]
    resources: [volumepopulators]
    verbs: [create]
  # This policy names the tools image.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies]
    resourceNames: [ordinal-movers]
    verbs: [get]
  # This optional policy sends StatefulSets' new claims to the populator.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingadmissionpolicies, mutatingadmissionpolicybindings]
    resourceNames: [ordinal-populate]
    verbs: [get]
  # A scratch claim's Events say why the driver refused it.
  - apiGroups: [""]
    resources: [events]
    verbs: [list, create, patch]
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
