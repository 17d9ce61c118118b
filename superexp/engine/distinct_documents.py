"""Counts the documents that hold each token, where copies and near copies of a document count once.

A *shingle* is 16 bytes in a row, less ASCII white space and case. Two documents are *near copies* if a third of all
their shingles are in both, as when half of each stands in the other. That share is estimated from a *sketch* of each:
one-permutation MinHash, with a byte for each bin.
"""

from typing import NamedTuple

import numpy as np

from superexp.engine.interning import Interner
from superexp.engine.jit import Array, i64, inline, kernel, scramble, unsigned
from superexp.engine.strings import Strings, padded
from superexp.engine.token_search import Holdings

_BIN_BITS = 7
_BINS = 1 << _BIN_BITS
_EMPTY = (1 << 63) - 1
_ODD = 0x2545F4914F6CDD1D
_MOST_WITNESSES = 64  # A document is compared with so many of the latest that counted for the token.
# What each byte adds to a shingle's hash. White space has 0, and is skipped.
_BYTE_CODES = np.array([scramble(ord(byte.lower())) * len(byte.strip()) for byte in (bytes([b]) for b in range(256))])


@kernel
def _sketch(data: Array, offsets: Array, lowest: Array, sketches: Array) -> None:
    """A bin's byte is 0 if no shingle fell into it."""
    for document in range(len(sketches)):
        lowest[:], rolling = _EMPTY, i64(0)
        for position in range(offsets[document], offsets[document + 1]):
            code = _BYTE_CODES[data[unsigned(position)]]
            # A byte's code has left the 64 bits after 16 more bytes.
            rolling = np.add(rolling << 4, code) if code else rolling
            mixed = np.multiply(rolling ^ rolling >> 32, _ODD)
            slot = unsigned(mixed >> 64 - _BIN_BITS & _BINS - 1)
            lowest[slot] = min(lowest[slot], mixed << _BIN_BITS)
        for place in range(_BINS):
            sketches[document, place] = 0 if lowest[place] == _EMPTY else 1 + scramble(lowest[place]) % 255


@inline
def _are_near_copies(sketches: Array, first: int, second: int) -> bool:
    shared = filled = 0
    for place in range(_BINS):
        one, other = sketches[unsigned(first), place], sketches[unsigned(second), place]
        shared += i64((one == other) & (one != 0))
        filled += i64((one | other) != 0)
    return 3 * shared >= filled


@kernel
def _tally(held: Holdings, numbers: Array, sketches: Array, enough: int, counts: Array, witnesses: Array) -> None:
    """`numbers` has each document's row in `sketches`, or -1 for one to pass over."""
    width = witnesses.shape[1]
    for k in range(len(held.tokens)):
        token, document = held.tokens[k], numbers[held.documents[k]]
        count, witness = counts[token], 0
        if document < 0 or count >= enough:
            continue
        while witness < min(count, width) and not _are_near_copies(sketches, document, witnesses[token, witness]):
            witness += 1
        if witness == min(count, width):
            counts[token] += 1
            if width:
                witnesses[token, count % width] = document


class Sighting(NamedTuple):
    """Some documents, as a tally needs them."""

    held: Holdings
    hashes: Array
    sketches: Array

    @staticmethod
    def of(documents: Strings, hashes: Array, held: Holdings) -> "Sighting":
        """The part of the work that any thread can do."""
        sketches = np.empty((len(documents), _BINS), np.uint8)
        _sketch(documents.data, documents.offsets, np.empty(_BINS, np.int64), sketches)
        return Sighting(held, hashes, sketches)


class DocumentTally:
    """For each of so many `tokens`, how many documents hold it, up to `enough`. They are added in the text's order.

    A document counts for a token unless it is a copy of an earlier one or, with `near_copies`, a near copy of one that
    has counted for that token.
    """

    def __init__(self, tokens: int, enough: int, *, near_copies: bool) -> None:
        self.counts, self._enough = np.zeros(tokens, np.int64), enough
        self._witnesses = np.zeros((tokens, min(enough - 1, _MOST_WITNESSES) if near_copies else 0), np.int32)
        self._hashes, self._sketches = Interner(), np.zeros((0, _BINS), np.uint8)

    @property
    def distinct_documents(self) -> int:
        """How many of the documents that were added differ in any byte."""
        return len(self._hashes)

    def add(self, sighting: Sighting) -> None:
        """Count the next documents."""
        known, hashes = len(self._hashes), sighting.hashes
        numbers = self._hashes.number(Strings(hashes.view(np.uint8), 8 * np.arange(len(hashes) + 1)))
        is_new = np.diff(np.maximum.accumulate(np.append(known - 1, numbers))) > 0
        if len(self._hashes) > len(self._sketches):
            self._sketches = padded(self._sketches, 2 * len(self._hashes))
        self._sketches[known : len(self._hashes)] = sighting.sketches[is_new]
        _tally(sighting.held, np.where(is_new, numbers, -1), self._sketches, self._enough, self.counts, self._witnesses)
