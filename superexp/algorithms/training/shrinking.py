"""Makes a text smaller, and leaves every merge whose count is at least some *floor* as it was.

The text is cut between two symbols wherever that pair is rarer than the floor. Sequences of one symbol are dropped, and
`repeats` keeps each of the others once. `rounds` says why no such merge changes.

Pairs are counted in a fixed number of *counters*, chosen by a hash. Pairs that share one are counted too high, which
only spares some cuts.
"""

from collections.abc import Sequence
from queue import LifoQueue

import numpy as np

from superexp.algorithms.training.blocks import Blocks
from superexp.algorithms.training.repeats import CutBlock
from superexp.engine.jit import Array, i64, inline, kernel, prefetch, unsigned
from superexp.engine.strings import Strings
from superexp.engine.symbols import SEPARATOR
from superexp.engine.vectors import LANES
from superexp.engine.vocabulary import MergeConstraints

_HASH_BITS = 27  # Of a token's code. Each higher bit stands for one reason why a pair can never merge:
_ENDS_SEQUENCE, _STARTS_SEQUENCE, _COLON_AND_SPACE, _AFTER_LINE_BREAK = (1 << _HASH_BITS + k for k in range(4))
_NEVER = 0  # The counter of such pairs, which stays at zero.
_MOST = (1 << 32) - 1  # A counter stops here.
_WAITING = 64
_MOST_COUNTERS_IN_ALL = 1 << 25  # Of all threads together.


@inline
def _counter(codes: Array, left: int, right: int) -> int:
    """Of a pair. `codes` has one for each side of the separator, and then of each token."""
    first, second = i64(codes[unsigned(2 * (left - SEPARATOR))]), i64(codes[unsigned(2 * (right - SEPARATOR) + 1)])
    return ((first ^ second) & (1 << _HASH_BITS) - 1) + 1 & -i64((first & second) >> _HASH_BITS == 0)


@kernel
def _count_pairs(block: Array, codes: Array, weight: int, waiting: Array, counts: Array) -> None:
    """A counter is fetched from memory while it is among the `waiting`, which must all start as _NEVER."""
    for k in range(len(block) - 1 + _WAITING):
        counter = waiting[k & _WAITING - 1]
        counts[unsigned(counter)] = min(i64(counts[unsigned(counter)]) + weight, _MOST)
        if k < len(block) - 1:
            waiting[k & _WAITING - 1] = counter = _counter(codes, block[k], block[k + 1])
            prefetch(counts, counter)


@kernel
def _cut(block: Array, codes: Array, kept: Array, symbols: Array, starts: Array) -> int:
    """Write the sequences of two or more symbols, and where the next starts. Return how many there are."""
    size = sequences = joined = 0
    for k in range(len(block) - 1):  # The last is a separator. No step needs a branch.
        counter = _counter(codes, block[k], block[k + 1])
        joins = i64(kept[unsigned(counter >> 3)]) >> (counter & 7) & 1
        symbols[unsigned(size)], symbols[unsigned(size + 1)] = block[k], SEPARATOR
        closes = joined & ~joins
        size += joins + 2 * closes
        starts[unsigned(sequences + 1)] = size
        sequences, joined = sequences + closes, joins
    return sequences


class PairCounts:
    """For each pair of neighbours in a text, its count or more; but zero if `constraints` let no token cross it."""

    def __init__(
        self, blocks: Blocks, tokens: Sequence[bytes], constraints: MergeConstraints, counters: int, threads: int
    ) -> None:
        counters = 1 << min(counters.bit_length(), _HASH_BITS)
        self._codes = np.random.default_rng(0).integers(counters, size=2 * (len(tokens) + 1), dtype=np.int32)
        strings = Strings.of(tokens)
        first, last = strings.data[strings.offsets[:-1]], strings.data[strings.offsets[1:] - 1]
        self._forbid(_ENDS_SEQUENCE, np.arange(-1, len(tokens)) == SEPARATOR, True)
        self._forbid(_STARTS_SEQUENCE, True, np.arange(-1, len(tokens)) == SEPARATOR)
        if constraints.colon_guard:
            self._forbid(_COLON_AND_SPACE, np.append(False, last == ord(":")), np.append(False, first == ord(" ")))
        if not constraints.cross_lines:
            ends_line, starts_break = (np.append(False, np.isin(byte, list(b"\r\n"))) for byte in (last, first))
            self._forbid(_AFTER_LINE_BREAK, ends_line, ~starts_break)
        self._counts, self.largest_block = self._counted(blocks, counters + 1, threads)
        self._counts[_NEVER] = 0
        self.descending = np.sort(self._counts[self._counts > 0])[::-1]

    def _forbid(self, reason: int, lefts: Array | bool, rights: Array | bool) -> None:
        self._codes[::2][lefts] |= reason
        self._codes[1::2][rights] |= reason

    def _counted(self, blocks: Blocks, counters: int, threads: int) -> tuple[Array, int]:
        """The counts, and the length of the largest block. Threads borrow tables, which are added up in the end."""
        tables = [np.zeros(counters, np.uint32) for _ in range(counting_tables(counters, threads))]
        idle = LifoQueue[Array]()
        for table in tables:
            idle.put(table)

        def count(block: Array, weight: int) -> int:
            table = idle.get()
            try:
                _count_pairs(block, self._codes, weight, np.full(_WAITING, _NEVER, np.int64), table)
            finally:
                idle.put(table)
            return len(block)

        largest, total = max(blocks.map_with_weights(count, threads), default=0), tables.pop()
        for table in tables:
            total += np.minimum(table, _MOST - total)
        return total, largest

    def at_least(self, floor: int) -> tuple[Array, int]:
        """A bit for each counter that reaches `floor`, and how many pairs those counted."""
        kept = self._counts >= min(floor, _MOST)
        return np.packbits(kept, bitorder="little"), int(self._counts[kept].sum(dtype=np.int64))

    def cut(self, kept: Array, block: Array) -> CutBlock:
        """Cut `block` at each pair whose bit in `kept` is not set."""
        most = len(block) // 2 + 1
        symbols, starts = np.empty(3 * most + LANES, np.int32), np.empty(most + 1, np.int32)
        starts[0] = 0
        return CutBlock.of(symbols, starts[: 1 + _cut(block, self._codes, kept, symbols, starts)])


def counting_tables(counters: int, threads: int) -> int:
    """Among how many tables the threads share out the counting of pairs."""
    return max(1, min(threads, _MOST_COUNTERS_IN_ALL // counters))
