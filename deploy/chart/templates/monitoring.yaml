{{- $namespace := include "csi-ordinal.namespace" . }}
{{- $labels := dict "app.kubernetes.io/name" "ordinal-controller" "app.kubernetes.io/part-of" "csi-ordinal" }}

{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: v1
kind: Service
metadata:
  name: ordinal-controller
  namespace: {{ quote $namespace }}
  labels: {{ toJson $labels }}
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: ordinal-controller
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: ordinal-controller
  namespace: {{ quote $namespace }}
  labels: {{ merge dict (.Values.serviceMonitor.labels | default dict) $labels | toJson }}
spec:
  selector:
    matchLabels: {{ toJson $labels }}
  endpoints:
    - port: metrics
{{- end }}

{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: csi-ordinal
  namespace: {{ quote $namespace }}
  labels: {{ merge dict (.Values.prometheusRule.labels | default dict) $labels | toJson }}
spec:
  {{- include "csi-ordinal.file" (list . "alerts.yml") | nindent 2 }}
{{- end }}
