"""Tables and pictures that show in a terminal and in a notebook."""

import base64
import csv
import html
import io
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ._data import Array, index_of
from ._sgd import Drawing

MOST_ROWS_SHOWN = 40


class Table(dict[str, Array]):
    """Columns by name. `pandas.DataFrame(table)` and `polars.DataFrame(table)` take it."""

    @classmethod
    def of_records(cls, records: Sequence[dict[str, Any]]) -> "Table":
        """Gather rows, without the columns that are None in all of them."""
        columns = {name: [record.get(name) for record in records] for name in records[0]}
        return cls(
            (name, np.array([np.nan if cell is None else cell for cell in cells]))
            for name, cells in columns.items()
            if any(cell is not None for cell in cells)
        )

    @classmethod
    def of_csv(cls, text: bytes, kinds: dict[str, type]) -> "Table":
        """Read columns of numbers, except for those whose `kinds` are given."""
        header, *rows = csv.reader(io.StringIO(text.decode()))
        return cls(
            (name, np.array([kinds.get(name, float)(cell or "nan") for cell in cells]))
            for name, cells in zip(header, zip(*rows, strict=True), strict=True)
        )

    def indexed_like(self, X: Any, repeats: int = 1) -> "Table":
        """Return its columns as series with the index of `X`, if that is a pandas frame."""
        if (index := index_of(X)) is None:
            return self
        series, index = sys.modules["pandas"].Series, index.repeat(repeats)
        return Table((name, series(column, index, name=name)) for name, column in self.items())

    def __repr__(self) -> str:
        rows = self._shown()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.rjust, row, widths)) for row in rows)

    def _repr_html_(self) -> str:
        def line(cells: list[str], tag: str) -> str:
            return "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells)

        header, *rows = self._shown()
        lines = [line(header, "th"), *(line(row, "td") for row in rows)]
        return "<table>" + "".join(f"<tr>{cells}</tr>" for cells in lines) + "</table>"

    def _shown(self) -> list[list[str]]:
        def shown(name: str, column: Array) -> list[str]:
            cells = [_cell(name, cell) for cell in np.asarray(column)[:MOST_ROWS_SHOWN]]
            return cells + ["…"] * (len(column) > MOST_ROWS_SHOWN)

        return [list(self), *map(list, zip(*map(shown, self, self.values()), strict=True))]


def _cell(column: str, cell: Any) -> str:
    if not isinstance(cell, float):
        return str(cell)
    if column.endswith("p_value") and cell < 1e-300:
        return "<1e-300"
    return f"{cell:.9g}" if column == "ratio" and abs(cell - 1) < 1e-3 else f"{cell:.6g}"


@dataclass(frozen=True, repr=False)
class Summary:
    """A linear model's coefficients, and the statistics of its whole fit."""

    coefficients: Table
    statistics: dict[str, float]
    #: The kind of standard errors, in words.
    errors: str | None = None

    def __repr__(self) -> str:
        return f"{self.coefficients!r}\n\n{self._statistics()}".rstrip()

    def _repr_html_(self) -> str:
        return f"{self.coefficients._repr_html_()}<p>{self._statistics()}</p>"

    def _statistics(self) -> str:
        each = self.statistics.items()
        parts = [f"{name.replace('_', ' ')} {_cell(name, value)}" for name, value in each]
        return "; ".join([*parts, self.errors] if self.errors else parts)


class Picture:
    """A figure or an animation, which a notebook shows. Its `title` can be set."""

    def __init__(self, drawing: Drawing, title: str | None = None, format: str = "png") -> None:
        self._drawing = drawing
        self.title = drawing.title if title is None else title
        self.format = format

    @property
    def data(self) -> bytes:
        """The bytes of a file in its `format`, which is "png" or "gif"."""
        return self._drawing.draw(self.format, self.title)

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write it as PNG or SVG, by the name's ending, or an animation as GIF.

        A file that is no picture is replaced only with `force`.
        """
        endings = [".gif"] if self.format == "gif" else [".png", ".svg"]
        ending = Path(path).suffix.lower()
        if ending not in endings:
            raise ValueError(f"cannot save it as {path}; end the name in {' or '.join(endings)}")
        self._drawing.save(path, ending[1:], self.title, force)

    def __repr__(self) -> str:
        return f"<sgd.Picture {self.title!r}: show it in a notebook, or save(path) it>"

    def _repr_html_(self) -> str:
        source = f"data:image/{self.format};base64,{base64.b64encode(self.data).decode()}"
        return f'<img src="{source}" alt="A chart" style="max-width:min(100%,60rem)">'
