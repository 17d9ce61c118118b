"""Documents out of JSON Lines and JSON files."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.json

from superexp._corpus.batches import is_too_large, missing_column, packed, too_large
from superexp._corpus.reading import Reading, utf8_blocks, whole_lines
from superexp._kernels.strings import Strings
from superexp._runtime.errors import SuperexpError

_WHITESPACE = re.compile(r"[ \t\r\n]*")
_FIRST_RECORD = re.compile(rb"\s*\{")
_DECODER = json.JSONDecoder()
_KINDS = {dict: "an object", list: "a list", bool: "true or false", int: "a number", float: "a number"}


class _Column:
    """Takes the text out of records, and notices when none of them has the column."""

    def __init__(self, path: Path, reading: Reading) -> None:
        self._path, self._reading = path, reading
        self._others: dict[str, None] = {}
        self.seen = False

    def text(self, record: object, line: int) -> bytes:
        column = self._reading.column
        if isinstance(record, dict):
            self.seen |= column in record
            if not self.seen:
                self._others |= dict.fromkeys(record)
            record = record.get(column)
        if not isinstance(record, str | None):
            raise self._fault(line, f"expected text in {column!r}, not {_KINDS[type(record)]}; see corpus.column")
        try:
            return (record or "").encode(errors=self._reading.errors)
        except UnicodeEncodeError:
            raise self._fault(line, "half of a surrogate pair; set corpus.errors=replace") from None

    def _fault(self, line: int, message: str) -> SuperexpError:
        return SuperexpError(f"{self._path}, line {line}: {message}")

    def check(self) -> None:
        if self._others and not self.seen:
            raise missing_column(str(self._path), self._reading.column, self._others)


def _parse_with_arrow(lines: bytes, column: str) -> Strings | None:
    """None where Arrow finds a fault or no text: it cannot say on which line, nor which columns there are."""
    if not _FIRST_RECORD.match(lines):  # Arrow crashes the process on a leading `null`.
        return None
    blocks = pyarrow.json.ReadOptions(use_threads=False, block_size=len(lines) + 1)
    only = pyarrow.json.ParseOptions(pa.schema({column: pa.string()}), unexpected_field_behavior="ignore")
    try:
        table = pyarrow.json.read_json(pa.BufferReader(lines), blocks, only)
    except pa.ArrowException:
        return None
    # The lines are valid UTF-8 and Arrow refuses half a surrogate pair, so the texts need no second check.
    texts = Strings.from_arrow(table.combine_chunks()[column].chunk(0))
    return texts if len(texts.data) else None


def _records(lines: bytes, first_line: int, path: Path) -> Iterator[tuple[object, int]]:
    for number, line in enumerate(lines.split(b"\n"), first_line):
        try:
            if line.strip():
                yield json.loads(line), number
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", "too large or too deep")
            remedy = "mend or remove the line"
            if number == 1:
                remedy += ", or name the file .json if its values span lines"
            raise SuperexpError(f"{path}, line {number}: not valid JSON ({reason}); {remedy}") from None


def read_json_lines(path: Path, reading: Reading) -> Iterator[Strings]:
    column, line = _Column(path, reading), 1
    for lines in whole_lines(path, reading):
        texts = _parse_with_arrow(lines, reading.column)
        column.seen |= texts is not None
        yield texts or Strings.of([column.text(*record) for record in _records(lines, line, path)])
        column.check()
        line += int(np.count_nonzero(np.frombuffer(lines, np.uint8) == ord("\n")))  # Faster than `bytes.count`.


class _Values:
    """Walks the values of a JSON file without holding the file whole."""

    def __init__(self, path: Path, blocks: Iterable[str]) -> None:
        self._path, self._blocks = path, iter(blocks)
        self._text, self._position, self.line = "", 0, 1

    def _read_more(self) -> bool:
        """Double what is unread, so that a long value is parsed only a few times."""
        parts = [self._text[self._position :]]
        if is_too_large(len(parts[0])):
            raise too_large(f"{self._path}, line {self.line}", "save it as JSON Lines, one document a line")
        while sum(map(len, parts)) <= 2 * len(parts[0]) and (block := next(self._blocks, None)) is not None:
            parts.append(block)
        self._text, self._position = "".join(parts), 0
        return len(parts) > 1

    def _advance(self, position: int) -> None:
        self.line += self._text.count("\n", self._position, position)
        self._position = position

    def _next_character(self) -> str:
        while True:
            self._advance(_WHITESPACE.match(self._text, self._position).end())  # type: ignore[union-attr]
            if self._position < len(self._text) or not self._read_more():
                return self._text[self._position : self._position + 1]

    def _take(self, character: str) -> bool:
        found = self._next_character() == character
        self._position += found
        return found

    def _broken(self, reason: str) -> SuperexpError:
        return SuperexpError(f"{self._path}, line {self.line}: not valid JSON ({reason}); mend or remove the value")

    def _value(self) -> object:
        self._next_character()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._position)
            except json.JSONDecodeError as error:
                cut_short = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 16
                if not cut_short or not self._read_more():
                    self.line += self._text.count("\n", self._position, error.pos) * (not cut_short)
                    raise self._broken(error.msg) from None
            except (ValueError, RecursionError):
                raise self._broken("too large or too deep") from None
            else:
                self._advance(end)
                return value

    def __iter__(self) -> Iterator[object]:
        """The top-level values, with each list replaced by its items."""
        while self._next_character():
            if not self._take("["):
                yield self._value()
            elif not self._take("]"):
                yield self._value()
                while self._take(","):
                    yield self._value()
                if not self._take("]"):
                    raise self._broken("expected ',' or ']'")


def _unwrapped(value: object, column: str) -> list[object]:
    """The records in `{"text": ["..."]}`, in pandas' `{"text": {"0": "..."}}` or in `{"data": [{"text": "..."}]}`."""
    if not isinstance(value, dict):
        return [value]
    if column not in value:
        lists = [inner for inner in value.values() if isinstance(inner, list) and inner]
        tables = [rows for rows in lists if isinstance(rows[0], dict) and column in rows[0]]
        return tables[0] if len(tables) == 1 else [value]
    cells = value[column]
    if isinstance(cells, dict) and all(map(str.isdigit, cells)):
        cells = list(cells.values())
    return cells if isinstance(cells, list) and all(isinstance(cell, str | None) for cell in cells) else [value]


def read_json(path: Path, reading: Reading) -> Iterator[Strings]:
    """A list of records or of strings, records one after another, or an object around one such list."""
    column, values = _Column(path, reading), _Values(path, codecs.iterdecode(utf8_blocks(path, reading), "utf-8"))
    records = (record for value in values for record in _unwrapped(value, reading.column))
    for texts in packed(column.text(record, values.line) for record in records):
        column.check()
        yield texts
