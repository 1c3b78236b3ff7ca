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
  uid: 56d82338-ffd8-408c-82ed-0e3113a255c2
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
  uid: c13fa9c7-643f-4407-a8b2-5b04e1ad02d0
spec:
  source:
    persistentVolumeClaimName: data-db-0
status:
  boundVolumeSnapshotContentName: content-c13fa9c7-643f-4407-a8b2-5b04e1ad02d0
  creationTime: "2026-12-31T06:36:16Z"
  readyToUse: true
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshotContent
metadata:
  name: content-c13fa9c7-643f-4407-a8b2-5b04e1ad02d0
  uid: bc36d842-ef81-4593-802c-57ba089bf0fa
spec:
  deletionPolicy: Delete
  driver: rig.example
  source:
    volumeHandle: source-of-data-db-0
  sourceVolumeMode: Filesystem
  volumeSnapshotRef:
    name: old-data-db-0
    namespace: fixtures
    uid: c13fa9c7-643f-4407-a8b2-5b04e1ad02d0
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
  uid: de1ce942-cb2e-42a8-8b46-b65d6ea0bd95
spec:
  source:
    persistentVolumeClaimName: data-db-1
status:
  boundVolumeSnapshotContentName: content-de1ce942-cb2e-42a8-8b46-b65d6ea0bd95
  creationTime: "2026-12-31T06:36:16Z"
  readyToUse: true
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshotContent
metadata:
  name: content-de1ce942-cb2e-42a8-8b46-b65d6ea0bd95
  uid: d1014e3c-7786-47bf-9f6f-f5ec4b2205c7
spec:
  deletionPolicy: Delete
  driver: rig.example
  source:
    volumeHandle: source-of-data-db-1
  sourceVolumeMode: Filesystem
  volumeSnapshotRef:
    name: old-data-db-1
    namespace: fixtures
    uid: de1ce942-cb2e-42a8-8b46-b65d6ea0bd95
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
  uid: 40387eb8-3aa3-424e-9472-5fe4f5fe6e08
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
  uid: fa2979d1-2e7f-4b45-aa22-0637f503d5ca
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
  uid: d354a2e1-3bc1-4b11-b41c-9478400ef752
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
  uid: 39fd9dda-35ec-4dc4-9bb7-3611072c4345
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
  uid: 0c8cfde9-39e1-447e-957d-16d8538f9d2c
spec:
  source:
    persistentVolumeClaimName: data-db-0
status:
  boundVolumeSnapshotContentName: content-0c8cfde9-39e1-447e-957d-16d8538f9d2c
  creationTime: "2026-12-31T07:36:16Z"
  readyToUse: true
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshotContent
metadata:
  name: content-0c8cfde9-39e1-447e-957d-16d8538f9d2c
  uid: 9981df22-c46f-4527-8fa1-db4dab4dcfeb
spec:
  deletionPolicy: Delete
  driver: rig.example
  source:
    volumeHandle: source-of-data-db-0
  sourceVolumeMode: Filesystem
  volumeSnapshotRef:
    name: new-data-db-0
    namespace: fixtures
    uid: 0c8cfde9-39e1-447e-957d-16d8538f9d2c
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
  uid: af45ed2c-853c-444e-8b0e-435ec8d75a6e
spec:
  source:
    persistentVolumeClaimName: data-db-1
status:
  boundVolumeSnapshotContentName: content-af45ed2c-853c-444e-8b0e-435ec8d75a6e
  creationTime: "2026-12-31T07:36:16Z"
  readyToUse: true
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshotContent
metadata:
  name: content-af45ed2c-853c-444e-8b0e-435ec8d75a6e
  uid: f0f6f04f-eecc-4228-9dab-718a86e19355
spec:
  deletionPolicy: Delete
  driver: rig.example
  source:
    volumeHandle: source-of-data-db-1
  sourceVolumeMode: Filesystem
  volumeSnapshotRef:
    name: new-data-db-1
    namespace: fixtures
    uid: af45ed2c-853c-444e-8b0e-435ec8d75a6e
status:
  readyToUse: true
  restoreSize: 1073741824
  snapshotHandle: handle-new-data-db-1
