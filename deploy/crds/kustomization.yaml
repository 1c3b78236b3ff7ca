apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - csi-ordinal.io_volumeholds.yaml
  - csi-ordinal.io_volumerecords.yaml
  - csi-ordinal.io_volumerollouts.yaml
  - csi-ordinal.io_volumeswaps.yaml
