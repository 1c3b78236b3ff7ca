# The reference driver as any vendor would ship it. Its images are the ones that the lab loads.
# Every name that has to be unique in a cluster contains reference.csi-ordinal.io or csi-reference,
# so replacing those two gives a second driver that can run beside the first.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - driver.yaml
  - classes.yaml
  - rbac.yaml
  - node.yaml
  - controller.yaml
