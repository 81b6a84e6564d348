"""Pairs the series of a write with their ids, labels and tags."""

import functools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from warpkin import _arrays, _streams, _tags
from warpkin._arrays import Batch
from warpkin._progress import Reporter
from warpkin._schema import DOUBLE, field_head, message
from warpkin.errors import InvalidArgumentError


class Write:
    """The arguments of `Collection.write`, checked before anything is sent."""

    def __init__(self, data: Any, ids: Any, labels: Any, tags: Any) -> None:
        if _arrays.is_frame(data):
            data, ids, labels, tags = _split_frame(data, ids, labels, tags)
        elif isinstance(data, Mapping) and ids is None:
            ids = data.keys()
        self.batch = _arrays.many_series(data, "series")
        count = len(self.batch)
        self._ids = [b"%d" % row for row in range(count)] if ids is None else _encoded(ids, "ids")
        self._labels = [b""] * count if labels is None else _encoded(labels, "labels")
        self._tags = [None] * count if tags is None else _tag_rows(tags, count)
        for name, column in (("ids", self._ids), ("labels", self._labels), ("tags", self._tags)):
            _arrays.require_length(column, count, name)

    def parts(self, reporter: Reporter) -> Iterator[bytes]:
        """Serialised requests. A message object for each series would cost more than storing it."""
        pieces: list[bytes | memoryview] = []
        size, count = 0, len(self.batch)
        rows = zip(_values(self.batch), self._ids, self._labels, self._tags, strict=True)
        for done, ((channels, values), id, label, tags) in enumerate(rows, 1):
            extra = message("Series", tags=_tags.encode(tags)).SerializeToString() if tags else b""
            to_id, to_label, to_values, total = _frame(
                len(id), len(label), len(extra), channels, len(values)
            )
            pieces += (to_id, id, to_label, label, extra, to_values, values)
            size += total
            if size >= _streams.WRITE_BYTES or done == count:
                yield b"".join(pieces)
                reporter.report("sending", done, count)
                pieces, size = [], 0


def _encoded(values: Any, argument: str) -> list[bytes]:
    try:
        return list(map(str.encode, _arrays.texts(values, argument)))
    except UnicodeError as error:
        raise InvalidArgumentError(f"{argument} must be valid Unicode: {error}") from None


def _values(batch: Batch) -> Iterator[tuple[int, bytes | memoryview]]:
    """Each series' number of channels, and its bytes."""
    if isinstance(batch, list):
        yield from ((len(series), _arrays.to_bytes(series)) for series in batch)
        return
    channels = batch.shape[1]
    size = DOUBLE.itemsize * channels * batch.shape[2]
    for run in _streams.slices(batch, _streams.WRITE_BYTES, 1):
        data = np.ascontiguousarray(batch[run], DOUBLE).reshape(-1).view(np.uint8).data
        for start in range(0, len(data), size):
            yield channels, data[start : start + size]


@functools.lru_cache(4_096)
def _frame(
    id: int, label: int, tags: int, channels: int, values: int
) -> tuple[bytes, bytes, bytes, int]:
    """What precedes the id, the label and the values of a series with these sizes; and its size."""
    to_id, to_label = field_head("Series", "id", id), field_head("Series", "label", label)
    to_values = message("Series", channels=channels).SerializeToString()
    to_values += field_head("Series", "values", values)
    total = len(to_id + to_label + to_values) + id + label + tags + values
    return field_head("WriteSeriesRequest", "series", total) + to_id, to_label, to_values, total


def _split_frame(frame: Any, ids: Any, labels: Any, tags: Any) -> tuple[Any, Any, Any, Any]:
    """Takes the columns that the arguments name out of the values."""
    tags_named = isinstance(tags, list) and bool(tags) and all(isinstance(t, str) for t in tags)
    named = [name for name in (ids, labels) if isinstance(name, str)] + (tags if tags_named else [])
    for name in named:
        if name not in frame.columns:
            raise InvalidArgumentError(f"the frame has no column {name!r}")
    return (
        frame.drop(columns=named) if named else frame,
        frame[ids] if isinstance(ids, str) else frame.index if ids is None else ids,
        frame[labels] if isinstance(labels, str) else labels,
        frame[tags] if tags_named else tags,
    )


def _tag_rows(tags: Any, count: int) -> list[Any]:
    """A mapping for each series, from a list of them, a frame, or a mapping of columns."""
    if not isinstance(tags, Mapping) and not _arrays.is_frame(tags):
        rows = list(tags)
        if not all(row is None or isinstance(row, Mapping) for row in rows):
            raise InvalidArgumentError("tags must be a dict for each series, or a dict of columns")
        return rows
    columns = {}
    for key, column in tags.items():
        shared = isinstance(column, str) or not isinstance(column, Iterable)
        columns[key] = [column] * count if shared else list(column)
        _arrays.require_length(columns[key], count, f"values of the tag {key!r}")
    return [{key: column[row] for key, column in columns.items()} for row in range(count)]
