# A Go template for the kustomization.yaml of one test driver.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - base/{{or .Base "bare"}}
labels:
  - pairs: {test.csi-ordinal.io/driver: {{.ID}}}
commonAnnotations:
  # On a lab that stays up, new programs replace the pods.
  test.csi-ordinal.io/images: {{checksum "reference-driver"}}{{if or .Wrapped .Base}} {{checksum "csi-ordinal"}}{{end}}
patches:
  - target: {kind: CSIDriver}
    patch: |
      - {op: replace, path: /spec/attachRequired, value: {{.AttachRequired}}}
  {{- with .Profile}}
  - target: {kind: CSIDriver}
    patch: |
      apiVersion: storage.k8s.io/v1
      kind: CSIDriver
      metadata:
        name: any
        annotations: {csi-ordinal.io/profile: {{printf "%q" .}}}
  {{- end}}
  - target: {kind: DaemonSet}
    patch: |
      - {op: add, path: /spec/updateStrategy, value: {rollingUpdate: {maxUnavailable: 100%}}}
  - target: {kind: Deployment}
    patch: |
      - {op: add, path: /spec/template/spec/nodeSelector, value: {kubernetes.io/hostname: n1}}
      - {op: test, path: /spec/template/spec/containers/1/name, value: provisioner}
      # After a failed restore, only this sweep takes the provisioner's finalizer off the snapshot.
      - {op: add, path: /spec/template/spec/containers/1/args/-, value: --snapshot-orphan-sweep-interval=5s}
      - {op: test, path: /spec/template/spec/containers/4/name, value: snapshotter}
      # When its cache lags, the snapshotter forgets an unready snapshot until the next resync.
      - {op: add, path: /spec/template/spec/containers/4/args/-, value: --resync-period=20s}
      {{- range 5}}{{if .}}
      - {op: add, path: /spec/template/spec/containers/{{.}}/args/-, value: --retry-interval-max=4s}
      - {op: add, path: /spec/template/spec/containers/{{.}}/args/-, value: --kube-api-qps=100}
      {{- end}}{{end}}
      {{- range .ProvisionerFlags}}
      - {op: add, path: /spec/template/spec/containers/1/args/-, value: {{printf "%q" .}}}
      {{- end}}
  - target: {kind: DaemonSet|Deployment}
    patch: |
      - {op: test, path: /spec/template/spec/containers/0/name, value: driver}
      {{- range .DriverFlags}}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: {{printf "%q" .}}}
      {{- end}}
  {{- if .Base}}
  - target: {kind: DaemonSet}
    patch: |
      - {op: add, path: /spec/template/spec/initContainers/0/args/-, value: --hold-wait=5s}
  {{- end}}
  {{- with .Patches}}
  - path: testdata/{{.}}
  {{- end}}
