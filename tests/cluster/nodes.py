"""A Warpkin node on a host of its own."""

import signal
import subprocess

import warpkin
from network import Host, wait_for

TIMEOUT_SECONDS = 10


class Node:
    def __init__(self, host: Host, program: str, store: str, shard: str) -> None:
        self.host = host
        self.shard = shard
        address = f"{host.address}:7411"
        self.client = warpkin.Client(address, timeout=TIMEOUT_SECONDS)
        self._command = [program, "--store", store, "--shard", shard, "--listen", address]
        self._command += ["--threads", "1", "--allow-no-key", "--allow-old-grpc"]
        self._process: subprocess.Popen[bytes] | None = None
        self._has_served = False

    def __str__(self) -> str:
        return self.host.name

    def send(self, number: signal.Signals) -> None:
        self._refuse_crash()
        assert self._process
        self._process.send_signal(number)

    def kill(self) -> None:
        self.send(signal.SIGKILL)
        assert self._process
        self._process.wait()
        self._has_served = False

    def is_serving(self) -> bool:
        """Starts it if need be, as a supervisor would: it refuses to while the database is down."""
        self._refuse_crash()
        if not self._process or self._process.poll() is not None:
            self._process = self.host.start(*self._command)
        try:
            status = self.client.status()
        except (warpkin.UnavailableError, warpkin.DeadlineExceededError):
            return False
        self._has_served = True
        return not status.missing_shards and all(node.live for node in status.nodes)

    def _refuse_crash(self) -> None:
        status = self._process.poll() if self._process else None
        crashed_at_start = status is not None and status < 0 and status != -signal.SIGKILL
        if crashed_at_start or (status is not None and self._has_served):
            raise RuntimeError(f"{self} ended by itself, with status {status}")


def await_serving(nodes: list[Node]) -> None:
    """Waits until every node finds all of them live."""
    wait_for("the nodes to serve", lambda: sum(node.is_serving() for node in nodes) == len(nodes))
