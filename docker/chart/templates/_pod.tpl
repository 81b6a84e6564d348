{{/* One node. It takes the chart's context as `top`, `shard` as I/N, and the shard's `labels`. */}}
{{- define "warpkin.pod" -}}
{{- $values := .top.Values -}}
automountServiceAccountToken: false
# A Service named warpkin would set variables that look like the server's own.
enableServiceLinks: false
terminationGracePeriodSeconds: 40
imagePullSecrets: {{ toJson $values.imagePullSecrets }}
nodeSelector: {{ toJson $values.nodeSelector }}
tolerations: {{ toJson $values.tolerations }}
topologySpreadConstraints:
  - topologyKey: kubernetes.io/hostname
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    labelSelector: {matchLabels: {{ toJson .labels }}}
securityContext:
  runAsNonRoot: true
  runAsUser: 7411
  runAsGroup: 7411
  fsGroup: 7411
  seccompProfile: {type: RuntimeDefault}
containers:
  - name: warpkin
    image: {{ required "set `image` to the name of Warpkin's image" $values.image | quote }}
    imagePullPolicy: {{ $values.imagePullPolicy }}
    args:
      - --shard={{ .shard }}
      - --port-file=/run/warpkin/port
      - --metrics-listen=0.0.0.0:7412
      - --http-listen=0.0.0.0:7413
      - --drain-seconds=5
      - --api-key-file=/etc/warpkin/keys/api-key
      {{- if $values.keys.readKey }}
      - --read-key-file=/etc/warpkin/keys/read-key
      {{- end }}
      {{- if $values.tls.enabled }}
      - --tls-cert=/etc/warpkin/tls/tls.crt
      - --tls-key=/etc/warpkin/tls/tls.key
      - --tls-ca=/etc/warpkin/tls/ca.crt
      {{- end }}
    env:
      - name: WARPKIN_STORE
        value: {{ required "set `database.url` to the address of a PostgreSQL database" $values.database.url | quote }}
      - name: WARPKIN_ADVERTISE
        valueFrom: {fieldRef: {fieldPath: status.podIP}}
      {{- with $values.database.passwordSecret }}
      - name: PGPASSWORD
        valueFrom: {secretKeyRef: {name: {{ quote . }}, key: password}}
      {{- end }}
      {{- if $values.database.caSecret }}
      - {name: PGSSLROOTCERT, value: /etc/warpkin/database/ca.crt}
      {{- end }}
      {{- range $name, $value := $values.env }}
      - {name: {{ quote $name }}, value: {{ quote $value }}}
      {{- end }}
    ports:
      - {name: grpc, containerPort: 7411}
      - {name: metrics, containerPort: 7412}
      - {name: http, containerPort: 7413}
    # The port file appears once the shard has loaded. Kubernetes' gRPC probe cannot use TLS.
    readinessProbe:
      exec: {command: [test, -s, /run/warpkin/port]}
      periodSeconds: 2
      timeoutSeconds: 5
    livenessProbe:
      httpGet: {path: /metrics, port: metrics}
      timeoutSeconds: 10
      failureThreshold: 6
    resources: {{ toJson $values.resources }}
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities: {drop: [ALL]}
    volumeMounts:
      - {name: run, mountPath: /run/warpkin}
      - {name: scratch, mountPath: /tmp}
      - {name: keys, mountPath: /etc/warpkin/keys, readOnly: true}
      {{- if $values.tls.enabled }}
      - {name: tls, mountPath: /etc/warpkin/tls, readOnly: true}
      {{- end }}
      {{- if $values.database.caSecret }}
      - {name: database, mountPath: /etc/warpkin/database, readOnly: true}
      {{- end }}
volumes:
  - {name: run, emptyDir: {}}
  - {name: scratch, emptyDir: {sizeLimit: {{ $values.scratchSize }}}}
  - {name: keys, secret: {secretName: {{ include "warpkin.keySecret" .top }}, defaultMode: 0440}}
  {{- if $values.tls.enabled }}
  - {name: tls, secret: {secretName: {{ include "warpkin.tlsSecret" .top }}, defaultMode: 0440}}
  {{- end }}
  {{- with $values.database.caSecret }}
  - {name: database, secret: {secretName: {{ quote . }}}}
  {{- end }}
{{- end }}
