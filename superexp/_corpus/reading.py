"""The settings that all readers share, and the one place where a file's bytes become text."""

import codecs
import lzma
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, ClassVar, Literal, cast

import pyarrow as pa
from pydantic import field_validator

from superexp._corpus.batches import BATCH_BYTES, is_too_large, too_large
from superexp._runtime.errors import SuperexpError
from superexp._runtime.settings import Settings

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".zstd": "zstd", ".xz": "xz"}
READ_BYTES = 1 << 19

Unit = Literal["block", "file", "paragraph", "line"]


class Reading(Settings):
    _section: ClassVar[str] = "corpus."

    column: str = "text"
    unit: Unit = "block"
    encoding: str = "utf-8"
    errors: Literal["strict", "replace", "ignore"] = "strict"
    keep_crlf: bool = False
    quoting: bool = True

    @field_validator("encoding")
    @classmethod
    def _known(cls, encoding: str) -> str:
        try:
            "a".encode(encoding)
        except LookupError:
            raise ValueError("must be a text encoding that Python knows, such as utf-8, utf-16 or cp1252") from None
        return encoding


def format_of(path: Path) -> str:
    """The file's ending in lower case, under any compression."""
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()


def open_bytes(path: Path) -> IO[bytes]:
    match COMPRESSIONS.get(path.suffix.lower()):
        case None:
            return path.open("rb")
        case "xz":
            return cast(IO[bytes], lzma.open(path))
        case compression:
            return cast(IO[bytes], pa.input_stream(path.open("rb"), compression=compression))


def _transcoded(path: Path, reading: Reading) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(reading.encoding)(reading.errors)
    unchanged = codecs.lookup(reading.encoding).name == "utf-8" and reading.errors == "strict"
    with open_bytes(path) as file:
        position, raw = 0, b"start"
        while raw:
            raw = file.read(READ_BYTES)
            position += len(raw)
            try:
                text = decoder.decode(raw, final=not raw)
                yield raw if unchanged else text.encode()
            except UnicodeError as error:
                unread = len(error.object) - error.start if isinstance(error, UnicodeDecodeError) else position
                raise SuperexpError(
                    f"{_place_of(path, position - unread)}: not valid {reading.encoding}; "
                    "set corpus.encoding, or corpus.errors=replace"
                ) from None


def _place_of(path: Path, position: int) -> str:
    with open_bytes(path) as file:
        blocks = (file.read(min(READ_BYTES, position - start)) for start in range(0, position, READ_BYTES))
        line = 1 + sum(block.count(b"\n") for block in blocks)
    return f"{path}, line {line} (byte {position})"


def utf8_blocks(path: Path, reading: Reading) -> Iterator[bytes]:
    """The file's text as UTF-8, without a byte-order mark, in blocks that may end inside a character."""
    blocks = filter(None, _transcoded(path, reading))
    yield next(blocks, b"").removeprefix(codecs.BOM_UTF8)
    yield from blocks


def whole_lines(path: Path, reading: Reading) -> Iterator[bytes]:
    """The file's text as UTF-8, in blocks that end with a line."""
    waiting: list[bytes | memoryview] = []
    waiting_bytes = line_bytes = 0
    for number, block in enumerate(utf8_blocks(path, reading)):
        end = block.rfind(b"\n") + 1
        if is_too_large(line_bytes + (block.find(b"\n") if end else len(block))):
            line = 1 + sum(earlier.count(b"\n") for earlier in islice(utf8_blocks(path, reading), number))
            raise too_large(f"{path}, line {line}", "break that line into shorter ones")
        line_bytes = len(block) - end if end else line_bytes + len(block)
        waiting_bytes += len(block)
        if end and waiting_bytes >= BATCH_BYTES - len(block) // 2:
            yield b"".join([*waiting, memoryview(block)[:end]])
            waiting, waiting_bytes = [block[end:]], line_bytes
        else:
            waiting.append(block)
    if waiting_bytes:
        yield b"".join(waiting)
