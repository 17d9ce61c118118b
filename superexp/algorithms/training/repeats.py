"""Collects the sequences that `shrinking` leaves of a text. One that repeats is kept once, with a weight."""

import math
from typing import NamedTuple

import numpy as np

from superexp.engine.interning import MOST_SHARES, hash_of_bytes, shares_of
from superexp.engine.jit import Array, i64, inline, kernel, prefetch, unsigned
from superexp.engine.strings import Strings
from superexp.engine.symbols import SEPARATOR, WEIGHT_SPAN, Sequences, compact, weighted_sequences
from superexp.engine.vectors import copy_wide, same_elements
from superexp.runtime.parallel import ordered_map

_LOOKAHEAD, _GROUP = 16, 64
_WAYS = 4  # A sequence may lie in so many rows of the table.
_START_BITS, _TAG_BITS = 40, 23
_SYMBOLS_PER_ROW = 40


class CutBlock(NamedTuple):
    """What cutting leaves of a block: sequences of two or more symbols, each with a separator."""

    symbols: Array  # At least LANES more elements follow the last.
    starts: Array  # Of each sequence, and one past the last separator.
    hashes: Array

    @staticmethod
    def of(symbols: Array, starts: Array) -> "CutBlock":
        """With the hashes, which any thread can make."""
        hashes = np.empty(len(starts) - 1, np.int64)
        _hash(symbols.view(np.uint8), symbols.itemsize, starts, hashes)
        return CutBlock(symbols, starts, hashes)


@kernel
def _hash(data: Array, width: int, starts: Array, hashes: Array) -> None:
    for k in range(len(hashes)):
        hashes[k] = hash_of_bytes(data, width * i64(starts[k]), width * i64(starts[k + 1])) & (1 << 63) - 1


@inline
def _first_row(table: Array, code: int) -> int:
    return (code >> _TAG_BITS) * _WAYS & len(table) - 1


@inline
def _row_of(table: Array, code: int) -> int:
    """The last of its rows that has the tag of this hash, or else its first."""
    found = first = _first_row(table, code)
    for way in range(1, _WAYS):
        has_tag = table[unsigned(first + way), 0] >> _START_BITS == code & (1 << _TAG_BITS) - 1
        found = max(found, first + way & -i64(has_tag))
    return found


@inline
def _count_again(table: Array, store: Array, cut: CutBlock, k: int, row: int) -> bool:
    """Count a sequence once more, if it is the one in this row. An empty row leads to the store's first separator."""
    start, known = i64(cut.starts[unsigned(k)]), table[unsigned(row), 0] & (1 << _START_BITS) - 1
    is_known = same_elements(cut.symbols, start, store, known, cut.starts[unsigned(k + 1)] - start)
    table[unsigned(row), 1] += is_known
    return is_known


@kernel
def _count_known(table: Array, store: Array, cut: CutBlock, chosen: Array, rows: Array) -> int:
    """Count the `chosen` sequences that are known, move the others to the front, and return their number."""
    others = 0
    for base in range(0, len(chosen), len(rows)):
        group = chosen[base : base + len(rows)]
        for k in group:
            prefetch(table, _first_row(table, cut.hashes[unsigned(k)]))
        for place in range(len(group)):
            rows[place] = row = _row_of(table, cut.hashes[unsigned(group[place])])
            prefetch(store, table[unsigned(row), 0] & (1 << _START_BITS) - 1)
        for place in range(len(group)):
            chosen[unsigned(others)] = k = group[place]
            others += not _count_again(table, store, cut, k, rows[place])
    return others


@kernel
def _store(table: Array, store: Array, used: int, cut: CutBlock, chosen: Array) -> int:
    """Put the `chosen` sequences after `store[:used]`, and count those that repeat. Return how much is used then."""
    for place in range(len(chosen)):
        prefetch(table, _first_row(table, cut.hashes[chosen[min(place + _LOOKAHEAD, len(chosen) - 1)]]))
        k = chosen[place]
        start, end, code = i64(cut.starts[unsigned(k)]), i64(cut.starts[unsigned(k + 1)]), cut.hashes[unsigned(k)]
        row, tag = _row_of(table, code), code & (1 << _TAG_BITS) - 1
        if table[unsigned(row), 0] >> _START_BITS == tag and _count_again(table, store, cut, k, row):
            continue
        first = _first_row(table, code)
        # Of the rows that were counted least often, one is taken by chance, or the same would be forgotten each time.
        rarest = table[unsigned(first + (k & _WAYS - 1)), 1] * 2 * _WAYS + (k & _WAYS - 1)
        for way in range(_WAYS):
            rarest = min(rarest, table[unsigned(first + way), 1] * 2 * _WAYS + _WAYS + way)
        if rarest // (2 * _WAYS) <= 1:
            row = first + (rarest & _WAYS - 1)
            table[unsigned(row), 0], table[unsigned(row), 1] = tag << _START_BITS | used, 1
        copy_wide(store, used, cut.symbols, start)
        copy_wide(store, used + 4, cut.symbols, start + 4)
        for position in range(start + 8, end, 4):
            copy_wide(store, used + position - start, cut.symbols, position)
        used += end - start
    return used


@kernel
def _take_out(store: Array, starts: Array, symbols: Array, offsets: Array) -> None:
    """Move the sequences at `starts` to `symbols`, and leave separators in their place."""
    for k in range(len(starts)):
        prefetch(store, i64(starts[min(k + _LOOKAHEAD, len(starts) - 1)]))
        position, size = i64(starts[k]), i64(offsets[k])
        while store[position] != SEPARATOR:
            symbols[size], store[position] = store[position], SEPARATOR
            position, size = position + 1, size + 1
        offsets[k + 1] = size


class WeightedSequences:
    """Collects sequences, and counts those that repeat instead of storing them again.

    Most long sequences never repeat, so the table has a fixed size and forgets ones that it has seen only once. If such
    a one comes back it is stored twice, which costs memory and changes no count.
    """

    def __init__(self, pairs: int, most_symbols: int) -> None:
        # Rows of (tag and start in the store, count).
        rows = max(_WAYS * MOST_SHARES, 1 << (pairs // _SYMBOLS_PER_ROW).bit_length())
        memory = np.zeros((rows + _WAYS, 2), np.int64)
        self._table = memory[-memory.ctypes.data // 16 % _WAYS :][:rows]  # A sequence's rows share a line of the cache.
        # Each distinct weight will start a block. Pages that are never written cost nothing.
        self._store = np.empty(most_symbols + WEIGHT_SPAN * (3 + math.isqrt(2 * pairs)), np.int32)
        self._store[0], self.symbols = SEPARATOR, 1

    @property
    def bytes_held(self) -> int:
        """The memory that it takes now."""
        return self._table.nbytes + self._store.itemsize * self.symbols

    def add(self, cut: CutBlock, threads: int) -> None:
        """Take in a block's sequences. Threads count those that are known, each in its own rows of the table."""
        shares = shares_of(len(cut.hashes), threads)

        def count_known(share: int) -> Array:
            chosen = np.flatnonzero(cut.hashes >> _TAG_BITS & shares - 1 == share)
            return chosen[: _count_known(self._table, self._store, cut, chosen, np.empty(_GROUP, np.int64))]

        rest = np.concatenate(list(ordered_map(count_known, range(shares), shares)))
        self.symbols = _store(self._table, self._store, self.symbols, cut, rest)

    def finish(self, tokens: int) -> Sequences:
        """The repeated sequences, commonest first, and then the others. `tokens` is above every symbol."""
        store, ones = self._store, np.ones(1, np.int64)
        starts, counts = self._table[self._table[:, 1] > 1].T.copy()
        del self._table
        symbols, offsets = np.empty(self.symbols, np.int32), np.zeros(len(starts) + 1, np.int64)
        _take_out(store, starts & (1 << _START_BITS) - 1, symbols, offsets)
        single = compact(store[: self.symbols], ones)
        if not len(counts):
            return Sequences(store[:single], ones)
        head, weights = weighted_sequences(
            Strings(symbols[: offsets[-1]], offsets), counts, np.arange(tokens, dtype=np.int32)
        )
        store[len(head) : len(head) + single] = store[:single]
        store[: len(head)] = head
        weights = np.pad(weights, (0, len(head) // WEIGHT_SPAN - len(weights)), "edge")
        return Sequences(store[: len(head) + single], np.append(weights, ones))
