"""How results are read from replies, shown, and turned into frames."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from warpkin._schema import Message
from warpkin._tags import COLUMN_PREFIX
from warpkin.results import drawing

_SHOWN_ROWS = 10

R = TypeVar("R", bound="Record")


def data_frame(*arguments: Any, **keywords: Any) -> Any:
    import pandas

    return pandas.DataFrame(*arguments, **keywords)


def _printable(text: str) -> str:
    """Escapes what a terminal would obey, but for the ends of lines."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, str):
        return repr(str(value))  # Escapes what a terminal would obey.
    if isinstance(value, np.ndarray):
        return f"<array {value.shape}>"
    if isinstance(value, list) and len(value) > _SHOWN_ROWS:
        return f"<list of {len(value)}>"
    return _printable(str(value))


def _html_cell(value: object) -> str:
    if isinstance(value, np.ndarray) and value.dtype.kind == "f" and 0 < value.ndim < 3:
        return drawing.lines(value)
    if value is None:
        return ""
    return drawing.text(_printable(value) if isinstance(value, str) else _cell(value))


def html_table(headings: Iterable[str], columns: Sequence[Any]) -> str:
    """The first rows of the columns."""
    cells = [map(_html_cell, column[:_SHOWN_ROWS]) for column in columns]
    more = len(columns[0]) - _SHOWN_ROWS if columns else 0
    table = drawing.table(map(_printable, headings), zip(*cells, strict=True))
    return table + (f"<p>... {counted(more, 'more row')}</p>" if more > 0 else "")


def _shown_column(name: str, values: Any) -> list[str]:
    """The heading and the first cells, all of one width."""
    heading = _cell(name)[1:-1]  # Escaped, without the quotes.
    cells = [heading, *map(_cell, values[:_SHOWN_ROWS])]
    width = max(map(len, cells))
    return [cell.rjust(width) for cell in cells]


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Record:
    """A result that is one row."""

    @classmethod
    def _read(cls: type[R], message: Message, **given: Any) -> R:
        """Each field that is not given is the message's field of that name."""
        names = cls.__dataclass_fields__.keys() - given.keys()
        return cls(**given, **{name: getattr(message, name) for name in names})

    def _items(self) -> Iterator[tuple[str, Any]]:
        return ((f.name, getattr(self, f.name)) for f in dataclasses.fields(self) if f.repr)

    def _row(self) -> dict[str, Any]:
        row: dict[str, Any] = {}
        for name, value in self._items():
            row |= value._row() if isinstance(value, Record) else {name: value}
        return row

    def to_pandas(self) -> Any:
        """A frame of one row."""
        return data_frame([self._row()])

    def __repr__(self) -> str:
        shown = (f"{name}={_cell(value)}" for name, value in self._items() if value is not None)
        return f"{type(self).__name__}({', '.join(shown)})"

    def _title(self) -> str:
        return type(self).__name__

    def _curves(self) -> Iterable[tuple[str, Any]]:
        """What a notebook draws above the table, with captions."""
        return ()

    def _html_table(self) -> str:
        row = {name: value for name, value in self._items() if value is not None}
        cells = [(drawing.text(name), _html_cell(value)) for name, value in row.items()]
        return drawing.table((), cells)

    def _repr_html_(self) -> str:
        curves = itertools.islice(self._curves(), _SHOWN_ROWS)
        figures = [drawing.figure(_printable(caption), values) for caption, values in curves]
        return drawing.page(_printable(self._title()), *figures, self._html_table())


class Table(Record):
    """A result with many rows."""

    def _columns(self) -> dict[str, Any]:
        """Columns that are None are left out."""
        raise NotImplementedError

    def _present_columns(self) -> dict[str, Any]:
        return {name: column for name, column in self._columns().items() if column is not None}

    def to_pandas(self) -> Any:
        """A frame with the columns that `repr` shows."""
        return data_frame(self._present_columns())

    def _html_table(self) -> str:
        columns = self._present_columns()
        return html_table(columns, list(columns.values()))

    def __repr__(self) -> str:
        columns = self._present_columns()
        count = len(next(iter(columns.values()), ()))
        padded = [_shown_column(name, values) for name, values in columns.items()]
        lines = ["  ".join(row) for row in zip(*padded, strict=True)] if count else []
        if count > _SHOWN_ROWS:
            lines.append(f"... {count - _SHOWN_ROWS:,} more rows")
        return "\n".join([_printable(self._title()), *lines])


class Rows(Table, Sequence[R]):
    """A list of records."""

    def __init__(self, rows: list[R]) -> None:
        self._rows = rows

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        return self._rows[index]

    def __iter__(self) -> Iterator[R]:
        return iter(self._rows)


def _exact(cells: list[Any]) -> Any:
    """Keeps pandas from making floats of large whole numbers beside floats or gaps."""
    types = set(map(type, cells))
    return np.array(cells, object) if int in types and len(types) > 1 else cells


def tag_columns(tags: Sequence[dict[str, Any]]) -> dict[str, Any]:
    keys = sorted({key for row in tags for key in row})
    return {COLUMN_PREFIX + key: _exact([row.get(key) for row in tags]) for key in keys}


def repeated(ids: Any, counts: Any) -> list[Any] | None:
    """Each query's id, once for each of its rows."""
    if ids is None:
        return None
    return [id for id, count in zip(ids, counts, strict=True) for _ in range(count)]


def unless_empty(column: list[Any]) -> list[Any] | None:
    return column if any(cell is not None for cell in column) else None


def counted(count: int, noun: str, plural: str | None = None) -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {plural or noun + 's'}"
