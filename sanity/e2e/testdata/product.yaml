# A Go template for the kustomization.yaml of the product, on top of what `manifests` prints.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - base/manifests.yaml
patches:
  - target: {kind: Deployment, name: ordinal-controller}
    patch: |
      - {op: add, path: /spec/template/metadata/annotations, value: {test.csi-ordinal.io/images: {{checksum "csi-ordinal"}}}}
      - {op: add, path: /spec/template/spec/nodeSelector/kubernetes.io~1hostname, value: n1}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --node-gone-wait=10s}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --probation=5s}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --driver-error-wait=5s}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --auto-move-after=5s}
