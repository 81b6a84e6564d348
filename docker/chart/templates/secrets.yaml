{{- /* Each is made at the first install, and later upgrades keep it. */ -}}
{{- if not .Values.keys.secret }}
{{- $name := include "warpkin.keySecret" . }}
{{- $data := (lookup "v1" "Secret" .Release.Namespace $name).data }}
{{- $data = $data | default (dict "api-key" (randAlphaNum 48 | b64enc)) }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels: {{- include "warpkin.labels" . | nindent 4 }}
data: {{ toJson $data }}
{{- end }}

{{- if and .Values.tls.enabled (not .Values.tls.secret) }}
{{- $name := include "warpkin.tlsSecret" . }}
{{- $data := (lookup "v1" "Secret" .Release.Namespace $name).data }}
{{- if not $data }}
  {{- $service := print .Release.Name "." .Release.Namespace }}
  {{- $hosts := list .Release.Name $service (print $service ".svc") (print $service ".svc.cluster.local") "localhost" }}
  {{- $authority := genCA (print $service " authority") 3650 }}
  {{- $pair := genSignedCert .Release.Name nil $hosts 3650 $authority }}
  {{- $data = dict "ca.crt" (b64enc $authority.Cert) "tls.crt" (b64enc $pair.Cert) "tls.key" (b64enc $pair.Key) }}
{{- end }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  name: {{ $name }}
  labels: {{- include "warpkin.labels" . | nindent 4 }}
data: {{ toJson $data }}
{{- end }}
