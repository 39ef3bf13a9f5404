apiVersion: v1
kind: Service
metadata:
  {{- include "gpusym.metadata" . | nindent 2 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "gpusym.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 7080, targetPort: http}
    - {name: grpc, port: 7081, targetPort: grpc}
