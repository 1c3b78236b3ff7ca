---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    controller-gen.kubebuilder.io/version: v0.23.0
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: volumerecords.csi-ordinal.io
spec:
  group: csi-ordinal.io
  names:
    categories:
    - csi-ordinal
    kind: VolumeRecord
    listKind: VolumeRecordList
    plural: volumerecords
    singular: volumerecord
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.claim.namespace
      name: Namespace
      type: string
    - jsonPath: .spec.member.name
      name: Member
      type: string
    - jsonPath: .spec.claim.name
      name: Claim
      type: string
    - jsonPath: .status.zone
      name: Zone
      type: string
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .status.volumeID
      name: Volume
      priority: 1
      type: string
    - jsonPath: .spec.driver
      name: Driver
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: VolumeRecord is what is known of one volume. It has the name
          of the volume's PV.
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
            description: RecordSpec says whom the volume is for, and what was asked
              of the driver.
            properties:
              claim:
                description: Claim names a PersistentVolumeClaim.
                properties:
                  name:
                    description: Name is the claim's name.
                    type: string
                  namespace:
                    description: Namespace is the claim's namespace.
                    type: string
                  uid:
                    description: UID tells the claim from another of its name.
                    type: string
                required:
                - name
                - namespace
                type: object
              cluster:
                description: Cluster is the UID of the kube-system namespace. A record
                  from another cluster is ignored.
                type: string
              decision:
                description: Decision is stored before CreateVolume first reaches
                  the driver. Every retry repeats it.
                properties:
                  attempts:
                    description: |-
                      Attempts counts the calls with Source that may have made the volume. It is raised before each
                      is forwarded. Some drivers leave the source out of their reply for a volume that exists.
                    format: int32
                    type: integer
                  initialSnapshot:
                    description: InitialSnapshot is the set's annotation as it was
                      when the source was decided.
                    type: string
                  placement:
                    description: Placement is unset after the driver ran out of room,
                      so that it is decided again.
                    properties:
                      reason:
                        description: Reason says what asked for it.
                        type: string
                      topology:
                        description: Topology becomes both requisite and preferred,
                          in this order.
                        items:
                          additionalProperties:
                            type: string
                          description: 'Segments is one CSI topology entry: the driver''s
                            keys with their values.'
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  shortBytes:
                    description: ShortBytes is the size at which the driver restored
                      Source, if that was less than asked.
                    format: int64
                    type: integer
                  source:
                    description: Source is the snapshot that is put into the request.
                    properties:
                      snapshotID:
                        description: SnapshotID is the driver's ID for the snapshot.
                        type: string
                      volumeID:
                        description: VolumeID is the driver's ID for the volume that
                          was cloned.
                        type: string
                      volumeSnapshot:
                        description: VolumeSnapshot names the snapshot in the claim's
                          namespace, where it is known.
                        type: string
                    type: object
                  sourceIgnored:
                    description: SourceIgnored is set when the driver's reply showed
                      that it did not use Source.
                    type: boolean
                type: object
              driver:
                description: Driver is the CSI driver's name, or the volume plugin's
                  for an in-tree PV.
                type: string
              member:
                description: Member says which of a StatefulSet's members a claim
                  belongs to, and from which template.
                properties:
                  name:
                    description: Name is the member's pod name, such as db-1.
                    type: string
                  ordinal:
                    description: Ordinal is the member's number.
                    format: int32
                    type: integer
                  set:
                    description: Set is the StatefulSet's name.
                    type: string
                  setUID:
                    description: SetUID tells the set from another of its name.
                    type: string
                  template:
                    description: Template is the name of the claim template.
                    type: string
                required:
                - name
                - ordinal
                - set
                - template
                type: object
              overtaken:
                description: |-
                  Overtaken is raised when another claim of the member is decided first, so that a decision
                  for this one that was made without knowing of it cannot be stored.
                format: int32
                type: integer
            required:
            - cluster
            - driver
            type: object
          status:
            description: RecordStatus is what became of the volume.
            properties:
              capacityBytes:
                description: CapacityBytes is the volume's size.
                format: int64
                type: integer
              deleted:
                description: Deleted is when the volume went.
                format: date-time
                type: string
              keptUntil:
                description: KeptUntil is a kept volume's expiry.
                format: date-time
                type: string
              pv:
                description: PV is what the controller last saw of the volume's PersistentVolume.
                properties:
                  deletedFirst:
                    description: DeletedFirst is true if the PV was deleted while
                      it still had its claim.
                    type: boolean
                  deletesVolume:
                    description: DeletesVolume is true if the PV could go only after
                      its volume.
                    type: boolean
                  holder:
                    description: Holder is the last node to have held the volume.
                    type: string
                  phase:
                    description: Phase is the PV's status.phase.
                    type: string
                  uid:
                    description: UID tells the PV from another of its name.
                    type: string
                required:
                - uid
                type: object
              source:
                description: Source is what a volume's first contents came from.
                properties:
                  snapshotID:
                    description: SnapshotID is the driver's ID for the snapshot.
                    type: string
                  volumeID:
                    description: VolumeID is the driver's ID for the volume that was
                      cloned.
                    type: string
                  volumeSnapshot:
                    description: VolumeSnapshot names the snapshot in the claim's
                      namespace, where it is known.
                    type: string
                type: object
              state:
                description: State is where a volume is in its life.
                type: string
              timeline:
                description: Timeline is oldest first. When it is full, old entries
                  after the first make room.
                items:
                  description: Entry is one thing that happened to a volume.
                  properties:
                    message:
                      description: Message is for people, and its wording may change.
                      type: string
                    reason:
                      description: Reason is one CamelCase word.
                      type: string
                    time:
                      description: Time is when it happened.
                      format: date-time
                      type: string
                  required:
                  - reason
                  - time
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              topology:
                description: Topology is where the volume can be reached from.
                items:
                  additionalProperties:
                    type: string
                  description: 'Segments is one CSI topology entry: the driver''s
                    keys with their values.'
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              volumeID:
                description: VolumeID is the driver's ID for the volume.
                type: string
              zone:
                description: 'Zone is Topology for display: its zones, separated by
                  commas.'
                type: string
            type: object
        required:
        - spec
        type: object
    selectableFields:
    - jsonPath: .spec.claim.namespace
    - jsonPath: .spec.claim.name
    - jsonPath: .spec.member.set
    served: true
    storage: true
    subresources: {}
