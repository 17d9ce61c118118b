"""Documents out of JSON Lines and JSON files."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.json

from superexp.corpus.batches import packed
from superexp.corpus.readers.columns import (
    ABSENT,
    first_step,
    json_columns,
    json_text,
    missing_column,
    quoted,
    select,
)
from superexp.corpus.readers.containers import File
from superexp.corpus.readers.reading import Lines, Reading, whole_lines
from superexp.corpus.readers.skipped import LeftOut
from superexp.engine.strings import Strings
from superexp.runtime.errors import SuperexpError
from superexp.runtime.memory import default_limit
from superexp.runtime.parallel import ordered_map

_NOT_WHITESPACE = re.compile(r"[^ \t\r\n]")
_TWO_LINES = re.compile(rb"\s*+[^\n]*+\s*+\S")
_FIRST_RECORD = re.compile(rb"\s*\{")
_DECODER = json.JSONDecoder()
_MOST_OTHER_COLUMNS = 100
_MOST_THREADS = 4  # One thread cannot read blocks for more.
_MEMORY_PER_PARSED_BYTE = 8  # The bytes, their text at up to four bytes a character, and the values.


class _Columns:
    """Takes the texts out of one file's records, and notes the records that lack the columns."""

    def __init__(self, file: File, reading: Reading, left_out: LeftOut) -> None:
        self._file, self._errors, self._left_out = file, reading.errors, left_out
        self._others: dict[str, None] | None = None  # The columns of records that lack these.
        self.names, self.seen = reading.columns, False

    def texts(self, record: object, place: str) -> list[bytes]:
        """A record is an object, or the text itself."""
        if not isinstance(record, dict | list):
            return [json_text(record, self.names[0], self._errors, place)]
        cells = select(record, self.names, self._left_out.columns)
        if absent := [cell for _, cell in cells].count(ABSENT):
            self._note_absent(record, absent)
        self.seen |= bool(record) and absent < len(cells)
        return [json_text(cell, column, self._errors, place) for column, cell in cells]

    def _note_absent(self, record: object, count: int) -> None:
        self._left_out.without_column += count
        if not self._left_out.example:
            self._left_out.example = f"one in {self._file.name} has {quoted(json_columns(record))}"
        if not self.seen and len(self._others or ()) < _MOST_OTHER_COLUMNS:
            self._others = (self._others or {}) | json_columns(record)

    def check(self) -> None:
        """Refuse a file whose first records all lack the column."""
        if self._others is not None and not self.seen and self._file.is_whole:
            raise missing_column(self._file.name, self.names[0], self._others)


def _parse_with_arrow(lines: bytes, column: str) -> pa.Array | None:
    """The cells under exactly that key. None where Arrow finds a fault or no text, for it cannot say why."""
    # Arrow crashes the process on a leading `null`.
    if not _FIRST_RECORD.match(lines) or ("." in column and column.encode() not in lines):
        return None
    blocks = pyarrow.json.ReadOptions(use_threads=False, block_size=len(lines) + 1)
    only = pyarrow.json.ParseOptions(pa.schema({column: pa.large_string()}), unexpected_field_behavior="ignore")
    try:
        cells = pyarrow.json.read_json(pa.BufferReader(lines), blocks, only).combine_chunks()[column].chunk(0)
    except pa.ArrowException:
        return None
    return cells if cells.null_count < len(cells) else None


def _records(lines: Iterable[tuple[int, bytes]], name: str) -> Iterator[tuple[object, str]]:
    for number, line in lines:
        try:
            yield json.loads(line), f"{name}, line {number}"
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", "too large or too deep")
            remedy = "mend or remove the line"
            if number == 1:
                remedy += ", or name the file .json if its values span lines"
            raise SuperexpError(f"{name}, line {number}: not valid JSON ({reason}); {remedy}") from None


def _lines_of_rows(block: Lines, rows: list[int], count: int) -> list[tuple[int, bytes]]:
    """The numbered lines that some of a block's `count` records are on; none if values share lines or span them."""
    breaks = np.flatnonzero(np.frombuffer(block.text, np.uint8) == ord("\n"))
    starts, ends = np.append(0, breaks + 1), np.append(breaks, len(block.text))
    filled: Sequence[int] = range(len(ends) - block.text.endswith(b"\n"))
    if len(filled) != count:
        filled = [line for line in filled if block.text[starts[line] : ends[line]].strip()]
    wanted = [filled[row] for row in rows] if len(filled) == count else []
    return [(block.number + line, block.text[starts[line] : ends[line]]) for line in wanted]


def _texts_in_lines(block: Lines, cells: pa.Array | None, name: str, columns: _Columns) -> Strings:
    """Arrow has parsed the usual records into `cells`. Python parses the others, for their text or their fault."""
    if cells is None:
        lines = ((number, line) for number, line in enumerate(block.text.split(b"\n"), block.number) if line.strip())
        return Strings.of([text for record in _records(lines, name) for text in columns.texts(*record)])
    # The lines are valid UTF-8 and Arrow refuses half a surrogate pair, so the texts need no second check.
    texts, columns.seen = Strings.from_arrow(cells), True
    if not cells.null_count:
        return texts
    blank = np.flatnonzero(texts.lengths == 0).tolist()
    again = [columns.texts(*record) for record in _records(_lines_of_rows(block, blank, len(cells)), name)]
    if all(found == [b""] for found in again):
        return texts
    by_row = dict(zip(blank, again, strict=True))
    return Strings.of([text for row, usual in enumerate(texts.to_bytes()) for text in by_row.get(row, [usual])])


def _texts_of_blocks(blocks: Iterable[Lines], file: File, columns: _Columns, left_out: LeftOut) -> Iterator[Strings]:
    def parse(block: Lines) -> tuple[Lines, pa.Array | None]:
        return block, _parse_with_arrow(block.text, columns.names[0]) if len(columns.names) == 1 else None

    for block, cells in ordered_map(parse, blocks, min(file.threads, _MOST_THREADS)):
        texts = _texts_in_lines(block, cells, file.name, columns)
        columns.check()
        yield left_out.count(texts)


def read_json_lines(file: File, reading: Reading, left_out: LeftOut) -> Iterator[Strings]:
    """One record a line."""
    return _texts_of_blocks(whole_lines(file, reading), file, _Columns(file, reading, left_out), left_out)


@cache
def _parsable_bytes() -> int:
    return default_limit() // _MEMORY_PER_PARSED_BYTE


def starts_with_record(lines: Lines, reading: Reading) -> bool:
    """Whether the first line is a JSON object that has one of the columns."""
    with suppress(ValueError, RecursionError):
        return _is_record(json.loads(lines.text.lstrip().partition(b"\n")[0]), reading.columns)
    return False


def _is_record(value: object, columns: list[str]) -> bool:
    return isinstance(value, dict) and any(first_step(value, column) for column in columns)


def _values(blocks: Iterable[Lines], name: str, most_bytes: int) -> list[object]:
    """The top-level values. ijson would stream a list, but it refuses the NaN that `json.dump` writes."""
    content = bytearray()
    for block in blocks:
        content += block.text
        if len(content) > most_bytes:
            raise SuperexpError(
                f"{name}: is too large to be parsed in memory; save it as JSON Lines, one record a line"
            )
    text, values, position = content.decode(), [], 0
    try:
        while start := _NOT_WHITESPACE.search(text, position):
            value, position = _DECODER.raw_decode(text, start.start())
            values.append(value)
    except (ValueError, RecursionError) as error:
        place, reason = f"{name}, line {getattr(error, 'lineno', 1)}", getattr(error, "msg", "too large or too deep")
        raise SuperexpError(f"{place}: not valid JSON ({reason}); mend or remove the value") from None
    return values


def _unwrapped(value: object, columns: list[str]) -> list[object]:
    """The records in `{"data": [{"text": ...}]}`, or in pandas' `{"text": {"0": ...}}` and `{"0": {"text": ...}}`."""
    if not isinstance(value, dict):
        return [value]
    if own := {step[0]: value[step[0]] for column in columns if (step := first_step(value, column))}:
        if all(isinstance(cells, dict) and all(map(str.isdigit, cells)) for cells in own.values()):
            rows = dict.fromkeys(row for cells in own.values() for row in cells)
            return [{name: cells.get(row) for name, cells in own.items()} for row in rows]
        return [value]
    if value and all(_is_record(row, columns) for row in value.values()):
        return list(value.values())
    tables = [rows for rows in value.values() if isinstance(rows, list) and any(_is_record(r, columns) for r in rows)]
    return tables[0] if len(tables) == 1 else [value]


def _refuse_two_readings(value: object, column: str, name: str) -> None:
    """A file's one object may be a record, or a wrapper that describes the records inside it."""
    if isinstance(value, dict) and (step := first_step(value, column)):
        others = json_columns({key: item for key, item in value.items() if key != step[0]})
        if inner := [other for other in others if other.casefold().endswith(f".{column}".casefold())]:
            raise SuperexpError(
                f"{name}: has {column!r} both at its top and in the records inside; set corpus.column={inner[0]} for "
                f"those, corpus.column=[{column}] for the top one, or corpus.column=[{column},{inner[0]}] for all"
            )


def read_json(file: File, reading: Reading, left_out: LeftOut) -> Iterator[Strings]:
    """A list of records or of strings, records one after another, or an object around one such list.

    Only JSON Lines is streamed.
    """
    columns, most_bytes = _Columns(file, reading, left_out), _parsable_bytes()
    blocks = whole_lines(file, reading, longest=most_bytes)
    first = next(blocks, Lines(b"", 1))
    if _TWO_LINES.match(first.text) and starts_with_record(first, reading):
        yield from _texts_of_blocks(chain([first], blocks), file, columns, left_out)
        return
    values = _values(chain([first], blocks), file.name, most_bytes)
    if len(values) == 1 and isinstance(reading.column, str) and reading.sniff:
        _refuse_two_readings(values[0], reading.column, file.name)
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    records = enumerate((record for item in items for record in _unwrapped(item, columns.names)), 1)
    for texts in packed(text for n, record in records for text in columns.texts(record, f"{file.name}, record {n}")):
        columns.check()
        yield left_out.count(texts)
