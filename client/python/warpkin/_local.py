"""A private server that lasts as long as it is needed."""

import copyreg
import dataclasses
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Callable
from multiprocessing.reduction import ForkingPickler
from pathlib import Path
from typing import IO, Any

from warpkin import _programs
from warpkin._connection import CHANNELS, Connection
from warpkin.client import Client
from warpkin.errors import UnavailableError

_START_SECONDS = 60
_INHERITED = ("WARPKIN_THREADS", "WARPKIN_MEMORY_BUDGET")


def _stop(keeper: "subprocess.Popen[bytes]", owner: int) -> None:
    if os.getpid() == owner:
        keeper.communicate(b"\n")  # Closing is not enough while a forked child holds the pipe.


def _await_port(keeper: "subprocess.Popen[bytes]", port_file: Path, log: IO[bytes]) -> int:
    deadline = time.monotonic() + _START_SECONDS
    while not port_file.exists():
        if keeper.poll() is not None or time.monotonic() > deadline:
            log.seek(0)
            said = log.read().decode(errors="replace").strip()
            raise UnavailableError(f"the local server did not start: {said or 'it gave no reason'}")
        time.sleep(0.005)
    return int(port_file.read_text())


class _LocalClient(Client):
    """A client of a local server, which this process or its parent started."""

    _program: str

    def __reduce__(self) -> tuple[Any, ...]:
        """The server does not outlive its process, so a pickle stands for the loader's own."""
        return shared_server, (self._program,)

    def _for_worker(self) -> tuple[Any, ...]:
        return self._reopened(_LocalClient), (), {"_program": self._program}


class LocalServer(_LocalClient):
    """A client that owns its server; see `local`. `api_key` lets other programs use it too."""

    def __init__(self, command: list[str], timeout: float | None) -> None:
        self.api_key = secrets.token_hex(16)  # Other users of this machine can reach loopback.
        environment = _programs.environment_without_ours(_INHERITED)
        self.folder = Path(tempfile.mkdtemp(prefix="warpkin-"))
        port_file = self.folder / "port"
        places = ["--data-dir", str(self.folder / "data"), "--port-file", str(port_file)]
        script = Path(__file__).with_name("_keeper.py")
        with tempfile.TemporaryFile() as log:
            keeper = subprocess.Popen(
                [sys.executable, "-I", "-S", str(script), str(self.folder), *command, *places],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                env=environment | {"WARPKIN_API_KEY": self.api_key},
                start_new_session=True,  # Ctrl-C is meant for one call, and not for the server.
            )
            try:
                address = f"127.0.0.1:{_await_port(keeper, port_file, log)}"
                super().__init__(address, api_key=self.api_key, tls=False, timeout=timeout)
            except BaseException:
                _stop(keeper, os.getpid())
                raise
        self._program = os.path.abspath(command[0])
        self._connection.channel.program_folder = os.path.dirname(self._program)
        self._keeper = keeper
        self._stop = weakref.finalize(self._connection.channel, _stop, keeper, os.getpid())

    @property
    def running(self) -> bool:
        return self._keeper.poll() is None

    def close(self) -> None:
        """Stops the server and removes its data."""
        super().close()
        self._stop()


def local(
    *,
    threads: int | None = None,
    memory_budget: int | str | None = None,
    program: str | os.PathLike[str] | None = None,
    timeout: float | None = None,
) -> LocalServer:
    """Starts `warpkin-server` on a free loopback port with a temporary folder, and connects.

    The server and the folder go at the end of a `with` block, on `close()`, when nothing refers to
    the client or its collections any more, or when this process ends in any way.
    `memory_budget` is in bytes, or as in "2GB".
    """
    command = [
        _programs.find(program or "warpkin-server"),
        "--listen",
        "127.0.0.1:0",
        "--log-level",
        "error",
    ]
    for flag, value in (("--threads", threads), ("--memory-budget", memory_budget)):
        if value is not None:
            command += [flag, str(value)]
    return LocalServer(command, timeout)


_sharing = threading.Lock()
_shared: dict[tuple[int, str | None], LocalServer] = {}


def shared_server(program: str | None = None) -> LocalServer:
    """The one that this process's estimators use when they are given no other.

    A `program` that this machine lacks gives way to the one on PATH.
    """
    key = (os.getpid(), program and shutil.which(program))
    with _sharing:
        if key not in _shared or not _shared[key].running:
            _shared[key] = local(program=key[1])
        return _shared[key]


def _reconnect(name: str, endpoint: dict[str, Any], timeout: float | None) -> Connection:
    """The channel of that name if this process has it open, and otherwise a new one."""
    if channel := CHANNELS.get(name):
        return Connection(channel, timeout)
    return Client(timeout=timeout, **endpoint)._connection


def _with_key(connection: Connection, **changes: Any) -> tuple[Any, ...]:
    endpoint = dataclasses.asdict(connection.channel.endpoint) | changes
    return _reconnect, (connection.channel.name, endpoint, connection.timeout)


def _without_key(connection: Connection) -> Any:
    return _with_key(connection, api_key=None)


def send_keys_through(register: Callable[[type, Any], object]) -> None:
    """Has the pickler that feeds worker processes send clients and collections with their keys."""
    kinds: list[type[Client]] = [Client, _LocalClient, LocalServer]
    for kind in kinds:
        register(kind, kind._for_worker)
    register(Connection, _with_key)


copyreg.pickle(Connection, _without_key)  # This is what lets collections pickle.
send_keys_through(ForkingPickler.register)
