"""The held-out split. A hash of each document's text decides its side, so copies always fall together."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
import xxhash

from superexp.corpus.batches import rebatch, utf8
from superexp.corpus.overlap import FingerprintSet, Overlap
from superexp.engine.jit import Array
from superexp.engine.strings import Strings

_TOLERANCE = 0.02


def text_hashes(documents: Strings) -> Array:
    """A 64-bit hash of each document."""
    offsets = documents.offsets.tolist()
    hashes = map(xxhash.xxh3_64_intdigest, map(documents.data.data.__getitem__, map(slice, offsets, offsets[1:])))
    return np.fromiter(hashes, np.uint64, len(documents))


class Exclusion:
    """Keeps out of the training text each document that mostly stands in an evaluation text. It can be pickled.

    Args:
        texts: Gives the evaluation texts.
        identify: Gives what is equal only for equal texts, with a None among it if there is no telling.
    """

    def __init__(self, texts: Callable[[], list[Iterable[Strings]]], identify: Callable[[], list[object]]) -> None:
        self.texts, self.identify = texts, identify
        self._fingerprints: FingerprintSet | None = None
        self._flags: dict[int, Array] = {}  # By a digest of the batch, so that only the first pass compares any text.

    def load(self) -> FingerprintSet:
        """Read the evaluation texts, unless that has been done. It must be, before threads or workers share this."""
        self._fingerprints = self._fingerprints or Overlap(chain.from_iterable(self.texts())).fingerprints
        return self._fingerprints

    def __getstate__(self) -> dict[str, object]:
        return {"_fingerprints": self._fingerprints, "_flags": {}}

    def flags(self, documents: Strings, hashes: Array) -> Array:
        """For each document, whether it is kept out."""
        if not len(self.load().keys):
            return np.zeros(len(documents), bool)
        if (batch := xxhash.xxh3_128_intdigest(hashes.tobytes())) not in self._flags:
            self._flags[batch] = self.load().holds(documents)
        return self._flags[batch]


@dataclass(frozen=True)
class Split:
    """Which documents are not trained on, and how much of those that are held out is evaluated on."""

    fraction: float = 0.0
    max_bytes: int = 0  # Of held-out text to evaluate on.
    window: int | None = None  # That text is taken from so many first bytes of a streamed source; None for all.
    exclusion: Exclusion | None = None

    def holds_out(self, hashes: Array) -> Array:
        """For each document's hash, whether it is held out."""
        return hashes < np.uint64(min(int(self.fraction * 2**64), 2**64 - 1))


def split_texts(texts: Iterable[str], fraction: float) -> tuple[list[str], list[str]]:
    """The training texts and the held-out ones of a corpus that is in memory: each once, in the order of their hashes.

    The sides are those of a run, but at least one text is held out. Any that mostly stands in the training texts is on
    neither side, so either list can be empty.
    """
    documents = Strings.of([utf8(text) for text in set(texts) if text])
    hashes = text_hashes(documents)
    count = min(len(documents), max(1, int(Split(fraction).holds_out(hashes).sum())))
    held_out, training = map(documents.take, np.split(np.argsort(hashes), [count]))
    seen = Overlap([held_out]).standing_in(rebatch([training]))
    return training.to_texts(), held_out.where(~seen).to_texts()


def _in_proportion(sources: list[tuple[Strings, float]], *, whole: bool) -> Strings:
    """The most of the sources' first documents whose bytes keep the weights. A source with none is passed over.

    Where whole documents would miss a source's share by far, its last one is cut, unless they must be `whole`.
    """
    sources = [(documents, weight) for documents, weight in sources if len(documents)]
    total, taken = min((len(documents.data) / weight for documents, weight in sources), default=0), []
    for documents, weight in sources:
        share = round(total * weight)
        misses = np.abs(documents.offsets[1:] - share)
        if whole or misses.min() <= _TOLERANCE * share:
            taken += documents.slice(0, int(misses.argmin()) + 1).to_bytes()
        else:
            *first, last = documents.slice(0, max(1, int(np.searchsorted(documents.offsets, share)))).to_bytes()
            taken += [*first, last[: share - sum(map(len, first))].decode(errors="ignore").encode()]
    return Strings.of([document for document in taken if document])


class HeldOut(NamedTuple):
    """The held-out documents to evaluate on, by the name of their source. That is "" unless the text is a mix."""

    by_source: dict[str, Strings]
    weights: list[float] | None  # Of the sources. None if each counts by its size.
    ceiling: int  # Below this hash, no source has dropped a document to fit its limit.

    def documents(self, *, whole: bool = False) -> Strings:
        """Those of all sources, in the text's proportions. To keep its weights, some are cut unless `whole`."""
        sources = list(self.by_source.values())
        if len(sources) == 1:
            return sources[0]
        if self.weights:
            return _in_proportion(list(zip(sources, self.weights, strict=True)), whole=whole)
        together = Strings.of([document for documents in sources for document in documents.to_bytes()])
        return together.where(text_hashes(together) < np.uint64(self.ceiling))


class LowestHashes:
    """Keeps the documents with the lowest hashes that fit `max_bytes`, in whatever order offered or added."""

    def __init__(self, max_bytes: int) -> None:
        self.max_bytes, self.size = max_bytes, 0
        self.kept: list[tuple[int, bytes]] = []
        self.ceiling = 2**64 - 1  # The lowest hash that was dropped.

    def __add__(self, other: "LowestHashes") -> "LowestHashes":
        both = LowestHashes(self.max_bytes)
        both.ceiling = min(self.ceiling, other.ceiling)
        both.kept = [pair for pair in self.kept + other.kept if pair[0] < both.ceiling]
        both.size = sum(len(document) for _, document in both.kept)
        both.trim()
        return both

    def offer(self, documents: Strings, hashes: Array, eligible: Array) -> None:
        """Consider the documents that `eligible` flags."""
        if not eligible.any():
            return
        wanted = eligible & (hashes < np.uint64(self.ceiling)) & (documents.lengths <= self.max_bytes)
        documents = documents.where(wanted)
        self.kept += zip(hashes[wanted].tolist(), documents.to_bytes(), strict=True)
        self.size += len(documents.data)
        if self.size > 2 * self.max_bytes:
            self.trim()

    def trim(self) -> None:
        """Drop the highest hashes until the rest fit."""
        # Copies go together, or the result would depend on how many came before the last trim.
        self.kept.sort()
        while self.kept and (self.size > self.max_bytes or self.kept[-1][0] == self.ceiling):
            self.ceiling, document = self.kept.pop()
            self.size -= len(document)

    def documents(self) -> Strings:
        """Those kept, in the order of their hashes."""
        self.trim()
        return Strings.of([document for _, document in self.kept])
