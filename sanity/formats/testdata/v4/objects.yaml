# never empty
---
apiVersion: v1
kind: Namespace
metadata:
  name: fixtures
spec: {}
status: {}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  annotations:
    csi-ordinal.io/initial-snapshot: latest
    csi-ordinal.io/zones: a,b
  name: db
  namespace: fixtures
  uid: fe165d39-a685-4c5e-8882-1da3720679ad
spec:
  replicas: 0
  selector:
    matchLabels:
      app: db
  serviceName: ""
  template:
    metadata:
      labels:
        app: db
    spec:
      containers:
      - image: app
        name: app
        resources: {}
  updateStrategy: {}
  volumeClaimTemplates:
  - metadata:
      name: data
    spec:
      accessModes:
      - ReadWriteOnce
      resources:
        requests:
          storage: 1Gi
    status: {}
status:
  availableReplicas: 0
  replicas: 0
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshot
metadata:
  annotations:
    csi-ordinal.io/ordinals: 0,1,2
  labels:
    csi-ordinal.io/ordinal: "0"
    csi-ordinal.io/set: db
    csi-ordinal.io/snapshot: old
    csi-ordinal.io/template: data
  name: old-data-db-0
  namespace: fixtures
  uid: 88f7bb4a-5c33-47c4-a0e0-3367cf814d05
spec:
  source:
    persistentVolumeClaimName: data-db-0
status:
  boundVolumeSnapshotContentName: content-88f7bb4a-5c33-47c4-a0e0-3367cf814d05
  creationTime: "2026-12-31T06:28:46Z"
  readyToUse: true
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshotContent
metadata:
  name: content-88f7bb4a-5c33-47c4-a0e0-3367cf814d05
  uid: d0555ac1-1e32-4dbf-bacd-e2de03478666
spec:
  deletionPolicy: Delete
  driver: rig.example
  source:
    volumeHandle: source-of-data-db-0
  sourceVolumeMode: Filesystem
  volumeSnapshotRef:
    name: old-data-db-0
    namespace: fixtures
    uid: 88f7bb4a-5c33-47c4-a0e0-3367cf814d05
status:
  readyToUse: true
  restoreSize: 1073741824
  snapshotHandle: handle-old-data-db-0
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshot
metadata:
  annotations:
    csi-ordinal.io/ordinals: 0,1,2
  labels:
    csi-ordinal.io/ordinal: "1"
    csi-ordinal.io/set: db
    csi-ordinal.io/snapshot: old
    csi-ordinal.io/template: data
  name: old-data-db-1
  namespace: fixtures
  uid: cdb2b37d-2822-4234-9bd1-3d1e07450d88
spec:
  source:
    persistentVolumeClaimName: data-db-1
status:
  boundVolumeSnapshotContentName: content-cdb2b37d-2822-4234-9bd1-3d1e07450d88
  creationTime: "2026-12-31T06:28:46Z"
  readyToUse: true
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshotContent
metadata:
  name: content-cdb2b37d-2822-4234-9bd1-3d1e07450d88
  uid: bc37a5fa-86f9-4b2a-a052-adb2b2eb1201
spec:
  deletionPolicy: Delete
  driver: rig.example
  source:
    volumeHandle: source-of-data-db-1
  sourceVolumeMode: Filesystem
  volumeSnapshotRef:
    name: old-data-db-1
    namespace: fixtures
    uid: cdb2b37d-2822-4234-9bd1-3d1e07450d88
status:
  readyToUse: true
  restoreSize: 1073741824
  snapshotHandle: handle-old-data-db-1
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  labels:
    app: db
  name: data-db-0
  namespace: fixtures
  uid: c27ed481-1646-4d2c-8d7a-b2b5428310e0
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
status: {}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  labels:
    app: db
  name: data-db-2
  namespace: fixtures
  uid: 64e45052-bc1b-443f-b37a-bbfceb60663b
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
status: {}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  labels:
    app: db
  name: data-db-4
  namespace: fixtures
  uid: 691c634c-f8b7-4e3a-9873-2d75b986df60
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
status: {}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  labels:
    app: db
  name: data-db-1
  namespace: fixtures
  uid: 86d0848b-6cde-49bf-ab61-e0c6bafec47f
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
status: {}
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshot
metadata:
  annotations:
    csi-ordinal.io/ordinals: 0,1,2
  labels:
    csi-ordinal.io/ordinal: "0"
    csi-ordinal.io/set: db
    csi-ordinal.io/snapshot: new
    csi-ordinal.io/template: data
  name: new-data-db-0
  namespace: fixtures
  uid: 3bee811e-4126-497f-a1eb-40eef89ce2e1
spec:
  source:
    persistentVolumeClaimName: data-db-0
status:
  boundVolumeSnapshotContentName: content-3bee811e-4126-497f-a1eb-40eef89ce2e1
  creationTime: "2026-12-31T07:28:46Z"
  readyToUse: true
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshotContent
metadata:
  name: content-3bee811e-4126-497f-a1eb-40eef89ce2e1
  uid: 2b05fdac-d1fa-4317-b638-d8341245dd9f
spec:
  deletionPolicy: Delete
  driver: rig.example
  source:
    volumeHandle: source-of-data-db-0
  sourceVolumeMode: Filesystem
  volumeSnapshotRef:
    name: new-data-db-0
    namespace: fixtures
    uid: 3bee811e-4126-497f-a1eb-40eef89ce2e1
status:
  readyToUse: true
  restoreSize: 1073741824
  snapshotHandle: handle-new-data-db-0
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshot
metadata:
  annotations:
    csi-ordinal.io/ordinals: 0,1,2
  labels:
    csi-ordinal.io/ordinal: "1"
    csi-ordinal.io/set: db
    csi-ordinal.io/snapshot: new
    csi-ordinal.io/template: data
  name: new-data-db-1
  namespace: fixtures
  uid: 9d5dd457-d16c-43af-a9d3-45c9c025cf35
spec:
  source:
    persistentVolumeClaimName: data-db-1
status:
  boundVolumeSnapshotContentName: content-9d5dd457-d16c-43af-a9d3-45c9c025cf35
  creationTime: "2026-12-31T07:28:46Z"
  readyToUse: true
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshotContent
metadata:
  name: content-9d5dd457-d16c-43af-a9d3-45c9c025cf35
  uid: cf9f706d-ec8f-4f16-ad3a-1afb2116995e
spec:
  deletionPolicy: Delete
  driver: rig.example
  source:
    volumeHandle: source-of-data-db-1
  sourceVolumeMode: Filesystem
  volumeSnapshotRef:
    name: new-data-db-1
    namespace: fixtures
    uid: 9d5dd457-d16c-43af-a9d3-45c9c025cf35
status:
  readyToUse: true
  restoreSize: 1073741824
  snapshotHandle: handle-new-data-db-1
