"""HTML for notebooks. It needs no plotting library and no script, and all text is escaped."""

import html
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

_COLOURS = ("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b")


def _outline(values: Any, width: int) -> Any:
    """The positions of the extremes under each pixel, which draw like the whole."""
    if len(values) <= 2 * width:
        return np.arange(len(values))
    places = []
    for pixel in range(width):
        start, end = len(values) * pixel // width, len(values) * (pixel + 1) // width
        part = values[start:end]
        extremes: Any = (0,) if np.isnan(part).all() else (np.nanargmin(part), np.nanargmax(part))
        places += sorted(start + int(place) for place in extremes)
    return np.array(places)


def _path(values: Any, width: int, height: int) -> str:
    halves = np.where(np.isfinite(values), values / 2, np.nan)  # Their range cannot overflow.
    if np.isnan(halves).all():
        return ""
    places = _outline(halves, width)
    low, span = np.nanmin(halves), np.nanmax(halves) - np.nanmin(halves)
    shares = (halves[places] - low) / span if span else halves[places] * 0 + 0.5
    xs = 1 + places * (width - 2) / max(len(values) - 1, 1)
    steps, pen_down = [], False
    for x, y in zip(xs, height - 1 - shares * (height - 2), strict=True):
        if not np.isnan(y):
            steps.append(f"L{x:.1f} {y:.1f}" if pen_down else f"M{x:.1f} {y:.1f}h0")
        pen_down = not np.isnan(y)
    return "".join(steps)


def lines(values: Any, width: int = 160, height: int = 28) -> str:
    """The first few channels, each on its own scale. A gap breaks the line."""
    paths = "".join(
        f'<path stroke="{colour}" d="{_path(channel, width, height)}"/>'
        for colour, channel in zip(_COLOURS, np.atleast_2d(np.asarray(values)), strict=False)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" fill="none" '
        f'stroke-linecap="round" stroke-linejoin="round" role="img">{paths}</svg>'
    )


def figure(caption: str, values: Any) -> str:
    finite = np.asarray(values)[np.isfinite(values)]
    extent = f": {finite.min():.4g} to {finite.max():.4g}" if finite.size else ""
    return f"<div>{text(caption)}{extent}</div>{lines(values, 640, 80)}"


def text(plain: str) -> str:
    return html.escape(plain)


def table(headings: Iterable[str], rows: Iterable[Sequence[str]]) -> str:
    """The headings are plain text, and the cells are HTML."""
    head = "".join(f"<th>{text(heading)}</th>" for heading in headings)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def page(title: str, *parts: str) -> str:
    # Without these classes, a notebook reads text between dollar signs as a formula.
    classes = "tex2jax_ignore mathjax_ignore"
    return f'<div class="{classes}"><p><b>{text(title)}</b></p>{"".join(parts)}</div>'
