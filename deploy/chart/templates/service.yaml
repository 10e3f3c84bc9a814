apiVersion: v1
kind: Service
metadata:
  {{- include "rbacd.metadata" . | nindent 2 }}
  {{- with .Values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "rbacd.selector" . | nindent 4 }}
  ports:
    - name: {{ include "rbacd.scheme" . }}
      port: {{ .Values.service.port }}
      targetPort: http
