metadata:
  creationTimestamp: "2026-12-31T07:28:46Z"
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
  creationTimestamp: "2026-12-31T07:28:46Z"
  name: pvc-64e45052-bc1b-443f-b37a-bbfceb60663b
  resourceVersion: "8"
spec:
  claim:
    name: data-db-2
    namespace: fixtures
    uid: 64e45052-bc1b-443f-b37a-bbfceb60663b
  cluster: file
  driver: rig.example
  member:
    name: db-2
    ordinal: 2
    set: db
    setUID: fe165d39-a685-4c5e-8882-1da3720679ad
    template: data
status:
  state: Refused
  timeline:
  - message: for claim fixtures/data-db-2 of member db-2
    reason: Requested
    time: "2026-12-31T07:28:46Z"
  - message: claim data-db-2 has no VolumeSnapshot, and will not start empty in its
      place; make one, or set csi-ordinal.io/initial-snapshot to latest-or-empty
    reason: Refused
    time: "2026-12-31T07:28:46Z"
---
metadata:
  creationTimestamp: "2026-12-31T07:28:46Z"
  labels:
    csi-ordinal.io/volume: 253d3100922b49f9916e5ea697cdda9dba0840a0
  name: pvc-691c634c-f8b7-4e3a-9873-2d75b986df60
  resourceVersion: "12"
spec:
  claim:
    name: data-db-4
    namespace: fixtures
    uid: 691c634c-f8b7-4e3a-9873-2d75b986df60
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
    setUID: fe165d39-a685-4c5e-8882-1da3720679ad
    template: data
status:
  capacityBytes: 1073741824
  deleted: "2026-12-31T07:28:46Z"
  source:
    volumeID: id-pvc-c27ed481-1646-4d2c-8d7a-b2b5428310e0
  state: Deleted
  timeline:
  - message: for claim fixtures/data-db-4 of member db-4
    reason: Requested
    time: "2026-12-31T07:28:46Z"
  - message: volume "id-pvc-691c634c-f8b7-4e3a-9873-2d75b986df60", cloned from volume
      "id-pvc-c27ed481-1646-4d2c-8d7a-b2b5428310e0", in a
    reason: Created
    time: "2026-12-31T07:28:46Z"
  - message: the driver deleted the volume
    reason: Deleted
    time: "2026-12-31T07:28:46Z"
  topology:
  - topology.rig.example/zone: a
  volumeID: id-pvc-691c634c-f8b7-4e3a-9873-2d75b986df60
  zone: a
---
metadata:
  creationTimestamp: "2026-12-31T07:28:46Z"
  name: pvc-86d0848b-6cde-49bf-ab61-e0c6bafec47f
  resourceVersion: "15"
spec:
  claim:
    name: data-db-1
    namespace: fixtures
    uid: 86d0848b-6cde-49bf-ab61-e0c6bafec47f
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
    setUID: fe165d39-a685-4c5e-8882-1da3720679ad
    template: data
status:
  state: Creating
  timeline:
  - message: for claim fixtures/data-db-1 of member db-1
    reason: Requested
    time: "2026-12-31T07:28:46Z"
  - message: CreateVolume ended with Unavailable
    reason: Failed
    time: "2026-12-31T07:28:46Z"
---
metadata:
  creationTimestamp: "2026-12-31T07:28:46Z"
  labels:
    csi-ordinal.io/volume: da228c959bb1ff6b146d382d7e81be25a4c31702
  name: pvc-c27ed481-1646-4d2c-8d7a-b2b5428310e0
  resourceVersion: "3"
spec:
  claim:
    name: data-db-0
    namespace: fixtures
    uid: c27ed481-1646-4d2c-8d7a-b2b5428310e0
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
    setUID: fe165d39-a685-4c5e-8882-1da3720679ad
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
    time: "2026-12-31T07:28:46Z"
  - message: volume "id-pvc-c27ed481-1646-4d2c-8d7a-b2b5428310e0", from VolumeSnapshot
      "old-data-db-0", in a
    reason: Created
    time: "2026-12-31T07:28:46Z"
  topology:
  - topology.rig.example/zone: a
  volumeID: id-pvc-c27ed481-1646-4d2c-8d7a-b2b5428310e0
  zone: a
---
metadata:
  creationTimestamp: "2026-12-31T07:28:46Z"
  name: attach-f1a38367cd68389b11ac1c80dda48fbb8c700a4d
  resourceVersion: "4"
spec:
  admissions:
  - driverRun: gjdgxs
    time: "2026-12-31T07:28:46Z"
    token: 5IFYRDKIP5QNJZKGQM3V2OZV36
  cluster: file
  driver: rig.example
  kind: Attach
  node: id-n1
  volumeID: id-pvc-c27ed481-1646-4d2c-8d7a-b2b5428310e0
---
metadata:
  creationTimestamp: "2026-12-31T07:28:46Z"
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
  creationTimestamp: "2026-12-31T07:28:46Z"
  name: mount-f1a38367cd68389b11ac1c80dda48fbb8c700a4d
  resourceVersion: "6"
spec:
  admissions:
  - driverRun: gjdgxs
    path: /staging
    staging: true
    time: "2026-12-31T07:28:46Z"
    token: BHQ7QCEVBQXVEJBHSPMFBDJD53
  - driverRun: gjdgxs
    path: /target
    time: "2026-12-31T07:28:46Z"
    token: KK6TLJ5BOCMK45P76DDQBAA6PX
  cluster: file
  driver: rig.example
  kind: Mount
  node: n1
  volumeID: id-pvc-c27ed481-1646-4d2c-8d7a-b2b5428310e0
