"""The settings that all readers share, and the one place where a file's bytes become text."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePath
from typing import Annotated, ClassVar, Literal, NamedTuple

import numpy as np
import pyarrow as pa
from pydantic import Field, field_validator

from superexp.corpus import batches
from superexp.corpus.batches import BATCH_BYTES
from superexp.corpus.readers.containers import LFS_POINTER, File, format_of, start_of
from superexp.runtime.errors import SuperexpError
from superexp.runtime.parallel import ordered_map
from superexp.runtime.settings import Settings

_SNIFFED_BYTES = 512
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")

Unit = Literal["block", "file", "paragraph", "line"]

_EXPORT = "save its text as .txt, .jsonl, .csv or .parquet"
# How files that are not text begin. None is read by such a guess at its format.
_SIGNATURES = {
    rb"\x1f\x8b": "is compressed with gzip; end its name with .gz",
    rb"BZh\d1AY&SY": "is compressed with bzip2; end its name with .bz2",
    rb"\xfd7zXZ\0": "is compressed with xz; end its name with .xz",
    rb"\x28\xb5\x2f\xfd": "is compressed with zstd; end its name with .zst",
    rb"\x04\x22\x4d\x18": "is compressed with lz4; end its name with .lz4",
    rb"PAR1\x15": "is a Parquet file; end its name with .parquet",
    rb"ARROW1\0": "is an Arrow file; end its name with .arrow",
    rb".{257}ustar(?:\0|  \0)": "is a tar archive; end its name with .tar, before any ending of a compression",
    rb"PK\x03\x04.*?(?:\[Content_Types\]\.xml|mimetypeapplication/)": f"is an office document or an e-book; {_EXPORT}",
    rb"PK\x03\x04": "is a zip archive; end its name with .zip",
    rb"WARC/1\.\d\r\nWARC-": "is a web archive; if it holds the pages' text, set corpus.format=wet",
    rb"7z\xbc\xaf|Rar!\x1a": "is a 7z or RAR archive; unpack it first",
    rb"%PDF-\d\.\d\s*[\r\n]": f"is a PDF; {_EXPORT}",
    rb"\xd0\xcf\x11\xe0|\{\\rtf1": f"is an office document; {_EXPORT}",
    rb"SQLite format 3\0": f"is an SQLite database; {_EXPORT}",
    rb"\x80[\x04\x05]\x95|\x93NUMPY|\x89HDF": f"is a pickle, a NumPy array or an HDF5 file; {_EXPORT}",
    rb"\x89PNG|\xff\xd8\xff": "is a picture, not text; leave it out",
}
_SIGNATURE = re.compile(b"|".join(b"(%s)" % pattern for pattern in _SIGNATURES), re.DOTALL)
_NOT_TEXT = "if it is text, set corpus.encoding (such as utf-16, or utf-16-le if it has no byte-order mark)"
_UNDECODABLE = "set corpus.encoding, or corpus.errors=replace"


class Reading(Settings):
    """How files become documents. docs/reference.md explains each setting."""

    _section: ClassVar[str] = "corpus."

    format: Literal["text", "jsonl", "json", "csv", "tsv", "parquet", "arrow", "wet"] | None = None
    column: str | Annotated[list[str], Field(min_length=1)] = "text"
    header: bool | None = None
    unit: Unit = "block"
    encoding: str = "utf-8"
    errors: Literal["strict", "replace", "ignore"] = "strict"
    keep_crlf: bool = False
    quoting: bool = True
    exclude: list[str] | None = None
    sniff: bool = True
    _inherits_column: bool = False

    @field_validator("exclude", mode="before")
    @classmethod
    def _one_or_several(cls, patterns: object) -> object:
        return [patterns] if isinstance(patterns, str) else patterns

    @field_validator("encoding")
    @classmethod
    def _known(cls, encoding: str) -> str:
        try:
            "a".encode(encoding)
        except LookupError:
            raise ValueError("must be a text encoding that Python knows, such as utf-8, utf-16 or cp1252") from None
        return encoding

    def kind_of(self, path: PurePath | str) -> str:
        """The ending that a file is read by. An archive is one whatever `format` says, for that is of its members."""
        ending = format_of(path)
        if self.format is None or ending in (".tar", ".zip"):
            return ending
        return ".txt" if self.format == "text" else f".{self.format}"

    @property
    def inherits_column(self) -> bool:
        """Whether `column` was set for the whole corpus, and so may be meant for its other sources alone."""
        return self._inherits_column

    @property
    def columns(self) -> list[str]:
        """The one column or the several, each once."""
        return [self.column] if isinstance(self.column, str) else list(dict.fromkeys(self.column))

    @property
    def is_utf8(self) -> bool:
        """Whether the encoding is plain UTF-8, under any of its names."""
        return codecs.lookup(self.encoding).name == "utf-8"

    @property
    def takes_cr_for_lf(self) -> bool:
        """In a file that has no LF at all."""
        return self.unit in ("line", "paragraph") or (self.sniff and not self.keep_crlf)


class Lines(NamedTuple):
    """Some whole lines of a file as UTF-8, with the number of the first."""

    text: bytes
    number: int


def _line_ends(text: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))  # Faster than `bytes.count`.


class _Block(NamedTuple):
    """Some whole lines, and what any thread can find out about them."""

    text: bytes
    line_ends: int
    last_read: int  # How many bytes it took to complete the last line.
    first_nul: int
    is_valid: bool


def _inspected(parts: tuple[bytes, bytes]) -> _Block:
    """Arrow checks several times faster than Python decodes, but only Python tells the place of a fault."""
    text, is_valid = b"".join(parts), False
    buffers = [None, pa.py_buffer(np.array([0, len(text)], np.int64)), pa.py_buffer(text)]
    with suppress(pa.ArrowInvalid):
        pa.Array.from_buffers(pa.large_string(), 1, buffers).validate(full=True)
        is_valid = True
    return _Block(text, _line_ends(text), len(parts[1]), text.find(b"\0"), is_valid)


def _check_utf8(lines: Lines, name: str, position: int) -> None:
    try:
        lines.text.decode()
    except UnicodeDecodeError as error:
        place = f"line {lines.number + _line_ends(lines.text[: error.start])} (byte {position + error.start})"
        raise SuperexpError(f"{name}, {place}: not valid utf-8; {_UNDECODABLE}") from None


def looks_like_text(file: File, reading: Reading) -> bool:
    """By its first bytes, which are left to be read."""
    start = start_of(file)[:_SNIFFED_BYTES]
    return not (
        _SIGNATURE.match(start)
        or start.startswith(LFS_POINTER)
        or _CONTROL.search(start.decode(reading.encoding, "replace"))
    )


def _utf8_blocks(file: File, reading: Reading, longest: int) -> Iterator[tuple[bytes, bytes]]:
    """Each block, and the rest of its last line up to the `longest` length."""
    if reading.is_utf8 and reading.errors == "strict":
        while block := file.stream.read(BATCH_BYTES):
            yield block, file.stream.readline(longest)
        return
    with io.TextIOWrapper(file.stream, reading.encoding, reading.errors, newline="\n") as stream:
        try:
            while text := stream.read(BATCH_BYTES):
                yield text.encode(), stream.readline(longest).encode()
        except UnicodeError as error:
            raise SuperexpError(f"{file.name}: not valid {reading.encoding} ({error}); {_NOT_TEXT}") from None


def whole_lines(
    file: File, reading: Reading, *, has_header: bool = False, longest: int | None = None
) -> Iterator[Lines]:
    """The file's text without a byte-order mark. A line may have as many bytes as a document, or as `longest` says.

    A NUL means a binary file or a wrong encoding, and is refused. Below a header without one, it is part of a cell.
    """
    if signature := _SIGNATURE.match(start_of(file)):
        raise SuperexpError(f"{file.name}: {list(_SIGNATURES.values())[(signature.lastindex or 1) - 1]}")
    number, position = 1, 0
    blocks = _utf8_blocks(file, reading, (longest or batches.MAX_DOCUMENT_BYTES) + 1)
    for text, line_ends, last_read, nul, is_valid in ordered_map(_inspected, blocks, min(file.threads, 2)):
        if not longest and batches.is_too_large(last_read):
            line = number + _line_ends(text[:-last_read])
            raise batches.too_large(f"{file.name}, line {line}", "break that line into shorter ones")
        if nul >= 0 and ((line := number + _line_ends(text[:nul])) == 1 or not has_header):
            raise SuperexpError(f"{file.name}, line {line}: holds a NUL, which text does not; {_NOT_TEXT}")
        if not is_valid and last_read <= (longest or last_read):  # The caller refuses a longer line, cut anywhere.
            _check_utf8(Lines(text, number), file.name, position)
        lines = text if position else text.removeprefix(codecs.BOM_UTF8)
        if not position and not line_ends and reading.takes_cr_for_lf:  # Then this is all of the file.
            lines = lines.replace(b"\r", b"\n")
        yield Lines(lines, number)
        number, position = number + line_ends, position + len(text)
