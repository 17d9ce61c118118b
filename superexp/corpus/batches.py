"""The form in which documents travel, and the limit on their size."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from superexp.corpus.readers.columns import arrow_strings, quoted
from superexp.engine.strings import Strings
from superexp.runtime.errors import SuperexpError
from superexp.runtime.memory import format_bytes

MAX_DOCUMENT_BYTES = 256_000_000
BATCH_BYTES = 1 << 22


class Batch(NamedTuple):
    """Documents in valid UTF-8, and the file or the source that they are from. A null text is an empty one."""

    documents: Strings
    source: str


@dataclass(frozen=True)
class Rereadable:
    """A text that calls `read` for each pass."""

    read: Callable[[], Iterator[Strings]]

    def __iter__(self) -> Iterator[Strings]:
        return self.read()


def is_too_large(size: int) -> bool:
    """Whether a document of `size` bytes passes the limit."""
    return size > MAX_DOCUMENT_BYTES


def too_large(place: str, remedy: str = "split it into smaller documents") -> SuperexpError:
    """The error for a document that passes the limit."""
    limit = format_bytes(MAX_DOCUMENT_BYTES)
    return SuperexpError(f"{place}: a document is larger than the limit of {limit}; {remedy}")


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


def packed(documents: Iterable[bytes], size: int = BATCH_BYTES) -> Iterator[Strings]:
    """The documents in batches of about `size` bytes."""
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


def _refuse_all_but_texts(texts: Any) -> None:
    """A table or a mapping can be iterated too, but gives its names or its rows."""
    kind = type(texts)
    if isinstance(texts, str | bytes):
        raise SuperexpError("expected several texts, such as a list of str, and got one: wrap it in a list")
    if isinstance(texts, os.PathLike):
        raise SuperexpError("expected texts, and got a path: pass superexp.documents(path)")
    if isinstance(texts, Mapping) and isinstance(getattr(texts, "column_names", None), Mapping):
        wanted = f'one column of one split, such as texts["train"]["text"]; its splits are {quoted(texts)}'
    elif isinstance(texts, Mapping):
        wanted = f'one column, such as texts["text"], or texts.values(); its keys are {quoted(texts)}'
    elif hasattr(kind, "column_names") or hasattr(kind, "columns"):
        names = (texts.column_names or ()) if hasattr(kind, "column_names") else texts.columns
        wanted = f'one column, such as texts["text"]; its columns are {quoted(names)}'
    elif not hasattr(kind, "__iter__") and not hasattr(kind, "__getitem__"):
        wanted = "a list of str"
    else:
        return
    raise SuperexpError(f"expected texts, and got {kind.__name__}: pass {wanted}")


def _from_arrow(texts: pa.Array | pa.ChunkedArray, size: int) -> Iterator[Strings]:
    for chunk in texts.chunks if isinstance(texts, pa.ChunkedArray) else [texts]:
        if (documents := arrow_strings(chunk)) is None:
            raise SuperexpError(f"expected texts, and got an Arrow array of {texts.type}")
        if is_too_large(documents.lengths.max(initial=0)):
            raise too_large("texts")
        yield from rebatch([documents], size)


def utf8(text: str, number: int = 0) -> bytes:
    """The bytes of a program's text, which errors call by its `number`."""
    if not isinstance(text, str):
        raise SuperexpError(f"text {number} is {type(text).__name__}, not str")
    try:
        document = text.encode()
    except UnicodeEncodeError as error:
        raise SuperexpError(f"text {number} has a lone surrogate at {error.start}, which is not Unicode") from None
    if len(document) > MAX_DOCUMENT_BYTES:  # A call of `is_too_large` would tell on each short text.
        raise too_large(f"text {number}")
    return document


def _from_list(texts: Sequence[str], size: int) -> Iterator[Strings]:
    """No line of Python runs for each text, for no other thread could work meanwhile."""
    ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)  # In characters.
    full = np.searchsorted(ends, np.arange(size, ends[-1] if len(texts) else 0, size)) + 1
    for start, stop in pairwise(sorted({0, *full.tolist(), len(texts)})):
        batch = None
        with suppress(UnicodeEncodeError):
            batch = Strings.of(list(map(str.encode, texts[start:stop])))
        if batch is None or is_too_large(len(batch.data)):  # Find out which text is to blame, if one is.
            batch = Strings.of(list(map(utf8, texts[start:stop], count(start))))
        yield from rebatch([batch], size)


def batches_of(texts: Iterable[str], size: int = BATCH_BYTES) -> Iterator[Strings]:
    """A program's own texts in batches. A missing value in a pandas Series or an Arrow array is an empty text."""
    _refuse_all_but_texts(texts)
    if isinstance(texts, pa.Array | pa.ChunkedArray):
        return _from_arrow(texts, size)
    if isinstance(texts, list | tuple) and set(map(type, texts)) <= {str}:
        return _from_list(texts, size)
    if is_missing := getattr(type(texts), "isna", None):
        texts = ("" if missing else text for text, missing in zip(texts, is_missing(texts), strict=True))
    return packed(map(utf8, texts, count()), size)
