"""Turns the numbers that `interning` gave to a text's pieces into their tokens, for encoding and training alike."""

from typing import NamedTuple

import numpy as np

from superexp.engine.jit import Array, i64, kernel, prefetch, unsigned
from superexp.engine.strings import Strings
from superexp.engine.symbols import SEPARATOR, without_separators
from superexp.engine.vectors import COPIED_BYTES, copy_wide

SLACK = COPIED_BYTES // 4  # So many tokens are copied at once, whatever a piece has, which spares a branch.
_LOOKAHEAD = 32
_PIECES_A_SEARCH = 64  # To find one text's end takes as long as to look at so many pieces.


class Spellings(NamedTuple):
    """The piece numbered k has `tokens[starts[k]:starts[k + 1]]`. At least SLACK more elements follow the last."""

    tokens: Array
    starts: Array

    @staticmethod
    def of(symbols: Array) -> "Spellings":
        """From the tokens of each piece, with a separator after each."""
        tokens, starts = without_separators(symbols)
        return Spellings(np.pad(tokens, (0, SLACK)), starts)

    def spelled(self, numbers: Array, is_last: Array, most: int, *, separators: bool) -> "Spellings":
        """Those of the texts that the pieces with these `numbers` make up, which have at `most` so many tokens.

        `is_last` flags each piece that ends a text. With `separators`, one follows each, and all are one text.
        """
        texts = np.count_nonzero(is_last)
        result = Spellings(np.empty(most + texts + SLACK, np.int32), np.empty(2 if separators else texts + 1, np.int64))
        result.starts[-1] = spell(self, numbers, is_last, int(separators), result)
        return result

    @property
    def joined(self) -> Array:
        """A view of all the tokens."""
        return self.tokens[: self.starts[-1]]


@kernel
def spell(pieces: Spellings, numbers: Array, is_last: Array, separators: int, texts: Spellings) -> int:
    """As `Spellings.spelled`, into `texts`. Return how many tokens that makes."""
    texts.starts[0] = size = text = 0
    for k in range(len(numbers)):
        if k + 2 * _LOOKAHEAD < len(numbers):
            prefetch(pieces.starts, numbers[k + 2 * _LOOKAHEAD])
            prefetch(pieces.tokens, pieces.starts[unsigned(numbers[k + _LOOKAHEAD])])
        first, end = pieces.starts[unsigned(numbers[k])], pieces.starts[unsigned(numbers[k] + 1)]
        copy_wide(texts.tokens, size, pieces.tokens, first)
        while first + SLACK < end:
            first, size = first + SLACK, size + SLACK
            copy_wide(texts.tokens, size, pieces.tokens, first)
        size += end - first
        if separators:
            texts.tokens[unsigned(size)] = SEPARATOR  # It stays only where it belongs.
            size += i64(is_last[k])
        else:
            texts.starts[unsigned(text + 1)] = size
            text += i64(is_last[k])
    return size


def last_pieces(pieces: Strings, texts: Strings) -> Array:
    """For each piece, whether it ends one of the non-empty `texts` that they were cut from."""
    if _PIECES_A_SEARCH * len(texts) < len(pieces):
        is_last = np.zeros(len(pieces), bool)
        is_last[np.searchsorted(pieces.offsets, texts.offsets[1:]) - 1] = True
        return is_last
    is_end = np.zeros(len(texts.data) + 1, bool)
    is_end[texts.offsets] = True
    return is_end.take(pieces.offsets[1:], mode="clip")
