---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    controller-gen.kubebuilder.io/version: v0.23.0
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: volumeholds.csi-ordinal.io
spec:
  group: csi-ordinal.io
  names:
    categories:
    - csi-ordinal
    kind: VolumeHold
    listKind: VolumeHoldList
    plural: volumeholds
    singular: volumehold
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.kind
      name: Type
      type: string
    - jsonPath: .spec.node
      name: Node
      type: string
    - jsonPath: .spec.volumeID
      name: Volume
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
        description: VolumeHold is one node's exclusive right to a volume. It exists
          only while the volume is held.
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
            description: HoldSpec is written by the proxy that admitted the holder.
            properties:
              admissions:
                description: Admissions has one entry for each path that the holder
                  may have mounted.
                items:
                  description: Admission is the last call that was let through for
                    one path.
                  properties:
                    driverRun:
                      description: DriverRun names the driver process that got the
                        call.
                      type: string
                    path:
                      description: Path is the target or staging path. It is empty
                        in an Attach hold.
                      type: string
                    staging:
                      description: Staging marks a staging path, which not every driver
                        mounts.
                      type: boolean
                    time:
                      description: Time is when the call was let through, by the holder's
                        clock.
                      format: date-time
                      type: string
                    token:
                      description: Token is new for each call, so that a release cannot
                        undo a later admission.
                      type: string
                    unseen:
                      description: Unseen marks a mount that the driver confirmed
                        and the proxy could not see. No sweep ends it.
                      type: boolean
                  required:
                  - time
                  - token
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              cluster:
                description: Cluster is the UID of the kube-system namespace. A hold
                  from another cluster is ignored.
                type: string
              driver:
                description: Driver is the CSI driver's name.
                minLength: 1
                type: string
              kind:
                description: HoldKind says which calls a hold covers.
                enum:
                - Mount
                - Attach
                type: string
              node:
                description: 'Node is the holder: a Node''s name in a Mount hold,
                  and the driver''s node ID in an Attach hold.'
                minLength: 1
                type: string
              volumeID:
                description: VolumeID is the driver's ID for the volume.
                minLength: 1
                type: string
            required:
            - cluster
            - driver
            - kind
            - node
            - volumeID
            type: object
            x-kubernetes-validations:
            - message: a hold cannot be handed over; it ends, and the next node takes
                its own
              rule: self.cluster == oldSelf.cluster && self.driver == oldSelf.driver
                && self.volumeID == oldSelf.volumeID && self.kind == oldSelf.kind
                && self.node == oldSelf.node
          status:
            description: HoldStatus is written by the controller.
            properties:
              attachment:
                description: Attachment is the holder's VolumeAttachment, once it
                  is known to stand for a real attach.
                type: string
            type: object
        required:
        - spec
        type: object
    selectableFields:
    - jsonPath: .spec.node
    - jsonPath: .spec.driver
    served: true
    storage: true
    subresources: {}
