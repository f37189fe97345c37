"""Line charts and tables as HTML fragments."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from html import escape

import numpy as np

from ..datatypes import Array

COLOURS = ("#1f6feb", "#d9730d")
LEFT, TOP, WIDTH, HEIGHT = 56, 12, 380, 260
MAX_POINTS = 400


def table(header: Sequence[object], rows: Sequence[Sequence[object]]) -> str:
    """Every cell is shown as text."""
    lines = [("th", header), *(("td", row) for row in rows)]
    cells = ("".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in row) for tag, row in lines)
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in cells) + "</table>"


def line_chart(curves: Mapping[str, tuple[Array, Array]], x_label: str, x_ticks: Sequence[str], y_label: str) -> str:
    """Curves whose values run from 0 to 1 on both axes. The ticks are spread evenly."""
    parts = []
    for share in np.linspace(0, 1, 6):
        y = TOP + HEIGHT * (1 - share)
        parts.append(
            f'<path d="M{LEFT} {y}h{WIDTH}" stroke="#ddd"/><text x="{LEFT - 20}" y="{y + 4}">{share:.1f}</text>'
        )
    for share, tick in zip(np.linspace(0, 1, len(x_ticks)), x_ticks, strict=True):
        x = LEFT + WIDTH * share
        parts.append(
            f'<path d="M{x} {TOP}v{HEIGHT}" stroke="#ddd"/><text x="{x}" y="{TOP + HEIGHT + 16}">{tick}</text>'
        )
    for number, (name, (xs, ys)) in enumerate(curves.items()):
        kept = np.unique(np.linspace(0, len(xs) - 1, min(len(xs), MAX_POINTS)).astype(int))
        points = np.column_stack([LEFT + WIDTH * xs[kept].clip(0, 1), TOP + HEIGHT * (1 - ys[kept])])
        path, colour = " ".join(f"{x:.1f},{y:.1f}" for x, y in points), COLOURS[number]
        parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts.append(
            f'<text x="{LEFT + 100 + 180 * number}" y="{TOP + HEIGHT + 54}" fill="{colour}">{escape(name)}</text>'
        )
    parts.append(f'<text x="{LEFT + WIDTH / 2}" y="{TOP + HEIGHT + 34}">{x_label}</text>')
    parts.append(f'<text transform="translate(14 {TOP + HEIGHT / 2}) rotate(-90)">{y_label}</text>')
    size = f'width="{LEFT + WIDTH + 20}" height="{TOP + HEIGHT + 62}"'
    return f'<svg {size} role="img" aria-label="{y_label}" font-size="12" text-anchor="middle">{"".join(parts)}</svg>'
