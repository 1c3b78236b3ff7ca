# An optional policy that sends the new PVCs of StatefulSets to the populator, in namespaces with the label
# csi-ordinal.io/populate=true. List this folder beside its parent.
#
# Kubernetes serves these kinds as v1 from 1.36 on. 1.34 and 1.35 serve them as v1beta1, if the API server has both
# --feature-gates=MutatingAdmissionPolicy=true and --runtime-config=admissionregistration.k8s.io/v1beta1=true. There, add:
#   patches:
#     - target: {name: ordinal-populate}
#       patch: |
#         - {op: replace, path: /apiVersion, value: admissionregistration.k8s.io/v1beta1}
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - policy.yaml
