{{- if .Values.server.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "corecast.name" . }}-server
  labels: {{- include "corecast.labels" (list . "server") | nindent 4 }}
spec:
  selector: {{- include "corecast.labels" (list . "server") | nindent 4 }}
  ports:
    - {name: http, port: 4040, targetPort: http}
{{- end }}
