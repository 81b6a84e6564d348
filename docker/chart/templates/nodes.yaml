{{- range $shards := include "warpkin.sets" . | splitList " " }}
{{- range $index := until (int $shards) }}
{{- $name := printf "%s-%d-of-%s" $.Release.Name $index $shards }}
{{- $labels := include "warpkin.labels" $ | fromYaml }}
{{- $labels = merge $labels (dict "warpkin/shard" (toString $index) "warpkin/shards" $shards) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{ toJson $labels }}
spec:
  replicas: {{ $.Values.replicas }}
  # The other nodes count on a new one within five seconds.
  minReadySeconds: 5
  progressDeadlineSeconds: 3600
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{ toJson $labels }}
  template:
    metadata:
      labels: {{ toJson $labels }}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "7412"
        {{- with $.Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      {{- include "warpkin.pod" (dict "top" $ "labels" $labels "shard" (printf "%d/%s" $index $shards)) | nindent 6 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  labels: {{ toJson $labels }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{ toJson $labels }}
{{- end }}
{{- end }}
