"""A server whose log and metrics a test can read."""

import re
import resource
import signal
from pathlib import Path

import wire
from programs import Server, wait_until


class WatchedServer(Server):
    def __init__(self, folder, *flags, descriptors=None, metrics_host="127.0.0.1", store=None):
        def limit():
            if descriptors:
                resource.setrlimit(resource.RLIMIT_NOFILE, descriptors)

        self.log_file = Path(folder) / "log"
        flags = ("--metrics-listen", f"{metrics_host}:0", *map(str, flags))
        with self.log_file.open("w") as log:
            super().__init__(folder, *flags, store=store, stderr=log, preexec_fn=limit)
        port = re.search(r"metrics are on port (\d+)", self.log())[1]
        self.metrics_address = f"{metrics_host}:{port}"

    def log(self):
        return self.log_file.read_text()

    def metric(self, name):
        return wire.scrape(self.metrics_address)[name]

    def reload(self):
        """Returns what the server logged about it."""
        start = len(self.log())
        self.process.send_signal(signal.SIGHUP)
        wait_until(lambda: re.search("(reloaded|kept the old).*\n", self.log()[start:]))
        return self.log()[start:]
