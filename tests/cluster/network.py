"""Hosts on one bridge, each a network namespace, and partitions between them."""

import contextlib
import itertools
import os
import re
import signal
import socket
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
SUBNET = "10.77.0"
_table_numbers = itertools.count()


def _run(command: str, input: str | None = None) -> str:
    return subprocess.check_output(command.split(), input=input, text=True)


def wait_for(what: str, probe: Callable[[], T | None], seconds: float = 120) -> T:
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.5)
    return result


class Host:
    def __init__(self, name: str, address: str, log: Path) -> None:
        self.name = name
        self.address = address
        self._log = log

    def start(self, *command: str | Path) -> subprocess.Popen[bytes]:
        inside = ["ip", "netns", "exec", self.name, *map(str, command)]
        with self._log.open("a") as log:
            return subprocess.Popen(inside, stdout=log, stderr=log, cwd="/", start_new_session=True)

    def kill_processes(self) -> None:
        while pids := _run(f"ip netns pids {self.name}").split():
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(int(pid), signal.SIGKILL)

    def nft(self, commands: str) -> str:
        return _run(f"ip netns exec {self.name} nft -f -", commands)


class Network:
    """This process is on the bridge too, and is never cut off."""

    def __init__(self, logs: Path) -> None:
        if os.getppid() != 1 or [name for _, name in socket.if_nameindex()] != ["lo"]:
            raise SystemExit("This test needs namespaces of its own: run scripts/cluster-faults.")
        self._logs = logs
        self._addresses = (f"{SUBNET}.{number}" for number in itertools.count(1))
        _run("ip link add name switch up type bridge")
        _run(f"ip address add {next(self._addresses)}/24 dev switch")

    def add_host(self, name: str) -> Host:
        address = next(self._addresses)
        _run(f"ip netns add {name}")
        _run(f"ip link add name {name} up master switch type veth peer name eth0 netns {name}")
        _run(f"ip -netns {name} address add {address}/24 dev eth0")
        _run(f"ip -netns {name} link set eth0 up")
        _run(f"ip -netns {name} link set lo up")
        return Host(name, address, self._logs / f"{name}.log")


def cut(host: Host, others: list[Host]) -> Callable[[], int]:
    """Silently drops all packets between them. Returns what mends that, and counts the dropped."""
    table = f"ip cut{next(_table_numbers)}"
    senders = {host: others} | {other: [host] for other in others}
    for receiver, unheard in senders.items():
        addresses = ", ".join(each.address for each in unheard)
        receiver.nft(f"""
            add table {table}
            add chain {table} input {{ type filter hook input priority 0; }}
            add rule {table} input ip saddr {{ {addresses} }} counter drop
        """)

    def mend() -> int:
        rules = ""
        for receiver in senders:
            rules += receiver.nft(f"list table {table}")
            receiver.nft(f"delete table {table}")
        return sum(map(int, re.findall(r"packets (\d+)", rules)))

    return mend
