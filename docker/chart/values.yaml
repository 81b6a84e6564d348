# The image that docker/Dockerfile builds, under a name that the cluster can pull. Required.
image: ""
imagePullPolicy: IfNotPresent
imagePullSecrets: []

shards: 2
# Nodes for each shard. With one, reads fail while it is down.
replicas: 2
# Earlier numbers of shards whose nodes should stay. `helm upgrade` keeps them by itself until the
# new set is ready; tools that only render the chart need them named here.
keepShards: []

database:
  # As libpq takes it, without the password. Required.
  url: ""
  # A Secret with the entry `password`.
  passwordSecret: ""
  # A Secret with the entry `ca.crt`, for sslmode=verify-full.
  caSecret: ""

keys:
  # A Secret with the key file `api-key`. Default: the chart makes one.
  secret: ""
  # Whether that Secret also has the key file `read-key`.
  readKey: false

tls:
  enabled: true
  # A Secret with `tls.crt`, `tls.key` and `ca.crt`. Default: the chart makes one for the Service.
  secret: ""

# For each node. It takes its memory budget and its threads from the limits.
resources:
  requests: {cpu: 1, memory: 4Gi}
  limits: {memory: 4Gi}

# Room for staging a backup or a restore.
scratchSize: 20Gi

service:
  type: ClusterIP
  port: 7411
  httpPort: 7413

# More of the server's variables, such as WARPKIN_THREADS.
env: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
