#!/usr/bin/env bash
# Sourced from the project's root by the scripts that run a server.

# The caller's own server and keys must not reach the ones that these scripts start.
unset "${!WARPKIN_@}"

work=$(mktemp -d)
port_file=$work/port
server_pid=
trap 'stop_server || true; rm -rf "$work"' EXIT

# start_server COMMAND... runs a command that serves on a port of its choice, and waits until that
# has appeared in $port_file. It sets WARPKIN_SERVER.
start_server() {
  rm -f "$port_file"
  "$@" >"$work/server.log" 2>&1 &
  server_pid=$!
  until [[ -s $port_file ]]; do
    if ! kill -0 "$server_pid" 2>/dev/null; then
      server_pid=
      cat "$work/server.log" >&2
      return 1
    fi
    sleep 0.05
  done
  export WARPKIN_SERVER=127.0.0.1:$(($(<"$port_file")))
}

# start_program COMMAND... starts a warpkin-server with its data in $work.
start_program() {
  start_server "$@" --listen 127.0.0.1:0 --data-dir "$work/data" --port-file "$port_file"
}

# Returns the server's exit status.
stop_server() {
  local pid=$server_pid
  server_pid=
  [[ -n $pid ]] || return 0
  kill "$pid" 2>/dev/null || true
  wait "$pid"
}

# import_sample CLI... and search_sample CLI... try an installed Warpkin through its command line.
import_sample() {
  "$@" generate cbf -n 300 -o /tmp/sample.tsv
  "$@" import sample /tmp/sample.tsv
}

search_sample() {
  "$@" --json search sample --id cbf-1:0 -k 3 | grep -o '"neighbors":\[{[^]]*]'
}

# Writes a slim Debian 12 to .cache/bookworm.tar, once.
make_base() {
  scripts/install-packages image
  [[ ! -f .cache/bookworm.tar ]] || return 0
  mmdebstrap --quiet --variant=apt --dpkgopt='path-exclude=/usr/share/locale/*' \
    --dpkgopt='path-exclude=/usr/share/man/*' bookworm "$work/bookworm.tar"
  mkdir -p .cache
  mv "$work/bookworm.tar" .cache/
}

# Unpacks that Debian into $root.
make_root() {
  make_base
  root=$work/root
  mkdir "$root"
  tar -xf .cache/bookworm.tar -C "$root"
}

# in_root [NAME=VALUE...] COMMAND... runs there, with none of the caller's environment. Its processes
# and mounts end with it.
in_root() {
  unshare --pid --kill-child --root="$root" --mount-proc \
    env -i HOME=/root LANG=C.UTF-8 PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$@"
}
