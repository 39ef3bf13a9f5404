{{- if gt (int (include "gpusym.maxReplicas" .)) 1 }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "gpusym.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "gpusym.selector" . | nindent 6 }}
{{- end }}
