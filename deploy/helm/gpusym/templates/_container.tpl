{{- define "gpusym.container" -}}
{{- $scheme := ternary "HTTP" "HTTPS" (empty .Values.tls.secret) }}
{{- $flags := dict "drain-delay" "5s" }}
{{- if eq .Values.mode "sidecar" }}
{{- $_ := merge $flags (dict "parca" "127.0.0.1:7070") }}
{{- else if .Values.parca.address }}
{{- $_ := merge $flags (dict "parca" .Values.parca.address) }}
{{- end }}
{{- if .Values.parca.tls }}{{ $_ := set $flags "parca-tls" true }}{{ end }}
{{- if .Values.parca.tokenSecret }}{{ $_ := set $flags "parca-token-file" "/etc/gpusym/parca/token" }}{{ end }}
{{- if .Values.auth.allowUnauthenticated }}
{{- $_ := set $flags "allow-unauthenticated" true }}
{{- else }}
{{- $_ := set $flags "token-file" "/etc/gpusym/auth/token" }}
{{- end }}
{{- if .Values.tls.secret }}
{{- $_ := merge $flags (dict "tls-cert" "/etc/gpusym/tls/tls.crt" "tls-key" "/etc/gpusym/tls/tls.key") }}
{{- end }}
{{- if .Values.tls.requireClientCertificate }}{{ $_ := set $flags "tls-client-ca" "/etc/gpusym/tls/ca.crt" }}{{ end -}}
name: gpusym
image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
imagePullPolicy: {{ .Values.image.pullPolicy }}
args:
  - serve
  {{- if .Values.binaries.claim }}
  - --binary=/binaries
  {{- end }}
  {{- range $name, $values := mergeOverwrite $flags .Values.flags }}
  {{- range ternary $values (list $values) (kindIs "slice" $values) }}
  {{- /* Helm reads numbers as floats, and would print a large one with an exponent. */}}
  - {{ printf "--%s=%v" $name (ternary (toJson .) . (kindIs "float64" .)) | quote }}
  {{- end }}
  {{- end }}
ports:
  - {name: http, containerPort: 7080}
  - {name: grpc, containerPort: 7081}
# Indexing a large folder of binaries can make the start slow.
startupProbe:
  httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
  periodSeconds: 2
  failureThreshold: 150
livenessProbe:
  httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
  timeoutSeconds: 5
readinessProbe:
  httpGet: {path: /readyz, port: http, scheme: {{ $scheme }}}
  periodSeconds: 5
resources:
  {{- toYaml .Values.resources | nindent 2 }}
securityContext:
  {{- include "gpusym.restricted" . | nindent 2 }}
volumeMounts:
  - {name: data, mountPath: /var/lib/gpusym, subPath: gpusym}
  - {name: tmp, mountPath: /tmp}
  {{- if not .Values.auth.allowUnauthenticated }}
  - {name: auth, mountPath: /etc/gpusym/auth, readOnly: true}
  {{- end }}
  {{- if .Values.tls.secret }}
  - {name: tls, mountPath: /etc/gpusym/tls, readOnly: true}
  {{- end }}
  {{- if .Values.parca.tokenSecret }}
  - {name: parca-token, mountPath: /etc/gpusym/parca, readOnly: true}
  {{- end }}
  {{- if .Values.binaries.claim }}
  - {name: binaries, mountPath: /binaries, readOnly: true}
  {{- end }}
{{- end }}

{{- define "gpusym.parcaContainer" -}}
name: parca
image: {{ .Values.parca.image | quote }}
command: [/parca, --config-path=/etc/parca/parca.yaml]
args: {{ toJson .Values.parca.args }}
ports:
  - {name: parca, containerPort: 7070}
readinessProbe:
  grpc: {port: 7070}
resources:
  {{- toYaml .Values.parca.resources | nindent 2 }}
securityContext:
  {{- include "gpusym.restricted" . | nindent 2 }}
volumeMounts:
  - {name: data, mountPath: /data, subPath: parca}
  - {name: tmp, mountPath: /tmp}
  - {name: parca-config, mountPath: /etc/parca, readOnly: true}
{{- end }}
