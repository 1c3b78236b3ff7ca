{{- /*
The chart has no manifests of its own for csi-ordinal: base/ links to the Kustomize bases. Each object is parsed, given the
values, and written with toYaml, so a value is never pasted into YAML. deploy.Installation makes the same edits.
*/}}
{{- $folders := list "crds" "rbac" "controller" }}
{{- if .Values.tools.enabled }}{{ $folders = append $folders "tools" }}{{ end }}
{{- if .Values.populatePolicy }}{{ $folders = append $folders "populate" }}{{ end }}

{{- range $folder := $folders }}
  {{- range $file := (include "csi-ordinal.file" (list $ $folder "kustomization.yaml") | fromYaml).resources }}
    {{- range include "csi-ordinal.file" (list $ $folder $file) | splitList "\n---\n" }}
      {{- $object := fromYaml . }}
      {{- with $object.Error }}{{ fail (printf "read base/%s/%s: %s" $folder $file .) }}{{ end }}

      {{- /* Wrapped drivers and stored objects outlive the release, and need their CRDs, roles and policies. */}}
      {{- /* Without the populate policy, a PVC that is created before the next install would start empty. */}}
      {{- if has $folder (list "crds" "rbac" "populate") }}
        {{- $_ := merge $object.metadata (dict "annotations" (dict "helm.sh/resource-policy" "keep")) }}
      {{- end }}
      {{- include "csi-ordinal.setNamespace" (list $ $object) }}
      {{- if eq $object.kind "Deployment" }}{{ include "csi-ordinal.setController" (list $ $object) }}{{ end }}
      {{- if eq $folder "tools" }}{{ include "csi-ordinal.setToolsImage" (list $ $object) }}{{ end }}
      {{- if eq $folder "populate" }}{{ include "csi-ordinal.setServedVersion" (list $ $object) }}{{ end }}

      {{- /* A namespace may hold other things, and Helm needs it before it installs anything. */}}
      {{- if and $object.kind (ne $object.kind "Namespace") }}
---
{{ toYaml $object }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
