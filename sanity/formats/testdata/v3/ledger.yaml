metadata:
  creationTimestamp: "2026-12-30T07:39:53Z"
  labels:
    csi-ordinal.io/volume: 54ba2985ceca0cca3ce5ead1277af8e25e089e50
  name: every-field
  resourceVersion: "16"
spec:
  claim:
    name: Name
    namespace: Namespace
    uid: UID
  cluster: file
  decision:
    attempts: 8
    initialSnapshot: InitialSnapshot
    placement:
      reason: Reason
      topology:
      - key: Topology
    shortBytes: 10
    source:
      snapshotID: SnapshotID
      volumeID: VolumeID
      volumeSnapshot: VolumeSnapshot
    sourceIgnored: true
  driver: Driver
  member:
    name: Name
    ordinal: 7
    set: Set
    setUID: SetUID
    template: Template
  overtaken: 9
status:
  capacityBytes: 13
  deleted: "2100-01-02T03:04:05Z"
  keptUntil: "2100-01-02T03:04:05Z"
  pv:
    deletedFirst: true
    deletesVolume: true
    holder: Holder
    phase: Phase
    uid: UID
  source:
    snapshotID: SnapshotID
    volumeID: VolumeID
    volumeSnapshot: VolumeSnapshot
  state: LeftBehind
  timeline:
  - message: Message
    reason: Reason
    time: "2100-01-02T03:04:05Z"
  topology:
  - key: Topology
  volumeID: VolumeID
  zone: Zone
---
metadata:
  creationTimestamp: "2026-12-30T07:39:53Z"
  name: pvc-3c238225-d425-4ef4-ad63-6f372fe7d774
  resourceVersion: "8"
spec:
  claim:
    name: data-db-2
    namespace: fixtures
    uid: 3c238225-d425-4ef4-ad63-6f372fe7d774
  cluster: file
  driver: rig.example
  member:
    name: db-2
    ordinal: 2
    set: db
    setUID: eb30272b-7382-4727-8dfc-82d11123968e
    template: data
status:
  state: Refused
  timeline:
  - message: for claim fixtures/data-db-2 of member db-2
    reason: Requested
    time: "2026-12-30T07:39:53Z"
  - message: claim data-db-2 has no VolumeSnapshot, and will not start empty in its
      place; make one, or set csi-ordinal.io/initial-snapshot to latest-or-empty
    reason: Refused
    time: "2026-12-30T07:39:53Z"
---
metadata:
  creationTimestamp: "2026-12-30T07:39:53Z"
  labels:
    csi-ordinal.io/volume: fa92f0742ea54155d298631804080153bf99a4dc
  name: pvc-4bf9aba7-9ff4-4232-8be7-5534b9f0128d
  resourceVersion: "12"
spec:
  claim:
    name: data-db-4
    namespace: fixtures
    uid: 4bf9aba7-9ff4-4232-8be7-5534b9f0128d
  cluster: file
  decision:
    placement:
      reason: the set's annotation csi-ordinal.io/zones
      topology:
      - topology.rig.example/zone: a
  driver: rig.example
  member:
    name: db-4
    ordinal: 4
    set: db
    setUID: eb30272b-7382-4727-8dfc-82d11123968e
    template: data
status:
  capacityBytes: 1073741824
  deleted: "2026-12-30T07:39:53Z"
  source:
    volumeID: id-pvc-5deee2c0-bda5-4119-9fc3-aa1fabf85753
  state: Deleted
  timeline:
  - message: for claim fixtures/data-db-4 of member db-4
    reason: Requested
    time: "2026-12-30T07:39:53Z"
  - message: volume "id-pvc-4bf9aba7-9ff4-4232-8be7-5534b9f0128d", cloned from volume
      "id-pvc-5deee2c0-bda5-4119-9fc3-aa1fabf85753", in a
    reason: Created
    time: "2026-12-30T07:39:53Z"
  - message: the driver deleted the volume
    reason: Deleted
    time: "2026-12-30T07:39:53Z"
  topology:
  - topology.rig.example/zone: a
  volumeID: id-pvc-4bf9aba7-9ff4-4232-8be7-5534b9f0128d
  zone: a
---
metadata:
  creationTimestamp: "2026-12-30T07:39:53Z"
  labels:
    csi-ordinal.io/volume: 17f8a04203a516a8f78fa070ef8b9472c3910350
  name: pvc-5deee2c0-bda5-4119-9fc3-aa1fabf85753
  resourceVersion: "3"
spec:
  claim:
    name: data-db-0
    namespace: fixtures
    uid: 5deee2c0-bda5-4119-9fc3-aa1fabf85753
  cluster: file
  decision:
    attempts: 1
    initialSnapshot: latest
    placement:
      reason: the set's annotation csi-ordinal.io/zones
      topology:
      - topology.rig.example/zone: a
    source:
      snapshotID: handle-old-data-db-0
      volumeSnapshot: old-data-db-0
  driver: rig.example
  member:
    name: db-0
    ordinal: 0
    set: db
    setUID: eb30272b-7382-4727-8dfc-82d11123968e
    template: data
status:
  capacityBytes: 1073741824
  source:
    snapshotID: handle-old-data-db-0
    volumeSnapshot: old-data-db-0
  state: Created
  timeline:
  - message: for claim fixtures/data-db-0 of member db-0
    reason: Requested
    time: "2026-12-30T07:39:53Z"
  - message: volume "id-pvc-5deee2c0-bda5-4119-9fc3-aa1fabf85753", from VolumeSnapshot
      "old-data-db-0", in a
    reason: Created
    time: "2026-12-30T07:39:53Z"
  topology:
  - topology.rig.example/zone: a
  volumeID: id-pvc-5deee2c0-bda5-4119-9fc3-aa1fabf85753
  zone: a
---
metadata:
  creationTimestamp: "2026-12-30T07:39:53Z"
  name: pvc-d73b1ac4-7fe2-4034-aed2-c001d5882114
  resourceVersion: "15"
spec:
  claim:
    name: data-db-1
    namespace: fixtures
    uid: d73b1ac4-7fe2-4034-aed2-c001d5882114
  cluster: file
  decision:
    attempts: 1
    initialSnapshot: latest
    placement:
      reason: the set's annotation csi-ordinal.io/zones
      topology:
      - topology.rig.example/zone: b
    source:
      snapshotID: handle-old-data-db-1
      volumeSnapshot: old-data-db-1
  driver: rig.example
  member:
    name: db-1
    ordinal: 1
    set: db
    setUID: eb30272b-7382-4727-8dfc-82d11123968e
    template: data
status:
  state: Creating
  timeline:
  - message: for claim fixtures/data-db-1 of member db-1
    reason: Requested
    time: "2026-12-30T07:39:53Z"
  - message: CreateVolume ended with Unavailable
    reason: Failed
    time: "2026-12-30T07:39:53Z"
---
metadata:
  creationTimestamp: "2026-12-30T07:39:53Z"
  name: attach-cef642d2ef991eb425db1075ad6ae4025d223684
  resourceVersion: "4"
spec:
  admissions:
  - driverRun: gjdgxs
    time: "2026-12-30T07:39:53Z"
    token: SLMANA5YFAIVIGJOBORR2QJAZ6
  cluster: file
  driver: rig.example
  kind: Attach
  node: id-n1
  volumeID: id-pvc-5deee2c0-bda5-4119-9fc3-aa1fabf85753
---
metadata:
  creationTimestamp: "2026-12-30T07:39:53Z"
  name: mount-cdf418f5cf771678ca4ebd515f07aad552e57325
  resourceVersion: "18"
spec:
  admissions:
  - driverRun: DriverRun
    path: Path
    staging: true
    time: "2100-01-02T03:04:05Z"
    token: Token
    unseen: true
  cluster: file
  driver: every-field
  kind: Mount
  node: every-field
  volumeID: every-field
status:
  attachment: every-field
---
metadata:
  creationTimestamp: "2026-12-30T07:39:53Z"
  name: mount-cef642d2ef991eb425db1075ad6ae4025d223684
  resourceVersion: "6"
spec:
  admissions:
  - driverRun: gjdgxs
    path: /staging
    staging: true
    time: "2026-12-30T07:39:53Z"
    token: MQ6YQAGHWVWOQOZUR6QTU7MKVQ
  - driverRun: gjdgxs
    path: /target
    time: "2026-12-30T07:39:53Z"
    token: EH74LSU3HDP5N7SPMSHIGLMAAB
  cluster: file
  driver: rig.example
  kind: Mount
  node: n1
  volumeID: id-pvc-5deee2c0-bda5-4119-9fc3-aa1fabf85753
