"""The held-out split. A hash of each document's text decides its side, so copies always fall together."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import xxhash

from superexp._kernels.jit import Array
from superexp._kernels.strings import Strings


def text_hashes(documents: Strings) -> Array:
    data = documents.data.data
    hashes = (xxhash.xxh3_64_intdigest(data[start:end]) for start, end in pairwise(documents.offsets.tolist()))
    return np.fromiter(hashes, np.uint64, len(documents))


@dataclass(frozen=True)
class Split:
    fraction: float = 0.0
    max_bytes: int = 0  # Of held-out text to evaluate on.
    window: int | None = None  # That text is taken from so many first bytes of a source; None for all.

    def holds_out(self, hashes: Array) -> Array:
        return hashes < np.uint64(min(int(self.fraction * 2**64), 2**64 - 1))


class LowestHashes:
    """Keeps the documents with the lowest hashes that fit `max_bytes`, whatever order they come in."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes, self._bytes = max_bytes, 0
        self._kept: list[tuple[int, bytes]] = []
        self._ceiling = 2**64 - 1  # The lowest hash that was dropped.

    def offer(self, documents: Strings, hashes: Array, eligible: Array) -> None:
        wanted = eligible & (hashes < np.uint64(self._ceiling)) & (documents.lengths <= self._max_bytes)
        if not wanted.any():
            return
        documents = documents.where(wanted)
        self._kept += zip(hashes[wanted].tolist(), documents.to_bytes(), strict=True)
        self._bytes += len(documents.data)
        if self._bytes > 2 * self._max_bytes:
            self._trim()

    def _trim(self) -> None:
        # Copies go together, or the result would depend on how many came before the last trim.
        self._kept.sort()
        while self._kept and (self._bytes > self._max_bytes or self._kept[-1][0] == self._ceiling):
            self._ceiling, document = self._kept.pop()
            self._bytes -= len(document)

    def documents(self) -> Strings:
        self._trim()
        return Strings.of([document for _, document in self._kept])
