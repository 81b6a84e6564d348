"""Cuts batches into serialised requests.

Serialised messages merge when they are joined, so a request is put together from parts.
"""

import functools
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from warpkin import _arrays
from warpkin._arrays import Array, Batch, Names
from warpkin._options import Fields
from warpkin._packed import DOUBLE, pack
from warpkin._schema import field_head, message, message_class

WRITE_BYTES = 1 << 20
MOST_BYTES = 4 << 20
# A message of queries is small, so that sending overlaps searching. Yet it has enough for each core
# or shard to read its data once for many of them.
_ENOUGH_BYTES = 256 << 10
_ENOUGH_QUERIES = 2_048
_ITEM_BYTES = 300  # An id with its framing.


def item_fields(item: Any) -> Fields:
    """A query or a pattern: values, an id, or a `Stretch`."""
    if isinstance(item, np.ndarray):
        names = _arrays.names_of(item) or None
        return {"values": pack(item), "channels": len(item), "channel_names": names}
    fields: Fields = {"id": item} if isinstance(item, str) else item._fields()
    return fields


def slices(batch: Batch, enough_bytes: int, enough_items: int) -> Iterator[slice]:
    """Cuts `batch` wherever a slice has enough bytes and items, or about MOST_BYTES.

    An empty batch gives one empty slice.
    """
    if isinstance(batch, np.ndarray):
        size = DOUBLE.itemsize * batch.shape[1] * batch.shape[2] + 16
        wanted = max(enough_items, enough_bytes // size)
        fitting = max(1, MOST_BYTES // size)
        step = min(wanted, fitting)
        yield from (slice(start, start + step) for start in range(0, max(len(batch), 1), step))
        return
    start = size = 0
    for row, item in enumerate(batch):
        more = DOUBLE.itemsize * getattr(item, "size", 0) + _ITEM_BYTES
        enough = size >= enough_bytes and row - start >= enough_items
        if enough or (size and size + more > MOST_BYTES):
            yield slice(start, row)
            start, size = row, 0
        size += more
    yield slice(start, len(batch))


@functools.lru_cache(4_096)
def _query_head(
    request: str, field: str, shape: tuple[int, ...], names: Names, label: str | None
) -> bytes:
    """What precedes the values of a query of this (channel, time)."""
    item = message_class(request).DESCRIPTOR.fields_by_name[field].message_type.name
    size = DOUBLE.itemsize * shape[0] * shape[1]
    fields: Fields = {"channels": shape[0], "channel_names": names}
    if label:
        fields["label"] = label
    head = message(item, **fields).SerializeToString() + field_head(item, "values", size)
    return field_head(request, field, len(head) + size) + bytes(head)


def _serialized_block(
    request: str, field: str, block: Array, names: Names, labels: list[str]
) -> bytes:
    """The queries of `block` as entries of `field`. Without labels, all have the same head."""
    count, channels, length = block.shape
    if labels:
        heads = (_query_head(request, field, (channels, length), names, label) for label in labels)
        values = np.ascontiguousarray(block, DOUBLE)
        return b"".join(part for row in zip(heads, values, strict=True) for part in row)
    head = _query_head(request, field, (channels, length), names, None)
    rows = np.empty(count, [("head", np.uint8, len(head)), ("values", DOUBLE, (channels, length))])
    rows["head"] = np.frombuffer(head, np.uint8)
    rows["values"] = block
    return rows.tobytes()


def _serialized_list(request: str, field: str, items: list[Any], labels: list[str]) -> bytes:
    """Queries or patterns of any shapes and kinds as entries of `field`."""
    if not all(isinstance(item, np.ndarray) for item in items):
        entries = list(map(item_fields, items))
        for entry, label in zip(entries, labels, strict=False):
            entry["label"] = label
        return bytes(message(request, **{field: entries}).SerializeToString())
    parts = []
    for values, label in itertools.zip_longest(items, labels):
        parts.append(_query_head(request, field, values.shape, _arrays.names_of(values), label))
        parts.append(values.astype(DOUBLE, copy=False).tobytes())
    return b"".join(parts)


def queries(
    request: str, first: Fields, field: str, batch: Batch, labels: list[str] | None = None
) -> Iterator[bytes]:
    """Requests with `batch` and its true `labels` in `field`. The first also holds `first`."""
    head = message(request, **first).SerializeToString()
    for run in slices(batch, _ENOUGH_BYTES, _ENOUGH_QUERIES):
        truths = labels[run] if labels else []
        if isinstance(batch, np.ndarray):
            yield head + _serialized_block(
                request, field, batch[run], _arrays.names_of(batch), truths
            )
        else:
            yield head + _serialized_list(request, field, batch[run], truths)
        head = b""


def gathered(parts: Iterable[bytes]) -> Iterator[bytes]:
    """Joins small requests of a write."""
    pending = bytearray()
    for part in parts:
        pending += part
        if len(pending) >= WRITE_BYTES:
            yield bytes(pending)
            pending.clear()
    yield bytes(pending)


def transaction(request: str, first: Fields, parts: Iterable[bytes]) -> Iterator[bytes]:
    """The requests of a write, one for each serialised part. The last one commits."""
    parts = iter(parts)
    pending = message(request, **first).SerializeToString() + next(parts, b"")
    for part in parts:
        yield pending
        pending = part
    yield pending + message(request, commit=True).SerializeToString()
