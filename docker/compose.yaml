# docker compose -f docker/compose.yaml up --build --wait
name: warpkin
services:
  warpkin:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    image: warpkin
    ports:
      - 127.0.0.1:7411:7411 # Turn TLS on before publishing the ports to other machines.
      - 127.0.0.1:7413:7413
    volumes:
      - data:/var/lib/warpkin
    tmpfs:
      - /tmp
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 1m
volumes:
  data:
