{{- include "gpusym.validate" . }}
{{- $sidecar := eq .Values.mode "sidecar" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "gpusym.metadata" . | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ include "gpusym.maxReplicas" . }}
  {{- end }}
  {{- if or $sidecar (and .Values.data.claim (eq (include "gpusym.maxReplicas" .) "1")) }}
  # Two pods at once would fight over the volume, or split the profiles between two Parcas.
  strategy: {type: Recreate}
  {{- end }}
  selector:
    matchLabels:
      {{- include "gpusym.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "gpusym.selector" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      automountServiceAccountToken: false
      # A Service named gpusym would otherwise put GPUSYM_* variables in the server's environment.
      enableServiceLinks: false
      # More than --drain-delay and --drain-timeout together.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
      containers:
        - {{ include "gpusym.container" . | indent 10 | trim }}
        {{- if $sidecar }}
        - {{ include "gpusym.parcaContainer" . | indent 10 | trim }}
        {{- end }}
      volumes:
        - name: tmp
          emptyDir: {}
        - name: data
          {{- if .Values.data.claim }}
          persistentVolumeClaim: {claimName: {{ .Values.data.claim | quote }}}
          {{- else }}
          emptyDir: {sizeLimit: {{ .Values.data.sizeLimit }}}
          {{- end }}
        {{- if not .Values.auth.allowUnauthenticated }}
        - name: auth
          secret: {secretName: {{ include "gpusym.tokenSecret" . | quote }}}
        {{- end }}
        {{- with .Values.tls.secret }}
        - name: tls
          secret: {secretName: {{ quote . }}}
        {{- end }}
        {{- with .Values.parca.tokenSecret }}
        - name: parca-token
          secret: {secretName: {{ quote . }}}
        {{- end }}
        {{- with .Values.binaries.claim }}
        - name: binaries
          persistentVolumeClaim: {claimName: {{ quote . }}, readOnly: true}
        {{- end }}
        {{- if $sidecar }}
        - name: parca-config
          configMap: {name: {{ include "gpusym.name" . }}}
        {{- end }}
