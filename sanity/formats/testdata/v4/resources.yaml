apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRecord
metadata:
  creationTimestamp: "2026-12-31T07:29:05Z"
  generation: 1
  labels:
    csi-ordinal.io/volume: 54ba2985ceca0cca3ce5ead1277af8e25e089e50
  name: every-field
  resourceVersion: "619"
  uid: 39156487-037f-43e0-a153-56364a2af3fd
spec:
  claim:
    name: Name
    namespace: Namespace
    uid: UID
  cluster: 8ac69f14-32e9-48d8-9602-78d4081c4e1e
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
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeHold
metadata:
  creationTimestamp: "2026-12-31T07:29:05Z"
  generation: 2
  name: mount-607bb5254bacaa83708c90027cb198e7b02f9210
  resourceVersion: "621"
  uid: 92173388-5ac0-49c6-b37d-615bf3e15613
spec:
  admissions:
  - driverRun: DriverRun
    path: Path
    staging: true
    time: "2100-01-02T03:04:05Z"
    token: Token
    unseen: true
  cluster: 8ac69f14-32e9-48d8-9602-78d4081c4e1e
  driver: every-field
  kind: Mount
  node: every-field
  volumeID: every-field
status:
  attachment: every-field
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-31T07:29:05Z"
  generation: 1
  name: every-field
  namespace: fixtures
  resourceVersion: "625"
  uid: 2ce8f50d-138f-44d9-a80b-0d5c85cb75ca
spec:
  deadline: 5m
  from:
    empty: true
  keepFor: 1h30m
  ordinals:
  - 0
  - 1
  replaces:
    data-db-0: a
    data-db-1: b
  statefulSet: db
  stop: Delete
  to:
    zone: a
status:
  claims:
  - available: true
    failingSince: "2100-01-02T03:04:05.000006Z"
    manifest: Manifest
    member: Member
    name: Name
    newTracked: true
    newVolume:
      name: Name
      uid: UID
    newVolumeRef:
      apiVersion: APIVersion
      fieldPath: FieldPath
      kind: Kind
      name: Name
      namespace: Namespace
      resourceVersion: ResourceVersion
      uid: UID
    oldVolume:
      name: Name
      uid: UID
    probe:
      name: Name
      uid: UID
    reader:
      name: Name
      uid: UID
    scratch:
      name: Name
      uid: UID
    separate: true
    shape:
      attributesClass: AttributesClass
      size: Size
      storageClass: StorageClass
    snapshotClass: SnapshotClass
    storageClass: StorageClass
    template: Template
    tracked: true
    volumeSnapshot: VolumeSnapshot
  claimsHeld: true
  conditions:
  - lastTransitionTime: "2100-01-02T03:04:05Z"
    message: Message
    observedGeneration: 18
    reason: Reason
    status: "True"
    type: Type
  deadline: "2100-01-02T03:04:05Z"
  discards:
  - hadFiles: true
    name: Name
    uid: UID
    volume:
      name: Name
      uid: UID
  ended: "2100-01-02T03:04:05Z"
  exposed: true
  failure:
    keepNew: true
    message: Message
    reason: Reason
    remedies:
    - Remedies
    step: PutBack
  hasPods: true
  members:
  - copy:
      asMember: true
      cold: true
      hostPaths:
      - HostPaths
      movers:
      - name: Name
        uid: UID
      progress:
        bytes: 5
        bytesPerSecond: 14
        files: 5
        finalPassMilliseconds: 21
        pass: 4
        totalBytes: 10
        totalFiles: 10
      restarts: 8
      silentSince: "2100-01-02T03:04:05.000006Z"
      sourceNode: SourceNode
      stage: Stage
      written: true
    fullNodes:
    - FullNodes
    name: Name
    node: Node
    ordinal: 7
    podUID: PodUID
  method: Copy
  methodReason: MethodReason
  mountTried: true
  ready: "2100-01-02T03:04:05.000006Z"
  rehearsed: true
  round: 5
  setGeneration: 13
  setUID: SetUID
  step: PutBack
  stopped: "2100-01-02T03:04:05.000006Z"
  swapUID: SwapUID
  switched: "2100-01-02T03:04:05.000006Z"
  switching: true
  unmounted: "2100-01-02T03:04:05.000006Z"
  warnings:
  - Warnings
---
apiVersion: v1
kind: PersistentVolume
metadata:
  annotations:
    csi-ordinal.io/keep: '{"format":1,"policy":"Delete","claim":{"namespace":"Namespace","name":"Name","uid":"UID"},"namespaceUID":"NamespaceUID","for":"1h30m","from":"From","fromUID":"FromUID","reuse":true,"since":"2100-01-02T03:04:05.000006Z","until":"2100-01-02T03:04:05Z","replacedBy":"ReplacedBy","offered":true,"wanted":true,"leftBehind":true,"awaitsReady":"AwaitsReady","heldUp":{"reason":"Reason","message":"Message"},"probation":{"until":"2100-01-02T03:04:05Z","keepFor":"1h30m","swap":"Swap"},"promised":"2100-01-02T03:04:05Z","swap":{"namespace":"Namespace","name":"Name","uid":"UID"}}'
  creationTimestamp: "2026-12-31T07:29:05Z"
  finalizers:
  - kubernetes.io/pv-protection
  name: every-field
  resourceVersion: "623"
  uid: 6bd7259c-b84c-49db-a137-0fb16916c5ae
spec:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 1Gi
  csi:
    driver: every-field
    volumeHandle: every-field
  persistentVolumeReclaimPolicy: Retain
  volumeMode: Filesystem
status:
  lastPhaseTransitionTime: "2026-12-31T07:29:05Z"
  phase: Pending
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRollout
metadata:
  creationTimestamp: "2026-12-31T07:29:05Z"
  generation: 1
  name: every-field
  namespace: fixtures
  resourceVersion: "627"
  uid: cc919608-c2fd-438a-b42a-7f3f77223099
spec:
  batch:
    name: batch
    owner: owner
    parallel: 2
    position: 1
  cancelled: true
  leave:
    zone: a
  order:
  - deploy/web
  paused: true
  swap:
    deadline: 30m
    from:
      custom:
        current: true
        sizes:
          files: 2Gi
    keepFor: 168h
    replaces:
      files: a
    stop: Evict
    workload:
      kind: Deployment
      name: web
status:
  conditions:
  - lastTransitionTime: "2100-01-02T03:04:05Z"
    message: Message
    observedGeneration: 18
    reason: Reason
    status: "True"
    type: Type
  ended: "2100-01-02T03:04:05Z"
  members:
  - growth: Growth
    name: Name
    restartedPod: RestartedPod
    retries: 7
    state: Running
    swap: Swap
    way: Grow
    whyNoGrowth: WhyNoGrowth
  phase: Paused
  progress: Progress
  waitingSince: "2100-01-02T03:04:05.000006Z"
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-31T07:28:59Z"
  generation: 1
  name: move
  namespace: world-1
  resourceVersion: "486"
  uid: bdfc1d87-d65d-484a-991d-ee6bc66875c1
spec:
  deadline: 30m
  from:
    current: true
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: 6a56f137-f042-4f5a-a077-ee705cc06ce9
  statefulSet: db
  stop: Evict
  to:
    zone: b
status:
  claims:
  - manifest: '{"kind":"PersistentVolumeClaim","apiVersion":"v1","metadata":{"name":"data-db-0","namespace":"world-1","labels":{"app":"db"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"volumeName":"pvc-6a56f137-f042-4f5a-a077-ee705cc06ce9","storageClassName":"world-1","volumeMode":"Filesystem"},"status":{}}'
    member: db-0
    name: data-db-0
    newVolume:
      name: pvc-5ba9d75c-3d9b-4e83-83a9-a29526c75c4e
      uid: f6294c36-0025-4756-b3f6-58c1cb036059
    oldVolume:
      name: pvc-6a56f137-f042-4f5a-a077-ee705cc06ce9
      uid: 1d766c36-1092-4bb8-897f-aabfc9d3152f
    scratch:
      name: data-db-0-swap-bdfc1d87-r1
      uid: 5ba9d75c-3d9b-4e83-83a9-a29526c75c4e
    separate: true
    snapshotClass: world-1
    storageClass: world-1
    template: data
    volumeSnapshot: data-db-0-swap-bdfc1d87-r1
  conditions:
  - lastTransitionTime: "2026-12-31T07:29:02Z"
    message: the volumes were switched, and the old ones are kept
    observedGeneration: 1
    reason: Swapped
    status: "True"
    type: Succeeded
  deadline: "2026-12-31T07:59:03Z"
  ended: "2026-12-31T07:29:02Z"
  members:
  - name: db-0
    node: world-1-b
    ordinal: 0
    podUID: 8206f316-0763-484e-9b22-29e05abcc3df
  method: Snapshot
  ready: "2026-12-31T07:29:02.457385Z"
  rehearsed: true
  round: 1
  setGeneration: 1
  setUID: 13209b36-b976-4478-a6b9-e8f0b108199c
  step: Done
  stopped: "2026-12-31T07:29:00.939655Z"
  swapUID: bdfc1d87-d65d-484a-991d-ee6bc66875c1
  switched: "2026-12-31T07:29:02.410403Z"
  switching: true
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRecord
metadata:
  creationTimestamp: "2026-12-31T07:29:04Z"
  generation: 3
  labels:
    csi-ordinal.io/volume: c3345f64ccc022a2449eb77500fdd079c38d2ce2
  name: pvc-6fddb3e5-ab6a-45c0-81c8-31542cc2302d
  resourceVersion: "588"
  uid: b165707c-08c9-4a25-af62-2740580d7060
spec:
  claim:
    name: data-db-0
    namespace: fixtures
    uid: 6fddb3e5-ab6a-45c0-81c8-31542cc2302d
  cluster: 8ac69f14-32e9-48d8-9602-78d4081c4e1e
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
    setUID: eb69649a-ae4c-4948-9895-5b65bf857b99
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
    time: "2026-12-31T07:29:04Z"
  - message: volume "id-pvc-6fddb3e5-ab6a-45c0-81c8-31542cc2302d", from VolumeSnapshot
      "old-data-db-0", in a
    reason: Created
    time: "2026-12-31T07:29:04Z"
  topology:
  - topology.rig.example/zone: a
  volumeID: id-pvc-6fddb3e5-ab6a-45c0-81c8-31542cc2302d
  zone: a
---
apiVersion: v1
kind: PersistentVolume
metadata:
  annotations:
    csi-ordinal.io/keep: '{"format":1,"policy":"Delete","claim":{"namespace":"world-1","name":"data-db-0","uid":"6a56f137-f042-4f5a-a077-ee705cc06ce9"},"namespaceUID":"f9abbf14-80a0-490c-b0c7-5981ec0298b7","for":"72h","from":"StatefulSet","fromUID":"13209b36-b976-4478-a6b9-e8f0b108199c","since":"2026-12-31T07:29:02.394385Z","until":"2027-01-07T07:29:02Z","replacedBy":"move","swap":{"namespace":"world-1","name":"undo","uid":"1babdde5-fed1-4a90-a7c5-462709afe610"}}'
    pv.kubernetes.io/provisioned-by: world-1.example
  creationTimestamp: "2026-12-31T07:28:58Z"
  finalizers:
  - kubernetes.io/pv-protection
  name: pvc-6a56f137-f042-4f5a-a077-ee705cc06ce9
  resourceVersion: "517"
  uid: 1d766c36-1092-4bb8-897f-aabfc9d3152f
spec:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 1Gi
  claimRef:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: data-db-0
    namespace: world-1
    resourceVersion: "514"
    uid: cd2943b9-e38f-4460-9a63-e51918d6e3c2
  csi:
    driver: world-1.example
    volumeHandle: vol-pvc-6a56f137-f042-4f5a-a077-ee705cc06ce9
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: topology.rig.example/zone
          operator: In
          values:
          - a
  persistentVolumeReclaimPolicy: Retain
  storageClassName: world-1
  volumeMode: Filesystem
status:
  lastPhaseTransitionTime: "2026-12-31T07:29:03Z"
  phase: Bound
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeHold
metadata:
  creationTimestamp: "2026-12-31T07:29:04Z"
  generation: 2
  name: mount-1a5fbd6b706e2e4fe5b1f9d029639017bba14cc0
  resourceVersion: "591"
  uid: 7e7e320b-db94-453f-9ba1-bdfa28b8dd83
spec:
  admissions:
  - driverRun: gjdgxs
    path: /staging
    staging: true
    time: "2026-12-31T07:29:04Z"
    token: JBAU3NK533SHFY6Y4OBXROWC7Z
  - driverRun: gjdgxs
    path: /target
    time: "2026-12-31T07:29:04Z"
    token: JDNMXMFSNF4HZNAZXMMPNO7JGI
  cluster: 8ac69f14-32e9-48d8-9602-78d4081c4e1e
  driver: rig.example
  kind: Mount
  node: n1
  volumeID: id-pvc-6fddb3e5-ab6a-45c0-81c8-31542cc2302d
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-31T07:29:02Z"
  finalizers:
  - csi-ordinal.io/swap
  generation: 1
  name: undo
  namespace: world-1
  resourceVersion: "538"
  uid: 1babdde5-fed1-4a90-a7c5-462709afe610
spec:
  deadline: 30m
  from:
    volumes:
      data-db-0: pvc-6a56f137-f042-4f5a-a077-ee705cc06ce9
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: 21c56955-3db2-457d-ab58-4083a8790822
  statefulSet: db
  stop: Evict
status:
  claims:
  - manifest: '{"kind":"PersistentVolumeClaim","apiVersion":"v1","metadata":{"name":"data-db-0","namespace":"world-1","labels":{"app":"db"},"annotations":{"volume.kubernetes.io/selected-node":"world-1-b"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"volumeName":"pvc-5ba9d75c-3d9b-4e83-83a9-a29526c75c4e","storageClassName":"world-1","volumeMode":"Filesystem"},"status":{}}'
    member: db-0
    name: data-db-0
    newVolume:
      name: pvc-6a56f137-f042-4f5a-a077-ee705cc06ce9
      uid: 1d766c36-1092-4bb8-897f-aabfc9d3152f
    newVolumeRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: kept
      namespace: csi-ordinal
      uid: 1d766c36-1092-4bb8-897f-aabfc9d3152f
    oldVolume:
      name: pvc-5ba9d75c-3d9b-4e83-83a9-a29526c75c4e
      uid: f6294c36-0025-4756-b3f6-58c1cb036059
    storageClass: world-1
    template: data
  conditions:
  - lastTransitionTime: "2026-12-31T07:29:02Z"
    message: at step Start
    observedGeneration: 1
    reason: Running
    status: Unknown
    type: Succeeded
  deadline: "2026-12-31T07:59:04Z"
  members:
  - name: db-0
    node: world-1-a
    ordinal: 0
    podUID: 8ddbfca6-78b2-4f34-a803-b49e7caf90a4
  setGeneration: 1
  setUID: 13209b36-b976-4478-a6b9-e8f0b108199c
  step: Start
  stopped: "2026-12-31T07:29:02.808149Z"
  swapUID: 1babdde5-fed1-4a90-a7c5-462709afe610
  switched: "2026-12-31T07:29:03.527047Z"
  switching: true
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-31T07:29:04Z"
  generation: 1
  name: no-node
  namespace: world-1
  resourceVersion: "561"
  uid: f54dba88-e7e9-4275-8952-d084d304c11e
spec:
  deadline: 30m
  from:
    empty: true
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: cd2943b9-e38f-4460-9a63-e51918d6e3c2
  statefulSet: db
  stop: Evict
  to:
    node: missing
status:
  conditions:
  - lastTransitionTime: "2026-12-31T07:29:04Z"
    message: 'node "missing" does not exist, or cannot take db-0 now; the nodes that
      can are: world-1-a, world-1-b, world-1-c'
    observedGeneration: 1
    reason: NoNode
    status: "False"
    type: Succeeded
  deadline: "2026-12-31T07:59:05Z"
  ended: "2026-12-31T07:29:04Z"
  failure:
    message: 'node "missing" does not exist, or cannot take db-0 now; the nodes that
      can are: world-1-a, world-1-b, world-1-c'
    reason: NoNode
    step: Check
  step: Done
  swapUID: f54dba88-e7e9-4275-8952-d084d304c11e
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRecord
metadata:
  creationTimestamp: "2026-12-31T07:29:00Z"
  generation: 6
  labels:
    csi-ordinal.io/volume: 2f03ea5dc35bf439e2de7f6821a547f3736ddfdf
  name: pvc-cdc7f021-72a2-4732-9884-ae415d8a1ba2
  resourceVersion: "399"
  uid: 7e59b272-1338-4884-95a9-a02bdf7ccc9f
spec:
  claim:
    name: data-db-0-swap-bdfc1d87-r0
    namespace: world-1
    uid: cdc7f021-72a2-4732-9884-ae415d8a1ba2
  cluster: 8ac69f14-32e9-48d8-9602-78d4081c4e1e
  driver: world-1.example
status:
  capacityBytes: 1073741824
  deleted: "2026-12-31T07:29:00Z"
  pv:
    deletesVolume: true
    phase: Released
    uid: 5fed8894-23bf-4b10-a66b-8f1a7e539521
  state: Deleted
  timeline:
  - message: volume "vol-pvc-cdc7f021-72a2-4732-9884-ae415d8a1ba2", which no proxy
      saw being made
    reason: Found
    time: "2026-12-31T07:29:00Z"
  - message: to claim world-1/data-db-0-swap-bdfc1d87-r0
    reason: Bound
    time: "2026-12-31T07:29:00Z"
  - message: as a step of swap move
    reason: Released
    time: "2026-12-31T07:29:00Z"
  - message: its PV went, under the reclaim policy Delete
    reason: Deleted
    time: "2026-12-31T07:29:00Z"
  topology:
  - topology.rig.example/zone: b
  volumeID: vol-pvc-cdc7f021-72a2-4732-9884-ae415d8a1ba2
  zone: b
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-31T07:28:59Z"
  finalizers:
  - csi-ordinal.io/swap
  generation: 1
  name: move
  namespace: world-1
  resourceVersion: "389"
  uid: bdfc1d87-d65d-484a-991d-ee6bc66875c1
spec:
  deadline: 30m
  from:
    current: true
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: 6a56f137-f042-4f5a-a077-ee705cc06ce9
  statefulSet: db
  stop: Evict
  to:
    zone: b
status:
  claims:
  - manifest: '{"kind":"PersistentVolumeClaim","apiVersion":"v1","metadata":{"name":"data-db-0","namespace":"world-1","labels":{"app":"db"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"volumeName":"pvc-6a56f137-f042-4f5a-a077-ee705cc06ce9","storageClassName":"world-1","volumeMode":"Filesystem"},"status":{}}'
    member: db-0
    name: data-db-0
    oldVolume:
      name: pvc-6a56f137-f042-4f5a-a077-ee705cc06ce9
      uid: 1d766c36-1092-4bb8-897f-aabfc9d3152f
    separate: true
    snapshotClass: world-1
    storageClass: world-1
    template: data
  conditions:
  - lastTransitionTime: "2026-12-31T07:28:59Z"
    message: waiting for scratch claim data-db-0-swap-bdfc1d87-r0 to go
    observedGeneration: 1
    reason: Running
    status: Unknown
    type: Succeeded
  deadline: "2026-12-31T07:59:00Z"
  discards:
  - name: data-db-0-swap-bdfc1d87-r0
    uid: cdc7f021-72a2-4732-9884-ae415d8a1ba2
    volume:
      name: pvc-cdc7f021-72a2-4732-9884-ae415d8a1ba2
      uid: 5fed8894-23bf-4b10-a66b-8f1a7e539521
  members:
  - name: db-0
    node: world-1-b
    ordinal: 0
  method: Snapshot
  rehearsed: true
  round: 1
  setUID: 13209b36-b976-4478-a6b9-e8f0b108199c
  step: Prepare
  swapUID: bdfc1d87-d65d-484a-991d-ee6bc66875c1
---
apiVersion: v1
kind: PersistentVolume
metadata:
  annotations:
    csi-ordinal.io/keep: '{"format":1,"policy":"Delete","claim":{"namespace":"world-1","name":"data-db-0","uid":"cd2943b9-e38f-4460-9a63-e51918d6e3c2"},"namespaceUID":"f9abbf14-80a0-490c-b0c7-5981ec0298b7","for":"72h","from":"StatefulSet","fromUID":"13209b36-b976-4478-a6b9-e8f0b108199c","probation":{"until":"2026-12-31T07:39:03Z","keepFor":"168h","swap":"1babdde5-fed1-4a90-a7c5-462709afe610"}}'
    pv.kubernetes.io/provisioned-by: world-1.example
  creationTimestamp: "2026-12-31T07:28:58Z"
  finalizers:
  - kubernetes.io/pv-protection
  name: pvc-6a56f137-f042-4f5a-a077-ee705cc06ce9
  resourceVersion: "539"
  uid: 1d766c36-1092-4bb8-897f-aabfc9d3152f
spec:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 1Gi
  claimRef:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: data-db-0
    namespace: world-1
    resourceVersion: "514"
    uid: cd2943b9-e38f-4460-9a63-e51918d6e3c2
  csi:
    driver: world-1.example
    volumeHandle: vol-pvc-6a56f137-f042-4f5a-a077-ee705cc06ce9
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: topology.rig.example/zone
          operator: In
          values:
          - a
  persistentVolumeReclaimPolicy: Retain
  storageClassName: world-1
  volumeMode: Filesystem
status:
  lastPhaseTransitionTime: "2026-12-31T07:29:03Z"
  phase: Bound
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-31T07:29:04Z"
  finalizers:
  - csi-ordinal.io/swap
  generation: 1
  name: no-volume-snapshot
  namespace: world-1
  resourceVersion: "552"
  uid: 51e6b94c-baa8-4287-905c-f7599b427026
spec:
  deadline: 30m
  from:
    volumeSnapshots:
      data-db-0: missing
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: cd2943b9-e38f-4460-9a63-e51918d6e3c2
  statefulSet: db
  stop: Evict
status:
  conditions:
  - lastTransitionTime: "2026-12-31T07:29:04Z"
    message: at step Check
    observedGeneration: 1
    reason: Running
    status: Unknown
    type: Succeeded
  deadline: "2026-12-31T07:59:05Z"
  step: Check
  swapUID: 51e6b94c-baa8-4287-905c-f7599b427026
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRecord
metadata:
  creationTimestamp: "2026-12-31T07:29:01Z"
  generation: 11
  labels:
    csi-ordinal.io/volume: 3160aa142d01b02330b92ab5e3dee991686985a1
  name: pvc-5ba9d75c-3d9b-4e83-83a9-a29526c75c4e
  resourceVersion: "537"
  uid: 07b82cef-5271-41fb-8206-312ea660ccfb
spec:
  claim:
    name: data-db-0
    namespace: world-1
    uid: 21c56955-3db2-457d-ab58-4083a8790822
  cluster: 8ac69f14-32e9-48d8-9602-78d4081c4e1e
  driver: world-1.example
  member:
    name: db-0
    ordinal: 0
    set: db
    setUID: 13209b36-b976-4478-a6b9-e8f0b108199c
    template: data
status:
  capacityBytes: 1073741824
  keptUntil: "2027-01-07T07:29:03Z"
  pv:
    phase: Released
    uid: f6294c36-0025-4756-b3f6-58c1cb036059
  source:
    volumeSnapshot: data-db-0-swap-bdfc1d87-r1
  state: Kept
  timeline:
  - message: volume "vol-pvc-5ba9d75c-3d9b-4e83-83a9-a29526c75c4e", which no proxy
      saw being made
    reason: Found
    time: "2026-12-31T07:29:01Z"
  - message: to claim world-1/data-db-0-swap-bdfc1d87-r1
    reason: Bound
    time: "2026-12-31T07:29:01Z"
  - message: as a step of swap move
    reason: Released
    time: "2026-12-31T07:29:01Z"
  - message: to claim world-1/data-db-0
    reason: Bound
    time: "2026-12-31T07:29:02Z"
  - message: swap move put it behind claim data-db-0 in place of PV pvc-6a56f137-f042-4f5a-a077-ee705cc06ce9,
      with a copy of its data
    reason: Swapped
    time: "2026-12-31T07:29:02Z"
  - message: as a step of swap undo
    reason: Released
    time: "2026-12-31T07:29:03Z"
  - message: until 2027-01-07T07:29:03Z
    reason: Kept
    time: "2026-12-31T07:29:03Z"
  topology:
  - topology.rig.example/zone: b
  volumeID: vol-pvc-5ba9d75c-3d9b-4e83-83a9-a29526c75c4e
  zone: b
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-31T07:29:02Z"
  finalizers:
  - csi-ordinal.io/swap
  generation: 1
  name: undo
  namespace: world-1
  resourceVersion: "516"
  uid: 1babdde5-fed1-4a90-a7c5-462709afe610
spec:
  deadline: 30m
  from:
    volumes:
      data-db-0: pvc-6a56f137-f042-4f5a-a077-ee705cc06ce9
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: 21c56955-3db2-457d-ab58-4083a8790822
  statefulSet: db
  stop: Evict
status:
  claims:
  - manifest: '{"kind":"PersistentVolumeClaim","apiVersion":"v1","metadata":{"name":"data-db-0","namespace":"world-1","labels":{"app":"db"},"annotations":{"volume.kubernetes.io/selected-node":"world-1-b"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"volumeName":"pvc-5ba9d75c-3d9b-4e83-83a9-a29526c75c4e","storageClassName":"world-1","volumeMode":"Filesystem"},"status":{}}'
    member: db-0
    name: data-db-0
    newVolume:
      name: pvc-6a56f137-f042-4f5a-a077-ee705cc06ce9
      uid: 1d766c36-1092-4bb8-897f-aabfc9d3152f
    newVolumeRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: kept
      namespace: csi-ordinal
      uid: 1d766c36-1092-4bb8-897f-aabfc9d3152f
    oldVolume:
      name: pvc-5ba9d75c-3d9b-4e83-83a9-a29526c75c4e
      uid: f6294c36-0025-4756-b3f6-58c1cb036059
    storageClass: world-1
    template: data
  conditions:
  - lastTransitionTime: "2026-12-31T07:29:02Z"
    message: waiting for claim data-db-0 to be bound to PV pvc-6a56f137-f042-4f5a-a077-ee705cc06ce9
    observedGeneration: 1
    reason: Running
    status: Unknown
    type: Succeeded
  deadline: "2026-12-31T07:59:03Z"
  members:
  - name: db-0
    node: world-1-a
    ordinal: 0
    podUID: 8ddbfca6-78b2-4f34-a803-b49e7caf90a4
  setGeneration: 1
  setUID: 13209b36-b976-4478-a6b9-e8f0b108199c
  step: Switch
  stopped: "2026-12-31T07:29:02.808149Z"
  swapUID: 1babdde5-fed1-4a90-a7c5-462709afe610
  switching: true
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-31T07:28:59Z"
  finalizers:
  - csi-ordinal.io/swap
  generation: 1
  name: move
  namespace: world-1
  resourceVersion: "340"
  uid: bdfc1d87-d65d-484a-991d-ee6bc66875c1
spec:
  deadline: 30m
  from:
    current: true
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: 6a56f137-f042-4f5a-a077-ee705cc06ce9
  statefulSet: db
  stop: Evict
  to:
    zone: b
status:
  claims:
  - manifest: '{"kind":"PersistentVolumeClaim","apiVersion":"v1","metadata":{"name":"data-db-0","namespace":"world-1","labels":{"app":"db"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"volumeName":"pvc-6a56f137-f042-4f5a-a077-ee705cc06ce9","storageClassName":"world-1","volumeMode":"Filesystem"},"status":{}}'
    member: db-0
    name: data-db-0
    oldVolume:
      name: pvc-6a56f137-f042-4f5a-a077-ee705cc06ce9
      uid: 1d766c36-1092-4bb8-897f-aabfc9d3152f
    probe:
      name: data-db-0-swap-bdfc1d87-r0-probe
      uid: fbad395d-1526-484a-8615-936079359da3
    snapshotClass: world-1
    storageClass: world-1
    template: data
  conditions:
  - lastTransitionTime: "2026-12-31T07:28:59Z"
    message: waiting for a new volume for claim data-db-0 from the provisioner of
      StorageClass "world-1"
    observedGeneration: 1
    reason: Running
    status: Unknown
    type: Succeeded
  deadline: "2026-12-31T07:59:00Z"
  members:
  - name: db-0
    node: world-1-b
    ordinal: 0
  method: Snapshot
  setUID: 13209b36-b976-4478-a6b9-e8f0b108199c
  step: Prepare
  swapUID: bdfc1d87-d65d-484a-991d-ee6bc66875c1
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRecord
metadata:
  creationTimestamp: "2026-12-31T07:29:05Z"
  generation: 3
  name: pvc-0b900e3e-6240-4dfb-b237-10e804210512
  resourceVersion: "610"
  uid: ebfd5521-3615-4160-9c13-4f281883dddb
spec:
  claim:
    name: data-db-1
    namespace: fixtures
    uid: 0b900e3e-6240-4dfb-b237-10e804210512
  cluster: 8ac69f14-32e9-48d8-9602-78d4081c4e1e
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
    setUID: eb69649a-ae4c-4948-9895-5b65bf857b99
    template: data
status:
  state: Creating
  timeline:
  - message: for claim fixtures/data-db-1 of member db-1
    reason: Requested
    time: "2026-12-31T07:29:05Z"
  - message: CreateVolume ended with Unavailable
    reason: Failed
    time: "2026-12-31T07:29:05Z"
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRecord
metadata:
  creationTimestamp: "2026-12-31T07:29:05Z"
  generation: 4
  labels:
    csi-ordinal.io/volume: 765ded1e0bc2d4904182dca6459d546f60db6843
  name: pvc-499cdda2-1a75-47eb-bfbd-656d76dba3b2
  resourceVersion: "603"
  uid: f1bfe46f-72a5-4620-ad89-987dd4af6abb
spec:
  claim:
    name: data-db-4
    namespace: fixtures
    uid: 499cdda2-1a75-47eb-bfbd-656d76dba3b2
  cluster: 8ac69f14-32e9-48d8-9602-78d4081c4e1e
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
    setUID: eb69649a-ae4c-4948-9895-5b65bf857b99
    template: data
status:
  capacityBytes: 1073741824
  deleted: "2026-12-31T07:29:05Z"
  source:
    volumeID: id-pvc-6fddb3e5-ab6a-45c0-81c8-31542cc2302d
  state: Deleted
  timeline:
  - message: for claim fixtures/data-db-4 of member db-4
    reason: Requested
    time: "2026-12-31T07:29:05Z"
  - message: volume "id-pvc-499cdda2-1a75-47eb-bfbd-656d76dba3b2", cloned from volume
      "id-pvc-6fddb3e5-ab6a-45c0-81c8-31542cc2302d", in a
    reason: Created
    time: "2026-12-31T07:29:05Z"
  - message: the driver deleted the volume
    reason: Deleted
    time: "2026-12-31T07:29:05Z"
  topology:
  - topology.rig.example/zone: a
  volumeID: id-pvc-499cdda2-1a75-47eb-bfbd-656d76dba3b2
  zone: a
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRecord
metadata:
  creationTimestamp: "2026-12-31T07:29:05Z"
  generation: 2
  name: pvc-b2f1e5ce-5f3d-4fa4-a90d-937110dc545e
  resourceVersion: "596"
  uid: 95999b40-ef64-47a9-ae5c-204088afcb6e
spec:
  claim:
    name: data-db-2
    namespace: fixtures
    uid: b2f1e5ce-5f3d-4fa4-a90d-937110dc545e
  cluster: 8ac69f14-32e9-48d8-9602-78d4081c4e1e
  driver: rig.example
  member:
    name: db-2
    ordinal: 2
    set: db
    setUID: eb69649a-ae4c-4948-9895-5b65bf857b99
    template: data
status:
  state: Refused
  timeline:
  - message: for claim fixtures/data-db-2 of member db-2
    reason: Requested
    time: "2026-12-31T07:29:05Z"
  - message: claim data-db-2 has no VolumeSnapshot, and will not start empty in its
      place; make one, or set csi-ordinal.io/initial-snapshot to latest-or-empty
    reason: Refused
    time: "2026-12-31T07:29:05Z"
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeHold
metadata:
  creationTimestamp: "2026-12-31T07:29:04Z"
  generation: 1
  name: attach-1a5fbd6b706e2e4fe5b1f9d029639017bba14cc0
  resourceVersion: "589"
  uid: 7a550ea7-0248-4037-8b17-bb2404a14a3b
spec:
  admissions:
  - driverRun: gjdgxs
    time: "2026-12-31T07:29:04Z"
    token: QD75PXACBIRIIKWW4AD4RGMJOL
  cluster: 8ac69f14-32e9-48d8-9602-78d4081c4e1e
  driver: rig.example
  kind: Attach
  node: id-n1
  volumeID: id-pvc-6fddb3e5-ab6a-45c0-81c8-31542cc2302d
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-31T07:29:03Z"
  generation: 1
  name: no-snapshot
  namespace: world-1
  resourceVersion: "549"
  uid: 9a76202f-cea8-4f04-bfe6-38325ad029d3
spec:
  deadline: 30m
  from:
    snapshot: missing
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: cd2943b9-e38f-4460-9a63-e51918d6e3c2
  statefulSet: db
  stop: Evict
status:
  conditions:
  - lastTransitionTime: "2026-12-31T07:29:03Z"
    message: claim data-db-0 of member db-0 has no snapshot "missing"; there are no
      snapshots
    observedGeneration: 1
    reason: Source
    status: "False"
    type: Succeeded
  deadline: "2026-12-31T07:59:04Z"
  ended: "2026-12-31T07:29:03Z"
  failure:
    message: claim data-db-0 of member db-0 has no snapshot "missing"; there are no
      snapshots
    reason: Source
    step: Check
  step: Done
  swapUID: 9a76202f-cea8-4f04-bfe6-38325ad029d3
---
apiVersion: v1
kind: PersistentVolume
metadata:
  annotations:
    csi-ordinal.io/keep: '{"format":1,"policy":"Delete","claim":{"namespace":"world-1","name":"data-db-0","uid":"21c56955-3db2-457d-ab58-4083a8790822"},"namespaceUID":"f9abbf14-80a0-490c-b0c7-5981ec0298b7","for":"72h","from":"StatefulSet","fromUID":"13209b36-b976-4478-a6b9-e8f0b108199c","since":"2026-12-31T07:29:03.487541Z","until":"2027-01-07T07:29:03Z","replacedBy":"undo","awaitsReady":"db-0"}'
    pv.kubernetes.io/provisioned-by: world-1.example
  creationTimestamp: "2026-12-31T07:29:01Z"
  finalizers:
  - kubernetes.io/pv-protection
  name: pvc-5ba9d75c-3d9b-4e83-83a9-a29526c75c4e
  resourceVersion: "535"
  uid: f6294c36-0025-4756-b3f6-58c1cb036059
spec:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 1Gi
  claimRef:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: kept
    namespace: csi-ordinal
    uid: f6294c36-0025-4756-b3f6-58c1cb036059
  csi:
    driver: world-1.example
    volumeHandle: vol-pvc-5ba9d75c-3d9b-4e83-83a9-a29526c75c4e
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: topology.rig.example/zone
          operator: In
          values:
          - b
  persistentVolumeReclaimPolicy: Retain
  storageClassName: world-1
  volumeMode: Filesystem
status:
  lastPhaseTransitionTime: "2026-12-31T07:29:03Z"
  phase: Released
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-31T07:29:02Z"
  finalizers:
  - csi-ordinal.io/swap
  generation: 1
  name: undo
  namespace: world-1
  resourceVersion: "502"
  uid: 1babdde5-fed1-4a90-a7c5-462709afe610
spec:
  deadline: 30m
  from:
    volumes:
      data-db-0: pvc-6a56f137-f042-4f5a-a077-ee705cc06ce9
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: 21c56955-3db2-457d-ab58-4083a8790822
  statefulSet: db
  stop: Evict
status:
  claims:
  - manifest: '{"kind":"PersistentVolumeClaim","apiVersion":"v1","metadata":{"name":"data-db-0","namespace":"world-1","labels":{"app":"db"},"annotations":{"volume.kubernetes.io/selected-node":"world-1-b"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"volumeName":"pvc-5ba9d75c-3d9b-4e83-83a9-a29526c75c4e","storageClassName":"world-1","volumeMode":"Filesystem"},"status":{}}'
    member: db-0
    name: data-db-0
    newVolume:
      name: pvc-6a56f137-f042-4f5a-a077-ee705cc06ce9
      uid: 1d766c36-1092-4bb8-897f-aabfc9d3152f
    newVolumeRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: kept
      namespace: csi-ordinal
      uid: 1d766c36-1092-4bb8-897f-aabfc9d3152f
    oldVolume:
      name: pvc-5ba9d75c-3d9b-4e83-83a9-a29526c75c4e
      uid: f6294c36-0025-4756-b3f6-58c1cb036059
    storageClass: world-1
    template: data
  conditions:
  - lastTransitionTime: "2026-12-31T07:29:02Z"
    message: waiting for pod db-0 to stop
    observedGeneration: 1
    reason: Running
    status: Unknown
    type: Succeeded
  deadline: "2026-12-31T07:59:03Z"
  members:
  - name: db-0
    node: world-1-a
    ordinal: 0
    podUID: 8ddbfca6-78b2-4f34-a803-b49e7caf90a4
  setUID: 13209b36-b976-4478-a6b9-e8f0b108199c
  step: Stop
  stopped: "2026-12-31T07:29:02.808149Z"
  swapUID: 1babdde5-fed1-4a90-a7c5-462709afe610
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-31T07:28:59Z"
  finalizers:
  - csi-ordinal.io/swap
  generation: 1
  name: move
  namespace: world-1
  resourceVersion: "435"
  uid: bdfc1d87-d65d-484a-991d-ee6bc66875c1
spec:
  deadline: 30m
  from:
    current: true
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: 6a56f137-f042-4f5a-a077-ee705cc06ce9
  statefulSet: db
  stop: Evict
  to:
    zone: b
status:
  claims:
  - manifest: '{"kind":"PersistentVolumeClaim","apiVersion":"v1","metadata":{"name":"data-db-0","namespace":"world-1","labels":{"app":"db"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"volumeName":"pvc-6a56f137-f042-4f5a-a077-ee705cc06ce9","storageClassName":"world-1","volumeMode":"Filesystem"},"status":{}}'
    member: db-0
    name: data-db-0
    newVolume:
      name: pvc-5ba9d75c-3d9b-4e83-83a9-a29526c75c4e
      uid: f6294c36-0025-4756-b3f6-58c1cb036059
    oldVolume:
      name: pvc-6a56f137-f042-4f5a-a077-ee705cc06ce9
      uid: 1d766c36-1092-4bb8-897f-aabfc9d3152f
    scratch:
      name: data-db-0-swap-bdfc1d87-r1
      uid: 5ba9d75c-3d9b-4e83-83a9-a29526c75c4e
    separate: true
    snapshotClass: world-1
    storageClass: world-1
    template: data
    volumeSnapshot: data-db-0-swap-bdfc1d87-r1
  conditions:
  - lastTransitionTime: "2026-12-31T07:28:59Z"
    message: waiting for a new volume for claim data-db-0 from the provisioner of
      StorageClass "world-1"
    observedGeneration: 1
    reason: Running
    status: Unknown
    type: Succeeded
  deadline: "2026-12-31T07:59:01Z"
  members:
  - name: db-0
    node: world-1-b
    ordinal: 0
    podUID: 8206f316-0763-484e-9b22-29e05abcc3df
  method: Snapshot
  rehearsed: true
  round: 1
  setGeneration: 1
  setUID: 13209b36-b976-4478-a6b9-e8f0b108199c
  step: Copy
  stopped: "2026-12-31T07:29:00.939655Z"
  swapUID: bdfc1d87-d65d-484a-991d-ee6bc66875c1
