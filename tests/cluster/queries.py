"""Random queries, each with the answer that brute force gives for any state of its collection.

The collections compare values as they are and without warping. An answer of None is NOT_FOUND.
"""

import functools
import math
from collections.abc import Callable
from random import Random
from typing import Any, NamedTuple

import warpkin
from model import Item, State
from writes import RECORDINGS, SERIES, SERIES_LENGTH, random_values

Values = tuple[int, ...]


class Query(NamedTuple):
    kind: str
    send: Callable[[warpkin.Client], object]
    expect: Callable[[State], object]


def _distance(a: Values, b: Values) -> float:
    return math.sqrt(sum((x - y) ** 2 for x, y in zip(a, b, strict=True)))


def _nearest(state: State, values: Values, k: int, without: str = "") -> list[tuple[float, str]]:
    others = (id for id in state if id != without)
    return sorted((_distance(values, state[id].values), id) for id in others)[:k]


def _neighbors(found: Any) -> list[tuple[float, str]]:
    return list(zip(found.distances.tolist(), found.ids, strict=True))


def _items(found: Any) -> list[tuple[str, Item]]:
    rows = zip(found.ids, found.labels, found.values, strict=True)
    return [(id, Item(label, tuple(values[0].tolist()))) for id, label, values in rows]


def get_all(random: Random, known: list[str]) -> Query:
    return Query(
        "get all",
        lambda client: _items(client.collection(SERIES).get()),
        lambda state: sorted(state.items()),
    )


def get(random: Random, known: list[str]) -> Query:
    ids = random.sample(known, min(len(known), 5))
    return Query(
        "get",
        lambda client: _items(client.collection(SERIES).get(ids)),
        lambda state: [(id, state[id]) for id in ids] if state.keys() >= set(ids) else None,
    )


def list_all(collection: str, random: Random, known: list[str]) -> Query:
    return Query(
        f"list {collection}",
        lambda client: [(e.id, e.label, e.length) for e in client.collection(collection).list()],
        lambda state: sorted((id, item.label, len(item.values)) for id, item in state.items()),
    )


def search_batch(random: Random, known: list[str]) -> Query:
    batch = [random_values(random, SERIES_LENGTH) for _ in range(3)]
    k = random.randint(1, 20)
    return Query(
        "k-NN of a batch",
        lambda client: list(map(_neighbors, client.collection(SERIES).search_batch(batch, k))),
        lambda state: [_nearest(state, values, k) for values in batch],
    )


def search_by_id(random: Random, known: list[str]) -> Query:
    id, k = random.choice(known), random.randint(1, 20)
    return Query(
        "k-NN of an id",
        lambda client: _neighbors(client.collection(SERIES).search(id, k)),
        lambda state: _nearest(state, state[id].values, k, without=id) if id in state else None,
    )


def read(random: Random, known: list[str]) -> Query:
    id = random.choice(known)
    return Query(
        "read",
        lambda client: tuple(client.recordings(RECORDINGS).read(id).values[0].tolist()),
        lambda state: state[id].values if id in state else None,
    )


def find(random: Random, known: list[str]) -> Query:
    length = 4
    pattern = random_values(random, length)

    @functools.cache
    def best(id: str, values: Values) -> tuple[float, str, int]:
        starts = range(len(values) - length + 1)
        return min((_distance(pattern, values[at : at + length]), id, at) for at in starts)

    def send(client: warpkin.Client) -> object:
        found = client.recordings(RECORDINGS).find(pattern, k=1)
        return list(zip(found.distances.tolist(), found.ids, found.starts.tolist(), strict=True))

    return Query("find", send, lambda state: [min(best(id, state[id].values) for id in state)])


# For each collection, what makes a query from the ids that it is likely to hold.
MAKERS: dict[str, list[Callable[[Random, list[str]], Query]]] = {
    SERIES: [get_all, get, functools.partial(list_all, SERIES), search_batch, search_by_id],
    RECORDINGS: [read, functools.partial(list_all, RECORDINGS), find],
}
