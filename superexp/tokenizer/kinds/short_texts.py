"""Encodes a short text in one call of compiled code, for each call from Python costs as much as encoding a line."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from superexp.engine.interning import StringTable, has_room, intern_all, new_group
from superexp.engine.jit import Array, bound, i64, kernel
from superexp.engine.merge_runs import LONGEST_RUN, Ranks, merge_runs, new_scratch
from superexp.engine.piece_cache import CachingEncoder, PieceCache, store
from superexp.engine.spelling import Spellings, spell
from superexp.engine.strings import Strings
from superexp.engine.symbols import SEPARATOR
from superexp.engine.vectors import BLOCK_BYTES
from superexp.tokenizer.pretokenize.scanners import Scanner, scan

SHORT_BYTES = LONGEST_RUN - 1
_NO_ROOM = -1


class _Scratch(NamedTuple):
    data: Array  # Read-only, as in a batch, so that the kernels need not be compiled again.
    offsets: Array  # Likewise: the text's two, and then its pieces'.
    cuts: Array  # The same memory, to write to.
    group: Array
    numbers: Array
    is_last: Array  # All false.
    symbols: Array
    runs: Array


@kernel
def _encode(
    scanner: Scanner,
    ranks: Ranks,
    byte_ids: Array,
    names: Array,
    table: StringTable,
    known: Spellings,
    scratch: _Scratch,
    length: int,
) -> int:
    """Encode so many bytes of `data` into `symbols`. Return their number, or _NO_ROOM if the cache must grow first."""
    if not has_room(table, length, length):
        return _NO_ROOM
    data, offsets, cuts, group, numbers, is_last, symbols, runs = scratch
    cuts[0], cuts[1], first_new = 0, length, table.size[0]
    numbers = numbers[: scan(data, offsets[:2], cuts[2:], scanner)]
    cuts[2 + len(numbers)], size = length, 0
    intern_all(table, data, offsets[2:], numbers, group)
    for number in range(first_new, table.size[0]):
        for position in range(table.offsets[number], table.offsets[number + 1]):
            symbols[size] = byte_ids[table.data[position]]
            size += 1
        symbols[size] = SEPARATOR
        size += 1
    size, _ = merge_runs(ranks, runs, symbols[:size])
    store(known, first_new, symbols[:size], names)
    return spell(known, numbers, is_last, i64(0), Spellings(symbols, cuts))


# What one thread works with: room for a text, what encodes so many bytes of it, room for their ids, and a cache.
_Desk = tuple[memoryview, Callable[[int], int], memoryview, PieceCache]


class ShortTextEncoder:
    """Several threads may use it at once. `names` holds the id of each token, and `caches` makes the caches."""

    def __init__(self, scanner: Scanner, ranks: Ranks, byte_ids: Array, names: Array, caches: CachingEncoder) -> None:
        self._tables, self._caches = (scanner, ranks, byte_ids, names), caches
        self._idle: list[_Desk] = []

    def _desk(self, old: PieceCache | None) -> _Desk:
        room, cache = SHORT_BYTES + BLOCK_BYTES, self._caches.with_room(old, 2 * SHORT_BYTES, 16 * SHORT_BYTES)
        data, cuts = np.zeros(room, np.uint8), np.empty(room + 3, np.int64)
        pieces, (numbers, symbols) = Strings(data, cuts), np.empty((2, 2 * room), np.int32)
        scratch = _Scratch(
            pieces.data, pieces.offsets, cuts, new_group(), numbers, np.zeros(room, bool), symbols, new_scratch()
        )
        arguments = *self._tables, cache.pieces.table, cache.spellings, scratch
        return data.data, partial(bound(_encode, *arguments, 0), *arguments), symbols.data, cache

    def encode(self, text: bytes) -> list[int]:
        """The ids of a text of at most SHORT_BYTES."""
        try:
            desk = self._idle.pop()
        except IndexError:
            desk = self._desk(None)
        data, encode, symbols, cache = desk
        data[: len(text)] = text
        if (size := encode(len(text))) == _NO_ROOM:
            self._idle.append(self._desk(cache))
            return self.encode(text)
        ids = symbols[:size].tolist()
        self._idle.append(desk)
        return ids
