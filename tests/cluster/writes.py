"""Random writes. Each concerns several ids, and so most span the shards."""

import itertools
from collections.abc import Callable
from random import Random
from typing import NamedTuple

import warpkin
from model import Item, State

SERIES, RECORDINGS = "series", "recordings"  # The names of the collections.
SERIES_LENGTH = 16


class Write(NamedTuple):
    kind: str
    after: State  # The writer's part of the collection.
    send: Callable[[warpkin.Client], object]
    reply: object
    reply_if_repeated: object


def random_values(random: Random, length: int) -> tuple[int, ...]:
    """Small whole numbers, whose distances are exact and often tie."""
    return tuple(random.choices(range(10), k=length))


class Writer:
    """Makes up the writes to one part of a collection. It never uses a deleted id again."""

    def __init__(self, collection: str, number: int, random: Random) -> None:
        self.collection = collection
        self.number = number
        self._random = random
        # Padded, so that the order of ids is that of text.
        self._names = (f"{number}-{count:08}" for count in itertools.count())
        self._retired: set[str] = set()

    def next_write(self, part: State) -> Write:
        ids = [id for id in part if id not in self._retired]
        some = self._random.sample(ids, min(len(ids), self._random.randint(2, 6)))
        new = list(itertools.islice(self._names, self._random.randint(2, 6)))
        if len(ids) > self._random.randint(10, 60):
            return self._delete(part, some)
        if self.collection == RECORDINGS:
            return self._append(part, some + new[:1])
        if some and self._random.random() < 0.6:
            return self._put("replace", part, some)
        return self._put("add", part, new)

    def retire(self, before: State, after: State) -> None:
        """Leaves the series of a failed write alone from now on.

        A paused node may still carry it out, long after its repeat. It then changes nothing.
        An append needs no such care, since it has a token.
        """
        if self.collection == SERIES:
            self._retired.update(id for id in after if after[id] != before.get(id))

    def _put(self, kind: str, part: State, ids: list[str]) -> Write:
        label = next(self._names)
        values = [random_values(self._random, SERIES_LENGTH) for _ in ids]
        after = part | {id: Item(label, each) for id, each in zip(ids, values, strict=True)}
        count, replace = len(ids), kind == "replace"

        def send(client: warpkin.Client) -> object:
            series = client.collection(SERIES)
            reply = series.write(values, ids=ids, labels=[label] * count, replace=replace)
            return reply.added, reply.replaced, reply.unchanged

        return Write(kind, after, send, (0, count, 0) if replace else (count, 0, 0), (0, 0, count))

    def _delete(self, part: State, ids: list[str]) -> Write:
        def send(client: warpkin.Client) -> object:
            return client.collection(self.collection).delete(ids, ignore_missing=True)

        after = {id: item for id, item in part.items() if id not in ids}
        return Write(f"delete {self.collection}", after, send, len(ids), 0)

    def _append(self, part: State, ids: list[str]) -> Write:
        token = next(self._names)
        added = {id: random_values(self._random, self._random.randint(4, 12)) for id in ids}
        after = dict(part)
        for id, values in added.items():
            after[id] = Item("", (part[id].values if id in part else ()) + values)
        points = sum(map(len, added.values()))

        def send(client: warpkin.Client) -> object:
            pieces = itertools.starmap(warpkin.Piece, added.items())
            reply = client.recordings(RECORDINGS).append_many(pieces, token=token)
            return reply.points, reply.repeated

        return Write("append", after, send, (points, False), (points, True))
