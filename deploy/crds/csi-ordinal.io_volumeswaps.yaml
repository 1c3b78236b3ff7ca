---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    controller-gen.kubebuilder.io/version: v0.23.0
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: volumeswaps.csi-ordinal.io
spec:
  group: csi-ordinal.io
  names:
    categories:
    - csi-ordinal
    kind: VolumeSwap
    listKind: VolumeSwapList
    plural: volumeswaps
    singular: volumeswap
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.statefulSet
      name: Set
      type: string
    - jsonPath: .spec.ordinals
      name: Ordinals
      type: string
    - jsonPath: .spec.workload.name
      name: Workload
      type: string
    - jsonPath: .status.step
      name: Step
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
          VolumeSwap replaces the volumes behind some members of a StatefulSet, or behind another workload. It runs once.
          Deleting a running swap cancels it.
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
            description: SwapSpec says which volumes are replaced, and by what.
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
                description: Deadline bounds the time from Stop to Start. Past it
                  everything is put back.
                maxLength: 32
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
                x-kubernetes-validations:
                - message: must be more than zero
                  rule: duration(self) > duration('0s')
              force:
                description: Force goes on where the checks cannot tell whether a
                  pod can run beside its new volumes.
                type: boolean
              from:
                description: SwapSource is what the new volumes hold. A map has an
                  entry for each claim, by name.
                properties:
                  current:
                    description: Current is the members' own data, copied once they
                      have stopped.
                    type: boolean
                  custom:
                    description: 'Custom is a source with choices: another class or
                      size, or how the data is copied.'
                    properties:
                      bandwidthLimit:
                        description: BandwidthLimit is the bytes per second that a
                          copy may move while the members run.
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
                        description: Method is Snapshot, Copy, or Auto, which uses
                          a snapshot where that can work. The default is Auto.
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
                          description: Size is a number of bytes, as in 10Gi. It stays
                            text, so that a swap reads back as it was written.
                          maxLength: 24
                          pattern: ^[1-9][0-9]*([KMGTP]i|[kMGTP])?$
                          type: string
                        description: Sizes has the sizes of the new volumes. A claim
                          with no entry keeps its size.
                        maxProperties: 200
                        type: object
                      snapshot:
                        description: Snapshot is the name of a snapshot of the set,
                          or "latest".
                        maxLength: 63
                        minLength: 1
                        type: string
                      storageClasses:
                        additionalProperties:
                          type: string
                        description: StorageClasses has the classes of the new volumes.
                          A claim with no entry keeps its class.
                        maxProperties: 200
                        type: object
                      verify:
                        description: Verify is Full to compare the contents of every
                          file after a copy. The default, Changed, compares those
                          of the final pass.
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
                    - message: give exactly one of snapshot, volumeSnapshots, current
                        and empty
                      rule: '[has(self.snapshot), has(self.volumeSnapshots), has(self.current)
                        && self.current, has(self.empty) && self.empty].filter(x,
                        x).size() == 1'
                    - message: method, node, verify and bandwidthLimit go only with
                        current
                      rule: (has(self.current) && self.current) || !(has(self.method)
                        || has(self.node) || has(self.verify) || has(self.bandwidthLimit))
                  empty:
                    description: Empty is no data at all.
                    type: boolean
                  snapshot:
                    description: Snapshot is the name of a snapshot of the set, or
                      "latest".
                    maxLength: 63
                    minLength: 1
                    type: string
                  volumeSnapshots:
                    additionalProperties:
                      type: string
                    description: VolumeSnapshots are in the swap's namespace, or in
                      that of cloneOf.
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
                description: KeepFor is how long the old volumes and the swap's snapshots
                  are kept, as in 168h.
                maxLength: 32
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
                x-kubernetes-validations:
                - message: must be more than zero
                  rule: duration(self) > duration('0s')
              ordinals:
                description: Ordinals are the members. They stop together, and all
                  of their claims are replaced.
                items:
                  format: int32
                  minimum: 0
                  type: integer
                maxItems: 100
                minItems: 1
                type: array
                x-kubernetes-list-type: set
              prepareDeadline:
                description: PrepareDeadline bounds Prepare, during which the members
                  still run. Without it, deadline bounds Prepare too.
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
                description: StatefulSet is in the swap's namespace. It is never edited.
                maxLength: 253
                minLength: 1
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
              stop:
                default: Evict
                description: Stop is Evict, which respects disruption budgets, or
                  Delete, which ignores them.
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
                - message: give either zone or node
                  rule: has(self.zone) != has(self.node)
              workload:
                description: Workload takes the place of statefulSet and ordinals
                  for claims that are mounted by name. It is never edited.
                properties:
                  kind:
                    description: Kind is Deployment, PersistentVolumeClaim, or Pod
                      for a pod of OpenKruise or Strimzi.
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
            - message: a swap cannot be changed; delete it to cancel it, and create
                another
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
                || has(self.workload) || has(self.replaces) || has(self.seeds) ||
                has(self.cloneOf))'
          status:
            description: SwapStatus is all that a swap needs to go on, or to put everything
              back.
            properties:
              claims:
                description: Claims are all of the members' claims.
                items:
                  description: SwapClaim is one claim of a swap.
                  properties:
                    available:
                      description: Available is set if the new volume is a PV that
                        was Available, in a class that has no provisioner. It is never
                        deleted.
                      type: boolean
                    failingSince:
                      description: FailingSince is when the driver began to refuse
                        the claim's snapshot or new volume.
                      format: date-time
                      type: string
                    manifest:
                      description: Manifest is the claim on its old volume, as JSON
                        that kubectl can create.
                      type: string
                    member:
                      description: Member is the name of its member.
                      type: string
                    name:
                      description: Name is the claim's name.
                      type: string
                    newTracked:
                      description: NewTracked is the same for the new volume of a
                        copy.
                      type: boolean
                    newVolume:
                      description: NewVolume is the PV that the claim is to have.
                      properties:
                        name:
                          description: Name is the PV's name.
                          type: string
                        uid:
                          description: UID tells the PV from another of its name.
                          type: string
                      required:
                      - name
                      - uid
                      type: object
                    newVolumeRef:
                      description: NewVolumeRef is the claimRef that a volume from
                        spec.from.volumes had, and gets back on a failure.
                      properties:
                        apiVersion:
                          description: API version of the referent.
                          type: string
                        fieldPath:
                          description: |-
                            If referring to a piece of an object instead of an entire object, this string
                            should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                            For example, if the object reference is to a container within a pod, this would take on a value like:
                            "spec.containers{name}" (where "name" refers to the name of the container that triggered
                            the event) or if no container name is specified "spec.containers[2]" (container with
                            index 2 in this pod). This syntax is chosen only to have some well-defined way of
                            referencing a part of an object.
                          type: string
                        kind:
                          description: |-
                            Kind of the referent.
                            More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                          type: string
                        name:
                          description: |-
                            Name of the referent.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                          type: string
                        namespace:
                          description: |-
                            Namespace of the referent.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                          type: string
                        resourceVersion:
                          description: |-
                            Specific resourceVersion to which this reference is made, if any.
                            More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                          type: string
                        uid:
                          description: |-
                            UID of the referent.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                          type: string
                      type: object
                      x-kubernetes-map-type: atomic
                    oldVolume:
                      description: OldVolume is the PV that the claim had. A claim
                        in spec.seeds had none.
                      properties:
                        name:
                          description: Name is the PV's name.
                          type: string
                        uid:
                          description: UID tells the PV from another of its name.
                          type: string
                      required:
                      - name
                      - uid
                      type: object
                    probe:
                      description: Probe is the claim of an empty volume that shows
                        whether the class makes separate storage.
                      properties:
                        name:
                          description: Name is the scratch claim's name.
                          type: string
                        uid:
                          description: UID tells the scratch claim from another of
                            its name.
                          type: string
                      required:
                      - name
                      type: object
                    reader:
                      description: Reader is the claim through which the old volume
                        is snapshotted or mounted, once the claim itself is being
                        deleted.
                      properties:
                        name:
                          description: Name is the scratch claim's name.
                          type: string
                        uid:
                          description: UID tells the scratch claim from another of
                            its name.
                          type: string
                      required:
                      - name
                      type: object
                    scratch:
                      description: Scratch is the claim through which a new volume
                        is made.
                      properties:
                        name:
                          description: Name is the scratch claim's name.
                          type: string
                        uid:
                          description: UID tells the scratch claim from another of
                            its name.
                          type: string
                      required:
                      - name
                      type: object
                    separate:
                      description: Separate is set once the class is known to make
                        volumes that share no storage with the old one.
                      type: boolean
                    shape:
                      description: Shape is set if the claim is to ask for something
                        else than Manifest does.
                      properties:
                        attributesClass:
                          description: AttributesClass is the name of its VolumeAttributesClass.
                          type: string
                        size:
                          description: Size is the claim's request, as a quantity.
                          type: string
                        storageClass:
                          description: StorageClass is empty for a claim with no class.
                          type: string
                      required:
                      - size
                      type: object
                    snapshotClass:
                      description: SnapshotClass is for the snapshots that a move
                        takes.
                      type: string
                    storageClass:
                      description: StorageClass is the class of the new volume.
                      type: string
                    template:
                      description: Template is the name of its claim template, or
                        its own name if it is mounted by name.
                      type: string
                    tracked:
                      description: Tracked is set if a hold or a VolumeAttachment
                        shows when the old volume has left its node.
                      type: boolean
                    volumeSnapshot:
                      description: VolumeSnapshot is what the new volume is made from.
                      type: string
                  required:
                  - manifest
                  - member
                  - name
                  - template
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              claimsHeld:
                description: ClaimsHeld is set from just before Stop deletes the claims
                  under a finalizer, unless that has been put back.
                type: boolean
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
              deadline:
                description: Deadline is when the present step is given up.
                format: date-time
                type: string
              discards:
                description: Discards are the scratch claims whose volumes are being
                  deleted.
                items:
                  description: Discard is a scratch claim that is no longer wanted,
                    with its volume if that is known.
                  properties:
                    hadFiles:
                      description: HadFiles is set if the new volume was not empty.
                        It may be somebody's folder, so it is left behind.
                      type: boolean
                    name:
                      description: Name is the scratch claim's name.
                      type: string
                    uid:
                      description: UID tells the scratch claim from another of its
                        name.
                      type: string
                    volume:
                      description: Volume names a PV.
                      properties:
                        name:
                          description: Name is the PV's name.
                          type: string
                        uid:
                          description: UID tells the PV from another of its name.
                          type: string
                      required:
                      - name
                      - uid
                      type: object
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              ended:
                description: Ended is when the swap came to the step Done.
                format: date-time
                type: string
              exposed:
                description: Exposed is set once a pod that the swap was not holding
                  down may have run on a new volume.
                type: boolean
              failure:
                description: Failure is why a swap did not succeed.
                properties:
                  keepNew:
                    description: KeepNew is set if the new volumes may hold the only
                      copy of something, so that they are kept and not deleted.
                    type: boolean
                  message:
                    description: Message gives the cause. It ends with the remedies,
                      if there are any.
                    type: string
                  reason:
                    description: Reason becomes the Succeeded condition's reason.
                    type: string
                  remedies:
                    description: Remedies are the shell commands that get past the
                      failure.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  step:
                    description: Step is where the swap failed.
                    type: string
                required:
                - message
                - reason
                - step
                type: object
              hasPods:
                description: HasPods is set from just before the swap creates a pod,
                  until all its pods have gone.
                type: boolean
              members:
                description: Members are those that stop.
                items:
                  description: SwapMember is one member of a swap.
                  properties:
                    copy:
                      description: Copy is set in a move by copy.
                      properties:
                        asMember:
                          description: AsMember is set if the movers run as the member's
                            user, and not as root.
                          type: boolean
                        cold:
                          description: Cold is set if a volume cannot be mounted twice,
                            so that all is copied after the member has stopped.
                          type: boolean
                        hostPaths:
                          description: HostPaths names the claims whose present volume
                            is a hostPath.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        movers:
                          description: Movers are the pods that have been created
                            since then.
                          items:
                            description: Mover names a pod that copies.
                            properties:
                              name:
                                description: Name is the pod's name.
                                type: string
                              uid:
                                description: UID tells the pod from another of its
                                  name.
                                type: string
                            required:
                            - name
                            - uid
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        progress:
                          description: CopyProgress is summed over a member's volumes.
                          properties:
                            bytes:
                              description: Bytes is how many the pass has copied.
                              format: int64
                              type: integer
                            bytesPerSecond:
                              description: BytesPerSecond is the rate of the pass.
                              format: int64
                              type: integer
                            files:
                              description: Files is how many the pass has copied.
                              format: int64
                              type: integer
                            finalPassMilliseconds:
                              description: FinalPassMilliseconds is the downtime to
                                expect from the copy, on top of a restart.
                              format: int64
                              type: integer
                            pass:
                              description: Pass counts from 1.
                              format: int32
                              type: integer
                            totalBytes:
                              description: TotalBytes is how many the volumes have.
                              format: int64
                              type: integer
                            totalFiles:
                              description: TotalFiles is how many the volumes have.
                              format: int64
                              type: integer
                          type: object
                        restarts:
                          description: Restarts counts the times that the movers were
                            replaced.
                          format: int32
                          type: integer
                        silentSince:
                          description: SilentSince is when the sending mover stopped
                            answering the controller.
                          format: date-time
                          type: string
                        sourceNode:
                          description: SourceNode is where the present volumes are
                            read.
                          type: string
                        stage:
                          description: Stage is Checked, Warm or Verified. It is empty
                            while the movers check the volumes.
                          type: string
                        written:
                          description: Written is set from just before the first write
                            to the new volumes.
                          type: boolean
                      required:
                      - sourceNode
                      type: object
                    fullNodes:
                      description: FullNodes are those for which the driver had no
                        room.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    name:
                      description: Name is the member's pod name, or else deploy/NAME
                        or pvc/NAME.
                      type: string
                    node:
                      description: Node is where the new volumes are made. It is empty
                        while their zone has no node.
                      type: string
                    ordinal:
                      description: Ordinal is the member's number.
                      format: int32
                      type: integer
                    podUID:
                      description: PodUID is the pod that was stopped, if there was
                        one.
                      type: string
                  required:
                  - name
                  - ordinal
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              method:
                description: 'Method is how a move gets the data across: Snapshot
                  or Copy.'
                enum:
                - Auto
                - Snapshot
                - Copy
                type: string
              methodReason:
                description: MethodReason says why a move that could choose does not
                  use a snapshot.
                type: string
              mountTried:
                description: MountTried is set once the new volumes have been mounted
                  on trial, or that has been given up.
                type: boolean
              ready:
                description: Ready is when all the members were Ready again. It stays
                  unset if the set has none of them now.
                format: date-time
                type: string
              rehearsed:
                description: Rehearsed is set once a move has no more to try while
                  the pods run.
                type: boolean
              round:
                description: Round counts the times that new volumes were begun. It
                  keeps their names apart.
                format: int32
                type: integer
              setGeneration:
                description: SetGeneration is the set's when the members stopped.
                  A change may have started one that has no pod.
                format: int64
                type: integer
              setUID:
                description: SetUID tells the set from another of its name.
                type: string
              step:
                description: Step is where a swap is. Each is stored before it acts.
                type: string
              stopped:
                description: Stopped is when the first pod was told to stop.
                format: date-time
                type: string
              swapUID:
                description: SwapUID tells this status from one that was restored
                  from a backup.
                type: string
              switched:
                description: Switched is when the members were let start on the new
                  volumes, and the old ones were kept.
                format: date-time
                type: string
              switching:
                description: Switching is set from just before the first claim is
                  deleted, unless that has been put back.
                type: boolean
              unmounted:
                description: Unmounted is when the stopped pods were seen to have
                  ended, in a move that waits for the driver to unstage.
                format: date-time
                type: string
              warnings:
                description: Warnings are what the swap went on in spite of.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
