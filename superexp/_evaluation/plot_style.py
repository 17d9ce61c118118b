"""What all plots share: their look, and labels that stay text."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager, ticker
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from superexp._text.token_text import printable

COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#8C6D31", "#7F7F7F", "#5E3C99"]
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # A `$` in a name is a dollar sign.
    "text.usetex": False,
    "font.family": "DejaVu Sans",
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "grid.color": "#E6E6E6",
    "legend.frameon": False,
}


@cache
def _glyphs() -> frozenset[int]:
    return frozenset(font_manager.get_font(font_manager.findfont("DejaVu Sans")).get_charmap())


def plain(text: str) -> str:
    """Users' text, with an escape for each character that the font would draw as an empty box."""
    return "".join(letter if ord(letter) in _glyphs() else ascii(letter)[1:-1] for letter in printable(text))


def short(number: float) -> str:
    for suffix, scale in (("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if number >= scale:
            return f"{number / scale:.4g}{suffix}"
    return f"{number:.4g}"


def count_along(axis: Axis) -> None:
    axis.set_major_formatter(ticker.FuncFormatter(lambda number, _: short(number)))
    axis.set_minor_locator(ticker.NullLocator())


def whole_numbers_along(axis: Axis) -> None:
    axis.set_major_locator(ticker.MaxNLocator(integer=True))


def shares_along(axis: Axis) -> None:
    axis.set_major_formatter(ticker.PercentFormatter(1))


class Plot:
    """`png` holds the picture once the block of `panels` has ended."""

    png: bytes

    @contextmanager
    def panels(
        self, title: str, rows: int = 1, columns: int = 1, width: float = 7.5, *, fitted: bool = False
    ) -> Iterator[Any]:
        """Margins that are `fitted` to the labels and legends take twice as long to draw."""
        with mpl.rc_context(_STYLE):
            figure = Figure(figsize=(width + 2 * (columns - 1), 1.4 + 3 * rows), dpi=110)
            figure.subplots_adjust(left=0.1, right=0.97, bottom=0.12, top=0.88)
            figure.set_layout_engine("constrained" if fitted else None)
            figure.suptitle(plain(title), fontweight="bold", fontsize=11, wrap=True)
            yield figure.subplots(rows, columns)
            figure.savefig(picture := io.BytesIO(), format="png")
        self.png = picture.getvalue()
