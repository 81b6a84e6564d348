"""Finds Warpkin's programs, and runs the command line against a client's server."""

import json
import os
import re
import shutil
import subprocess
import sys
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import grpc

from warpkin import _flags
from warpkin._connection import ERRORS, Connection
from warpkin.errors import InvalidArgumentError, UnavailableError, WarpkinError

File: TypeAlias = str | os.PathLike[str]

_USAGE_STATUS = 2
_CODES = {code.value[0]: code.name for code in grpc.StatusCode}


def _bundled_folder() -> str | None:
    """Where the programs are that were installed with this package, if any were."""
    package = Path(__file__).parent
    if not (package / "bundled").exists():  # scripts/wheel adds this file.
        return None
    prefixes = (prefix for prefix in package.parents if (prefix / "libexec/warpkin").is_dir())
    return next((str(prefix / "bin") for prefix in prefixes), None)


def find(name: File, first_folder: str | None = None) -> str:
    # A notebook's kernel often lacks its own environment's folder on PATH.
    folders = [
        first_folder,
        _bundled_folder(),
        *os.get_exec_path(),
        os.path.dirname(sys.executable),
    ]
    found = shutil.which(os.fspath(name), path=os.pathsep.join(filter(None, folders)))
    if not found:
        raise UnavailableError(
            f"the program {os.fspath(name)} was not found on PATH or beside Python. To get warpkin "
            "and warpkin-server, install the wheel that scripts/wheel builds in Warpkin's source, "
            "or run scripts/build there and put build/bin on PATH; see docs/install.md. "
            "warpkin.local(program=...) takes the server's path, and warpkin.Client(address) "
            "uses a server elsewhere"
        )
    return found


def environment_without_ours(kept: tuple[str, ...] = ()) -> dict[str, str]:
    names = (name for name in os.environ if name in kept or not name.startswith("WARPKIN_"))
    return {name: os.environ[name] for name in names}


def _environment(connection: Connection) -> dict[str, str]:
    """Other users can read a command line, so the key goes here."""
    endpoint = connection.channel.endpoint
    ours = {
        "SERVER": endpoint.address,
        "API_KEY": endpoint.api_key,
        "TLS": endpoint.tls and "1",
        "TLS_CA": endpoint.tls_ca,
        "ALLOW_PLAINTEXT_KEY": endpoint.allow_plaintext_key and "1",
        "TIMEOUT": connection.timeout,
    }
    given = {f"WARPKIN_{name}": str(value) for name, value in ours.items() if value}
    return environment_without_ours() | given


def _failure(status: int, said: str) -> WarpkinError:
    code = "INVALID_ARGUMENT" if status == _USAGE_STATUS else _CODES.get(status, "")
    text = re.sub(r"^warpkin: | \[[A-Z_]+]$", "", said, flags=re.MULTILINE)
    return ERRORS.get(code, WarpkinError)(text or f"warpkin ended with the status {status}")


def run(
    connection: Connection, command: str, arguments: list[File], options: Mapping[str, Any]
) -> list[dict[str, Any]]:
    """The objects that the command prints. Its remarks become a warning."""
    connection.channel.require_open()
    program = find("warpkin", connection.channel.program_folder)
    words = [program, "--json", command, *_flags.spelled(options), "--"]
    words += [os.fspath(argument) for argument in arguments]
    if any("\0" in word for word in words):
        raise InvalidArgumentError("a name or an option holds a null character")
    done = subprocess.run(
        words, env=_environment(connection), stdin=subprocess.DEVNULL, capture_output=True
    )
    said = done.stderr.decode(errors="replace").strip()
    if done.returncode:
        raise _failure(done.returncode, said)
    if said:
        warnings.warn(said, stacklevel=3)
    return [json.loads(line.decode(errors="replace")) for line in done.stdout.splitlines()]
