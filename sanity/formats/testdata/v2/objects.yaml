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
  uid: e985e477-c6ae-4275-9091-a5fa1f4b492f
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
  uid: 5f2f6579-a09c-42b4-b0db-d1ff7612e62c
spec:
  source:
    persistentVolumeClaimName: data-db-0
status:
  boundVolumeSnapshotContentName: content-5f2f6579-a09c-42b4-b0db-d1ff7612e62c
  creationTime: "2026-12-30T03:01:02Z"
  readyToUse: true
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshotContent
metadata:
  name: content-5f2f6579-a09c-42b4-b0db-d1ff7612e62c
  uid: 6674351e-39f9-4e36-9720-ab35c8594905
spec:
  deletionPolicy: Delete
  driver: rig.example
  source:
    volumeHandle: source-of-data-db-0
  sourceVolumeMode: Filesystem
  volumeSnapshotRef:
    name: old-data-db-0
    namespace: fixtures
    uid: 5f2f6579-a09c-42b4-b0db-d1ff7612e62c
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
  uid: 7c0c67cc-999f-453c-b8ed-06ef24e5bd22
spec:
  source:
    persistentVolumeClaimName: data-db-1
status:
  boundVolumeSnapshotContentName: content-7c0c67cc-999f-453c-b8ed-06ef24e5bd22
  creationTime: "2026-12-30T03:01:02Z"
  readyToUse: true
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshotContent
metadata:
  name: content-7c0c67cc-999f-453c-b8ed-06ef24e5bd22
  uid: 149568c6-a95d-4568-82dc-2ca77b609d38
spec:
  deletionPolicy: Delete
  driver: rig.example
  source:
    volumeHandle: source-of-data-db-1
  sourceVolumeMode: Filesystem
  volumeSnapshotRef:
    name: old-data-db-1
    namespace: fixtures
    uid: 7c0c67cc-999f-453c-b8ed-06ef24e5bd22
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
  uid: 8b853de1-8d39-47ae-a352-b5b7f6529de2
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
  uid: b00f55db-74f2-49d5-b7bb-98395b53d779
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
  uid: f2f9137a-6017-478b-ba9d-6c939546adf5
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
  uid: 86b31bbb-5012-4783-9a54-8566a95376fb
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
  uid: 527bc4ac-1d04-4f61-80ae-9f737f64b822
spec:
  source:
    persistentVolumeClaimName: data-db-0
status:
  boundVolumeSnapshotContentName: content-527bc4ac-1d04-4f61-80ae-9f737f64b822
  creationTime: "2026-12-30T04:01:02Z"
  readyToUse: true
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshotContent
metadata:
  name: content-527bc4ac-1d04-4f61-80ae-9f737f64b822
  uid: 3ae88d2e-2d1f-4f19-b920-7ee4e8bd1b54
spec:
  deletionPolicy: Delete
  driver: rig.example
  source:
    volumeHandle: source-of-data-db-0
  sourceVolumeMode: Filesystem
  volumeSnapshotRef:
    name: new-data-db-0
    namespace: fixtures
    uid: 527bc4ac-1d04-4f61-80ae-9f737f64b822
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
  uid: 7dc8921c-7baf-4cac-b1b9-7739abf9f88a
spec:
  source:
    persistentVolumeClaimName: data-db-1
status:
  boundVolumeSnapshotContentName: content-7dc8921c-7baf-4cac-b1b9-7739abf9f88a
  creationTime: "2026-12-30T04:01:02Z"
  readyToUse: true
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshotContent
metadata:
  name: content-7dc8921c-7baf-4cac-b1b9-7739abf9f88a
  uid: 81dae5bc-c03f-43be-8946-7acfadc77d06
spec:
  deletionPolicy: Delete
  driver: rig.example
  source:
    volumeHandle: source-of-data-db-1
  sourceVolumeMode: Filesystem
  volumeSnapshotRef:
    name: new-data-db-1
    namespace: fixtures
    uid: 7dc8921c-7baf-4cac-b1b9-7739abf9f88a
status:
  readyToUse: true
  restoreSize: 1073741824
  snapshotHandle: handle-new-data-db-1
