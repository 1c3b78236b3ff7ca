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
  uid: eb30272b-7382-4727-8dfc-82d11123968e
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
  uid: 002501bc-fd57-4eb0-9715-59c6c03e9237
spec:
  source:
    persistentVolumeClaimName: data-db-0
status:
  boundVolumeSnapshotContentName: content-002501bc-fd57-4eb0-9715-59c6c03e9237
  creationTime: "2026-12-30T06:39:53Z"
  readyToUse: true
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshotContent
metadata:
  name: content-002501bc-fd57-4eb0-9715-59c6c03e9237
  uid: cad4e20c-caf9-4c35-aca3-b1a18320ea00
spec:
  deletionPolicy: Delete
  driver: rig.example
  source:
    volumeHandle: source-of-data-db-0
  sourceVolumeMode: Filesystem
  volumeSnapshotRef:
    name: old-data-db-0
    namespace: fixtures
    uid: 002501bc-fd57-4eb0-9715-59c6c03e9237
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
  uid: 255862c0-14a2-4085-8e70-fec7d8188485
spec:
  source:
    persistentVolumeClaimName: data-db-1
status:
  boundVolumeSnapshotContentName: content-255862c0-14a2-4085-8e70-fec7d8188485
  creationTime: "2026-12-30T06:39:53Z"
  readyToUse: true
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshotContent
metadata:
  name: content-255862c0-14a2-4085-8e70-fec7d8188485
  uid: a1fde285-2afc-4a2d-8950-0044a7e890e2
spec:
  deletionPolicy: Delete
  driver: rig.example
  source:
    volumeHandle: source-of-data-db-1
  sourceVolumeMode: Filesystem
  volumeSnapshotRef:
    name: old-data-db-1
    namespace: fixtures
    uid: 255862c0-14a2-4085-8e70-fec7d8188485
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
  uid: 5deee2c0-bda5-4119-9fc3-aa1fabf85753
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
  uid: 3c238225-d425-4ef4-ad63-6f372fe7d774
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
  uid: 4bf9aba7-9ff4-4232-8be7-5534b9f0128d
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
  uid: d73b1ac4-7fe2-4034-aed2-c001d5882114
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
  uid: 42d53a80-5b9d-4ca3-838c-0c3b37eecbd9
spec:
  source:
    persistentVolumeClaimName: data-db-0
status:
  boundVolumeSnapshotContentName: content-42d53a80-5b9d-4ca3-838c-0c3b37eecbd9
  creationTime: "2026-12-30T07:39:53Z"
  readyToUse: true
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshotContent
metadata:
  name: content-42d53a80-5b9d-4ca3-838c-0c3b37eecbd9
  uid: d51f0be4-9714-46de-8390-7e00c9104cd8
spec:
  deletionPolicy: Delete
  driver: rig.example
  source:
    volumeHandle: source-of-data-db-0
  sourceVolumeMode: Filesystem
  volumeSnapshotRef:
    name: new-data-db-0
    namespace: fixtures
    uid: 42d53a80-5b9d-4ca3-838c-0c3b37eecbd9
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
  uid: 258270fe-f24a-4da1-8839-469554a91b63
spec:
  source:
    persistentVolumeClaimName: data-db-1
status:
  boundVolumeSnapshotContentName: content-258270fe-f24a-4da1-8839-469554a91b63
  creationTime: "2026-12-30T07:39:53Z"
  readyToUse: true
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshotContent
metadata:
  name: content-258270fe-f24a-4da1-8839-469554a91b63
  uid: 74fab8a4-a55a-47a9-afb9-fff72d461b5d
spec:
  deletionPolicy: Delete
  driver: rig.example
  source:
    volumeHandle: source-of-data-db-1
  sourceVolumeMode: Filesystem
  volumeSnapshotRef:
    name: new-data-db-1
    namespace: fixtures
    uid: 258270fe-f24a-4da1-8839-469554a91b63
status:
  readyToUse: true
  restoreSize: 1073741824
  snapshotHandle: handle-new-data-db-1
