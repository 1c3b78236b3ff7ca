metadata:
  creationTimestamp: "2026-12-31T07:36:16Z"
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
  creationTimestamp: "2026-12-31T07:36:16Z"
  name: pvc-39fd9dda-35ec-4dc4-9bb7-3611072c4345
  resourceVersion: "15"
spec:
  claim:
    name: data-db-1
    namespace: fixtures
    uid: 39fd9dda-35ec-4dc4-9bb7-3611072c4345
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
    setUID: 56d82338-ffd8-408c-82ed-0e3113a255c2
    template: data
status:
  state: Creating
  timeline:
  - message: for claim fixtures/data-db-1 of member db-1
    reason: Requested
    time: "2026-12-31T07:36:16Z"
  - message: CreateVolume ended with Unavailable
    reason: Failed
    time: "2026-12-31T07:36:16Z"
---
metadata:
  creationTimestamp: "2026-12-31T07:36:16Z"
  labels:
    csi-ordinal.io/volume: 7f85356dd3c28c0e710c68a87aa1adce0ed5ec4f
  name: pvc-40387eb8-3aa3-424e-9472-5fe4f5fe6e08
  resourceVersion: "3"
spec:
  claim:
    name: data-db-0
    namespace: fixtures
    uid: 40387eb8-3aa3-424e-9472-5fe4f5fe6e08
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
    setUID: 56d82338-ffd8-408c-82ed-0e3113a255c2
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
    time: "2026-12-31T07:36:16Z"
  - message: volume "id-pvc-40387eb8-3aa3-424e-9472-5fe4f5fe6e08", from VolumeSnapshot
      "old-data-db-0", in a
    reason: Created
    time: "2026-12-31T07:36:16Z"
  topology:
  - topology.rig.example/zone: a
  volumeID: id-pvc-40387eb8-3aa3-424e-9472-5fe4f5fe6e08
  zone: a
---
metadata:
  creationTimestamp: "2026-12-31T07:36:16Z"
  labels:
    csi-ordinal.io/volume: 4e2480a34f1651145c875be0aa9802002b6762ac
  name: pvc-d354a2e1-3bc1-4b11-b41c-9478400ef752
  resourceVersion: "12"
spec:
  claim:
    name: data-db-4
    namespace: fixtures
    uid: d354a2e1-3bc1-4b11-b41c-9478400ef752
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
    setUID: 56d82338-ffd8-408c-82ed-0e3113a255c2
    template: data
status:
  capacityBytes: 1073741824
  deleted: "2026-12-31T07:36:16Z"
  source:
    volumeID: id-pvc-40387eb8-3aa3-424e-9472-5fe4f5fe6e08
  state: Deleted
  timeline:
  - message: for claim fixtures/data-db-4 of member db-4
    reason: Requested
    time: "2026-12-31T07:36:16Z"
  - message: volume "id-pvc-d354a2e1-3bc1-4b11-b41c-9478400ef752", cloned from volume
      "id-pvc-40387eb8-3aa3-424e-9472-5fe4f5fe6e08", in a
    reason: Created
    time: "2026-12-31T07:36:16Z"
  - message: the driver deleted the volume
    reason: Deleted
    time: "2026-12-31T07:36:16Z"
  topology:
  - topology.rig.example/zone: a
  volumeID: id-pvc-d354a2e1-3bc1-4b11-b41c-9478400ef752
  zone: a
---
metadata:
  creationTimestamp: "2026-12-31T07:36:16Z"
  name: pvc-fa2979d1-2e7f-4b45-aa22-0637f503d5ca
  resourceVersion: "8"
spec:
  claim:
    name: data-db-2
    namespace: fixtures
    uid: fa2979d1-2e7f-4b45-aa22-0637f503d5ca
  cluster: file
  driver: rig.example
  member:
    name: db-2
    ordinal: 2
    set: db
    setUID: 56d82338-ffd8-408c-82ed-0e3113a255c2
    template: data
status:
  state: Refused
  timeline:
  - message: for claim fixtures/data-db-2 of member db-2
    reason: Requested
    time: "2026-12-31T07:36:16Z"
  - message: claim data-db-2 has no VolumeSnapshot, and will not start empty in its
      place; make one, or set csi-ordinal.io/initial-snapshot to latest-or-empty
    reason: Refused
    time: "2026-12-31T07:36:16Z"
---
metadata:
  creationTimestamp: "2026-12-31T07:36:16Z"
  name: attach-1d2884341712d646cdafb0df8a649c8b6a1ae263
  resourceVersion: "4"
spec:
  admissions:
  - driverRun: gjdgxs
    time: "2026-12-31T07:36:16Z"
    token: 54YCNU545AMVUHPRO3A2IG2HDM
  cluster: file
  driver: rig.example
  kind: Attach
  node: id-n1
  volumeID: id-pvc-40387eb8-3aa3-424e-9472-5fe4f5fe6e08
---
metadata:
  creationTimestamp: "2026-12-31T07:36:16Z"
  name: mount-1d2884341712d646cdafb0df8a649c8b6a1ae263
  resourceVersion: "6"
spec:
  admissions:
  - driverRun: gjdgxs
    path: /staging
    staging: true
    time: "2026-12-31T07:36:16Z"
    token: 6H4KZZ2NE42TOES52J3SUJSY35
  - driverRun: gjdgxs
    path: /target
    time: "2026-12-31T07:36:16Z"
    token: VQ5MB3HT4CC7NSWYQJ3ANWQIFY
  cluster: file
  driver: rig.example
  kind: Mount
  node: n1
  volumeID: id-pvc-40387eb8-3aa3-424e-9472-5fe4f5fe6e08
---
metadata:
  creationTimestamp: "2026-12-31T07:36:16Z"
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
