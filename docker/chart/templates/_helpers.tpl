{{- define "warpkin.labels" -}}
app.kubernetes.io/name: warpkin
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "warpkin.keySecret" -}}
{{ .Values.keys.secret | default (print .Release.Name "-key") }}
{{- end }}

{{- define "warpkin.tlsSecret" -}}
{{ .Values.tls.secret | default (print .Release.Name "-tls") }}
{{- end }}

{{/* The numbers of shards to run, split by spaces. Earlier sets stay until the wanted one is ready. */}}
{{- define "warpkin.sets" -}}
{{- $wanted := int .Values.shards }}
{{- $running := list }}
{{- $readyShards := 0 }}
{{- range (lookup "apps/v1" "Deployment" .Release.Namespace "").items }}
  {{- $labels := .metadata.labels | default dict }}
  {{- $shards := int (get $labels "warpkin/shards") }}
  {{- if and $shards (eq (get $labels "app.kubernetes.io/instance") $.Release.Name) }}
    {{- $running = append $running $shards }}
    {{- if and (eq $shards $wanted) .status.availableReplicas }}
      {{- $readyShards = add1 $readyShards }}
    {{- end }}
  {{- end }}
{{- end }}
{{- $sets := append .Values.keepShards $wanted }}
{{- if lt $readyShards $wanted }}
  {{- $sets = concat $sets $running }}
{{- end }}
{{- toStrings $sets | uniq | join " " }}
{{- end }}
