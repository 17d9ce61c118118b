"""Documents out of one column of a CSV, TSV, Parquet or Arrow file."""

import csv
import io
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.parquet

from superexp._corpus.batches import MAX_DOCUMENT_BYTES, column_texts, missing_column, packed
from superexp._corpus.reading import COMPRESSIONS, Reading, format_of, open_bytes, whole_lines
from superexp._kernels.strings import Strings
from superexp._runtime.errors import SuperexpError, one_line

_ABOVE_HEADER = re.compile(r"[,;\s]*|sep=.\s*")  # An empty row, or Excel's note of the separator.
_NO_SEPARATOR = "\x1f"  # With one column, commas and tabs are part of the text.
_QUOTING_HINT = "quote the text, or set corpus.quoting=false if quotes in this file are plain characters"


def _header(line: str, path: Path, column: str, place: str) -> tuple[str, list[str]]:
    """The separator that puts the column in the header, and the names that it gives."""
    headers = {
        separator: [name.strip() for name in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
        for separator in ("\t,;|" if format_of(path) == ".tsv" else ",;\t|")
    }
    for separator, names in headers.items():
        if names.count(column) > 1:
            raise SuperexpError(f"{place}: two columns are named {column!r}; rename one")
        if column in names:
            return (separator if len(names) > 1 else _NO_SEPARATOR), names
    longest: list[str] = max(headers.values(), key=len)
    raise missing_column(f"{place} (the first row must be the header)", column, longest)


def _cells(path: Path, reading: Reading) -> Iterator[bytes]:
    csv.field_size_limit(MAX_DOCUMENT_BYTES)
    lines = chain.from_iterable(io.StringIO(block.decode(), newline="") for block in whole_lines(path, reading))
    filled = ((number, line) for number, line in enumerate(lines, 1) if not _ABOVE_HEADER.fullmatch(line))
    header_line, header = next(filled, (0, ""))
    if not header:
        return
    separator, names = _header(header, path, reading.column, f"{path}, line {header_line}")
    rows = csv.reader(
        lines,
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if reading.quoting else csv.QUOTE_NONE,
        skipinitialspace=header.count(f"{separator} ") == len(names) - 1 > 0,
        strict=True,
    )
    place, line = names.index(reading.column), header_line + 1
    try:
        for row in rows:
            if (len(row) <= place or any(row[len(names) :])) and "".join(row).strip():
                raise csv.Error(f"{len(row)} fields under a header of {len(names)}")
            if len(row) > place:
                yield row[place].encode()
            line = header_line + rows.line_num + 1
    except csv.Error as error:
        raise SuperexpError(f"{path}, line {line}: {one_line(error)}; {_QUOTING_HINT}") from None


def read_separated(path: Path, reading: Reading) -> Iterator[Strings]:
    """Every cell is text, "NA" and "007" too."""
    return packed(_cells(path, reading))


@contextmanager
def _seekable(path: Path) -> Iterator[IO[bytes]]:
    with open_bytes(path) as file:
        if path.suffix.lower() not in COMPRESSIONS:
            yield file
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(file, copy)
            copy.seek(0)
            yield copy


def read_parquet(path: Path, reading: Reading) -> Iterator[Strings]:
    with _seekable(path) as file:
        table = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        if reading.column not in table.schema_arrow.names:
            raise missing_column(str(path), reading.column, table.schema_arrow.names)
        for rows in table.iter_batches(1024, columns=[reading.column], use_threads=False):
            yield column_texts(rows, reading.column, str(path))


def read_arrow(path: Path, reading: Reading) -> Iterator[Strings]:
    """Arrow has two layouts: the file, which Feather is, and the stream, which `datasets` writes."""
    with _seekable(path) as file:
        indexed = file.read(6) == b"ARROW1"
        file.seek(0)
        table = pa.ipc.open_file(file) if indexed else pa.ipc.open_stream(file)
        for rows in map(table.get_batch, range(table.num_record_batches)) if indexed else table:
            yield column_texts(rows, reading.column, str(path))
