"""Finds each series' entry among ids, labels or tags that have keys of their own."""

from collections.abc import Mapping
from typing import Any

from warpkin import _arrays, _columns, _input
from warpkin._frames import Many
from warpkin.errors import DataTypeError, InvalidArgumentError


def _find(wanted: list[str], keys: list[str]) -> list[int] | None:
    """Where each of `wanted` is among `keys`, unless one is missing or a key repeats."""
    if wanted == keys:
        return list(range(len(keys)))
    places = {key: place for place, key in enumerate(keys)}
    if len(places) < len(keys) or not all(key in places for key in wanted):
        return None
    return [places[key] for key in wanted]


class Matcher:
    """`ids` are those of the series, or None for row numbers. `index` is their frame's, if any."""

    def __init__(self, count: int, ids: Any, index: Any = None) -> None:
        self._count = count
        self._ids = ids
        self._index = index if hasattr(index, "nlevels") else None

    @classmethod
    def of(cls, many: Many) -> "Matcher":
        ids = many.ids()
        return cls(len(many.batch), many.keys if ids is None else ids, many.keys)

    def id_texts(self) -> list[str]:
        return _arrays.texts(range(self._count) if self._ids is None else self._ids, "ids")

    def arrange(self, values: Any, argument: str) -> Any:
        """`values` in the order of the series. What has no keys is in that order already."""
        if isinstance(values, set | frozenset):
            raise DataTypeError(f"{argument} is a set, which has no order; pass a list")
        if isinstance(values, Mapping):
            keys, entries = _arrays.texts(list(values), argument), list(values.values())
            rows = _find(self.id_texts(), keys)
            if rows is None:
                raise self._unmatched(keys, argument, "a list")
            return [entries[row] for row in rows]
        if not _input.is_pandas(values):
            return values
        rows = self._rows(values.index, argument)
        return values if rows is None else values.iloc[rows]

    def _rows(self, index: Any, argument: str) -> list[int] | None:
        """None if the entries are in the order of the series."""
        own = self._index
        if own is not None and index.names == own.names and index.equals(own):
            return None
        if self._ids is None and not self._may_reorder_row_numbers(index):
            return None
        ids, keys = self.id_texts(), _arrays.texts(index, argument)
        by_id = _find(ids, keys)
        if by_id and index.name is not None and index.name == getattr(self._ids, "name", None):
            return by_id
        by_row = None if own is None else _find(_arrays.texts(own, "ids"), keys)
        readings = [rows for rows in (by_id, by_row) if rows is not None]
        if len(keys) == self._count:
            # Keys may be left over from another frame. They count for less where they name no id.
            incidental = self._ids is None or _columns.is_row_numbers(index)
            unrelated = index.dtype.kind in "iu" and own is None and set(ids).isdisjoint(keys)
            if (incidental and by_row is None) or unrelated:
                readings.append(list(range(self._count)))
        if not readings:
            raise self._unmatched(keys, argument, ".to_numpy()")
        if any(rows != readings[0] for rows in readings):
            raise InvalidArgumentError(
                f"the index of {argument} may or may not hold the ids. To match by id, pass its "
                ".to_dict(). To match by position, pass its .to_numpy()"
            )
        return readings[0]

    def _may_reorder_row_numbers(self, index: Any) -> bool:
        if index.dtype.kind in "iu" and len(index) == self._count > 0:
            return bool(index.max() < self._count and not index.is_monotonic_increasing)
        return index.dtype.kind in "iu" + _arrays.OBJECT_KINDS

    def _unmatched(self, keys: list[str], argument: str, plain: str) -> InvalidArgumentError:
        known = set(keys)
        missing = next((id for id in self.id_texts() if id not in known), None)
        fault = "repeats a key" if missing is None else f"has no entry for the id {missing!r}"
        return InvalidArgumentError(
            f"{argument} {fault}. Give each id one entry, which may be None, or pass {plain} to "
            "match by position"
        )
