{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "rbacd.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "rbacd.selector" . | nindent 6 }}
  policyTypes:
    - Ingress
    {{- /* The API server's address differs by cluster, so api mode has no default egress rule. */}}
    {{- if or .Values.networkPolicy.egress (eq .Values.source.mode "mount") }}
    - Egress
    {{- end }}
  ingress:
    - ports:
        - port: http
      from: {{- .Values.networkPolicy.from | default (list (dict "podSelector" dict)) | toYaml | nindent 8 }}
  {{- with .Values.networkPolicy.egress }}
  egress: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
