"""A table, and its forms as text. Whatever a cell holds stays text in each of them."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from superexp._text.token_text import printable

Cell = str | float | None
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>|$&~#]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: "{" + character + "}" for character in "[]*`"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
}


def markdown_text(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", printable(text))


def _latex_text(text: str) -> str:
    return printable(text).translate(str.maketrans(_LATEX)).replace("--", "-{}-")


def _csv_cell(cell: Cell) -> Cell:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(cell, str):
        return cell
    return "'" * cell.lstrip().startswith(("=", "+", "-", "@")) + printable(cell)


class Column(NamedTuple):
    title: str
    number_format: str | None = None  # None for a column of text.


@dataclass
class Table:
    """A column that is empty in every row is dropped."""

    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = field(default_factory=list)
    file_name: str = "table"

    def __post_init__(self) -> None:
        kept = [
            k for k in range(len(self.columns)) if not self.rows or any(row[k] not in (None, "") for row in self.rows)
        ]
        self.columns, self.rows = [self.columns[k] for k in kept], [[row[k] for k in kept] for row in self.rows]

    @property
    def header(self) -> list[str]:
        return [printable(column.title) for column in self.columns]

    @property
    def body(self) -> list[list[str]]:
        def written(cell: Cell, column: Column) -> str:
            return printable(cell or "") if isinstance(cell, str | None) else format(cell, column.number_format or "")

        return [list(map(written, row, self.columns)) for row in self.rows]

    def markdown(self) -> str:
        rule = ["---:" if column.number_format else "---" for column in self.columns]
        header, *body = (list(map(markdown_text, row)) for row in (self.header, *self.body))
        grid = "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *body))
        return f"### {markdown_text(self.title)}\n\n{grid}" + "".join(
            f"\n{markdown_text(note)}\n" for note in self.notes
        )

    def csv(self) -> str:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(map(_csv_cell, row) for row in (self.header, *self.rows))
        return text.getvalue()

    def latex(self) -> str:
        header, *body = (" & ".join(map(_latex_text, row)) + r" \\" for row in (self.header, *self.body))
        alignment = "".join("r" if column.number_format else "l" for column in self.columns)
        lines = [r"% Needs \usepackage{booktabs}.", r"\begin{table}", r"\centering\small"]
        lines += [rf"\caption{{{_latex_text(' '.join([self.title + '.', *self.notes]))}}}"]
        lines += [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule", *body, r"\bottomrule"]
        return "\n".join([*lines, r"\end{tabular}", r"\end{table}", ""])

    def text(self) -> str:
        """For a terminal. A title of several words takes two lines, to keep its column narrow."""
        titles = [_in_two(title) for title in self.header]
        rows = [*map(list, zip(*titles, strict=True)), *self.body]
        widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
        rows.insert(2, ["-" * width for width in widths])
        aligners = [str.rjust if column.number_format else str.ljust for column in self.columns]
        lines = [
            "  ".join(align(cell, width) for align, cell, width in zip(aligners, row, widths, strict=True)).rstrip()
            for row in rows
        ]
        return "\n".join([printable(self.title), "", *filter(None, lines), *map(printable, self.notes)])


def _in_two(title: str) -> tuple[str, str]:
    words = title.split(" ")
    splits = [(" ".join(words[:place]), " ".join(words[place:])) for place in range(len(words))]
    return min(splits, key=lambda halves: max(map(len, halves)))
