apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRecord
metadata:
  creationTimestamp: "2026-12-30T07:40:05Z"
  generation: 1
  labels:
    csi-ordinal.io/volume: 54ba2985ceca0cca3ce5ead1277af8e25e089e50
  name: every-field
  resourceVersion: "612"
  uid: ab886944-a4bc-4288-8365-1dd957daea9a
spec:
  claim:
    name: Name
    namespace: Namespace
    uid: UID
  cluster: 6570bcef-61bb-4862-9bda-83b4ffbb1808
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
  creationTimestamp: "2026-12-30T07:40:05Z"
  generation: 2
  name: mount-ae7eef8be7e8a17ac30f4e6f35272530cac1e773
  resourceVersion: "614"
  uid: 4fa25978-f286-4f2c-b737-a9daf225ec2d
spec:
  admissions:
  - driverRun: DriverRun
    path: Path
    staging: true
    time: "2100-01-02T03:04:05Z"
    token: Token
    unseen: true
  cluster: 6570bcef-61bb-4862-9bda-83b4ffbb1808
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
  creationTimestamp: "2026-12-30T07:40:05Z"
  generation: 1
  name: every-field
  namespace: fixtures
  resourceVersion: "618"
  uid: 3222b957-6b0a-448d-8fc8-54d34ec76278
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
  creationTimestamp: "2026-12-30T07:40:05Z"
  finalizers:
  - kubernetes.io/pv-protection
  name: every-field
  resourceVersion: "616"
  uid: 97ab3819-6f83-495c-be41-f86189fd9e8b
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
  lastPhaseTransitionTime: "2026-12-30T07:40:05Z"
  phase: Pending
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRollout
metadata:
  creationTimestamp: "2026-12-30T07:40:05Z"
  generation: 1
  name: every-field
  namespace: fixtures
  resourceVersion: "620"
  uid: aa918d68-6647-45c8-b326-c7e95aea3d5f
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
  creationTimestamp: "2026-12-30T07:40:01Z"
  generation: 1
  name: move
  namespace: world-1
  resourceVersion: "479"
  uid: 81dec056-4695-4832-aca9-6cc1a5ca0299
spec:
  deadline: 30m
  from:
    current: true
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: 888d7909-4081-44c6-872f-b7d337207afd
  statefulSet: db
  stop: Evict
  to:
    zone: b
status:
  claims:
  - manifest: '{"kind":"PersistentVolumeClaim","apiVersion":"v1","metadata":{"name":"data-db-0","namespace":"world-1","labels":{"app":"db"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"volumeName":"pvc-888d7909-4081-44c6-872f-b7d337207afd","storageClassName":"world-1","volumeMode":"Filesystem"},"status":{}}'
    member: db-0
    name: data-db-0
    newVolume:
      name: pvc-f5cd1efe-f2a2-4ed5-a696-0af8558a0610
      uid: 2e20187e-19b1-4496-b5c8-7dddedad2ea8
    oldVolume:
      name: pvc-888d7909-4081-44c6-872f-b7d337207afd
      uid: 781f9313-6885-4f3a-83eb-1915191a6acd
    scratch:
      name: data-db-0-swap-81dec056-r1
      uid: f5cd1efe-f2a2-4ed5-a696-0af8558a0610
    separate: true
    snapshotClass: world-1
    storageClass: world-1
    template: data
    volumeSnapshot: data-db-0-swap-81dec056-r1
  conditions:
  - lastTransitionTime: "2026-12-30T07:40:03Z"
    message: the volumes were switched, and the old ones are kept
    observedGeneration: 1
    reason: Swapped
    status: "True"
    type: Succeeded
  deadline: "2026-12-30T08:10:04Z"
  ended: "2026-12-30T07:40:03Z"
  members:
  - name: db-0
    node: world-1-b
    ordinal: 0
    podUID: d0ccbf0b-b28c-4c5f-8084-2ec79947542c
  method: Snapshot
  ready: "2026-12-30T07:40:03.528335Z"
  rehearsed: true
  round: 1
  setGeneration: 1
  setUID: c674a717-3b04-4117-ade2-6931ec756769
  step: Done
  stopped: "2026-12-30T07:40:02.558143Z"
  swapUID: 81dec056-4695-4832-aca9-6cc1a5ca0299
  switched: "2026-12-30T07:40:03.476229Z"
  switching: true
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRecord
metadata:
  creationTimestamp: "2026-12-30T07:40:05Z"
  generation: 3
  labels:
    csi-ordinal.io/volume: f4f59a88a6619d0f059beb916ca04f99d91ade5e
  name: pvc-b6695f01-320c-43de-ac4d-c3a56ead8445
  resourceVersion: "581"
  uid: e6e9a9f0-a436-4972-bf18-a9bcde636dfe
spec:
  claim:
    name: data-db-0
    namespace: fixtures
    uid: b6695f01-320c-43de-ac4d-c3a56ead8445
  cluster: 6570bcef-61bb-4862-9bda-83b4ffbb1808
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
    setUID: 00098283-fa00-481f-a613-e96c466ad145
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
    time: "2026-12-30T07:40:05Z"
  - message: volume "id-pvc-b6695f01-320c-43de-ac4d-c3a56ead8445", from VolumeSnapshot
      "old-data-db-0", in a
    reason: Created
    time: "2026-12-30T07:40:05Z"
  topology:
  - topology.rig.example/zone: a
  volumeID: id-pvc-b6695f01-320c-43de-ac4d-c3a56ead8445
  zone: a
---
apiVersion: v1
kind: PersistentVolume
metadata:
  annotations:
    csi-ordinal.io/keep: '{"format":1,"policy":"Delete","claim":{"namespace":"world-1","name":"data-db-0","uid":"888d7909-4081-44c6-872f-b7d337207afd"},"namespaceUID":"d9cad1ed-10cd-41ca-b157-ede8ada96683","for":"72h","from":"StatefulSet","fromUID":"c674a717-3b04-4117-ade2-6931ec756769","since":"2026-12-30T07:40:03.468220Z","until":"2027-01-06T07:40:03Z","replacedBy":"move","swap":{"namespace":"world-1","name":"undo","uid":"e66cafd3-bb4f-4fa1-876a-0c0bc01092b1"}}'
    pv.kubernetes.io/provisioned-by: world-1.example
  creationTimestamp: "2026-12-30T07:40:01Z"
  finalizers:
  - kubernetes.io/pv-protection
  name: pvc-888d7909-4081-44c6-872f-b7d337207afd
  resourceVersion: "509"
  uid: 781f9313-6885-4f3a-83eb-1915191a6acd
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
    resourceVersion: "507"
    uid: 1be85c82-e015-4530-8a84-fe7231888345
  csi:
    driver: world-1.example
    volumeHandle: vol-pvc-888d7909-4081-44c6-872f-b7d337207afd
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
  lastPhaseTransitionTime: "2026-12-30T07:40:04Z"
  phase: Bound
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeHold
metadata:
  creationTimestamp: "2026-12-30T07:40:05Z"
  generation: 2
  name: mount-51e1213026f55e0e327a845af3c0289d021e15bc
  resourceVersion: "584"
  uid: 92ec253c-044b-443e-9a1c-f588917db573
spec:
  admissions:
  - driverRun: gjdgxs
    path: /staging
    staging: true
    time: "2026-12-30T07:40:05Z"
    token: EYKWGDVWOJEDCFO52ZCDHVQCUX
  - driverRun: gjdgxs
    path: /target
    time: "2026-12-30T07:40:05Z"
    token: VYDPXL3KOLQ4JMTLJK6Z3CDZFG
  cluster: 6570bcef-61bb-4862-9bda-83b4ffbb1808
  driver: rig.example
  kind: Mount
  node: n1
  volumeID: id-pvc-b6695f01-320c-43de-ac4d-c3a56ead8445
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-30T07:40:03Z"
  finalizers:
  - csi-ordinal.io/swap
  generation: 1
  name: undo
  namespace: world-1
  resourceVersion: "530"
  uid: e66cafd3-bb4f-4fa1-876a-0c0bc01092b1
spec:
  deadline: 30m
  from:
    volumes:
      data-db-0: pvc-888d7909-4081-44c6-872f-b7d337207afd
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: 51f4330b-9b52-4feb-bec5-0916c9a5aa05
  statefulSet: db
  stop: Evict
status:
  claims:
  - manifest: '{"kind":"PersistentVolumeClaim","apiVersion":"v1","metadata":{"name":"data-db-0","namespace":"world-1","labels":{"app":"db"},"annotations":{"volume.kubernetes.io/selected-node":"world-1-b"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"volumeName":"pvc-f5cd1efe-f2a2-4ed5-a696-0af8558a0610","storageClassName":"world-1","volumeMode":"Filesystem"},"status":{}}'
    member: db-0
    name: data-db-0
    newVolume:
      name: pvc-888d7909-4081-44c6-872f-b7d337207afd
      uid: 781f9313-6885-4f3a-83eb-1915191a6acd
    newVolumeRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: kept
      namespace: csi-ordinal
      uid: 781f9313-6885-4f3a-83eb-1915191a6acd
    oldVolume:
      name: pvc-f5cd1efe-f2a2-4ed5-a696-0af8558a0610
      uid: 2e20187e-19b1-4496-b5c8-7dddedad2ea8
    storageClass: world-1
    template: data
  conditions:
  - lastTransitionTime: "2026-12-30T07:40:03Z"
    message: at step Start
    observedGeneration: 1
    reason: Running
    status: Unknown
    type: Succeeded
  deadline: "2026-12-30T08:10:05Z"
  members:
  - name: db-0
    node: world-1-a
    ordinal: 0
    podUID: ac1c3b5d-9334-4c78-9836-9739faeab10a
  setGeneration: 1
  setUID: c674a717-3b04-4117-ade2-6931ec756769
  step: Start
  stopped: "2026-12-30T07:40:03.851267Z"
  swapUID: e66cafd3-bb4f-4fa1-876a-0c0bc01092b1
  switched: "2026-12-30T07:40:04.355049Z"
  switching: true
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-30T07:40:04Z"
  generation: 1
  name: no-node
  namespace: world-1
  resourceVersion: "553"
  uid: 1a657727-11e6-47de-ba04-7b1d1716b7fe
spec:
  deadline: 30m
  from:
    empty: true
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: 1be85c82-e015-4530-8a84-fe7231888345
  statefulSet: db
  stop: Evict
  to:
    node: missing
status:
  conditions:
  - lastTransitionTime: "2026-12-30T07:40:05Z"
    message: 'node "missing" does not exist, or cannot take db-0 now; the nodes that
      can are: world-1-a, world-1-b, world-1-c'
    observedGeneration: 1
    reason: NoNode
    status: "False"
    type: Succeeded
  deadline: "2026-12-30T08:10:05Z"
  ended: "2026-12-30T07:40:05Z"
  failure:
    message: 'node "missing" does not exist, or cannot take db-0 now; the nodes that
      can are: world-1-a, world-1-b, world-1-c'
    reason: NoNode
    step: Check
  step: Done
  swapUID: 1a657727-11e6-47de-ba04-7b1d1716b7fe
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRecord
metadata:
  creationTimestamp: "2026-12-30T07:40:02Z"
  generation: 7
  labels:
    csi-ordinal.io/volume: 0521078d1157465187211b2c7cb2e4dfce6f4419
  name: pvc-6bc8094f-1fb9-49d9-b87b-aa25e087c2de
  resourceVersion: "398"
  uid: a9f609ec-28ca-4fdf-ac3a-21dc18a42043
spec:
  claim:
    name: data-db-0-swap-81dec056-r0
    namespace: world-1
    uid: 6bc8094f-1fb9-49d9-b87b-aa25e087c2de
  cluster: 6570bcef-61bb-4862-9bda-83b4ffbb1808
  driver: world-1.example
status:
  capacityBytes: 1073741824
  deleted: "2026-12-30T07:40:02Z"
  pv:
    deletesVolume: true
    phase: Released
    uid: b54446e6-33f3-4e56-8668-1417199dd18f
  state: Deleted
  timeline:
  - message: volume "vol-pvc-6bc8094f-1fb9-49d9-b87b-aa25e087c2de", which no proxy
      saw being made
    reason: Found
    time: "2026-12-30T07:40:02Z"
  - message: to claim world-1/data-db-0-swap-81dec056-r0
    reason: Bound
    time: "2026-12-30T07:40:02Z"
  - message: as a step of swap move
    reason: Released
    time: "2026-12-30T07:40:02Z"
  - message: its PV went, under the reclaim policy Delete
    reason: Deleted
    time: "2026-12-30T07:40:02Z"
  topology:
  - topology.rig.example/zone: b
  volumeID: vol-pvc-6bc8094f-1fb9-49d9-b87b-aa25e087c2de
  zone: b
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-30T07:40:01Z"
  finalizers:
  - csi-ordinal.io/swap
  generation: 1
  name: move
  namespace: world-1
  resourceVersion: "388"
  uid: 81dec056-4695-4832-aca9-6cc1a5ca0299
spec:
  deadline: 30m
  from:
    current: true
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: 888d7909-4081-44c6-872f-b7d337207afd
  statefulSet: db
  stop: Evict
  to:
    zone: b
status:
  claims:
  - manifest: '{"kind":"PersistentVolumeClaim","apiVersion":"v1","metadata":{"name":"data-db-0","namespace":"world-1","labels":{"app":"db"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"volumeName":"pvc-888d7909-4081-44c6-872f-b7d337207afd","storageClassName":"world-1","volumeMode":"Filesystem"},"status":{}}'
    member: db-0
    name: data-db-0
    oldVolume:
      name: pvc-888d7909-4081-44c6-872f-b7d337207afd
      uid: 781f9313-6885-4f3a-83eb-1915191a6acd
    separate: true
    snapshotClass: world-1
    storageClass: world-1
    template: data
  conditions:
  - lastTransitionTime: "2026-12-30T07:40:01Z"
    message: waiting for scratch claim data-db-0-swap-81dec056-r0 to go
    observedGeneration: 1
    reason: Running
    status: Unknown
    type: Succeeded
  deadline: "2026-12-30T08:10:02Z"
  discards:
  - name: data-db-0-swap-81dec056-r0
    uid: 6bc8094f-1fb9-49d9-b87b-aa25e087c2de
    volume:
      name: pvc-6bc8094f-1fb9-49d9-b87b-aa25e087c2de
      uid: b54446e6-33f3-4e56-8668-1417199dd18f
  members:
  - name: db-0
    node: world-1-b
    ordinal: 0
  method: Snapshot
  rehearsed: true
  round: 1
  setUID: c674a717-3b04-4117-ade2-6931ec756769
  step: Prepare
  swapUID: 81dec056-4695-4832-aca9-6cc1a5ca0299
---
apiVersion: v1
kind: PersistentVolume
metadata:
  annotations:
    csi-ordinal.io/keep: '{"format":1,"policy":"Delete","claim":{"namespace":"world-1","name":"data-db-0","uid":"1be85c82-e015-4530-8a84-fe7231888345"},"namespaceUID":"d9cad1ed-10cd-41ca-b157-ede8ada96683","for":"72h","from":"StatefulSet","fromUID":"c674a717-3b04-4117-ade2-6931ec756769","probation":{"until":"2026-12-30T07:50:04Z","keepFor":"168h","swap":"e66cafd3-bb4f-4fa1-876a-0c0bc01092b1"}}'
    pv.kubernetes.io/provisioned-by: world-1.example
  creationTimestamp: "2026-12-30T07:40:01Z"
  finalizers:
  - kubernetes.io/pv-protection
  name: pvc-888d7909-4081-44c6-872f-b7d337207afd
  resourceVersion: "532"
  uid: 781f9313-6885-4f3a-83eb-1915191a6acd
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
    resourceVersion: "507"
    uid: 1be85c82-e015-4530-8a84-fe7231888345
  csi:
    driver: world-1.example
    volumeHandle: vol-pvc-888d7909-4081-44c6-872f-b7d337207afd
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
  lastPhaseTransitionTime: "2026-12-30T07:40:04Z"
  phase: Bound
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-30T07:40:04Z"
  finalizers:
  - csi-ordinal.io/swap
  generation: 1
  name: no-volume-snapshot
  namespace: world-1
  resourceVersion: "545"
  uid: 2894feaf-51b2-4e0a-a131-a54eac5a9e1c
spec:
  deadline: 30m
  from:
    volumeSnapshots:
      data-db-0: missing
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: 1be85c82-e015-4530-8a84-fe7231888345
  statefulSet: db
  stop: Evict
status:
  conditions:
  - lastTransitionTime: "2026-12-30T07:40:04Z"
    message: at step Check
    observedGeneration: 1
    reason: Running
    status: Unknown
    type: Succeeded
  deadline: "2026-12-30T08:10:05Z"
  step: Check
  swapUID: 2894feaf-51b2-4e0a-a131-a54eac5a9e1c
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRecord
metadata:
  creationTimestamp: "2026-12-30T07:40:02Z"
  generation: 11
  labels:
    csi-ordinal.io/volume: d139fd2e75caa52afb1bbfa55c0ebc6a84414912
  name: pvc-f5cd1efe-f2a2-4ed5-a696-0af8558a0610
  resourceVersion: "531"
  uid: 5759d2c4-99c1-4ada-90af-9666744b3151
spec:
  claim:
    name: data-db-0
    namespace: world-1
    uid: 51f4330b-9b52-4feb-bec5-0916c9a5aa05
  cluster: 6570bcef-61bb-4862-9bda-83b4ffbb1808
  driver: world-1.example
  member:
    name: db-0
    ordinal: 0
    set: db
    setUID: c674a717-3b04-4117-ade2-6931ec756769
    template: data
status:
  capacityBytes: 1073741824
  keptUntil: "2027-01-06T07:40:04Z"
  pv:
    phase: Released
    uid: 2e20187e-19b1-4496-b5c8-7dddedad2ea8
  source:
    volumeSnapshot: data-db-0-swap-81dec056-r1
  state: Kept
  timeline:
  - message: volume "vol-pvc-f5cd1efe-f2a2-4ed5-a696-0af8558a0610", which no proxy
      saw being made
    reason: Found
    time: "2026-12-30T07:40:02Z"
  - message: to claim world-1/data-db-0-swap-81dec056-r1
    reason: Bound
    time: "2026-12-30T07:40:02Z"
  - message: as a step of swap move
    reason: Released
    time: "2026-12-30T07:40:03Z"
  - message: to claim world-1/data-db-0
    reason: Bound
    time: "2026-12-30T07:40:03Z"
  - message: swap move put it behind claim data-db-0 in place of PV pvc-888d7909-4081-44c6-872f-b7d337207afd,
      with a copy of its data
    reason: Swapped
    time: "2026-12-30T07:40:03Z"
  - message: as a step of swap undo
    reason: Released
    time: "2026-12-30T07:40:04Z"
  - message: until 2027-01-06T07:40:04Z
    reason: Kept
    time: "2026-12-30T07:40:04Z"
  topology:
  - topology.rig.example/zone: b
  volumeID: vol-pvc-f5cd1efe-f2a2-4ed5-a696-0af8558a0610
  zone: b
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-30T07:40:03Z"
  finalizers:
  - csi-ordinal.io/swap
  generation: 1
  name: undo
  namespace: world-1
  resourceVersion: "510"
  uid: e66cafd3-bb4f-4fa1-876a-0c0bc01092b1
spec:
  deadline: 30m
  from:
    volumes:
      data-db-0: pvc-888d7909-4081-44c6-872f-b7d337207afd
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: 51f4330b-9b52-4feb-bec5-0916c9a5aa05
  statefulSet: db
  stop: Evict
status:
  claims:
  - manifest: '{"kind":"PersistentVolumeClaim","apiVersion":"v1","metadata":{"name":"data-db-0","namespace":"world-1","labels":{"app":"db"},"annotations":{"volume.kubernetes.io/selected-node":"world-1-b"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"volumeName":"pvc-f5cd1efe-f2a2-4ed5-a696-0af8558a0610","storageClassName":"world-1","volumeMode":"Filesystem"},"status":{}}'
    member: db-0
    name: data-db-0
    newVolume:
      name: pvc-888d7909-4081-44c6-872f-b7d337207afd
      uid: 781f9313-6885-4f3a-83eb-1915191a6acd
    newVolumeRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: kept
      namespace: csi-ordinal
      uid: 781f9313-6885-4f3a-83eb-1915191a6acd
    oldVolume:
      name: pvc-f5cd1efe-f2a2-4ed5-a696-0af8558a0610
      uid: 2e20187e-19b1-4496-b5c8-7dddedad2ea8
    storageClass: world-1
    template: data
  conditions:
  - lastTransitionTime: "2026-12-30T07:40:03Z"
    message: waiting for claim data-db-0 to be bound to PV pvc-888d7909-4081-44c6-872f-b7d337207afd
    observedGeneration: 1
    reason: Running
    status: Unknown
    type: Succeeded
  deadline: "2026-12-30T08:10:04Z"
  members:
  - name: db-0
    node: world-1-a
    ordinal: 0
    podUID: ac1c3b5d-9334-4c78-9836-9739faeab10a
  setGeneration: 1
  setUID: c674a717-3b04-4117-ade2-6931ec756769
  step: Switch
  stopped: "2026-12-30T07:40:03.851267Z"
  swapUID: e66cafd3-bb4f-4fa1-876a-0c0bc01092b1
  switching: true
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRecord
metadata:
  creationTimestamp: "2026-12-30T07:40:05Z"
  generation: 3
  name: pvc-2c8cb1a9-2330-4dfe-b82b-d73e1f2d85f2
  resourceVersion: "603"
  uid: cb3646e3-54d4-49b3-99e7-56a791e4fbce
spec:
  claim:
    name: data-db-1
    namespace: fixtures
    uid: 2c8cb1a9-2330-4dfe-b82b-d73e1f2d85f2
  cluster: 6570bcef-61bb-4862-9bda-83b4ffbb1808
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
    setUID: 00098283-fa00-481f-a613-e96c466ad145
    template: data
status:
  state: Creating
  timeline:
  - message: for claim fixtures/data-db-1 of member db-1
    reason: Requested
    time: "2026-12-30T07:40:05Z"
  - message: CreateVolume ended with Unavailable
    reason: Failed
    time: "2026-12-30T07:40:05Z"
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRecord
metadata:
  creationTimestamp: "2026-12-30T07:40:05Z"
  generation: 4
  labels:
    csi-ordinal.io/volume: 566e884070f61661166a55ed4e9141ec278a5a5b
  name: pvc-9f81fb67-cbe7-4b1f-803b-d99e5b59b9c6
  resourceVersion: "596"
  uid: 8c6bc6c7-1bf8-4fa8-8894-5635dd999d23
spec:
  claim:
    name: data-db-4
    namespace: fixtures
    uid: 9f81fb67-cbe7-4b1f-803b-d99e5b59b9c6
  cluster: 6570bcef-61bb-4862-9bda-83b4ffbb1808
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
    setUID: 00098283-fa00-481f-a613-e96c466ad145
    template: data
status:
  capacityBytes: 1073741824
  deleted: "2026-12-30T07:40:05Z"
  source:
    volumeID: id-pvc-b6695f01-320c-43de-ac4d-c3a56ead8445
  state: Deleted
  timeline:
  - message: for claim fixtures/data-db-4 of member db-4
    reason: Requested
    time: "2026-12-30T07:40:05Z"
  - message: volume "id-pvc-9f81fb67-cbe7-4b1f-803b-d99e5b59b9c6", cloned from volume
      "id-pvc-b6695f01-320c-43de-ac4d-c3a56ead8445", in a
    reason: Created
    time: "2026-12-30T07:40:05Z"
  - message: the driver deleted the volume
    reason: Deleted
    time: "2026-12-30T07:40:05Z"
  topology:
  - topology.rig.example/zone: a
  volumeID: id-pvc-9f81fb67-cbe7-4b1f-803b-d99e5b59b9c6
  zone: a
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeRecord
metadata:
  creationTimestamp: "2026-12-30T07:40:05Z"
  generation: 2
  name: pvc-77109482-a2cb-4f10-84d1-ac9ef9152f0c
  resourceVersion: "588"
  uid: b24b1232-ce1d-4813-b9be-3a5d8ba22beb
spec:
  claim:
    name: data-db-2
    namespace: fixtures
    uid: 77109482-a2cb-4f10-84d1-ac9ef9152f0c
  cluster: 6570bcef-61bb-4862-9bda-83b4ffbb1808
  driver: rig.example
  member:
    name: db-2
    ordinal: 2
    set: db
    setUID: 00098283-fa00-481f-a613-e96c466ad145
    template: data
status:
  state: Refused
  timeline:
  - message: for claim fixtures/data-db-2 of member db-2
    reason: Requested
    time: "2026-12-30T07:40:05Z"
  - message: claim data-db-2 has no VolumeSnapshot, and will not start empty in its
      place; make one, or set csi-ordinal.io/initial-snapshot to latest-or-empty
    reason: Refused
    time: "2026-12-30T07:40:05Z"
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeHold
metadata:
  creationTimestamp: "2026-12-30T07:40:05Z"
  generation: 1
  name: attach-51e1213026f55e0e327a845af3c0289d021e15bc
  resourceVersion: "582"
  uid: 8ce3e3dd-4ba3-42eb-b722-4b5f951f47f2
spec:
  admissions:
  - driverRun: gjdgxs
    time: "2026-12-30T07:40:05Z"
    token: NG6T2ABSXIMPWIFBNVHZYYZVNG
  cluster: 6570bcef-61bb-4862-9bda-83b4ffbb1808
  driver: rig.example
  kind: Attach
  node: id-n1
  volumeID: id-pvc-b6695f01-320c-43de-ac4d-c3a56ead8445
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-30T07:40:04Z"
  generation: 1
  name: no-snapshot
  namespace: world-1
  resourceVersion: "542"
  uid: d914c1c5-a9ee-43e9-8a3d-0fb168faa64c
spec:
  deadline: 30m
  from:
    snapshot: missing
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: 1be85c82-e015-4530-8a84-fe7231888345
  statefulSet: db
  stop: Evict
status:
  conditions:
  - lastTransitionTime: "2026-12-30T07:40:04Z"
    message: claim data-db-0 of member db-0 has no snapshot "missing"; there are no
      snapshots
    observedGeneration: 1
    reason: Source
    status: "False"
    type: Succeeded
  deadline: "2026-12-30T08:10:05Z"
  ended: "2026-12-30T07:40:04Z"
  failure:
    message: claim data-db-0 of member db-0 has no snapshot "missing"; there are no
      snapshots
    reason: Source
    step: Check
  step: Done
  swapUID: d914c1c5-a9ee-43e9-8a3d-0fb168faa64c
---
apiVersion: v1
kind: PersistentVolume
metadata:
  annotations:
    csi-ordinal.io/keep: '{"format":1,"policy":"Delete","claim":{"namespace":"world-1","name":"data-db-0","uid":"51f4330b-9b52-4feb-bec5-0916c9a5aa05"},"namespaceUID":"d9cad1ed-10cd-41ca-b157-ede8ada96683","for":"72h","from":"StatefulSet","fromUID":"c674a717-3b04-4117-ade2-6931ec756769","since":"2026-12-30T07:40:04.322805Z","until":"2027-01-06T07:40:04Z","replacedBy":"undo","awaitsReady":"db-0"}'
    pv.kubernetes.io/provisioned-by: world-1.example
  creationTimestamp: "2026-12-30T07:40:02Z"
  finalizers:
  - kubernetes.io/pv-protection
  name: pvc-f5cd1efe-f2a2-4ed5-a696-0af8558a0610
  resourceVersion: "528"
  uid: 2e20187e-19b1-4496-b5c8-7dddedad2ea8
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
    uid: 2e20187e-19b1-4496-b5c8-7dddedad2ea8
  csi:
    driver: world-1.example
    volumeHandle: vol-pvc-f5cd1efe-f2a2-4ed5-a696-0af8558a0610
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
  lastPhaseTransitionTime: "2026-12-30T07:40:03Z"
  phase: Released
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-30T07:40:03Z"
  finalizers:
  - csi-ordinal.io/swap
  generation: 1
  name: undo
  namespace: world-1
  resourceVersion: "492"
  uid: e66cafd3-bb4f-4fa1-876a-0c0bc01092b1
spec:
  deadline: 30m
  from:
    volumes:
      data-db-0: pvc-888d7909-4081-44c6-872f-b7d337207afd
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: 51f4330b-9b52-4feb-bec5-0916c9a5aa05
  statefulSet: db
  stop: Evict
status:
  claims:
  - manifest: '{"kind":"PersistentVolumeClaim","apiVersion":"v1","metadata":{"name":"data-db-0","namespace":"world-1","labels":{"app":"db"},"annotations":{"volume.kubernetes.io/selected-node":"world-1-b"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"volumeName":"pvc-f5cd1efe-f2a2-4ed5-a696-0af8558a0610","storageClassName":"world-1","volumeMode":"Filesystem"},"status":{}}'
    member: db-0
    name: data-db-0
    newVolume:
      name: pvc-888d7909-4081-44c6-872f-b7d337207afd
      uid: 781f9313-6885-4f3a-83eb-1915191a6acd
    newVolumeRef:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: kept
      namespace: csi-ordinal
      uid: 781f9313-6885-4f3a-83eb-1915191a6acd
    oldVolume:
      name: pvc-f5cd1efe-f2a2-4ed5-a696-0af8558a0610
      uid: 2e20187e-19b1-4496-b5c8-7dddedad2ea8
    storageClass: world-1
    template: data
  conditions:
  - lastTransitionTime: "2026-12-30T07:40:03Z"
    message: waiting for pod db-0 to stop
    observedGeneration: 1
    reason: Running
    status: Unknown
    type: Succeeded
  deadline: "2026-12-30T08:10:04Z"
  members:
  - name: db-0
    node: world-1-a
    ordinal: 0
    podUID: ac1c3b5d-9334-4c78-9836-9739faeab10a
  setUID: c674a717-3b04-4117-ade2-6931ec756769
  step: Stop
  stopped: "2026-12-30T07:40:03.851267Z"
  swapUID: e66cafd3-bb4f-4fa1-876a-0c0bc01092b1
---
apiVersion: csi-ordinal.io/v1alpha1
kind: VolumeSwap
metadata:
  creationTimestamp: "2026-12-30T07:40:01Z"
  finalizers:
  - csi-ordinal.io/swap
  generation: 1
  name: move
  namespace: world-1
  resourceVersion: "430"
  uid: 81dec056-4695-4832-aca9-6cc1a5ca0299
spec:
  deadline: 30m
  from:
    current: true
  keepFor: 168h
  ordinals:
  - 0
  replaces:
    data-db-0: 888d7909-4081-44c6-872f-b7d337207afd
  statefulSet: db
  stop: Evict
  to:
    zone: b
status:
  claims:
  - manifest: '{"kind":"PersistentVolumeClaim","apiVersion":"v1","metadata":{"name":"data-db-0","namespace":"world-1","labels":{"app":"db"}},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"volumeName":"pvc-888d7909-4081-44c6-872f-b7d337207afd","storageClassName":"world-1","volumeMode":"Filesystem"},"status":{}}'
    member: db-0
    name: data-db-0
    newVolume:
      name: pvc-f5cd1efe-f2a2-4ed5-a696-0af8558a0610
      uid: 2e20187e-19b1-4496-b5c8-7dddedad2ea8
    oldVolume:
      name: pvc-888d7909-4081-44c6-872f-b7d337207afd
      uid: 781f9313-6885-4f3a-83eb-1915191a6acd
    scratch:
      name: data-db-0-swap-81dec056-r1
      uid: f5cd1efe-f2a2-4ed5-a696-0af8558a0610
    separate: true
    snapshotClass: world-1
    storageClass: world-1
    template: data
    volumeSnapshot: data-db-0-swap-81dec056-r1
  conditions:
  - lastTransitionTime: "2026-12-30T07:40:01Z"
    message: waiting for a new volume for claim data-db-0
    observedGeneration: 1
    reason: Running
    status: Unknown
    type: Succeeded
  deadline: "2026-12-30T08:10:03Z"
  members:
  - name: db-0
    node: world-1-b
    ordinal: 0
    podUID: d0ccbf0b-b28c-4c5f-8084-2ec79947542c
  method: Snapshot
  rehearsed: true
  round: 1
  setGeneration: 1
  setUID: c674a717-3b04-4117-ade2-6931ec756769
  step: Copy
  stopped: "2026-12-30T07:40:02.558143Z"
  swapUID: 81dec056-4695-4832-aca9-6cc1a5ca0299
