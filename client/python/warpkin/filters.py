"""Conditions for `where`, as in `label.isin(["a", "b"]) & ~(tag("floor") < 2)`."""

from collections.abc import Iterable
from typing import Any

from warpkin import _arrays, _tags
from warpkin._options import Fields
from warpkin.errors import DataTypeError


class Filter:
    """A condition on labels and tags. Combine with `&`, `|` and `~`."""

    def __init__(self, condition: str, fields: Fields, text: str) -> None:
        self._condition = condition
        self._fields = fields
        self._text = text

    def __and__(self, other: "Filter") -> "Filter":
        return self._join("all_of", "&", other)

    def __or__(self, other: "Filter") -> "Filter":
        return self._join("any_of", "|", other)

    def __invert__(self) -> "Filter":
        return Filter("none_of", {"filters": [encode(self)]}, f"~({self})")

    def __bool__(self) -> bool:
        raise TypeError("combine filters with &, | and ~, and write a range with between()")

    def __repr__(self) -> str:
        return self._text

    def _join(self, group: str, sign: str, other: "Filter") -> "Filter":
        if not isinstance(other, Filter):
            raise TypeError(f"put each condition around {sign} in parentheses")
        parts: list[Fields | None] = []
        texts = []
        for side in (self, other):
            flat = side._condition == group  # A long chain stays one level deep.
            parts += side._fields["filters"] if flat else [encode(side)]
            texts.append(side._text if flat else f"({side})")
        return Filter(group, {"filters": parts}, f" {sign} ".join(texts))


class _Subject:
    def isin(self, values: Iterable[Any]) -> Filter:
        raise NotImplementedError

    def __eq__(self, value: object) -> Filter:  # type: ignore[override]
        return self.isin([value])

    def __ne__(self, value: object) -> Filter:  # type: ignore[override]
        return ~self.isin([value])


class Label(_Subject):
    """A series' label. None stands for no label."""

    def isin(self, values: Iterable[Any]) -> Filter:
        labels = _arrays.texts(values, "values")
        return Filter("label_in", {"values": labels}, f"label.isin({labels})")


class Tag(_Subject):
    """A series' tag. A missing tag, or one of the other type, fails a test on it."""

    def __init__(self, key: str) -> None:
        self._key = key

    def isin(self, values: Iterable[Any]) -> Filter:
        if isinstance(values, str):
            raise DataTypeError(f"values must be a list, and is {values!r}")
        values = list(values)
        fields = {"key": self._key, "values": [_tags.value_fields(self._key, v) for v in values]}
        return Filter("tag_in", fields, f"tag({self._key!r}).isin({values})")

    def between(self, low: float, high: float) -> Filter:
        """Both ends are inclusive."""
        return self._range(f".between({low}, {high})", min=low, max=high)

    def __lt__(self, limit: float) -> Filter:
        return self._range(f" < {limit}", max=limit, max_exclusive=True)

    def __le__(self, limit: float) -> Filter:
        return self._range(f" <= {limit}", max=limit)

    def __gt__(self, limit: float) -> Filter:
        return self._range(f" > {limit}", min=limit, min_exclusive=True)

    def __ge__(self, limit: float) -> Filter:
        return self._range(f" >= {limit}", min=limit)

    def _range(self, text: str, **ends: float) -> Filter:
        fields: Fields = {"key": self._key, **ends}
        for end in ends.keys() & {"min", "max"}:
            value = _tags.value_fields(self._key, ends[end])
            if "text" in value:
                raise DataTypeError(
                    f"a range needs numbers, and {ends[end]!r} is text, as is any date, and any "
                    "whole number beyond 64 bits with a sign; match it with == or isin, as in "
                    "isin(pandas.date_range(first, last))"
                )
            fields |= {end: value.get("number"), f"{end}_integer": value.get("integer")}
        return Filter("tag_range", fields, f"tag({self._key!r}){text}")


label = Label()
tag = Tag


def encode(where: Filter | str | None) -> Fields | None:
    if where is None:
        return None
    if isinstance(where, str):
        return {"text": where}
    if not isinstance(where, Filter):
        raise DataTypeError(
            'where must be a filter such as warpkin.tag("site") == "oslo" or "site = oslo", '
            f"and is {where!r}"
        )
    return {where._condition: where._fields}
