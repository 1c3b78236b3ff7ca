metadata:
  creationTimestamp: "2026-12-30T04:01:02Z"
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
  creationTimestamp: "2026-12-30T04:01:02Z"
  name: pvc-86b31bbb-5012-4783-9a54-8566a95376fb
  resourceVersion: "15"
spec:
  claim:
    name: data-db-1
    namespace: fixtures
    uid: 86b31bbb-5012-4783-9a54-8566a95376fb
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
    setUID: e985e477-c6ae-4275-9091-a5fa1f4b492f
    template: data
status:
  state: Creating
  timeline:
  - message: for claim fixtures/data-db-1 of member db-1
    reason: Requested
    time: "2026-12-30T04:01:02Z"
  - message: CreateVolume ended with Unavailable
    reason: Failed
    time: "2026-12-30T04:01:02Z"
---
metadata:
  creationTimestamp: "2026-12-30T04:01:02Z"
  labels:
    csi-ordinal.io/volume: 1dd400911469cc2c0b51be2688342b3b2bc8235d
  name: pvc-8b853de1-8d39-47ae-a352-b5b7f6529de2
  resourceVersion: "3"
spec:
  claim:
    name: data-db-0
    namespace: fixtures
    uid: 8b853de1-8d39-47ae-a352-b5b7f6529de2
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
    setUID: e985e477-c6ae-4275-9091-a5fa1f4b492f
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
    time: "2026-12-30T04:01:02Z"
  - message: volume "id-pvc-8b853de1-8d39-47ae-a352-b5b7f6529de2", from VolumeSnapshot
      "old-data-db-0", in a
    reason: Created
    time: "2026-12-30T04:01:02Z"
  topology:
  - topology.rig.example/zone: a
  volumeID: id-pvc-8b853de1-8d39-47ae-a352-b5b7f6529de2
  zone: a
---
metadata:
  creationTimestamp: "2026-12-30T04:01:02Z"
  name: pvc-b00f55db-74f2-49d5-b7bb-98395b53d779
  resourceVersion: "8"
spec:
  claim:
    name: data-db-2
    namespace: fixtures
    uid: b00f55db-74f2-49d5-b7bb-98395b53d779
  cluster: file
  driver: rig.example
  member:
    name: db-2
    ordinal: 2
    set: db
    setUID: e985e477-c6ae-4275-9091-a5fa1f4b492f
    template: data
status:
  state: Refused
  timeline:
  - message: for claim fixtures/data-db-2 of member db-2
    reason: Requested
    time: "2026-12-30T04:01:02Z"
  - message: claim data-db-2 has no VolumeSnapshot, and will not start empty in its
      place; make one, or set csi-ordinal.io/initial-snapshot to latest-or-empty
    reason: Refused
    time: "2026-12-30T04:01:02Z"
---
metadata:
  creationTimestamp: "2026-12-30T04:01:02Z"
  labels:
    csi-ordinal.io/volume: b92dd5d12ab7e182444d589d7ae51d3ff1070a75
  name: pvc-f2f9137a-6017-478b-ba9d-6c939546adf5
  resourceVersion: "12"
spec:
  claim:
    name: data-db-4
    namespace: fixtures
    uid: f2f9137a-6017-478b-ba9d-6c939546adf5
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
    setUID: e985e477-c6ae-4275-9091-a5fa1f4b492f
    template: data
status:
  capacityBytes: 1073741824
  deleted: "2026-12-30T04:01:02Z"
  source:
    volumeID: id-pvc-8b853de1-8d39-47ae-a352-b5b7f6529de2
  state: Deleted
  timeline:
  - message: for claim fixtures/data-db-4 of member db-4
    reason: Requested
    time: "2026-12-30T04:01:02Z"
  - message: volume "id-pvc-f2f9137a-6017-478b-ba9d-6c939546adf5", cloned from volume
      "id-pvc-8b853de1-8d39-47ae-a352-b5b7f6529de2", in a
    reason: Created
    time: "2026-12-30T04:01:02Z"
  - message: the driver deleted the volume
    reason: Deleted
    time: "2026-12-30T04:01:02Z"
  topology:
  - topology.rig.example/zone: a
  volumeID: id-pvc-f2f9137a-6017-478b-ba9d-6c939546adf5
  zone: a
---
metadata:
  creationTimestamp: "2026-12-30T04:01:02Z"
  name: attach-302a09fba6683da75b5fc8fd7435dce8885a3a96
  resourceVersion: "4"
spec:
  admissions:
  - driverRun: gjdgxs
    time: "2026-12-30T04:01:02Z"
    token: NU2EICMUSS6PZIIRN674HJYSAT
  cluster: file
  driver: rig.example
  kind: Attach
  node: id-n1
  volumeID: id-pvc-8b853de1-8d39-47ae-a352-b5b7f6529de2
---
metadata:
  creationTimestamp: "2026-12-30T04:01:02Z"
  name: mount-302a09fba6683da75b5fc8fd7435dce8885a3a96
  resourceVersion: "6"
spec:
  admissions:
  - driverRun: gjdgxs
    path: /staging
    staging: true
    time: "2026-12-30T04:01:02Z"
    token: IKW6R5YDKNQBZPGHOUSCF7ZJCG
  - driverRun: gjdgxs
    path: /target
    time: "2026-12-30T04:01:02Z"
    token: RFDBTR5LVKW5UES7EQRMEVU7IP
  cluster: file
  driver: rig.example
  kind: Mount
  node: n1
  volumeID: id-pvc-8b853de1-8d39-47ae-a352-b5b7f6529de2
---
metadata:
  creationTimestamp: "2026-12-30T04:01:02Z"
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
