"""When a call may fail: if its node, a whole shard or the database is harmed, or lately was."""

import contextlib
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass

from nodes import Node

RECOVERY_SECONDS = 5


@dataclass
class _Harm:
    nodes: list[Node]
    until: float = math.inf


class Excuses:
    def __init__(self, nodes: list[Node]) -> None:
        self._nodes = nodes
        self._harms: list[_Harm] = []

    @contextlib.contextmanager
    def harming(self, nodes: list[Node]) -> Iterator[None]:
        harm = _Harm(nodes)
        self._harms.append(harm)
        yield
        harm.until = time.monotonic() + RECOVERY_SECONDS

    def cover(self, node: Node, began: float) -> bool:
        harmed = {each for harm in self._harms if began < harm.until for each in harm.nodes}
        sound_shards = {each.shard for each in self._nodes if each not in harmed}
        return node in harmed or any(each.shard not in sound_shards for each in self._nodes)
