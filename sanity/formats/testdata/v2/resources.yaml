apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRecord
metadata:
  creationTimestamp: "2026-12-30T04:01:14Z"
  generation: 1
  labels:
    csi-ordinal.io/volume: 54ba2985ceca0cca3ce5ead1277af8e25e089e50
  name: every-field
  resourceVersion: "610"
  uid: d8158019-dffe-4096-8021-fe7ca5710926
spec:
  claim:
    name: Name
    namespace: Namespace
    uid: UID
  cluster: af99fbac-77ed-4935-85dc-f80457bee1ed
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
  creationTimestamp: "2026-12-30T04:01:14Z"
  generation: 2
  name: mount-c98cdb0d577958f1052609ab3fb42084076238f7
  resourceVersion: "612"
  uid: 58acc8a9-511f-4eab-8a61-2af8c569009b
spec:
  admissions:
  - driverRun: DriverRun
    path: Path
    staging: true
    time: "2100-01-02T03:04:05Z"
    token: Token
    unseen: true
  cluster: af99fbac-77ed-4935-85dc-f80457bee1ed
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
  creationTimestamp: "2026-12-30T04:01:14Z"
  generation: 1
  name: every-field
  namespace: fixtures
  resourceVersion: "616"
  uid: a2b4e533-c280-4182-ad8e-14868370c9b6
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
    csi-ordinal.io/keep: '{"format":1,"policy":"Delete","claim":{"namespace":"Namespace","name":"Name","uid":"UID"},"namespaceUID":"NamespaceUID","for":"1h30m","from":"From","fromUID":"FromUID","since":"2100-01-02T03:04:05.000006Z","until":"2100-01-02T03:04:05Z","replacedBy":"ReplacedBy","offered":true,"wanted":true,"leftBehind":true,"awaitsReady":"AwaitsReady","heldUp":{"reason":"Reason","message":"Message"},"probation":{"until":"2100-01-02T03:04:05Z","keepFor":"1h30m","swap":"Swap"},"promised":"2100-01-02T03:04:05Z","swap":{"namespace":"Namespace","name":"Name","uid":"UID"}}'
  creationTimestamp: "2026-12-30T04:01:14Z"
  finalizers:
  - kubernetes.io/pv-protection
  name: every-field
  resourceVersion: "614"
  uid: 493ab110-81d9-409b-939d-7056c48e470b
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
  lastPhaseTransitionTime: "2026-12-30T04:01:14Z"
  phase: Pending
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-30T04:01:10Z"
  generation: 1
  name: move
  namespace: world-1
  resourceVersion: "477"
  uid: 58fd9662-77aa-48f2-ac05-a6ff39bd378c
spec:
  deadline: 30m
  from:
    current: true
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: 5da08272-8cea-4c6e-9abe-c8120b77f3de
  statefulSet: db
  stop: Evict
  to:
    zone: b
status:
  claims:
  - manifest: '{"kind":"PersistentVolumeClaim","apiVersion":"v1","metadata":{"name":"data-db-0","namespace":"world-1","labels":{"app":"db"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"volumeName":"pvc-5da08272-8cea-4c6e-9abe-c8120b77f3de","storageClassName":"world-1","volumeMode":"Filesystem"},"status":{}}'
    member: db-0
    name: data-db-0
    newVolume:
      name: pvc-2d7da028-142a-428b-8921-34d4bd5fc4f0
      uid: eaa620be-c8af-4bc9-914b-f4c8e8ad4615
    oldVolume:
      name: pvc-5da08272-8cea-4c6e-9abe-c8120b77f3de
      uid: abe03a87-481e-4159-a628-0d5750c80580
    scratch:
      name: data-db-0-swap-58fd9662-r1
      uid: 2d7da028-142a-428b-8921-34d4bd5fc4f0
    separate: true
    snapshotClass: world-1
    storageClass: world-1
    template: data
    volumeSnapshot: data-db-0-swap-58fd9662-r1
  conditions:
  - lastTransitionTime: "2026-12-30T04:01:12Z"
    message: the volumes were switched, and the old ones are kept
    observedGeneration: 1
    reason: Swapped
    status: "True"
    type: Succeeded
  deadline: "2026-12-30T04:31:13Z"
  ended: "2026-12-30T04:01:12Z"
  members:
  - name: db-0
    node: world-1-b
    ordinal: 0
    podUID: 35b0e1d9-aea4-4bf7-be86-97e44f1ea80c
  method: Snapshot
  ready: "2026-12-30T04:01:12.324301Z"
  rehearsed: true
  round: 1
  setGeneration: 1
  setUID: cac85bd0-c762-448c-90e2-34b04766a73e
  step: Done
  stopped: "2026-12-30T04:01:11.147335Z"
  swapUID: 58fd9662-77aa-48f2-ac05-a6ff39bd378c
  switched: "2026-12-30T04:01:12.296246Z"
  switching: true
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRecord
metadata:
  creationTimestamp: "2026-12-30T04:01:14Z"
  generation: 3
  labels:
    csi-ordinal.io/volume: da531e2cb809ad84a287a99c5486d4154dba100e
  name: pvc-971c01c2-32b3-4fb2-a695-b43f8a45ee46
  resourceVersion: "577"
  uid: 978b8ddb-a5e8-47e9-9614-1e2b5e71ab64
spec:
  claim:
    name: data-db-0
    namespace: fixtures
    uid: 971c01c2-32b3-4fb2-a695-b43f8a45ee46
  cluster: af99fbac-77ed-4935-85dc-f80457bee1ed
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
    setUID: 4e0ab49b-81e2-4537-a858-92bc283a77e3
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
    time: "2026-12-30T04:01:14Z"
  - message: volume "id-pvc-971c01c2-32b3-4fb2-a695-b43f8a45ee46", from VolumeSnapshot
      "old-data-db-0", in a
    reason: Created
    time: "2026-12-30T04:01:14Z"
  topology:
  - topology.rig.example/zone: a
  volumeID: id-pvc-971c01c2-32b3-4fb2-a695-b43f8a45ee46
  zone: a
---
apiVersion: v1
kind: PersistentVolume
metadata:
  annotations:
    csi-ordinal.io/keep: '{"format":1,"policy":"Delete","claim":{"namespace":"world-1","name":"data-db-0","uid":"5da08272-8cea-4c6e-9abe-c8120b77f3de"},"namespaceUID":"c2b5ce16-300f-431d-a3c8-d802fc5d018f","for":"72h","from":"StatefulSet","fromUID":"cac85bd0-c762-448c-90e2-34b04766a73e","since":"2026-12-30T04:01:12.285540Z","until":"2027-01-06T04:01:12Z","replacedBy":"move","swap":{"namespace":"world-1","name":"undo","uid":"2758edbc-b83f-43f9-8d22-5b5aeb6cd2f7"}}'
    pv.kubernetes.io/provisioned-by: world-1.example
  creationTimestamp: "2026-12-30T04:01:09Z"
  finalizers:
  - kubernetes.io/pv-protection
  name: pvc-5da08272-8cea-4c6e-9abe-c8120b77f3de
  resourceVersion: "509"
  uid: abe03a87-481e-4159-a628-0d5750c80580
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
    resourceVersion: "506"
    uid: fa8730a7-f8cb-4dda-8998-66073475b236
  csi:
    driver: world-1.example
    volumeHandle: vol-pvc-5da08272-8cea-4c6e-9abe-c8120b77f3de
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
  lastPhaseTransitionTime: "2026-12-30T04:01:12Z"
  phase: Bound
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeHold
metadata:
  creationTimestamp: "2026-12-30T04:01:14Z"
  generation: 2
  name: mount-f5138820fffa76c6ea75568e0dc55e944d59a0b6
  resourceVersion: "581"
  uid: 284cdd3f-b843-45e0-94fe-b641b9a1d3cf
spec:
  admissions:
  - driverRun: gjdgxs
    path: /staging
    staging: true
    time: "2026-12-30T04:01:14Z"
    token: IR2VVXYUUXSIN6OAPV6G7JEOI5
  - driverRun: gjdgxs
    path: /target
    time: "2026-12-30T04:01:14Z"
    token: 55T74ZW2DPDXMVRZWFCTSHV4CA
  cluster: af99fbac-77ed-4935-85dc-f80457bee1ed
  driver: rig.example
  kind: Mount
  node: n1
  volumeID: id-pvc-971c01c2-32b3-4fb2-a695-b43f8a45ee46
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-30T04:01:12Z"
  finalizers:
  - csi-ordinal.io/swap
  generation: 1
  name: undo
  namespace: world-1
  resourceVersion: "527"
  uid: 2758edbc-b83f-43f9-8d22-5b5aeb6cd2f7
spec:
  deadline: 30m
  from:
    volumes:
      data-db-0: pvc-5da08272-8cea-4c6e-9abe-c8120b77f3de
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: d1f59bfe-554b-4bab-935b-7e2d94e2b745
  statefulSet: db
  stop: Evict
status:
  claims:
  - manifest: '{"kind":"PersistentVolumeClaim","apiVersion":"v1","metadata":{"name":"data-db-0","namespace":"world-1","labels":{"app":"db"},"annotations":{"volume.kubernetes.io/selected-node":"world-1-b"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"volumeName":"pvc-2d7da028-142a-428b-8921-34d4bd5fc4f0","storageClassName":"world-1","volumeMode":"Filesystem"},"status":{}}'
    member: db-0
    name: data-db-0
    newVolume:
      name: pvc-5da08272-8cea-4c6e-9abe-c8120b77f3de
      uid: abe03a87-481e-4159-a628-0d5750c80580
    newVolumeRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: kept
      namespace: csi-ordinal
      uid: abe03a87-481e-4159-a628-0d5750c80580
    oldVolume:
      name: pvc-2d7da028-142a-428b-8921-34d4bd5fc4f0
      uid: eaa620be-c8af-4bc9-914b-f4c8e8ad4615
    storageClass: world-1
    template: data
  conditions:
  - lastTransitionTime: "2026-12-30T04:01:12Z"
    message: at step Start
    observedGeneration: 1
    reason: Running
    status: Unknown
    type: Succeeded
  deadline: "2026-12-30T04:31:14Z"
  members:
  - name: db-0
    node: world-1-a
    ordinal: 0
    podUID: a29d955f-0af4-42a5-9861-aad1c347e2c8
  setGeneration: 1
  setUID: cac85bd0-c762-448c-90e2-34b04766a73e
  step: Start
  stopped: "2026-12-30T04:01:12.619215Z"
  swapUID: 2758edbc-b83f-43f9-8d22-5b5aeb6cd2f7
  switched: "2026-12-30T04:01:13.136102Z"
  switching: true
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-30T04:01:13Z"
  generation: 1
  name: no-node
  namespace: world-1
  resourceVersion: "551"
  uid: 84abb85c-eb60-4f58-a7a1-f897d56379e3
spec:
  deadline: 30m
  from:
    empty: true
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: fa8730a7-f8cb-4dda-8998-66073475b236
  statefulSet: db
  stop: Evict
  to:
    node: missing
status:
  conditions:
  - lastTransitionTime: "2026-12-30T04:01:13Z"
    message: 'node "missing" does not exist, or cannot take db-0 now; the nodes that
      can are: world-1-a, world-1-b, world-1-c'
    observedGeneration: 1
    reason: NoNode
    status: "False"
    type: Succeeded
  deadline: "2026-12-30T04:31:14Z"
  ended: "2026-12-30T04:01:13Z"
  failure:
    message: 'node "missing" does not exist, or cannot take db-0 now; the nodes that
      can are: world-1-a, world-1-b, world-1-c'
    reason: NoNode
    step: Check
  step: Done
  swapUID: 84abb85c-eb60-4f58-a7a1-f897d56379e3
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRecord
metadata:
  creationTimestamp: "2026-12-30T04:01:10Z"
  generation: 6
  labels:
    csi-ordinal.io/volume: 6827ea93bfb8f5f5c0a65263c23da7c7e5db8986
  name: pvc-0a83a07a-105c-4b6e-ad00-4117a3de584c
  resourceVersion: "392"
  uid: 4a5df91e-e41b-4711-9ba6-f3c4ef45a45a
spec:
  claim:
    name: data-db-0-swap-58fd9662-r0
    namespace: world-1
    uid: 0a83a07a-105c-4b6e-ad00-4117a3de584c
  cluster: af99fbac-77ed-4935-85dc-f80457bee1ed
  driver: world-1.example
status:
  capacityBytes: 1073741824
  deleted: "2026-12-30T04:01:11Z"
  pv:
    deletesVolume: true
    phase: Released
    uid: 42f2dee6-c054-4ef9-80c3-ccf261fe5231
  state: Deleted
  timeline:
  - message: volume "vol-pvc-0a83a07a-105c-4b6e-ad00-4117a3de584c", which no proxy
      saw being made
    reason: Found
    time: "2026-12-30T04:01:10Z"
  - message: to claim world-1/data-db-0-swap-58fd9662-r0
    reason: Bound
    time: "2026-12-30T04:01:10Z"
  - message: as a step of swap move
    reason: Released
    time: "2026-12-30T04:01:10Z"
  - message: its PV went, under the reclaim policy Delete
    reason: Deleted
    time: "2026-12-30T04:01:11Z"
  topology:
  - topology.rig.example/zone: b
  volumeID: vol-pvc-0a83a07a-105c-4b6e-ad00-4117a3de584c
  zone: b
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-30T04:01:10Z"
  finalizers:
  - csi-ordinal.io/swap
  generation: 1
  name: move
  namespace: world-1
  resourceVersion: "383"
  uid: 58fd9662-77aa-48f2-ac05-a6ff39bd378c
spec:
  deadline: 30m
  from:
    current: true
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: 5da08272-8cea-4c6e-9abe-c8120b77f3de
  statefulSet: db
  stop: Evict
  to:
    zone: b
status:
  claims:
  - manifest: '{"kind":"PersistentVolumeClaim","apiVersion":"v1","metadata":{"name":"data-db-0","namespace":"world-1","labels":{"app":"db"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"volumeName":"pvc-5da08272-8cea-4c6e-9abe-c8120b77f3de","storageClassName":"world-1","volumeMode":"Filesystem"},"status":{}}'
    member: db-0
    name: data-db-0
    oldVolume:
      name: pvc-5da08272-8cea-4c6e-9abe-c8120b77f3de
      uid: abe03a87-481e-4159-a628-0d5750c80580
    separate: true
    snapshotClass: world-1
    storageClass: world-1
    template: data
  conditions:
  - lastTransitionTime: "2026-12-30T04:01:10Z"
    message: waiting for scratch claim data-db-0-swap-58fd9662-r0 to go
    observedGeneration: 1
    reason: Running
    status: Unknown
    type: Succeeded
  deadline: "2026-12-30T04:31:11Z"
  discards:
  - name: data-db-0-swap-58fd9662-r0
    uid: 0a83a07a-105c-4b6e-ad00-4117a3de584c
    volume:
      name: pvc-0a83a07a-105c-4b6e-ad00-4117a3de584c
      uid: 42f2dee6-c054-4ef9-80c3-ccf261fe5231
  members:
  - name: db-0
    node: world-1-b
    ordinal: 0
  method: Snapshot
  rehearsed: true
  round: 1
  setUID: cac85bd0-c762-448c-90e2-34b04766a73e
  step: Prepare
  swapUID: 58fd9662-77aa-48f2-ac05-a6ff39bd378c
---
apiVersion: v1
kind: PersistentVolume
metadata:
  annotations:
    csi-ordinal.io/keep: '{"format":1,"policy":"Delete","claim":{"namespace":"world-1","name":"data-db-0","uid":"fa8730a7-f8cb-4dda-8998-66073475b236"},"namespaceUID":"c2b5ce16-300f-431d-a3c8-d802fc5d018f","for":"72h","from":"StatefulSet","fromUID":"cac85bd0-c762-448c-90e2-34b04766a73e","probation":{"until":"2026-12-30T04:11:13Z","keepFor":"168h","swap":"2758edbc-b83f-43f9-8d22-5b5aeb6cd2f7"}}'
    pv.kubernetes.io/provisioned-by: world-1.example
  creationTimestamp: "2026-12-30T04:01:09Z"
  finalizers:
  - kubernetes.io/pv-protection
  name: pvc-5da08272-8cea-4c6e-9abe-c8120b77f3de
  resourceVersion: "529"
  uid: abe03a87-481e-4159-a628-0d5750c80580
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
    resourceVersion: "506"
    uid: fa8730a7-f8cb-4dda-8998-66073475b236
  csi:
    driver: world-1.example
    volumeHandle: vol-pvc-5da08272-8cea-4c6e-9abe-c8120b77f3de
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
  lastPhaseTransitionTime: "2026-12-30T04:01:12Z"
  phase: Bound
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-30T04:01:13Z"
  finalizers:
  - csi-ordinal.io/swap
  generation: 1
  name: no-volume-snapshot
  namespace: world-1
  resourceVersion: "542"
  uid: 70537901-d499-4f76-b9df-8f6265696927
spec:
  deadline: 30m
  from:
    volumeSnapshots:
      data-db-0: missing
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: fa8730a7-f8cb-4dda-8998-66073475b236
  statefulSet: db
  stop: Evict
status:
  conditions:
  - lastTransitionTime: "2026-12-30T04:01:13Z"
    message: at step Check
    observedGeneration: 1
    reason: Running
    status: Unknown
    type: Succeeded
  deadline: "2026-12-30T04:31:14Z"
  step: Check
  swapUID: 70537901-d499-4f76-b9df-8f6265696927
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRecord
metadata:
  creationTimestamp: "2026-12-30T04:01:11Z"
  generation: 10
  labels:
    csi-ordinal.io/volume: c305c236786cab08f7eac70a2edf97bf12a0847b
  name: pvc-2d7da028-142a-428b-8921-34d4bd5fc4f0
  resourceVersion: "526"
  uid: 0d23f31a-88fb-4e40-bb97-d9b7710b9ade
spec:
  claim:
    name: data-db-0
    namespace: world-1
    uid: d1f59bfe-554b-4bab-935b-7e2d94e2b745
  cluster: af99fbac-77ed-4935-85dc-f80457bee1ed
  driver: world-1.example
  member:
    name: db-0
    ordinal: 0
    set: db
    setUID: cac85bd0-c762-448c-90e2-34b04766a73e
    template: data
status:
  capacityBytes: 1073741824
  keptUntil: "2027-01-06T04:01:13Z"
  pv:
    phase: Released
    uid: eaa620be-c8af-4bc9-914b-f4c8e8ad4615
  source:
    volumeSnapshot: data-db-0-swap-58fd9662-r1
  state: Kept
  timeline:
  - message: volume "vol-pvc-2d7da028-142a-428b-8921-34d4bd5fc4f0", which no proxy
      saw being made
    reason: Found
    time: "2026-12-30T04:01:11Z"
  - message: to claim world-1/data-db-0-swap-58fd9662-r1
    reason: Bound
    time: "2026-12-30T04:01:11Z"
  - message: as a step of swap move
    reason: Released
    time: "2026-12-30T04:01:11Z"
  - message: to claim world-1/data-db-0
    reason: Bound
    time: "2026-12-30T04:01:11Z"
  - message: swap move put it behind claim data-db-0 in place of PV pvc-5da08272-8cea-4c6e-9abe-c8120b77f3de,
      with a copy of its data
    reason: Swapped
    time: "2026-12-30T04:01:12Z"
  - message: as a step of swap undo
    reason: Released
    time: "2026-12-30T04:01:12Z"
  - message: until 2027-01-06T04:01:13Z
    reason: Kept
    time: "2026-12-30T04:01:13Z"
  topology:
  - topology.rig.example/zone: b
  volumeID: vol-pvc-2d7da028-142a-428b-8921-34d4bd5fc4f0
  zone: b
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-30T04:01:12Z"
  finalizers:
  - csi-ordinal.io/swap
  generation: 1
  name: undo
  namespace: world-1
  resourceVersion: "508"
  uid: 2758edbc-b83f-43f9-8d22-5b5aeb6cd2f7
spec:
  deadline: 30m
  from:
    volumes:
      data-db-0: pvc-5da08272-8cea-4c6e-9abe-c8120b77f3de
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: d1f59bfe-554b-4bab-935b-7e2d94e2b745
  statefulSet: db
  stop: Evict
status:
  claims:
  - manifest: '{"kind":"PersistentVolumeClaim","apiVersion":"v1","metadata":{"name":"data-db-0","namespace":"world-1","labels":{"app":"db"},"annotations":{"volume.kubernetes.io/selected-node":"world-1-b"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"volumeName":"pvc-2d7da028-142a-428b-8921-34d4bd5fc4f0","storageClassName":"world-1","volumeMode":"Filesystem"},"status":{}}'
    member: db-0
    name: data-db-0
    newVolume:
      name: pvc-5da08272-8cea-4c6e-9abe-c8120b77f3de
      uid: abe03a87-481e-4159-a628-0d5750c80580
    newVolumeRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: kept
      namespace: csi-ordinal
      uid: abe03a87-481e-4159-a628-0d5750c80580
    oldVolume:
      name: pvc-2d7da028-142a-428b-8921-34d4bd5fc4f0
      uid: eaa620be-c8af-4bc9-914b-f4c8e8ad4615
    storageClass: world-1
    template: data
  conditions:
  - lastTransitionTime: "2026-12-30T04:01:12Z"
    message: waiting for claim data-db-0 to be bound to PV pvc-5da08272-8cea-4c6e-9abe-c8120b77f3de
    observedGeneration: 1
    reason: Running
    status: Unknown
    type: Succeeded
  deadline: "2026-12-30T04:31:13Z"
  members:
  - name: db-0
    node: world-1-a
    ordinal: 0
    podUID: a29d955f-0af4-42a5-9861-aad1c347e2c8
  setGeneration: 1
  setUID: cac85bd0-c762-448c-90e2-34b04766a73e
  step: Switch
  stopped: "2026-12-30T04:01:12.619215Z"
  swapUID: 2758edbc-b83f-43f9-8d22-5b5aeb6cd2f7
  switching: true
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-30T04:01:10Z"
  finalizers:
  - csi-ordinal.io/swap
  generation: 1
  name: move
  namespace: world-1
  resourceVersion: "333"
  uid: 58fd9662-77aa-48f2-ac05-a6ff39bd378c
spec:
  deadline: 30m
  from:
    current: true
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: 5da08272-8cea-4c6e-9abe-c8120b77f3de
  statefulSet: db
  stop: Evict
  to:
    zone: b
status:
  claims:
  - manifest: '{"kind":"PersistentVolumeClaim","apiVersion":"v1","metadata":{"name":"data-db-0","namespace":"world-1","labels":{"app":"db"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"volumeName":"pvc-5da08272-8cea-4c6e-9abe-c8120b77f3de","storageClassName":"world-1","volumeMode":"Filesystem"},"status":{}}'
    member: db-0
    name: data-db-0
    oldVolume:
      name: pvc-5da08272-8cea-4c6e-9abe-c8120b77f3de
      uid: abe03a87-481e-4159-a628-0d5750c80580
    probe:
      name: data-db-0-swap-58fd9662-r0-probe
      uid: bd3dc94c-bdc2-4b2e-a1f0-1e2df5d36169
    snapshotClass: world-1
    storageClass: world-1
    template: data
  conditions:
  - lastTransitionTime: "2026-12-30T04:01:10Z"
    message: waiting for a new volume for claim data-db-0
    observedGeneration: 1
    reason: Running
    status: Unknown
    type: Succeeded
  deadline: "2026-12-30T04:31:11Z"
  members:
  - name: db-0
    node: world-1-b
    ordinal: 0
  method: Snapshot
  setUID: cac85bd0-c762-448c-90e2-34b04766a73e
  step: Prepare
  swapUID: 58fd9662-77aa-48f2-ac05-a6ff39bd378c
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRecord
metadata:
  creationTimestamp: "2026-12-30T04:01:14Z"
  generation: 3
  name: pvc-228be1b5-ba1e-4797-9c7e-7dfd51fd5d06
  resourceVersion: "601"
  uid: 9ba485b9-050f-4c82-8e6e-87642a6c927e
spec:
  claim:
    name: data-db-1
    namespace: fixtures
    uid: 228be1b5-ba1e-4797-9c7e-7dfd51fd5d06
  cluster: af99fbac-77ed-4935-85dc-f80457bee1ed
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
    setUID: 4e0ab49b-81e2-4537-a858-92bc283a77e3
    template: data
status:
  state: Creating
  timeline:
  - message: for claim fixtures/data-db-1 of member db-1
    reason: Requested
    time: "2026-12-30T04:01:14Z"
  - message: CreateVolume ended with Unavailable
    reason: Failed
    time: "2026-12-30T04:01:14Z"
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRecord
metadata:
  creationTimestamp: "2026-12-30T04:01:14Z"
  generation: 4
  labels:
    csi-ordinal.io/volume: c50aa4d22e7691a006381a52df53a8df329a7c29
  name: pvc-a4054fd4-f078-461c-ad7e-5fbf4af11914
  resourceVersion: "594"
  uid: 00b4783c-6117-497c-8f09-14ba0c4b671e
spec:
  claim:
    name: data-db-4
    namespace: fixtures
    uid: a4054fd4-f078-461c-ad7e-5fbf4af11914
  cluster: af99fbac-77ed-4935-85dc-f80457bee1ed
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
    setUID: 4e0ab49b-81e2-4537-a858-92bc283a77e3
    template: data
status:
  capacityBytes: 1073741824
  deleted: "2026-12-30T04:01:14Z"
  source:
    volumeID: id-pvc-971c01c2-32b3-4fb2-a695-b43f8a45ee46
  state: Deleted
  timeline:
  - message: for claim fixtures/data-db-4 of member db-4
    reason: Requested
    time: "2026-12-30T04:01:14Z"
  - message: volume "id-pvc-a4054fd4-f078-461c-ad7e-5fbf4af11914", cloned from volume
      "id-pvc-971c01c2-32b3-4fb2-a695-b43f8a45ee46", in a
    reason: Created
    time: "2026-12-30T04:01:14Z"
  - message: the driver deleted the volume
    reason: Deleted
    time: "2026-12-30T04:01:14Z"
  topology:
  - topology.rig.example/zone: a
  volumeID: id-pvc-a4054fd4-f078-461c-ad7e-5fbf4af11914
  zone: a
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRecord
metadata:
  creationTimestamp: "2026-12-30T04:01:14Z"
  generation: 2
  name: pvc-6d30af21-26a1-4561-b53e-ba8b9e8c2120
  resourceVersion: "586"
  uid: 5f804c64-d6f9-4721-aaae-5ff376797fae
spec:
  claim:
    name: data-db-2
    namespace: fixtures
    uid: 6d30af21-26a1-4561-b53e-ba8b9e8c2120
  cluster: af99fbac-77ed-4935-85dc-f80457bee1ed
  driver: rig.example
  member:
    name: db-2
    ordinal: 2
    set: db
    setUID: 4e0ab49b-81e2-4537-a858-92bc283a77e3
    template: data
status:
  state: Refused
  timeline:
  - message: for claim fixtures/data-db-2 of member db-2
    reason: Requested
    time: "2026-12-30T04:01:14Z"
  - message: claim data-db-2 has no VolumeSnapshot, and will not start empty in its
      place; make one, or set csi-ordinal.io/initial-snapshot to latest-or-empty
    reason: Refused
    time: "2026-12-30T04:01:14Z"
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeHold
metadata:
  creationTimestamp: "2026-12-30T04:01:14Z"
  generation: 1
  name: attach-f5138820fffa76c6ea75568e0dc55e944d59a0b6
  resourceVersion: "579"
  uid: 6688828e-ab15-4a90-a998-f501c5a61dc8
spec:
  admissions:
  - driverRun: gjdgxs
    time: "2026-12-30T04:01:14Z"
    token: 4L2ELTY2K3APE7KV322PRR5BEL
  cluster: af99fbac-77ed-4935-85dc-f80457bee1ed
  driver: rig.example
  kind: Attach
  node: id-n1
  volumeID: id-pvc-971c01c2-32b3-4fb2-a695-b43f8a45ee46
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-30T04:01:13Z"
  generation: 1
  name: no-snapshot
  namespace: world-1
  resourceVersion: "538"
  uid: 963c3b3d-1026-47dd-bba9-2408b99ee6c9
spec:
  deadline: 30m
  from:
    snapshot: missing
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: fa8730a7-f8cb-4dda-8998-66073475b236
  statefulSet: db
  stop: Evict
status:
  conditions:
  - lastTransitionTime: "2026-12-30T04:01:13Z"
    message: claim data-db-0 of member db-0 has no snapshot "missing"; there are no
      snapshots
    observedGeneration: 1
    reason: Source
    status: "False"
    type: Succeeded
  deadline: "2026-12-30T04:31:14Z"
  ended: "2026-12-30T04:01:13Z"
  failure:
    message: claim data-db-0 of member db-0 has no snapshot "missing"; there are no
      snapshots
    reason: Source
    step: Check
  step: Done
  swapUID: 963c3b3d-1026-47dd-bba9-2408b99ee6c9
---
apiVersion: v1
kind: PersistentVolume
metadata:
  annotations:
    csi-ordinal.io/keep: '{"format":1,"policy":"Delete","claim":{"namespace":"world-1","name":"data-db-0","uid":"d1f59bfe-554b-4bab-935b-7e2d94e2b745"},"namespaceUID":"c2b5ce16-300f-431d-a3c8-d802fc5d018f","for":"72h","from":"StatefulSet","fromUID":"cac85bd0-c762-448c-90e2-34b04766a73e","since":"2026-12-30T04:01:13.129963Z","until":"2027-01-06T04:01:13Z","replacedBy":"undo","awaitsReady":"db-0"}'
    pv.kubernetes.io/provisioned-by: world-1.example
  creationTimestamp: "2026-12-30T04:01:11Z"
  finalizers:
  - kubernetes.io/pv-protection
  name: pvc-2d7da028-142a-428b-8921-34d4bd5fc4f0
  resourceVersion: "525"
  uid: eaa620be-c8af-4bc9-914b-f4c8e8ad4615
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
    uid: eaa620be-c8af-4bc9-914b-f4c8e8ad4615
  csi:
    driver: world-1.example
    volumeHandle: vol-pvc-2d7da028-142a-428b-8921-34d4bd5fc4f0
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
  lastPhaseTransitionTime: "2026-12-30T04:01:12Z"
  phase: Released
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-30T04:01:12Z"
  finalizers:
  - csi-ordinal.io/swap
  generation: 1
  name: undo
  namespace: world-1
  resourceVersion: "492"
  uid: 2758edbc-b83f-43f9-8d22-5b5aeb6cd2f7
spec:
  deadline: 30m
  from:
    volumes:
      data-db-0: pvc-5da08272-8cea-4c6e-9abe-c8120b77f3de
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: d1f59bfe-554b-4bab-935b-7e2d94e2b745
  statefulSet: db
  stop: Evict
status:
  claims:
  - manifest: '{"kind":"PersistentVolumeClaim","apiVersion":"v1","metadata":{"name":"data-db-0","namespace":"world-1","labels":{"app":"db"},"annotations":{"volume.kubernetes.io/selected-node":"world-1-b"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"volumeName":"pvc-2d7da028-142a-428b-8921-34d4bd5fc4f0","storageClassName":"world-1","volumeMode":"Filesystem"},"status":{}}'
    member: db-0
    name: data-db-0
    newVolume:
      name: pvc-5da08272-8cea-4c6e-9abe-c8120b77f3de
      uid: abe03a87-481e-4159-a628-0d5750c80580
    newVolumeRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: kept
      namespace: csi-ordinal
      uid: abe03a87-481e-4159-a628-0d5750c80580
    oldVolume:
      name: pvc-2d7da028-142a-428b-8921-34d4bd5fc4f0
      uid: eaa620be-c8af-4bc9-914b-f4c8e8ad4615
    storageClass: world-1
    template: data
  conditions:
  - lastTransitionTime: "2026-12-30T04:01:12Z"
    message: waiting for pod db-0 to stop
    observedGeneration: 1
    reason: Running
    status: Unknown
    type: Succeeded
  deadline: "2026-12-30T04:31:13Z"
  members:
  - name: db-0
    node: world-1-a
    ordinal: 0
    podUID: a29d955f-0af4-42a5-9861-aad1c347e2c8
  setUID: cac85bd0-c762-448c-90e2-34b04766a73e
  step: Stop
  stopped: "2026-12-30T04:01:12.619215Z"
  swapUID: 2758edbc-b83f-43f9-8d22-5b5aeb6cd2f7
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-30T04:01:10Z"
  finalizers:
  - csi-ordinal.io/swap
  generation: 1
  name: move
  namespace: world-1
  resourceVersion: "423"
  uid: 58fd9662-77aa-48f2-ac05-a6ff39bd378c
spec:
  deadline: 30m
  from:
    current: true
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: 5da08272-8cea-4c6e-9abe-c8120b77f3de
  statefulSet: db
  stop: Evict
  to:
    zone: b
status:
  claims:
  - manifest: '{"kind":"PersistentVolumeClaim","apiVersion":"v1","metadata":{"name":"data-db-0","namespace":"world-1","labels":{"app":"db"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"volumeName":"pvc-5da08272-8cea-4c6e-9abe-c8120b77f3de","storageClassName":"world-1","volumeMode":"Filesystem"},"status":{}}'
    member: db-0
    name: data-db-0
    newVolume:
      name: pvc-2d7da028-142a-428b-8921-34d4bd5fc4f0
      uid: eaa620be-c8af-4bc9-914b-f4c8e8ad4615
    oldVolume:
      name: pvc-5da08272-8cea-4c6e-9abe-c8120b77f3de
      uid: abe03a87-481e-4159-a628-0d5750c80580
    scratch:
      name: data-db-0-swap-58fd9662-r1
      uid: 2d7da028-142a-428b-8921-34d4bd5fc4f0
    separate: true
    snapshotClass: world-1
    storageClass: world-1
    template: data
    volumeSnapshot: data-db-0-swap-58fd9662-r1
  conditions:
  - lastTransitionTime: "2026-12-30T04:01:10Z"
    message: waiting for a new volume for claim data-db-0
    observedGeneration: 1
    reason: Running
    status: Unknown
    type: Succeeded
  deadline: "2026-12-30T04:31:12Z"
  members:
  - name: db-0
    node: world-1-b
    ordinal: 0
    podUID: 35b0e1d9-aea4-4bf7-be86-97e44f1ea80c
  method: Snapshot
  rehearsed: true
  round: 1
  setGeneration: 1
  setUID: cac85bd0-c762-448c-90e2-34b04766a73e
  step: Copy
  stopped: "2026-12-30T04:01:11.147335Z"
  swapUID: 58fd9662-77aa-48f2-ac05-a6ff39bd378c
