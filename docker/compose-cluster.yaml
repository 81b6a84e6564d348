# Two shards over a PostgreSQL of their own. Choose the two secrets first:
#   export WARPKIN_API_KEY=$(openssl rand -hex 32) POSTGRES_PASSWORD=$(openssl rand -hex 32)
#   docker compose -f docker/compose-cluster.yaml up --build --wait
name: warpkin-cluster

x-node: &node
  image: warpkin
  environment:
    WARPKIN_STORE: postgresql://warpkin@database/warpkin
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    WARPKIN_API_KEY: ${WARPKIN_API_KEY:?choose a key}
  depends_on:
    database: {condition: service_healthy}
  tmpfs: [/tmp]
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 1m

services:
  shard-0:
    <<: *node
    build: # For both shards: two builds of one image at once can clash.
      context: ..
      dockerfile: docker/Dockerfile
    command: [--shard, 0/2]
    ports:
      - 127.0.0.1:7411:7411 # Turn TLS on before publishing the ports to other machines.
      - 127.0.0.1:7413:7413
  shard-1:
    <<: *node
    pull_policy: never
    command: [--shard, 1/2]
  database:
    image: docker.io/library/postgres:15
    environment:
      POSTGRES_USER: warpkin
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, warpkin]
      interval: 2s
      start_period: 1m
    volumes:
      - data:/var/lib/postgresql/data
    restart: unless-stopped

volumes:
  data:
