# Roles for people; nothing is bound to them. None includes another, so bind an operator to
# the first two and an admin to all three. Under a RoleBinding, the rules on cluster-scoped kinds do
# nothing, and the plugin says what it could not see.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ordinal-viewer
  labels:
    app.kubernetes.io/part-of: csi-ordinal
rules:
  - apiGroups: [csi-ordinal.io]
    resources: [volumerecords, volumeholds, volumeswaps, volumerollouts]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [persistentvolumes, persistentvolumeclaims, pods, nodes, namespaces, events, resourcequotas]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [statefulsets, deployments]
    verbs: [get, list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, csidrivers, csinodes, volumeattachments]
    verbs: [get, list, watch]
  - apiGroups: [snapshot.storage.k8s.io]
    resources: [volumesnapshots, volumesnapshotcontents, volumesnapshotclasses]
    verbs: [get, list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list]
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
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [ordinal-controller]
    verbs: [get, list] # a list by name finds a controller in any namespace
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ordinal-operator
  labels:
    app.kubernetes.io/part-of: csi-ordinal
rules:
  # snapshot, restore, move and undo. A swap stops a member's pod and replaces its claims.
  - apiGroups: [csi-ordinal.io]
    resources: [volumeswaps]
    verbs: [create, delete]
  # resize, evacuate, and move of several members. pause, resume and cancel patch a rollout.
  - apiGroups: [csi-ordinal.io]
    resources: [volumerollouts]
    verbs: [create, patch, delete]
  # patch confirms a snapshot that was taken under a hook. The hook also needs pods/exec, which no role here gives.
  - apiGroups: [snapshot.storage.k8s.io]
    resources: [volumesnapshots]
    verbs: [create, patch, delete]
  # The snapshot of an in-tree PV is taken from a stand-in claim, which the controller deletes.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ordinal-admin
  labels:
    app.kubernetes.io/part-of: csi-ordinal
rules:
  # Ending a hold, purging a kept volume, and letting another namespace have one.
  - apiGroups: [csi-ordinal.io]
    resources: [volumeholds]
    verbs: [delete, hold-any]
  - apiGroups: [csi-ordinal.io]
    resources: [volumerecords]
    verbs: [update, patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
