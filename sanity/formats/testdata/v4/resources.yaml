apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRecord
metadata:
  creationTimestamp: "2026-12-31T07:36:29Z"
  generation: 1
  labels:
    csi-ordinal.io/volume: 54ba2985ceca0cca3ce5ead1277af8e25e089e50
  name: every-field
  resourceVersion: "712"
  uid: 5c243446-b7ca-4228-add2-f3c67d7ce574
spec:
  claim:
    name: Name
    namespace: Namespace
    uid: UID
  cluster: 17ce2c05-d8d3-49cc-86bf-758136e307bb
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
  creationTimestamp: "2026-12-31T07:36:29Z"
  generation: 2
  name: mount-875f5ba74201ed5c14d90e8b4892b470e760fdbb
  resourceVersion: "714"
  uid: e5b498a5-f694-4f4f-be22-cda765516224
spec:
  admissions:
  - driverRun: DriverRun
    path: Path
    staging: true
    time: "2100-01-02T03:04:05Z"
    token: Token
    unseen: true
  cluster: 17ce2c05-d8d3-49cc-86bf-758136e307bb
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
  creationTimestamp: "2026-12-31T07:36:29Z"
  generation: 1
  name: every-field
  namespace: fixtures
  resourceVersion: "718"
  uid: 941c5688-db21-4939-a1d8-e7f6cc817f62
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
  creationTimestamp: "2026-12-31T07:36:29Z"
  finalizers:
  - kubernetes.io/pv-protection
  name: every-field
  resourceVersion: "716"
  uid: a8fd8936-544c-4235-96dd-ff6680000945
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
  lastPhaseTransitionTime: "2026-12-31T07:36:29Z"
  phase: Pending
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRollout
metadata:
  creationTimestamp: "2026-12-31T07:36:29Z"
  generation: 1
  name: every-field
  namespace: fixtures
  resourceVersion: "720"
  uid: 0810359e-9e4b-45ed-9443-07f003954271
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
  creationTimestamp: "2026-12-31T07:36:23Z"
  generation: 1
  name: move
  namespace: world-1
  resourceVersion: "479"
  uid: 23e44f8f-9b65-4db3-bce0-82231860019b
spec:
  deadline: 30m
  from:
    current: true
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: 4119ba1a-3615-494d-9ae2-17a8096c94f5
  statefulSet: db
  stop: Evict
  to:
    zone: b
status:
  claims:
  - manifest: '{"kind":"PersistentVolumeClaim","apiVersion":"v1","metadata":{"name":"data-db-0","namespace":"world-1","labels":{"app":"db"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"volumeName":"pvc-4119ba1a-3615-494d-9ae2-17a8096c94f5","storageClassName":"world-1","volumeMode":"Filesystem"},"status":{}}'
    member: db-0
    name: data-db-0
    newVolume:
      name: pvc-ffbd0a99-d21d-4129-8f0d-3da4113f1fde
      uid: b7eafb74-2ae6-488d-ba09-a40ac7169647
    oldVolume:
      name: pvc-4119ba1a-3615-494d-9ae2-17a8096c94f5
      uid: 0650d8d3-097a-48db-8cbe-808b73a76955
    scratch:
      name: data-db-0-swap-23e44f8f-r1
      uid: ffbd0a99-d21d-4129-8f0d-3da4113f1fde
    separate: true
    snapshotClass: world-1
    storageClass: world-1
    template: data
    volumeSnapshot: data-db-0-swap-23e44f8f-r1
  conditions:
  - lastTransitionTime: "2026-12-31T07:36:25Z"
    message: the volumes were switched, and the old ones are kept
    observedGeneration: 1
    reason: Swapped
    status: "True"
    type: Succeeded
  deadline: "2026-12-31T08:06:26Z"
  ended: "2026-12-31T07:36:25Z"
  members:
  - name: db-0
    node: world-1-b
    ordinal: 0
    podUID: f2febaef-0744-4eba-b081-e42c5236846c
  method: Snapshot
  ready: "2026-12-31T07:36:25.963498Z"
  rehearsed: true
  round: 1
  setGeneration: 1
  setUID: 677eed00-2d53-4467-9255-d3db0f50cf0c
  step: Done
  stopped: "2026-12-31T07:36:24.771932Z"
  swapUID: 23e44f8f-9b65-4db3-bce0-82231860019b
  switched: "2026-12-31T07:36:25.935323Z"
  switching: true
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRecord
metadata:
  creationTimestamp: "2026-12-31T07:36:29Z"
  generation: 3
  labels:
    csi-ordinal.io/volume: 787d3e1d1cb9a056217f61612ff18991d452a8c5
  name: pvc-8d61d3a1-5051-42e6-8929-a7f776ff327c
  resourceVersion: "681"
  uid: 9964ee1f-4245-42b7-bb3c-0975571c3691
spec:
  claim:
    name: data-db-0
    namespace: fixtures
    uid: 8d61d3a1-5051-42e6-8929-a7f776ff327c
  cluster: 17ce2c05-d8d3-49cc-86bf-758136e307bb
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
    setUID: 55d35847-704e-40bb-9a50-4bb8197b559e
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
    time: "2026-12-31T07:36:29Z"
  - message: volume "id-pvc-8d61d3a1-5051-42e6-8929-a7f776ff327c", from VolumeSnapshot
      "old-data-db-0", in a
    reason: Created
    time: "2026-12-31T07:36:29Z"
  topology:
  - topology.rig.example/zone: a
  volumeID: id-pvc-8d61d3a1-5051-42e6-8929-a7f776ff327c
  zone: a
---
apiVersion: v1
kind: PersistentVolume
metadata:
  annotations:
    csi-ordinal.io/keep: '{"format":1,"policy":"Delete","claim":{"namespace":"world-1","name":"data-db-0","uid":"4119ba1a-3615-494d-9ae2-17a8096c94f5"},"namespaceUID":"14b8a63a-e5f1-4a0b-bfca-6907901c49c6","for":"72h","from":"StatefulSet","fromUID":"677eed00-2d53-4467-9255-d3db0f50cf0c","since":"2026-12-31T07:36:25.921081Z","until":"2027-01-07T07:36:25Z","replacedBy":"move","swap":{"namespace":"world-1","name":"undo","uid":"1f57f725-0618-413e-892b-03a124c4cda6"}}'
    pv.kubernetes.io/provisioned-by: world-1.example
  creationTimestamp: "2026-12-31T07:36:23Z"
  finalizers:
  - kubernetes.io/pv-protection
  name: pvc-4119ba1a-3615-494d-9ae2-17a8096c94f5
  resourceVersion: "512"
  uid: 0650d8d3-097a-48db-8cbe-808b73a76955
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
    resourceVersion: "509"
    uid: 58945c20-bf8b-4ffd-a3bc-6a042f3ce8ab
  csi:
    driver: world-1.example
    volumeHandle: vol-pvc-4119ba1a-3615-494d-9ae2-17a8096c94f5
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
  lastPhaseTransitionTime: "2026-12-31T07:36:26Z"
  phase: Bound
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeHold
metadata:
  creationTimestamp: "2026-12-31T07:36:29Z"
  generation: 2
  name: mount-c619a5a174949f837d45be9f5c72a8e8b90fc0bd
  resourceVersion: "684"
  uid: bcbf8748-46a5-40ca-8d7a-8d71d47400f4
spec:
  admissions:
  - driverRun: gjdgxs
    path: /staging
    staging: true
    time: "2026-12-31T07:36:29Z"
    token: AOKC6GPFKX7BYAL56AJBNGJOTH
  - driverRun: gjdgxs
    path: /target
    time: "2026-12-31T07:36:29Z"
    token: OEXH2MF6RNBRLD7J7FHVICY5VI
  cluster: 17ce2c05-d8d3-49cc-86bf-758136e307bb
  driver: rig.example
  kind: Mount
  node: n1
  volumeID: id-pvc-8d61d3a1-5051-42e6-8929-a7f776ff327c
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-31T07:36:26Z"
  finalizers:
  - csi-ordinal.io/swap
  generation: 1
  name: undo
  namespace: world-1
  resourceVersion: "530"
  uid: 1f57f725-0618-413e-892b-03a124c4cda6
spec:
  deadline: 30m
  from:
    volumes:
      data-db-0: pvc-4119ba1a-3615-494d-9ae2-17a8096c94f5
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: 6bcd754d-4c62-4355-be3c-da27634257a6
  statefulSet: db
  stop: Evict
status:
  claims:
  - manifest: '{"kind":"PersistentVolumeClaim","apiVersion":"v1","metadata":{"name":"data-db-0","namespace":"world-1","labels":{"app":"db"},"annotations":{"volume.kubernetes.io/selected-node":"world-1-b"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"volumeName":"pvc-ffbd0a99-d21d-4129-8f0d-3da4113f1fde","storageClassName":"world-1","volumeMode":"Filesystem"},"status":{}}'
    member: db-0
    name: data-db-0
    newVolume:
      name: pvc-4119ba1a-3615-494d-9ae2-17a8096c94f5
      uid: 0650d8d3-097a-48db-8cbe-808b73a76955
    newVolumeRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: kept
      namespace: csi-ordinal
      uid: 0650d8d3-097a-48db-8cbe-808b73a76955
    oldVolume:
      name: pvc-ffbd0a99-d21d-4129-8f0d-3da4113f1fde
      uid: b7eafb74-2ae6-488d-ba09-a40ac7169647
    storageClass: world-1
    template: data
  conditions:
  - lastTransitionTime: "2026-12-31T07:36:26Z"
    message: at step Start
    observedGeneration: 1
    reason: Running
    status: Unknown
    type: Succeeded
  deadline: "2026-12-31T08:06:27Z"
  members:
  - name: db-0
    node: world-1-a
    ordinal: 0
    podUID: 3ec71957-edbd-4116-ae65-e9bddb1f2ba5
  setGeneration: 1
  setUID: 677eed00-2d53-4467-9255-d3db0f50cf0c
  step: Start
  stopped: "2026-12-31T07:36:26.214705Z"
  swapUID: 1f57f725-0618-413e-892b-03a124c4cda6
  switched: "2026-12-31T07:36:26.631073Z"
  switching: true
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-31T07:36:27Z"
  finalizers:
  - csi-ordinal.io/swap
  generation: 1
  name: clone
  namespace: world-1-copy
  resourceVersion: "594"
  uid: aed90b8f-be38-414f-9c0a-cf25a8baaee8
spec:
  cloneOf:
    name: db
    namespace: world-1
  deadline: 30m
  from:
    volumeSnapshots:
      data-db-0: safe
  keepFor: 168h
  ordinals:
  - 0
  seeds:
  - data-db-0
  statefulSet: db
  stop: Evict
status:
  claims:
  - manifest: '{"kind":"PersistentVolumeClaim","apiVersion":"v1","metadata":{"name":"data-db-0","namespace":"world-1-copy"},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"storageClassName":"world-1","volumeMode":"Filesystem"},"status":{}}'
    member: db-0
    name: data-db-0
    separate: true
    storageClass: world-1
    template: data
    volumeSnapshot: safe
  conditions:
  - lastTransitionTime: "2026-12-31T07:36:27Z"
    message: waiting for scratch claim data-db-0-swap-aed90b8f-r0-probe to go
    observedGeneration: 1
    reason: Running
    status: Unknown
    type: Succeeded
  deadline: "2026-12-31T08:06:28Z"
  discards:
  - name: data-db-0-swap-aed90b8f-r0-probe
    uid: 2ce4dc21-7483-414c-a915-17ff9b572bea
  members:
  - name: db-0
    node: world-1-a
    ordinal: 0
  step: Prepare
  swapUID: aed90b8f-be38-414f-9c0a-cf25a8baaee8
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-31T07:36:27Z"
  generation: 1
  name: no-node
  namespace: world-1
  resourceVersion: "554"
  uid: 6ab11c7a-a74b-4e06-813c-2e1401f8b4f5
spec:
  deadline: 30m
  from:
    empty: true
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: 58945c20-bf8b-4ffd-a3bc-6a042f3ce8ab
  statefulSet: db
  stop: Evict
  to:
    node: missing
status:
  conditions:
  - lastTransitionTime: "2026-12-31T07:36:27Z"
    message: 'node "missing" does not exist, or cannot take db-0 now; the nodes that
      can are: world-1-a, world-1-b, world-1-c'
    observedGeneration: 1
    reason: NoNode
    status: "False"
    type: Succeeded
  deadline: "2026-12-31T08:06:28Z"
  ended: "2026-12-31T07:36:27Z"
  failure:
    message: 'node "missing" does not exist, or cannot take db-0 now; the nodes that
      can are: world-1-a, world-1-b, world-1-c'
    reason: NoNode
    step: Check
  step: Done
  swapUID: 6ab11c7a-a74b-4e06-813c-2e1401f8b4f5
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRecord
metadata:
  creationTimestamp: "2026-12-31T07:36:27Z"
  generation: 7
  labels:
    csi-ordinal.io/volume: 2e0fa8772b16f501dd2432448c112242f2c3f21e
  name: pvc-2ce4dc21-7483-414c-a915-17ff9b572bea
  resourceVersion: "604"
  uid: b1c9bba4-74d2-4510-a73e-86e410434dc1
spec:
  claim:
    name: data-db-0-swap-aed90b8f-r0-probe
    namespace: world-1
    uid: 2ce4dc21-7483-414c-a915-17ff9b572bea
  cluster: 17ce2c05-d8d3-49cc-86bf-758136e307bb
  driver: world-1.example
status:
  capacityBytes: 1073741824
  deleted: "2026-12-31T07:36:28Z"
  pv:
    deletesVolume: true
    phase: Released
    uid: 375de7f4-0db3-4973-b7ce-ae080f53a0ee
  state: Deleted
  timeline:
  - message: volume "vol-pvc-2ce4dc21-7483-414c-a915-17ff9b572bea", which no proxy
      saw being made
    reason: Found
    time: "2026-12-31T07:36:27Z"
  - message: to claim world-1/data-db-0-swap-aed90b8f-r0-probe
    reason: Bound
    time: "2026-12-31T07:36:27Z"
  - message: as a step of swap clone
    reason: Released
    time: "2026-12-31T07:36:28Z"
  - message: its PV went, under the reclaim policy Delete
    reason: Deleted
    time: "2026-12-31T07:36:28Z"
  topology:
  - topology.rig.example/zone: a
  volumeID: vol-pvc-2ce4dc21-7483-414c-a915-17ff9b572bea
  zone: a
---
apiVersion: v1
kind: PersistentVolume
metadata:
  annotations:
    csi-ordinal.io/keep: '{"format":1,"policy":"Delete","claim":{"namespace":"world-1-copy","name":"data-db-0","uid":"e153ce9f-757e-42bf-a006-a3879890c81d"},"namespaceUID":"2a422ffc-d8bb-42cd-9231-3ac465021fe3","probation":{"until":"2026-12-31T07:46:28Z","keepFor":"168h","swap":"aed90b8f-be38-414f-9c0a-cf25a8baaee8"}}'
    pv.kubernetes.io/provisioned-by: world-1.example
  creationTimestamp: "2026-12-31T07:36:28Z"
  finalizers:
  - kubernetes.io/pv-protection
  name: pvc-30c40007-4dda-4595-8172-b7657b1ff680
  resourceVersion: "648"
  uid: a7749ab7-7588-40f9-a271-4c2dd5c9d05f
spec:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 1Gi
  claimRef:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: data-db-0
    namespace: world-1-copy
    resourceVersion: "633"
    uid: e153ce9f-757e-42bf-a006-a3879890c81d
  csi:
    driver: world-1.example
    volumeHandle: vol-pvc-30c40007-4dda-4595-8172-b7657b1ff680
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
  lastPhaseTransitionTime: "2026-12-31T07:36:28Z"
  phase: Bound
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-31T07:36:27Z"
  finalizers:
  - csi-ordinal.io/swap
  generation: 1
  name: clone
  namespace: world-1
  resourceVersion: "571"
  uid: 7855dd02-dc42-4096-86ea-b54aaed3d3fd
spec:
  allowsClone:
    name: db
    namespace: world-1-copy
  deadline: 30m
  from:
    volumeSnapshots:
      data-db-0: safe
  keepFor: 168h
  stop: Evict
status:
  conditions:
  - lastTransitionTime: "2026-12-31T07:36:27Z"
    message: waiting for the clone into namespace world-1-copy to end
    observedGeneration: 1
    reason: Running
    status: Unknown
    type: Succeeded
  step: Check
  swapUID: 7855dd02-dc42-4096-86ea-b54aaed3d3fd
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-31T07:36:27Z"
  finalizers:
  - csi-ordinal.io/swap
  generation: 1
  name: clone
  namespace: world-1-copy
  resourceVersion: "637"
  uid: aed90b8f-be38-414f-9c0a-cf25a8baaee8
spec:
  cloneOf:
    name: db
    namespace: world-1
  deadline: 30m
  from:
    volumeSnapshots:
      data-db-0: safe
  keepFor: 168h
  ordinals:
  - 0
  seeds:
  - data-db-0
  statefulSet: db
  stop: Evict
status:
  claims:
  - manifest: '{"kind":"PersistentVolumeClaim","apiVersion":"v1","metadata":{"name":"data-db-0","namespace":"world-1-copy"},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"storageClassName":"world-1","volumeMode":"Filesystem"},"status":{}}'
    member: db-0
    name: data-db-0
    newVolume:
      name: pvc-30c40007-4dda-4595-8172-b7657b1ff680
      uid: a7749ab7-7588-40f9-a271-4c2dd5c9d05f
    scratch:
      name: data-db-0-swap-aed90b8f-r0
      uid: 30c40007-4dda-4595-8172-b7657b1ff680
    separate: true
    storageClass: world-1
    template: data
    volumeSnapshot: safe
  conditions:
  - lastTransitionTime: "2026-12-31T07:36:27Z"
    message: waiting for claim data-db-0 to be bound to PV pvc-30c40007-4dda-4595-8172-b7657b1ff680
    observedGeneration: 1
    reason: Running
    status: Unknown
    type: Succeeded
  deadline: "2026-12-31T08:06:29Z"
  members:
  - name: db-0
    node: world-1-a
    ordinal: 0
  step: Switch
  swapUID: aed90b8f-be38-414f-9c0a-cf25a8baaee8
  switching: true
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-31T07:36:27Z"
  finalizers:
  - csi-ordinal.io/swap
  generation: 1
  name: clone
  namespace: world-1-copy
  resourceVersion: "580"
  uid: aed90b8f-be38-414f-9c0a-cf25a8baaee8
spec:
  cloneOf:
    name: db
    namespace: world-1
  deadline: 30m
  from:
    volumeSnapshots:
      data-db-0: safe
  keepFor: 168h
  ordinals:
  - 0
  seeds:
  - data-db-0
  statefulSet: db
  stop: Evict
status:
  claims:
  - manifest: '{"kind":"PersistentVolumeClaim","apiVersion":"v1","metadata":{"name":"data-db-0","namespace":"world-1-copy"},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"storageClassName":"world-1","volumeMode":"Filesystem"},"status":{}}'
    member: db-0
    name: data-db-0
    probe:
      name: data-db-0-swap-aed90b8f-r0-probe
      uid: 2ce4dc21-7483-414c-a915-17ff9b572bea
    storageClass: world-1
    template: data
    volumeSnapshot: safe
  conditions:
  - lastTransitionTime: "2026-12-31T07:36:27Z"
    message: waiting for a new volume for claim data-db-0 from the provisioner of
      StorageClass "world-1"
    observedGeneration: 1
    reason: Running
    status: Unknown
    type: Succeeded
  deadline: "2026-12-31T08:06:28Z"
  members:
  - name: db-0
    node: world-1-a
    ordinal: 0
  step: Prepare
  swapUID: aed90b8f-be38-414f-9c0a-cf25a8baaee8
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRecord
metadata:
  creationTimestamp: "2026-12-31T07:36:25Z"
  generation: 11
  labels:
    csi-ordinal.io/volume: 1cdac16b7745afabb1e246542a27c56a03628715
  name: pvc-ffbd0a99-d21d-4129-8f0d-3da4113f1fde
  resourceVersion: "529"
  uid: dc95b73f-a0a0-4616-8b51-2f95a4363953
spec:
  claim:
    name: data-db-0
    namespace: world-1
    uid: 6bcd754d-4c62-4355-be3c-da27634257a6
  cluster: 17ce2c05-d8d3-49cc-86bf-758136e307bb
  driver: world-1.example
  member:
    name: db-0
    ordinal: 0
    set: db
    setUID: 677eed00-2d53-4467-9255-d3db0f50cf0c
    template: data
status:
  capacityBytes: 1073741824
  keptUntil: "2027-01-07T07:36:26Z"
  pv:
    phase: Released
    uid: b7eafb74-2ae6-488d-ba09-a40ac7169647
  source:
    volumeSnapshot: data-db-0-swap-23e44f8f-r1
  state: Kept
  timeline:
  - message: volume "vol-pvc-ffbd0a99-d21d-4129-8f0d-3da4113f1fde", which no proxy
      saw being made
    reason: Found
    time: "2026-12-31T07:36:25Z"
  - message: to claim world-1/data-db-0-swap-23e44f8f-r1
    reason: Bound
    time: "2026-12-31T07:36:25Z"
  - message: as a step of swap move
    reason: Released
    time: "2026-12-31T07:36:25Z"
  - message: to claim world-1/data-db-0
    reason: Bound
    time: "2026-12-31T07:36:25Z"
  - message: swap move put it behind claim data-db-0 in place of PV pvc-4119ba1a-3615-494d-9ae2-17a8096c94f5,
      with a copy of its data
    reason: Swapped
    time: "2026-12-31T07:36:25Z"
  - message: as a step of swap undo
    reason: Released
    time: "2026-12-31T07:36:26Z"
  - message: until 2027-01-07T07:36:26Z
    reason: Kept
    time: "2026-12-31T07:36:26Z"
  topology:
  - topology.rig.example/zone: b
  volumeID: vol-pvc-ffbd0a99-d21d-4129-8f0d-3da4113f1fde
  zone: b
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-31T07:36:23Z"
  finalizers:
  - csi-ordinal.io/swap
  generation: 1
  name: move
  namespace: world-1
  resourceVersion: "389"
  uid: 23e44f8f-9b65-4db3-bce0-82231860019b
spec:
  deadline: 30m
  from:
    current: true
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: 4119ba1a-3615-494d-9ae2-17a8096c94f5
  statefulSet: db
  stop: Evict
  to:
    zone: b
status:
  claims:
  - manifest: '{"kind":"PersistentVolumeClaim","apiVersion":"v1","metadata":{"name":"data-db-0","namespace":"world-1","labels":{"app":"db"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"volumeName":"pvc-4119ba1a-3615-494d-9ae2-17a8096c94f5","storageClassName":"world-1","volumeMode":"Filesystem"},"status":{}}'
    member: db-0
    name: data-db-0
    oldVolume:
      name: pvc-4119ba1a-3615-494d-9ae2-17a8096c94f5
      uid: 0650d8d3-097a-48db-8cbe-808b73a76955
    separate: true
    snapshotClass: world-1
    storageClass: world-1
    template: data
  conditions:
  - lastTransitionTime: "2026-12-31T07:36:23Z"
    message: waiting for scratch claim data-db-0-swap-23e44f8f-r0 to go
    observedGeneration: 1
    reason: Running
    status: Unknown
    type: Succeeded
  deadline: "2026-12-31T08:06:24Z"
  discards:
  - name: data-db-0-swap-23e44f8f-r0
    uid: 54609f9a-0162-4dda-ab00-62dfdaee9cac
    volume:
      name: pvc-54609f9a-0162-4dda-ab00-62dfdaee9cac
      uid: 74e71be1-ab7d-42ce-82b9-14ce6b72793b
  members:
  - name: db-0
    node: world-1-b
    ordinal: 0
  method: Snapshot
  rehearsed: true
  round: 1
  setUID: 677eed00-2d53-4467-9255-d3db0f50cf0c
  step: Prepare
  swapUID: 23e44f8f-9b65-4db3-bce0-82231860019b
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRecord
metadata:
  creationTimestamp: "2026-12-31T07:36:29Z"
  generation: 3
  name: pvc-2f80918d-4fc5-486e-a45f-70fdd90d42a0
  resourceVersion: "703"
  uid: 17f43d86-b8df-44a4-9932-970b18791153
spec:
  claim:
    name: data-db-1
    namespace: fixtures
    uid: 2f80918d-4fc5-486e-a45f-70fdd90d42a0
  cluster: 17ce2c05-d8d3-49cc-86bf-758136e307bb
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
    setUID: 55d35847-704e-40bb-9a50-4bb8197b559e
    template: data
status:
  state: Creating
  timeline:
  - message: for claim fixtures/data-db-1 of member db-1
    reason: Requested
    time: "2026-12-31T07:36:29Z"
  - message: CreateVolume ended with Unavailable
    reason: Failed
    time: "2026-12-31T07:36:29Z"
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRecord
metadata:
  creationTimestamp: "2026-12-31T07:36:29Z"
  generation: 4
  labels:
    csi-ordinal.io/volume: 73da0e3595035a05551d454b458c8b13cad3707f
  name: pvc-1582bf06-957e-4e04-93bc-e238dde4f98c
  resourceVersion: "696"
  uid: 481e665b-0df5-4825-873a-08a9c8671237
spec:
  claim:
    name: data-db-4
    namespace: fixtures
    uid: 1582bf06-957e-4e04-93bc-e238dde4f98c
  cluster: 17ce2c05-d8d3-49cc-86bf-758136e307bb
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
    setUID: 55d35847-704e-40bb-9a50-4bb8197b559e
    template: data
status:
  capacityBytes: 1073741824
  deleted: "2026-12-31T07:36:29Z"
  source:
    volumeID: id-pvc-8d61d3a1-5051-42e6-8929-a7f776ff327c
  state: Deleted
  timeline:
  - message: for claim fixtures/data-db-4 of member db-4
    reason: Requested
    time: "2026-12-31T07:36:29Z"
  - message: volume "id-pvc-1582bf06-957e-4e04-93bc-e238dde4f98c", cloned from volume
      "id-pvc-8d61d3a1-5051-42e6-8929-a7f776ff327c", in a
    reason: Created
    time: "2026-12-31T07:36:29Z"
  - message: the driver deleted the volume
    reason: Deleted
    time: "2026-12-31T07:36:29Z"
  topology:
  - topology.rig.example/zone: a
  volumeID: id-pvc-1582bf06-957e-4e04-93bc-e238dde4f98c
  zone: a
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRecord
metadata:
  creationTimestamp: "2026-12-31T07:36:29Z"
  generation: 2
  name: pvc-128843c7-9629-45f6-8cf0-fe1366e1bbcd
  resourceVersion: "689"
  uid: 97ff109c-6d77-4fb2-b588-cd4b25c0ff3d
spec:
  claim:
    name: data-db-2
    namespace: fixtures
    uid: 128843c7-9629-45f6-8cf0-fe1366e1bbcd
  cluster: 17ce2c05-d8d3-49cc-86bf-758136e307bb
  driver: rig.example
  member:
    name: db-2
    ordinal: 2
    set: db
    setUID: 55d35847-704e-40bb-9a50-4bb8197b559e
    template: data
status:
  state: Refused
  timeline:
  - message: for claim fixtures/data-db-2 of member db-2
    reason: Requested
    time: "2026-12-31T07:36:29Z"
  - message: claim data-db-2 has no VolumeSnapshot, and will not start empty in its
      place; make one, or set csi-ordinal.io/initial-snapshot to latest-or-empty
    reason: Refused
    time: "2026-12-31T07:36:29Z"
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeHold
metadata:
  creationTimestamp: "2026-12-31T07:36:29Z"
  generation: 1
  name: attach-c619a5a174949f837d45be9f5c72a8e8b90fc0bd
  resourceVersion: "682"
  uid: ff792adf-bc2e-45ba-b3a8-cc24bd4d0c5f
spec:
  admissions:
  - driverRun: gjdgxs
    time: "2026-12-31T07:36:29Z"
    token: FWXAPQAK2NRDIAK5TLGRHXCBS3
  cluster: 17ce2c05-d8d3-49cc-86bf-758136e307bb
  driver: rig.example
  kind: Attach
  node: id-n1
  volumeID: id-pvc-8d61d3a1-5051-42e6-8929-a7f776ff327c
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-31T07:36:27Z"
  finalizers:
  - csi-ordinal.io/swap
  generation: 1
  name: clone
  namespace: world-1-copy
  resourceVersion: "623"
  uid: aed90b8f-be38-414f-9c0a-cf25a8baaee8
spec:
  cloneOf:
    name: db
    namespace: world-1
  deadline: 30m
  from:
    volumeSnapshots:
      data-db-0: safe
  keepFor: 168h
  ordinals:
  - 0
  seeds:
  - data-db-0
  statefulSet: db
  stop: Evict
status:
  claims:
  - manifest: '{"kind":"PersistentVolumeClaim","apiVersion":"v1","metadata":{"name":"data-db-0","namespace":"world-1-copy"},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"storageClassName":"world-1","volumeMode":"Filesystem"},"status":{}}'
    member: db-0
    name: data-db-0
    newVolume:
      name: pvc-30c40007-4dda-4595-8172-b7657b1ff680
      uid: a7749ab7-7588-40f9-a271-4c2dd5c9d05f
    scratch:
      name: data-db-0-swap-aed90b8f-r0
      uid: 30c40007-4dda-4595-8172-b7657b1ff680
    separate: true
    storageClass: world-1
    template: data
    volumeSnapshot: safe
  conditions:
  - lastTransitionTime: "2026-12-31T07:36:27Z"
    message: at step Stop
    observedGeneration: 1
    reason: Running
    status: Unknown
    type: Succeeded
  deadline: "2026-12-31T08:06:29Z"
  members:
  - name: db-0
    node: world-1-a
    ordinal: 0
  step: Stop
  swapUID: aed90b8f-be38-414f-9c0a-cf25a8baaee8
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-31T07:36:26Z"
  generation: 1
  name: no-snapshot
  namespace: world-1
  resourceVersion: "541"
  uid: 6dc6ce0c-6bae-4324-8234-0ce903626898
spec:
  deadline: 30m
  from:
    snapshot: missing
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: 58945c20-bf8b-4ffd-a3bc-6a042f3ce8ab
  statefulSet: db
  stop: Evict
status:
  conditions:
  - lastTransitionTime: "2026-12-31T07:36:26Z"
    message: claim data-db-0 of member db-0 has no snapshot "missing"; there are no
      snapshots
    observedGeneration: 1
    reason: Source
    status: "False"
    type: Succeeded
  deadline: "2026-12-31T08:06:27Z"
  ended: "2026-12-31T07:36:26Z"
  failure:
    message: claim data-db-0 of member db-0 has no snapshot "missing"; there are no
      snapshots
    reason: Source
    step: Check
  step: Done
  swapUID: 6dc6ce0c-6bae-4324-8234-0ce903626898
---
apiVersion: v1
kind: PersistentVolume
metadata:
  annotations:
    csi-ordinal.io/keep: '{"format":1,"policy":"Delete","claim":{"namespace":"world-1","name":"data-db-0","uid":"6bcd754d-4c62-4355-be3c-da27634257a6"},"namespaceUID":"14b8a63a-e5f1-4a0b-bfca-6907901c49c6","for":"72h","from":"StatefulSet","fromUID":"677eed00-2d53-4467-9255-d3db0f50cf0c","since":"2026-12-31T07:36:26.618491Z","until":"2027-01-07T07:36:26Z","replacedBy":"undo","awaitsReady":"db-0"}'
    pv.kubernetes.io/provisioned-by: world-1.example
  creationTimestamp: "2026-12-31T07:36:25Z"
  finalizers:
  - kubernetes.io/pv-protection
  name: pvc-ffbd0a99-d21d-4129-8f0d-3da4113f1fde
  resourceVersion: "528"
  uid: b7eafb74-2ae6-488d-ba09-a40ac7169647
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
    uid: b7eafb74-2ae6-488d-ba09-a40ac7169647
  csi:
    driver: world-1.example
    volumeHandle: vol-pvc-ffbd0a99-d21d-4129-8f0d-3da4113f1fde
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
  lastPhaseTransitionTime: "2026-12-31T07:36:26Z"
  phase: Released
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-31T07:36:23Z"
  finalizers:
  - csi-ordinal.io/swap
  generation: 1
  name: move
  namespace: world-1
  resourceVersion: "430"
  uid: 23e44f8f-9b65-4db3-bce0-82231860019b
spec:
  deadline: 30m
  from:
    current: true
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: 4119ba1a-3615-494d-9ae2-17a8096c94f5
  statefulSet: db
  stop: Evict
  to:
    zone: b
status:
  claims:
  - manifest: '{"kind":"PersistentVolumeClaim","apiVersion":"v1","metadata":{"name":"data-db-0","namespace":"world-1","labels":{"app":"db"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"volumeName":"pvc-4119ba1a-3615-494d-9ae2-17a8096c94f5","storageClassName":"world-1","volumeMode":"Filesystem"},"status":{}}'
    member: db-0
    name: data-db-0
    newVolume:
      name: pvc-ffbd0a99-d21d-4129-8f0d-3da4113f1fde
      uid: b7eafb74-2ae6-488d-ba09-a40ac7169647
    oldVolume:
      name: pvc-4119ba1a-3615-494d-9ae2-17a8096c94f5
      uid: 0650d8d3-097a-48db-8cbe-808b73a76955
    scratch:
      name: data-db-0-swap-23e44f8f-r1
      uid: ffbd0a99-d21d-4129-8f0d-3da4113f1fde
    separate: true
    snapshotClass: world-1
    storageClass: world-1
    template: data
    volumeSnapshot: data-db-0-swap-23e44f8f-r1
  conditions:
  - lastTransitionTime: "2026-12-31T07:36:23Z"
    message: waiting for a new volume for claim data-db-0 from the provisioner of
      StorageClass "world-1"
    observedGeneration: 1
    reason: Running
    status: Unknown
    type: Succeeded
  deadline: "2026-12-31T08:06:25Z"
  members:
  - name: db-0
    node: world-1-b
    ordinal: 0
    podUID: f2febaef-0744-4eba-b081-e42c5236846c
  method: Snapshot
  rehearsed: true
  round: 1
  setGeneration: 1
  setUID: 677eed00-2d53-4467-9255-d3db0f50cf0c
  step: Copy
  stopped: "2026-12-31T07:36:24.771932Z"
  swapUID: 23e44f8f-9b65-4db3-bce0-82231860019b
