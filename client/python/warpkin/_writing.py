"""Pairs the series of a write with their ids, labels and tags."""

import functools
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import Any

import numpy as np

from warpkin import _arrays, _columns, _frames, _input, _streams, _tags
from warpkin._arrays import Batch, Names
from warpkin._matching import Matcher
from warpkin._packed import DOUBLE
from warpkin._progress import Reporter
from warpkin._schema import Message, field_head, message
from warpkin.errors import InvalidArgumentError

# A series this many times longer than its collection's length was probably meant to be split.
_NOTED_SQUEEZE = 5


class Write:
    """The arguments of `Collection.write`, checked before anything is sent."""

    def __init__(self, data: Any, ids: Any, labels: Any, tags: Any, names: Names) -> None:
        data, tags = _frames.adopt(data), _frames.adopt(tags)
        if _arrays.is_frame(data):
            many, ids, labels, tags = _read_frame(data, ids, labels, tags, names)
        else:
            many = _input.read_many(data, "series", names)
        self.batch = many.batch
        count, index = len(self.batch), many.keys
        if ids is None:
            ids = many.keys
        elif many.keys is None and _arrays.is_column(ids):
            index = ids.index
        else:
            ids = Matcher(count, many.keys, index).arrange(ids, "ids")
        if isinstance(ids, Iterator):
            ids = list(ids)
        matcher = Matcher(count, ids, index)
        labels = many.labels if labels is None else matcher.arrange(labels, "labels")
        self._ids = [b"%d" % row for row in range(count)] if ids is None else _encoded(ids, "ids")
        self._labels = [b""] * count if labels is None else _encoded(labels, "labels")
        self._tags: list[Any] = [None] * count if tags is None else _tag_rows(tags, count, matcher)
        for name, column in (("ids", self._ids), ("labels", self._labels), ("tags", self._tags)):
            _arrays.require_length(column, count, name)
        if many.tags is not None:
            pairs = zip(many.tags, self._tags, strict=True)
            self._tags = [{**own, **(given or {})} for own, given in pairs]

    def parts(self, reporter: Reporter) -> Iterator[bytes]:
        """Serialised requests. A message object for each series would cost more than storing it."""
        pieces: list[bytes | memoryview] = []
        size = 0
        count = len(self.batch)
        rows = zip(_values(self.batch), self._ids, self._labels, self._tags, strict=True)
        for done, ((channels, names, values), id, label, tags) in enumerate(rows, 1):
            tag_fields = b""
            if tags:
                tag_fields = message("Series", tags=_tags.encode(tags)).SerializeToString()
            id_head, label_head, values_head, total = _heads(
                len(id), len(label), len(tag_fields), channels, names, len(values)
            )
            pieces += (id_head, id, label_head, label, tag_fields, values_head, values)
            size += total
            if size >= _streams.WRITE_BYTES or done == count:
                yield b"".join(pieces)
                reporter.report("sending", done, count)
                pieces, size = [], 0

    def warn_if_squeezed(self, reply: Message) -> None:
        if not reply.resampled:
            return
        longest = max(series.shape[-1] for series in self.batch)
        length = reply.collection.settings.length
        if longest >= _NOTED_SQUEEZE * length:
            warnings.warn(
                f"series of up to {longest:,} points are squeezed into {length:,} to be compared; "
                f'to cut them into windows instead, use split(data, {length}) or split(data, "1d")',
                stacklevel=3,
            )


def _encoded(values: Any, argument: str) -> list[bytes]:
    try:
        return list(map(str.encode, _arrays.texts(values, argument)))
    except UnicodeError as error:
        raise InvalidArgumentError(f"{argument} must be valid Unicode: {error}") from None


def _values(batch: Batch) -> Iterator[tuple[int, Names, bytes | memoryview]]:
    """Each series' number of channels, their names, and its bytes."""
    if isinstance(batch, list):
        for series in batch:
            yield len(series), _arrays.names_of(series), series.astype(DOUBLE, copy=False).tobytes()
        return
    channels, names = batch.shape[1], _arrays.names_of(batch)
    size = DOUBLE.itemsize * channels * batch.shape[2]
    for run in _streams.slices(batch, _streams.WRITE_BYTES, 1):
        data = np.ascontiguousarray(batch[run], DOUBLE).reshape(-1).view(np.uint8).data
        for start in range(0, len(data), size):
            yield channels, names, data[start : start + size]


@functools.lru_cache(4_096)
def _heads(
    id_size: int, label_size: int, tags_size: int, channels: int, names: Names, values_size: int
) -> tuple[bytes, bytes, bytes, int]:
    """What precedes the id, the label and the values of a series with these sizes; and its size."""
    id_head = field_head("Series", "id", id_size)
    label_head = field_head("Series", "label", label_size)
    values_head = message("Series", channels=channels, channel_names=names).SerializeToString()
    values_head += field_head("Series", "values", values_size)
    total = len(id_head + label_head + values_head) + id_size + label_size + tags_size + values_size
    series_head = field_head("WriteSeriesRequest", "series", total)
    return series_head + id_head, label_head, values_head, total


def _read_frame(
    frame: Any, ids: Any, labels: Any, tags: Any, names: Names
) -> tuple[_frames.Many, Any, Any, Any]:
    """The series, and the three arguments with each name of a column replaced by that column."""
    tags_named = isinstance(tags, list) and bool(tags) and all(isinstance(t, str) for t in tags)
    taken = [name for name in (ids, labels) if isinstance(name, str)]
    if tags_named:
        taken += tags
    for name in taken:
        if name not in frame.columns:
            raise InvalidArgumentError(f"the frame has no column {name!r}")
    # A column that is passed as itself, as in labels=frame["kind"], holds no points either.
    taken += [each.name for each in (ids, labels) if _is_column_of(frame, each)]
    tag_columns = dict(tags.items()) if isinstance(tags, Mapping) or _arrays.is_frame(tags) else {}
    own_tags = {
        key: column.name
        for key, column in tag_columns.items()
        if _is_column_of(frame, column) and not _columns.is_numbered(column.name, frame.columns)
    }
    taken += own_tags.values()
    many = _input.read_many(frame, "series", names, taken=taken, rows=_has_row_ids(frame, ids))

    def resolve(given: Any, word: str) -> Any:
        name = _columns.called(frame.columns, word)
        if name in many.columns and name not in taken:
            if given is not None:
                raise InvalidArgumentError(
                    f"{word}s is given, and the frame has a column {name!r} too; drop it, or keep "
                    f"it with tags=[{name!r}]"
                )
            return many.columns[name]
        if _is_column_of(frame, given):
            return many.columns[given.name]
        return many.columns[given] if isinstance(given, str) else given

    if tags_named:
        tags = {name: many.columns[name] for name in tags}
    elif own_tags:
        tags = tag_columns | {key: many.columns[name] for key, name in own_tags.items()}
    return many, resolve(ids, "id"), resolve(labels, "label"), tags


def _is_column_of(frame: Any, column: Any) -> bool:
    if not _arrays.is_column(column) or column.name not in frame.columns:
        return False
    return bool(column.equals(frame[column.name]))


def _has_row_ids(frame: Any, ids: Any) -> bool:
    """Whether `ids` show that each row of the frame is a series."""
    if isinstance(ids, str):
        return bool(frame[ids].is_unique)
    if not isinstance(ids, Sized) or len(ids) != len(frame):
        return False
    distinct = len(set(_arrays.texts(ids, "ids"))) == len(frame)
    return distinct and (ids is frame.index or len(frame) != frame.shape[1])


def _is_by_id(tags: Mapping[Any, Any], matcher: Matcher) -> bool:
    """Whether the keys of `tags` are the ids of series, and not the names of tags."""
    if not tags:
        return False
    ids, keys = set(matcher.id_texts()), set(map(_arrays.text, tags))
    if not all(entry is None or isinstance(entry, Mapping) for entry in tags.values()):
        if len(ids) > 1 and ids <= keys:
            raise InvalidArgumentError(
                'the keys of tags are the ids; give the tag a name, as in tags={"site": {...}}'
            )
        return False
    inner = {_arrays.text(key) for entry in tags.values() for key in entry or ()}
    if ids <= keys and ids <= inner:
        raise InvalidArgumentError(
            "both levels of tags have the ids as keys; pass a list with a dict for each series"
        )
    return not ids.isdisjoint(keys) and not ids <= inner


def _tag_rows(tags: Any, count: int, matcher: Matcher) -> list[Any]:
    """A mapping for each series, from those in a list or by id, or from columns."""
    by_column = _arrays.is_frame(tags) or (
        isinstance(tags, Mapping) and not _is_by_id(tags, matcher)
    )
    if not by_column:
        rows = list(matcher.arrange(tags, "tags"))
        if not all(row is None or isinstance(row, Mapping) for row in rows):
            raise InvalidArgumentError("tags must be a dict for each series, or a dict of columns")
        return rows
    columns = {}
    for key, column in tags.items():
        shared = isinstance(column, str | bytes) or not isinstance(column, Iterable)
        subject = f"the tag {key!r}"
        columns[key] = [column] * count if shared else list(matcher.arrange(column, subject))
        _arrays.require_length(columns[key], count, f"values of {subject}")
    return [{key: column[row] for key, column in columns.items()} for row in range(count)]
