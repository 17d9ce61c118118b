"""The form in which documents travel, and the limit on their size."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from superexp._kernels.strings import Strings
from superexp._runtime.errors import SuperexpError
from superexp._runtime.memory import format_bytes

MAX_DOCUMENT_BYTES = 256_000_000
BATCH_BYTES = 1 << 22


class Batch(NamedTuple):
    """Documents in valid UTF-8. A null text is an empty one."""

    documents: Strings
    source: str


def is_too_large(size: int) -> bool:
    return size > MAX_DOCUMENT_BYTES


def too_large(place: str, remedy: str = "split it into smaller documents") -> SuperexpError:
    limit = format_bytes(MAX_DOCUMENT_BYTES)
    return SuperexpError(f"{place}: a document is larger than the limit of {limit}; {remedy}")


def missing_column(place: str, column: str, present: Iterable[object]) -> SuperexpError:
    names = ", ".join(repr(name)[:40] for name in list(present)[:30]) or "none"
    return SuperexpError(f"{place}: no column {column!r}; set corpus.column to one of those present: {names}")


def column_texts(table: pa.Table | pa.RecordBatch, column: str, place: str) -> Strings:
    if column not in table.column_names:
        raise missing_column(place, column, table.column_names)
    values = table.column(column)
    kind = values.type.value_type if pa.types.is_dictionary(values.type) else values.type
    if kind not in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
        raise SuperexpError(f"{place}: column {column!r} holds {kind}, not text; set corpus.column")
    values = values.cast(pa.large_string())
    values = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
    values.validate(full=True)
    return Strings.from_arrow(values)


def _joined(parts: list[Strings]) -> Strings:
    if len(parts) == 1:
        return parts[0]
    lengths = np.concatenate([[0], *(part.lengths for part in parts)])
    return Strings(np.concatenate([part.data for part in parts]), np.cumsum(lengths))


def rebatch(parts: Iterable[Strings], size: int = BATCH_BYTES) -> Iterator[Strings]:
    """The same documents in batches of about `size` bytes: enough to repay a call, few enough for the caches."""
    waiting: list[Strings] = []
    waiting_bytes = 0
    for part in parts:
        cuts = np.searchsorted(part.offsets, np.arange(size, len(part.data) - size // 2, size))
        for start, stop in pairwise(sorted({0, *cuts.tolist(), len(part)})):
            waiting.append(part.slice(start, stop))
            waiting_bytes += len(waiting[-1].data)
            if waiting_bytes >= size * 3 // 4:
                yield _joined(waiting)
                waiting, waiting_bytes = [], 0
    if waiting:
        yield _joined(waiting)


def row_range(parts: Iterable[Strings], first: int, count: int | None) -> Iterator[Strings]:
    """So many documents from number `first` on, or all of the rest. Nothing is read beyond them."""
    for part in parts:
        stop = len(part) if count is None else min(len(part), first + count)
        if max(first, 0) < stop:
            yield part.slice(max(first, 0), stop)
        first -= len(part)
        if count is not None and first + count <= 0:
            return


def packed(documents: Iterable[bytes], size: int = BATCH_BYTES) -> Iterator[Strings]:
    waiting: list[bytes] = []
    waiting_bytes = 0
    for document in documents:
        waiting.append(document)
        waiting_bytes += len(document) + 1  # So that empty ones fill a batch too.
        if waiting_bytes >= size:
            yield Strings.of(waiting)
            waiting, waiting_bytes = [], 0
    if waiting:
        yield Strings.of(waiting)


def _encoded(texts: Iterable[str]) -> Iterator[bytes]:
    if isinstance(texts, str | bytes):
        raise SuperexpError("expected several texts, such as a list of str, and got one: wrap it in a list")
    for number, text in enumerate(texts):
        if not isinstance(text, str):
            raise SuperexpError(f"text {number} is {type(text).__name__}, not str")
        try:
            document = text.encode()
        except UnicodeEncodeError as error:
            raise SuperexpError(f"text {number} has a lone surrogate at {error.start}, which is not Unicode") from None
        if is_too_large(len(document)):
            raise too_large(f"text {number}")
        yield document


def batches_of(texts: Iterable[str], size: int = BATCH_BYTES) -> Iterator[Strings]:
    """Batches of a program's own texts."""
    return packed(_encoded(texts), size)
