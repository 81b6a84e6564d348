"""What goes wrong. A fault lasts a while, is mended, and returns whether it took effect."""

import collections
import itertools
import logging
import signal
import threading
import time
from collections.abc import Callable
from random import Random

from database import Database
from load import Load
from network import Host, cut
from nodes import Node, await_serving

# Both shorter and longer than the times after which nodes give up on each other.
SHORTEST_SECONDS, LONGEST_SECONDS = 1, 12
WHOLE_SHARD = "whole shard killed"

log = logging.getLogger(__name__)


class Faults:
    def __init__(
        self, nodes: list[Node], database: Database, load: Load, stop: threading.Event
    ) -> None:
        self._nodes = nodes
        self._database = database
        self._load = load
        self._stop = stop
        self._of_nodes: dict[str, Callable[[list[Node], float], bool]] = {
            "node killed": self._kill,
            WHOLE_SHARD: self._kill,
            "node paused": self._pause,
            "node cut from nodes": self._cut_from_nodes,
            "node cut from database": self._cut_from_database,
        }
        self._of_primary: dict[str, Callable[[Host], bool]] = {
            "primary killed": self._kill_primary,
            "primary cut from standbys": self._cut_primary,
        }
        self.counts = collections.Counter(dict.fromkeys([*self._of_nodes, *self._of_primary], 0))

    def keep_harming_nodes(self, until: float, random: Random) -> None:
        """Strikes nodes as they are sent writes, with each kind in turn until it takes effect."""
        kinds: list[str] = []
        while self._rest(random.uniform(1, 2), until):
            kinds = kinds or random.sample(list(self._of_nodes), len(self._of_nodes))
            kind = kinds[-1]
            seconds = random.uniform(SHORTEST_SECONDS, LONGEST_SECONDS)
            node = self._load.await_write(random)
            time.sleep(random.uniform(0, 0.01))
            log.info("%s: %s, for %.1f s", kind, node, seconds)
            replicas = [each for each in self._nodes if each.shard == node.shard]
            victims = replicas if kind == WHOLE_SHARD else [node]
            with self._load.excuses.harming(victims):
                if self._of_nodes[kind](victims, seconds):
                    self.counts[kinds.pop()] += 1
                log.debug("%s is mended", node)
                await_serving(self._nodes)
            log.debug("all nodes serve")

    def keep_harming_primary(self, until: float, random: Random) -> None:
        rest_seconds = min(40, (until - time.monotonic()) / 10)
        for kind in itertools.cycle(self._of_primary):
            if not self._rest(rest_seconds * random.uniform(0.5, 1.5), until):
                return
            primary = self._database.await_primary()
            self._load.await_write(random)
            log.info("%s: %s", kind, primary.name)
            with self._load.excuses.harming(self._nodes):
                self.counts[kind] += self._of_primary[kind](primary)
                self._database.await_synchronous_standby()
            self._database.await_standbys()

    def _rest(self, seconds: float, until: float) -> bool:
        """Returns whether there is time for another fault afterwards."""
        return time.monotonic() + seconds < until and not self._stop.wait(seconds)

    def _kill(self, victims: list[Node], seconds: float) -> bool:
        for node in victims:
            node.kill()
        time.sleep(seconds)
        return True

    def _pause(self, victims: list[Node], seconds: float) -> bool:
        (node,) = victims
        node.send(signal.SIGSTOP)
        time.sleep(seconds)
        node.send(signal.SIGCONT)
        return True

    def _cut_from_nodes(self, victims: list[Node], seconds: float) -> bool:
        (node,) = victims
        mend = cut(node.host, [other.host for other in self._nodes if other != node])
        time.sleep(seconds)
        return mend() > 0

    def _cut_from_database(self, victims: list[Node], seconds: float) -> bool:
        (node,) = victims
        mend = cut(node.host, self._database.members)
        time.sleep(seconds)
        return mend() > 0

    def _kill_primary(self, primary: Host) -> bool:
        primary.kill_processes()
        self._await_failover(primary)
        self._database.start(primary)
        return True

    def _cut_primary(self, primary: Host) -> bool:
        """The nodes still reach it, and it commits what no standby will get."""
        standbys = [member for member in self._database.members if member != primary]
        mend = cut(primary, [*standbys, self._database.etcd])
        self._await_failover(primary)
        return mend() > 0

    def _await_failover(self, primary: Host) -> None:
        log.info("%s is the primary", self._database.await_primary(other_than=primary).name)
