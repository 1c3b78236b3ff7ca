---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    controller-gen.kubebuilder.io/version: v0.23.0
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: volumerollouts.csi-ordinal.io
spec:
  group: csi-ordinal.io
  names:
    categories:
    - csi-ordinal
    kind: VolumeRollout
    listKind: VolumeRolloutList
    plural: volumerollouts
    singular: volumerollout
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.progress
      name: Members
      type: string
    - jsonPath: .status.conditions[?(@.type=='Succeeded')].status
      name: Succeeded
      type: string
    - jsonPath: .status.conditions[?(@.type=='Succeeded')].reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=='Succeeded')].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          VolumeRollout changes the volumes of a workload's members, one member at a time. It runs once.
          Deleting it starts no further member, and lets a swap that is running finish.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: RolloutSpec says what the members' volumes are to become.
              Only paused and cancelled can be changed.
            properties:
              batch:
                description: Batch makes the rollout take turns with others.
                properties:
                  name:
                    description: Name is the same for all rollouts of the batch.
                    maxLength: 63
                    minLength: 1
                    type: string
                  owner:
                    description: Owner names who runs the pods. Rollouts of one namespace
                      and one owner never run at once.
                    maxLength: 320
                    type: string
                  parallel:
                    description: Parallel is how many of them run at once.
                    format: int32
                    minimum: 1
                    type: integer
                  position:
                    description: Position is the rollout's place in the queue, lowest
                      first.
                    format: int32
                    minimum: 0
                    type: integer
                required:
                - name
                - parallel
                - position
                type: object
                x-kubernetes-validations:
                - message: only paused and cancelled can be changed
                  rule: self == oldSelf
              cancelled:
                description: Cancelled puts back the member whose swap is running,
                  and ends the rollout. The members that are done stay so.
                type: boolean
              leave:
                description: Leave is a zone or a node. The members whose volumes
                  tie them to it move elsewhere.
                properties:
                  node:
                    description: Node is one that can reach the new volumes. The scheduler
                      still chooses among all that can.
                    maxLength: 253
                    minLength: 1
                    type: string
                  zone:
                    description: Zone is a value of the driver's zone key.
                    maxLength: 63
                    minLength: 1
                    type: string
                type: object
                x-kubernetes-validations:
                - message: only paused and cancelled can be changed
                  rule: self == oldSelf
                - message: give either zone or node
                  rule: has(self.zone) != has(self.node)
              order:
                description: Order names every member once. The default is the highest
                  ordinal first. A stranded member always goes first.
                items:
                  maxLength: 253
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: only paused and cancelled can be changed
                  rule: self == oldSelf
              paused:
                description: Paused lets the member that is being changed finish,
                  and starts no other.
                type: boolean
              swap:
                description: Swap is the change, written as one swap of all the members.
                  Each member that needs a swap gets its own part of this one.
                properties:
                  allowsClone:
                    description: |-
                      AllowsClone makes this swap only a consent, which changes nothing itself. The swap of the same name and the same
                      from, in the namespace given, may clone the workload named. That swap must be created within a minute.
                    properties:
                      name:
                        description: Name is that of the workload which is cloned.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      namespace:
                        description: Namespace is the one that is cloned from in cloneOf,
                          and the one that is cloned into in allowsClone.
                        maxLength: 63
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    - namespace
                    type: object
                  cloneOf:
                    description: |-
                      CloneOf makes the claims in seeds for a copy of another workload of the same kind. The copy need not exist yet.
                      The VolumeSnapshots are in that workload's namespace. If that is another, a swap there must allow the clone.
                    properties:
                      name:
                        description: Name is that of the workload which is cloned.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      namespace:
                        description: Namespace is the one that is cloned from in cloneOf,
                          and the one that is cloned into in allowsClone.
                        maxLength: 63
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    - namespace
                    type: object
                  deadline:
                    default: 30m
                    description: Deadline bounds the time from Stop to Start. Past
                      it everything is put back.
                    maxLength: 32
                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                    type: string
                    x-kubernetes-validations:
                    - message: must be more than zero
                      rule: duration(self) > duration('0s')
                  force:
                    description: Force goes on where the checks cannot tell whether
                      a pod can run beside its new volumes.
                    type: boolean
                  from:
                    description: SwapSource is what the new volumes hold. A map has
                      an entry for each claim, by name.
                    properties:
                      current:
                        description: Current is the members' own data, copied once
                          they have stopped.
                        type: boolean
                      custom:
                        description: 'Custom is a source with choices: another class
                          or size, or how the data is copied.'
                        properties:
                          bandwidthLimit:
                            description: BandwidthLimit is the bytes per second that
                              a copy may move while the members run.
                            maxLength: 24
                            pattern: ^[1-9][0-9]*([KMGTP]i|[kMGTP])?$
                            type: string
                          current:
                            description: Current is the members' own data.
                            type: boolean
                          empty:
                            description: Empty is no data at all.
                            type: boolean
                          method:
                            description: Method is Snapshot, Copy, or Auto, which
                              uses a snapshot where that can work. The default is
                              Auto.
                            enum:
                            - Auto
                            - Snapshot
                            - Copy
                            type: string
                          node:
                            description: Node is where a copy reads the present volumes.
                              A hostPath PV with no node affinity needs it.
                            maxLength: 253
                            minLength: 1
                            type: string
                          sizes:
                            additionalProperties:
                              description: Size is a number of bytes, as in 10Gi.
                                It stays text, so that a swap reads back as it was
                                written.
                              maxLength: 24
                              pattern: ^[1-9][0-9]*([KMGTP]i|[kMGTP])?$
                              type: string
                            description: Sizes has the sizes of the new volumes. A
                              claim with no entry keeps its size.
                            maxProperties: 200
                            type: object
                          snapshot:
                            description: Snapshot is the name of a snapshot of the
                              set, or "latest".
                            maxLength: 63
                            minLength: 1
                            type: string
                          storageClasses:
                            additionalProperties:
                              type: string
                            description: StorageClasses has the classes of the new
                              volumes. A claim with no entry keeps its class.
                            maxProperties: 200
                            type: object
                          verify:
                            description: Verify is Full to compare the contents of
                              every file after a copy. The default, Changed, compares
                              those of the final pass.
                            enum:
                            - Changed
                            - Full
                            type: string
                          volumeSnapshots:
                            additionalProperties:
                              type: string
                            description: VolumeSnapshots are in the swap's namespace,
                              or in that of cloneOf.
                            maxProperties: 200
                            minProperties: 1
                            type: object
                        type: object
                        x-kubernetes-validations:
                        - message: give exactly one of snapshot, volumeSnapshots,
                            current and empty
                          rule: '[has(self.snapshot), has(self.volumeSnapshots), has(self.current)
                            && self.current, has(self.empty) && self.empty].filter(x,
                            x).size() == 1'
                        - message: method, node, verify and bandwidthLimit go only
                            with current
                          rule: (has(self.current) && self.current) || !(has(self.method)
                            || has(self.node) || has(self.verify) || has(self.bandwidthLimit))
                      empty:
                        description: Empty is no data at all.
                        type: boolean
                      snapshot:
                        description: Snapshot is the name of a snapshot of the set,
                          or "latest".
                        maxLength: 63
                        minLength: 1
                        type: string
                      volumeSnapshots:
                        additionalProperties:
                          type: string
                        description: VolumeSnapshots are in the swap's namespace,
                          or in that of cloneOf.
                        maxProperties: 200
                        minProperties: 1
                        type: object
                      volumes:
                        additionalProperties:
                          type: string
                        description: Volumes are PVs that are kept, or made by hand.
                        maxProperties: 200
                        minProperties: 1
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: give exactly one of snapshot, volumeSnapshots, volumes,
                        current and empty, or only custom
                      rule: '[has(self.snapshot), has(self.volumeSnapshots), has(self.volumes),
                        has(self.current) && self.current, has(self.empty) && self.empty,
                        has(self.custom)].filter(x, x).size() == 1'
                  keepFor:
                    default: 168h
                    description: KeepFor is how long the old volumes and the swap's
                      snapshots are kept, as in 168h.
                    maxLength: 32
                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                    type: string
                    x-kubernetes-validations:
                    - message: must be more than zero
                      rule: duration(self) > duration('0s')
                  ordinals:
                    description: Ordinals are the members. They stop together, and
                      all of their claims are replaced.
                    items:
                      format: int32
                      minimum: 0
                      type: integer
                    maxItems: 100
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: set
                  prepareDeadline:
                    description: PrepareDeadline bounds Prepare, during which the
                      members still run. Without it, deadline bounds Prepare too.
                    maxLength: 32
                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                    type: string
                    x-kubernetes-validations:
                    - message: must be more than zero
                      rule: duration(self) > duration('0s')
                  replaces:
                    additionalProperties:
                      description: |-
                        UID is a type that holds unique ID values, including UUIDs.  Because we
                        don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                        intent and helps make sure that UIDs and names do not get conflated.
                      type: string
                    description: |-
                      Replaces has the UID of each claim that the members have, by name. On a mismatch the swap does
                      nothing, so a copy from Git or a backup cannot run again.
                    maxProperties: 200
                    minProperties: 1
                    type: object
                  seeds:
                    description: |-
                      Seeds names the members' claims that have no volume. One that is Lost or Pending is in replaces too.
                      Any other must not exist, and is created.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 200
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: set
                  statefulSet:
                    description: StatefulSet is in the swap's namespace. It is never
                      edited.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  stop:
                    default: Evict
                    description: Stop is Evict, which respects disruption budgets,
                      or Delete, which ignores them.
                    enum:
                    - Evict
                    - Delete
                    type: string
                  to:
                    description: |-
                      To is where the new volumes go. Without it a restore stays where the member is, and a move
                      goes wherever else the pod can run.
                    properties:
                      node:
                        description: Node is one that can reach the new volumes. The
                          scheduler still chooses among all that can.
                        maxLength: 253
                        minLength: 1
                        type: string
                      zone:
                        description: Zone is a value of the driver's zone key.
                        maxLength: 63
                        minLength: 1
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: give either zone or node
                      rule: has(self.zone) != has(self.node)
                  workload:
                    description: Workload takes the place of statefulSet and ordinals
                      for claims that are mounted by name. It is never edited.
                    properties:
                      kind:
                        description: Kind is Deployment, PersistentVolumeClaim, or
                          Pod for a pod of OpenKruise or Strimzi.
                        enum:
                        - Deployment
                        - PersistentVolumeClaim
                        - Pod
                        type: string
                      name:
                        description: Name is the object's name.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - kind
                    - name
                    type: object
                required:
                - from
                type: object
                x-kubernetes-validations:
                - message: only paused and cancelled can be changed
                  rule: self == oldSelf
                - message: give either statefulSet and ordinals, or workload
                  rule: 'has(self.allowsClone) || (has(self.workload) ? !has(self.statefulSet)
                    && !has(self.ordinals) : has(self.statefulSet) && has(self.ordinals))'
                - message: give replaces, seeds or both
                  rule: has(self.allowsClone) || has(self.replaces) || has(self.seeds)
                - message: a clone replaces nothing; give seeds, and no replaces
                  rule: '!has(self.cloneOf) || (has(self.seeds) && !has(self.replaces))'
                - message: a clone is made from volumeSnapshots
                  rule: '!(has(self.cloneOf) || has(self.allowsClone)) || has(self.from.volumeSnapshots)
                    || self.from.?custom.?volumeSnapshots.hasValue()'
                - message: allowsClone goes with no members and no claims
                  rule: '!has(self.allowsClone) || !(has(self.statefulSet) || has(self.ordinals)
                    || has(self.workload) || has(self.replaces) || has(self.seeds)
                    || has(self.cloneOf))'
            required:
            - swap
            type: object
            x-kubernetes-validations:
            - message: only paused and cancelled can be changed; cancel the rollout,
                and create another
              rule: has(self.order) == has(oldSelf.order) && has(self.leave) == has(oldSelf.leave)
                && has(self.batch) == has(oldSelf.batch)
            - message: a cancelled rollout stays cancelled; create another
              rule: self.?cancelled.orValue(false) || !oldSelf.?cancelled.orValue(false)
            - message: swap.from must be the members' current data, or volumes
              rule: has(self.swap.from.volumes) || self.swap.from.?current.orValue(false)
                || self.swap.from.?custom.?current.orValue(false)
            - message: a rollout is for members that have volumes; give swap.replaces,
                and no swap.seeds
              rule: has(self.swap.replaces) && !has(self.swap.seeds)
            - message: leave goes with neither swap.to nor swap.from.volumes
              rule: '!has(self.leave) || !(has(self.swap.to) || has(self.swap.from.volumes))'
          status:
            description: RolloutStatus is all that a rollout needs to go on.
            properties:
              conditions:
                description: Conditions has Succeeded. While that is Unknown, its
                  message says what is being waited for.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              ended:
                description: Ended is when the rollout came to the phase Done.
                format: date-time
                type: string
              members:
                description: Members is set once the rollout has passed its checks.
                items:
                  description: RolloutMember is one member of a rollout.
                  properties:
                    growth:
                      description: Growth is what a growth in place was last seen
                        to wait for.
                      type: string
                    name:
                      description: Name is the member's name.
                      type: string
                    restartedPod:
                      description: RestartedPod is the pod that was stopped so that
                        a file system could grow.
                      type: string
                    retries:
                      description: Retries counts the swaps that a disruption budget
                        has refused before they changed anything.
                      format: int32
                      type: integer
                    state:
                      description: State is Pending, Running, Done, Skipped or Failed.
                      type: string
                    swap:
                      description: Swap is the name of the member's VolumeSwap.
                      type: string
                    way:
                      description: Way is Grow or Swap.
                      type: string
                    whyNoGrowth:
                      description: WhyNoGrowth says why a growth in place was given
                        up for a swap.
                      type: string
                  required:
                  - name
                  - state
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              phase:
                description: Phase is Running, Paused or Done. It is empty until the
                  rollout has its turn.
                type: string
              progress:
                description: Progress counts the members that are done or skipped,
                  as in 2/3.
                type: string
              waitingSince:
                description: WaitingSince is when the present wait began.
                format: date-time
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
