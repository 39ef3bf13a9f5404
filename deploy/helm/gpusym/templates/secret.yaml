{{- if not (or .Values.auth.tokenSecret .Values.auth.allowUnauthenticated) }}
{{- /* An upgrade keeps the token that the agents already have. */}}
{{- $existing := lookup "v1" "Secret" .Release.Namespace (include "gpusym.name" .) }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "gpusym.metadata" . | nindent 2 }}
data:
  token: {{ dig "data" "token" (randAlphaNum 40 | b64enc) $existing }}
{{- end }}
