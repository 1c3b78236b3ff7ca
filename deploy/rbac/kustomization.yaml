apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - proxy-node.yaml
  - proxy-controller.yaml
  - hold-policy.yaml
  - swap-policy.yaml
  - rollout-policy.yaml
  - browse-policy.yaml
  - second-pv-policy.yaml
  - users.yaml
