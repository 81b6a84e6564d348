"""Three PostgreSQL servers under Patroni, one of them a synchronous standby."""

import json
import shutil
import urllib.request
from pathlib import Path

from network import SUBNET, Host, Network, wait_for

AS_POSTGRES = ("setpriv", "--reuid", "postgres", "--regid", "postgres", "--init-groups")

CLUSTER_SETTINGS = {
    "ttl": 10,
    "loop_wait": 2,
    "retry_timeout": 3,
    "synchronous_mode": True,
    "synchronous_mode_strict": True,
    "postgresql": {"use_pg_rewind": True, "parameters": {"wal_log_hints": "on"}},
}


def _has_role(member: Host, role: str) -> bool:
    try:
        with urllib.request.urlopen(f"http://{member.address}:8008/{role}", timeout=2):
            return True
    except OSError:
        return False


def _in_role(members: list[Host], role: str) -> list[Host]:
    return [member for member in members if _has_role(member, role)]


class Database:
    def __init__(self, network: Network, folder: Path) -> None:
        self._folder = folder
        folder.mkdir()
        shutil.chown(folder, "postgres")
        self.etcd = network.add_host("etcd")
        self.members = [network.add_host(f"db{number}") for number in range(3)]
        self.url = f"postgresql://postgres@{','.join(m.address for m in self.members)}/postgres"
        etcd_url = f"http://{self.etcd.address}:2379"
        self.etcd.start(
            "etcd",
            "--enable-v2",
            f"--data-dir={folder}/etcd",
            f"--listen-client-urls={etcd_url}",
            f"--advertise-client-urls={etcd_url}",
        )
        for member in self.members:
            self.start(member)

    def start(self, member: Host) -> None:
        file = self._folder / f"{member.name}.yml"
        file.write_text(json.dumps(self._configuration(member)))
        member.start(*AS_POSTGRES, "patroni", file)

    def await_primary(self, other_than: Host | None = None) -> Host:
        candidates = [member for member in self.members if member != other_than]
        return wait_for("a primary", lambda: _in_role(candidates, "primary"))[0]

    def await_synchronous_standby(self) -> None:
        """Until there is one, no commit returns."""
        wait_for("a synchronous standby", lambda: _in_role(self.members, "synchronous"))

    def await_standbys(self) -> None:
        wait_for("two standbys", lambda: len(_in_role(self.members, "replica")) == 2)
        self.await_synchronous_standby()

    def _configuration(self, member: Host) -> dict[str, object]:
        api, server = f"{member.address}:8008", f"{member.address}:5432"
        versions = Path("/usr/lib/postgresql").iterdir()
        return {
            "scope": "warpkin",
            "name": member.name,
            "etcd": {"host": f"{self.etcd.address}:2379"},
            "restapi": {"listen": api, "connect_address": api},
            "watchdog": {"mode": "off"},  # It would reset the whole machine.
            "bootstrap": {"dcs": CLUSTER_SETTINGS, "initdb": ["no-sync", {"encoding": "UTF8"}]},
            "postgresql": {
                "listen": server,
                "connect_address": server,
                "bin_dir": str(max(versions, key=lambda path: float(path.name)) / "bin"),
                "data_dir": str(self._folder / member.name),
                "pgpass": str(self._folder / f"{member.name}.pgpass"),
                "authentication": {
                    "superuser": {"username": "postgres"},
                    "replication": {"username": "replicator"},
                },
                "pg_hba": [f"host {to} all {SUBNET}.0/24 trust" for to in ("all", "replication")],
                "basebackup": [{"checkpoint": "fast"}],
                "parameters": {"unix_socket_directories": ""},
            },
        }
