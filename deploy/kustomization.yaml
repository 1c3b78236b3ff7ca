# All of csi-ordinal but the proxies. Name your image in an overlay:
#   images: [{name: csi-ordinal, newName: REGISTRY/csi-ordinal, newTag: TAG}]
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - crds
  - rbac
  - controller
