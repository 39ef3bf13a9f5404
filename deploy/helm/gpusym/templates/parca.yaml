{{- if eq .Values.mode "sidecar" }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "gpusym.metadata" . | nindent 2 }}
data:
  parca.yaml: |
    object_storage:
      bucket:
        type: FILESYSTEM
        config:
          directory: /data
---
# Parca asks for no token, so service.type does not apply to it.
apiVersion: v1
kind: Service
metadata:
  {{- set (include "gpusym.metadata" . | fromYaml) "name" (printf "%s-parca" (include "gpusym.name" .)) | toYaml | nindent 2 }}
spec:
  selector:
    {{- include "gpusym.selector" . | nindent 4 }}
  ports:
    - {name: parca, port: 7070, targetPort: parca}
{{- end }}
