# The reference driver behind ordinal-proxy. Apply what `kubectl ordinal manifests` prints first.
# In both pods the driver's socket moves to a private folder, and the proxy listens where it was.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../bare
  - rbac.yaml
patches:
  - path: node.yaml
  - path: controller.yaml
