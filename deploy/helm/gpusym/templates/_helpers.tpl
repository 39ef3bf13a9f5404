{{- define "gpusym.name" -}}
{{ ternary .Release.Name (printf "%s-gpusym" .Release.Name) (contains "gpusym" .Release.Name) | trunc 57 | trimSuffix "-" }}
{{- end }}

{{- define "gpusym.selector" -}}
app.kubernetes.io/name: gpusym
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "gpusym.metadata" -}}
name: {{ include "gpusym.name" . }}
namespace: {{ .Release.Namespace }}
labels:
  {{- include "gpusym.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "gpusym.tokenSecret" -}}
{{ .Values.auth.tokenSecret | default (include "gpusym.name" .) }}
{{- end }}

{{/* The most pods that can run. */}}
{{- define "gpusym.maxReplicas" -}}
{{- if eq .Values.mode "sidecar" }}1
{{- else if .Values.autoscaling.enabled }}{{ .Values.autoscaling.maxReplicas }}
{{- else }}{{ .Values.replicas }}
{{- end }}
{{- end }}

{{- define "gpusym.validate" -}}
{{- if not (has .Values.mode (list "deployment" "sidecar")) }}
{{- fail "mode must be deployment or sidecar" }}
{{- end }}
{{- if and (eq .Values.mode "sidecar") (or .Values.autoscaling.enabled .Values.parca.address .Values.parca.tls) }}
{{- fail "sidecar mode is one pod with a Parca of its own: unset autoscaling.enabled, parca.address and parca.tls" }}
{{- end }}
{{- if and .Values.tls.requireClientCertificate (not .Values.tls.secret) }}
{{- fail "tls.requireClientCertificate needs tls.secret" }}
{{- end }}
{{- end }}

{{- define "gpusym.restricted" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
{{- end }}
