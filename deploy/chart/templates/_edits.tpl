{{- define "csi-ordinal.namespace" }}{{ .Values.namespace | default .Release.Namespace }}{{ end }}

{{- /* The text of a file in base/. Takes the root context, and the parts of the path. */}}
{{- define "csi-ordinal.file" }}
  {{- $path := prepend (rest .) "base" | join "/" }}
  {{- with (first .).Files.Get $path }}
    {{- replace "\r\n" "\n" . }}
  {{- else }}
    {{- fail (printf "the chart has no %s; use a packaged chart, or a whole checkout that has its symbolic links" $path) }}
  {{- end }}
{{- end }}

{{- /* Each of the following takes the root context and an object, edits the object, and prints nothing. */}}

{{- define "csi-ordinal.setNamespace" }}
  {{- $object := last . }}
  {{- $namespace := include "csi-ordinal.namespace" (first .) }}
  {{- range append ($object.subjects | default list) $object.metadata }}
    {{- if eq (.namespace | default "") "csi-ordinal" }}{{ $_ := set . "namespace" $namespace }}{{ end }}
  {{- end }}
{{- end }}

{{- define "csi-ordinal.setController" }}
  {{- $values := (first .).Values }}
  {{- $pod := (last .).spec.template.spec }}
  {{- $container := first $pod.containers }}
  {{- $_ := set $container "image" (required "set image to an image that has ordinal-controller on its PATH" $values.image) }}
  {{- with $values.resources }}{{ $_ := set $container "resources" . }}{{ end }}
  {{- with $values.imagePullSecrets }}{{ $_ := set $pod "imagePullSecrets" . }}{{ end }}
  {{- with $values.tolerations }}{{ $_ := set $pod "tolerations" . }}{{ end }}
  {{- range $key, $value := $values.nodeSelector }}{{ $_ := set $pod.nodeSelector $key $value }}{{ end }}
  {{- range $values.extraArgs }}
    {{- if regexMatch "^--?(namespace|leader-election|http-endpoint)(=|$)" . }}
      {{- fail (printf "extraArgs has %q, a flag that the chart sets itself; leave it out" .) }}
    {{- end }}
    {{- /* Kubelet would expand $(NAME). */}}
    {{- $_ := set $container "args" (append $container.args (replace "$" "$$" .)) }}
  {{- end }}
{{- end }}

{{- /* The variable is a CEL expression, so the image's name is quoted once more. */}}
{{- define "csi-ordinal.setToolsImage" }}
  {{- $image := required "set tools.image to an image that has ordinal-mover and rsync on its PATH" (first .).Values.tools.image }}
  {{- range dig "spec" "variables" list (last .) }}
    {{- if eq .name "image" }}{{ $_ := set . "expression" (quote $image) }}{{ end }}
  {{- end }}
{{- end }}

{{- /* With no cluster to ask, Helm knows no kind at all, not even Pod. The object then stays as it is. */}}
{{- define "csi-ordinal.setServedVersion" }}
  {{- $served := (first .).Capabilities.APIVersions }}
  {{- $object := last . }}
  {{- $beta := "admissionregistration.k8s.io/v1beta1" }}
  {{- if not ($served.Has (printf "%s/MutatingAdmissionPolicy" $object.apiVersion)) }}
    {{- if $served.Has (printf "%s/MutatingAdmissionPolicy" $beta) }}
      {{- $_ := set $object "apiVersion" $beta }}
    {{- else if $served.Has "v1/Pod" }}
      {{- fail "this cluster does not serve MutatingAdmissionPolicy; leave populatePolicy off, and put dataSourceRef in the claim templates" }}
    {{- end }}
  {{- end }}
{{- end }}
