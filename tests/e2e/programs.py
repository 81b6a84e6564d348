"""Runs the built programs as a user does."""

import contextlib
import json
import math
import os
import subprocess
import time
from pathlib import Path

# Exit statuses.
USAGE = 2
INVALID_ARGUMENT = 3
DEADLINE_EXCEEDED = 4
NOT_FOUND = 5
ALREADY_EXISTS = 6
PERMISSION_DENIED = 7
RESOURCE_EXHAUSTED = 8
FAILED_PRECONDITION = 9
OUT_OF_RANGE = 11
UNAVAILABLE = 14
UNAUTHENTICATED = 16


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def self_sign(name):
    """Writes a certificate for 127.0.0.1 as NAME.pem, and its key as NAME.key."""
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test "
        f"-addext subjectAltName=IP:127.0.0.1 -keyout {name}.key -out {name}.pem"
    )
    subprocess.run(command.split(), check=True, capture_output=True)


def finite(text):
    """Refuses what strict parsers do: NaN, Infinity, and numbers out of range."""
    assert math.isfinite(float(text)), text
    return float(text)


class Cli:
    def __init__(self, **variables):
        self.variables = variables

    def using(self, **variables):
        return Cli(**self.variables | variables)

    def start(self, *arguments, **streams):
        streams = {
            "stdin": subprocess.PIPE,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        } | streams
        command = ["warpkin", *map(str, arguments)]
        return subprocess.Popen(
            command, env=os.environ | self.variables, encoding="utf-8", **streams
        )

    def run(self, *arguments, stdin="", status=0, **streams):
        """Requires the exit status, and returns standard output and standard error."""
        with self.start(*arguments, **streams) as process:
            try:
                out, err = process.communicate(stdin, timeout=60)
            finally:
                process.kill()
        assert process.returncode == status, err
        return out, err

    def text(self, *arguments, stdin=""):
        return self.run(*arguments, stdin=stdin)[0]

    def json(self, *arguments, stdin=""):
        lines = self.text("--json", *arguments, stdin=stdin).splitlines()
        return [json.loads(line, parse_constant=finite, parse_float=finite) for line in lines]

    def one(self, *arguments, stdin=""):
        (result,) = self.json(*arguments, stdin=stdin)
        return result

    def refusal(self, status, *arguments, stdin=""):
        """Requires a failure without results, and returns its message."""
        out, err = self.run(*arguments, stdin=stdin, status=status)
        assert out == ""
        return err

    def write(self, name, *flags, **series):
        self.text("import", name, "-", "--format", "jsonl", *flags, stdin=json_lines(**series))


def json_lines(**series):
    fields = {
        key: item if isinstance(item, dict) else {"values": item} for key, item in series.items()
    }
    return "".join(json.dumps({"id": key} | item) + "\n" for key, item in fields.items())


def ids(items):
    return [item["id"] for item in items]


@contextlib.contextmanager
def postgres(configure=None):
    """Gives the URL of a new PostgreSQL server. `configure` may change its data folder first."""
    script = Path(__file__).parents[2] / "scripts" / "postgres"
    folder = subprocess.check_output([script, "create"], text=True).strip()
    try:
        if configure:
            configure(Path(folder) / "data")
        yield subprocess.check_output([script, "start", folder], text=True).strip()
    finally:
        subprocess.run([script, "remove", folder], check=True)


class Server:
    """A server on a free loopback port, with its files under `folder` or its data in `store`."""

    def __init__(self, folder, *flags, listen="127.0.0.1:0", store=None, **options):
        self.data = Path(folder) / "data"
        port_file = Path(folder) / "port"
        port_file.unlink(missing_ok=True)
        place = ["--store", store] if store else ["--data-dir", self.data]
        own_flags = ["--listen", listen, *place, "--port-file", port_file]
        self.process = subprocess.Popen(["warpkin-server", *own_flags, *flags], **options)
        wait_until(
            lambda: self.process.poll() is not None or port_file.exists() and port_file.read_text()
        )
        self.address = f"127.0.0.1:{int(port_file.read_text())}"
        self.cli = Cli(WARPKIN_SERVER=self.address)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def cpu_ticks(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().split()
        return int(fields[13]) + int(fields[14])
