apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "warpkin.labels" . | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "warpkin.labels" . | nindent 4 }}
  ports:
    - {name: grpc, port: {{ .Values.service.port }}, targetPort: grpc}
    - {name: http, port: {{ .Values.service.httpPort | default 7413 }}, targetPort: http}
