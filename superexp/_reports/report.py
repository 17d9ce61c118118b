"""A report on some runs: tables as Markdown, CSV and LaTeX, and one self-contained HTML page."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from superexp._evaluation.plot_style import COLOURS
from superexp._reports.comparison import comparison_table
from superexp._reports.entries import Entry, entries_of
from superexp._reports.figures import Picture, pictures, series
from superexp._reports.table import Table
from superexp._runtime.atomic import write_text
from superexp._text.token_text import printable
from superexp._tracking.record import Record


class _Section(NamedTuple):
    """All that is shown for one evaluation text."""

    suffix: str
    pictures: list[Picture]
    shown: list[Entry]
    left_out: int


def render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("superexp._reports"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"base64": lambda png: base64.b64encode(png).decode(), "printable": printable}
    return environment.get_template(template).render(values)


class Report:
    def __init__(
        self, title: str, records: Sequence[Record], baseline: str | None = None, first: Sequence[Table] = ()
    ) -> None:
        self._title, self._records, self._entries = title, records, entries_of(records)
        self.tables = [*first, comparison_table(self._entries, baseline)]

    def _sections(self) -> list[_Section]:
        by_text, sections = series(self._entries, lambda entry: entry.text), []
        for text, entries in by_text.items():
            entries.sort(key=self._entries.index)
            suffix = "" if len(by_text) == 1 else f", on text {text}" if text else ", without evaluation text"
            largest = [members[-1] for members in series(entries).values()]
            shown = largest[:: -(-len(largest) // len(COLOURS))]
            sections.append(_Section(suffix, list(pictures(entries, shown, suffix)), shown, len(largest) - len(shown)))
        return sections

    def html(self, template: str = "page.html") -> str:
        return render(template, title=self._title, tables=self.tables, sections=self._sections(), records=self._records)

    def write(self, folder: Path) -> Path:
        """Return the page's path."""
        for table in self.tables:
            for ending, text in (("md", table.markdown()), ("csv", table.csv()), ("tex", table.latex())):
                write_text(folder / f"{table.file_name}.{ending}", text)
        write_text(folder / "report.html", self.html())
        return folder / "report.html"
