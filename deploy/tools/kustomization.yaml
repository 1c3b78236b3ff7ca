# What lets the controller run the tools image. List this folder beside its parent, and name your image in a patch:
#   patches:
#     - target: {kind: ValidatingAdmissionPolicy, name: ordinal-movers}
#       patch: |
#         - {op: replace, path: /spec/variables/0/expression, value: '"REGISTRY/csi-ordinal-tools:TAG"'}
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - pod-policy.yaml
  - secret-policy.yaml
  - rbac.yaml
