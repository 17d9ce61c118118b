"""Remembers the ids of the pieces that an encoder has seen, for most pieces of a text are repeats.

A batch's pieces are numbered as they are for counting. All the new ones are merged together, and then each number is
spelled.
"""

from collections.abc import Callable

import numpy as np

from superexp.engine.interning import Interner
from superexp.engine.jit import Array, i64, kernel, unsigned
from superexp.engine.spelling import SLACK, Spellings, last_pieces
from superexp.engine.strings import Strings, padded
from superexp.engine.symbols import SEPARATOR

_MOST_PIECES, _MOST_BYTES = 490_000, 8_000_000  # A cache that has learned more is dropped. It holds up to 60 MB.


@kernel
def store(spellings: Spellings, number: int, symbols: Array, names: Array) -> None:
    """Take the tokens of the pieces from this `number` on, with a separator after each. `names` holds their ids."""
    size = spellings.starts[number]
    for symbol in symbols:
        is_token = i64(symbol != SEPARATOR)
        spellings.tokens[unsigned(size)] = names[unsigned(symbol * is_token)]  # What a separator writes is overwritten.
        spellings.starts[unsigned(number + 1)] = size
        size, number = size + is_token, number + 1 - is_token


class PieceCache:
    """The ids of each of `pieces` are in `spellings`, which has room for as many as that has."""

    def __init__(self) -> None:
        self.pieces, self.spellings = Interner(), Spellings(np.zeros(0, np.int32), np.zeros(1, np.int64))

    def reserve(self, pieces: int, length: int) -> None:
        """Make room for so many more pieces, of this length in all."""
        self.pieces.reserve(pieces, length)
        (tokens, starts), table = self.spellings, self.pieces.table
        self.spellings = Spellings(padded(tokens, len(table.data) + SLACK), padded(starts, len(table.offsets)))

    def number(self, pieces: Strings, encode: Callable[[Strings], Array], names: Array) -> Array:
        """The number of each piece. The new ones go to `encode`."""
        known, numbers = len(self.pieces), self.pieces.number(pieces)
        if len(self.pieces) > known:
            self.reserve(0, 0)
            store(self.spellings, known, encode(self.pieces.strings_from(known)), names)
        return numbers


class CachingEncoder:
    """Several threads may use it at once. Each call borrows a cache, so there are as many as calls have overlapped.

    Args:
        encode: Gives the tokens of each of some pieces, with a separator after each piece.
        names: The id of each token.
        fixed: Pieces that are one token whatever `encode` says, and that token.
    """

    def __init__(self, encode: Callable[[Strings], Array], names: Array, fixed: dict[bytes, int] | None = None) -> None:
        self._encode, self._names, self._fixed = encode, names, Strings.of(list(fixed or {}))
        self._fixed_encodings = np.array([(token, SEPARATOR) for token in (fixed or {}).values()], np.int32).ravel()
        self._idle: list[PieceCache] = []

    def with_room(self, cache: PieceCache | None, pieces: int, length: int) -> PieceCache:
        """The cache, or a new one if it is full, with room for so many more pieces of this length in all."""
        if cache is None or self._is_full(cache):
            cache = PieceCache()
            cache.number(self._fixed, lambda _: self._fixed_encodings, self._names)
        cache.reserve(pieces, length)
        return cache

    def _is_full(self, cache: PieceCache) -> bool:
        known, fixed = cache.pieces, self._fixed
        return len(known) - len(fixed) >= _MOST_PIECES or known.length - len(fixed.data) >= _MOST_BYTES

    def encode(self, pieces: Strings, texts: Strings, *, separators: bool) -> Spellings:
        """The ids of the non-empty `texts` that were cut into these `pieces`, perhaps with a separator after each."""
        try:
            idle = self._idle.pop()
        except IndexError:
            idle = None
        expected = 0 if idle else min(len(pieces) // 8, _MOST_PIECES)
        cache = self.with_room(idle, expected, 8 * expected)
        numbers = cache.number(pieces, self._encode, self._names)
        ids = cache.spellings.spelled(numbers, last_pieces(pieces, texts), len(pieces.data), separators=separators)
        if not self._is_full(cache):
            self._idle.append(cache)
        return ids
