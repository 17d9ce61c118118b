"""The cheapest way to cover a piece of text with tokens.

A token's cost is a whole number: a large constant, so that fewer tokens always win, plus a little for its rarity.
Of paths that cost the same, the one whose last token is longer wins, as in the Unigram model of `tokenizers`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from superexp.engine.jit import Array, i64, inline, kernel, prefetch, unsigned
from superexp.engine.matcher import longest_endings, matcher_of
from superexp.engine.merge_list import NO_TOKEN
from superexp.engine.strings import Strings
from superexp.engine.symbols import SEPARATOR

WIDTH = 4  # Seldom do more tokens end at one place, the byte aside. Trying so many in any case spares a branch.
BYTE, NEXT, COSTS, ROW = WIDTH, WIDTH + 1, 8, 16  # Columns, and their number. Two rows fill a cache line.
STEP = 8  # Costs count in such steps, which leaves room for a column in their low bits.
_LOOKAHEAD = 16


class Lattice(NamedTuple):
    """A vocabulary, ready for searching. A token's *endings* are the tokens that it ends with, from itself down.

    Each token has a row in `endings`, with its first WIDTH endings, of which the last may be repeated, and then its
    last byte. For each, the row holds its length and, COSTS further on, its cost less `least_cost` plus its
    column: so of two sums that tie, the longer ending's is less. Where it has more endings, NEXT is set.
    """

    states: Array  # Of the matcher.
    endings: Array
    tokens: Array  # In rows of COSTS: the token in each column of `endings`, and at NEXT the one whose row goes on.
    least_cost: int


def lattice_of(tokens: Sequence[bytes], costs: Array) -> Lattice:
    """All 256 bytes must be among the `tokens`, and no two `costs` may differ by 2**13."""
    (states, shorter), strings = matcher_of(tokens), Strings.of(tokens)
    lengths, table = strings.lengths, np.zeros((len(tokens), COSTS), np.int32)
    shorter[lengths[shorter] == 1] = NO_TOKEN
    table[:, 0], byte_tokens = np.arange(len(tokens)), np.flatnonzero(lengths == 1)
    for k in range(1, WIDTH):
        table[:, k] = np.where(shorter[table[:, k - 1]] == NO_TOKEN, table[:, k - 1], shorter[table[:, k - 1]])
    by_value = byte_tokens[np.argsort(strings.data[strings.offsets[byte_tokens]])]
    table[:, BYTE], table[:, NEXT] = by_value[strings.data[strings.offsets[1:] - 1]], shorter[table[:, WIDTH - 1]]
    steps = (STEP * (costs - costs.min())).astype(np.uint16)
    endings = np.hstack([lengths.astype(np.uint16)[table], steps[table] + np.arange(COSTS, dtype=np.uint16)])
    endings[:, NEXT] = table[:, NEXT] != NO_TOKEN
    return Lattice(states, endings.ravel(), table.ravel(), STEP * int(costs.min()))


@inline
def _cheapest_in_row(endings: Array, row: int, cost_to: Array, end: int) -> int:
    best = (1 << 63) - 1
    for k in range(WIDTH):
        start = end - i64(endings[unsigned(row + k)])
        best = min(best, cost_to[unsigned(start)] + i64(endings[unsigned(row + COSTS + k)]))
    return best


@inline
def find_costs(lattice: Lattice, longest: Array, length: int, cost_to: Array, lasts: Array) -> None:
    """For each place between the bytes of a piece: the cost of the cheapest path to it, and that path's last ending.

    `longest` starts at the piece.
    """
    endings, cost_to[0], cost = lattice.endings, 0, 0
    for end in range(1, length + 1):
        prefetch(endings, ROW * i64(longest[unsigned(min(end + _LOOKAHEAD, len(longest) - 1))]))
        chosen = row = ROW * i64(longest[unsigned(end - 1)])
        best = _cheapest_in_row(endings, row, cost_to, end)
        while endings[unsigned(row + NEXT)]:
            row = ROW * i64(lattice.tokens[unsigned(row // 2 + NEXT)])
            other = _cheapest_in_row(endings, row, cost_to, end)
            best, chosen = (other, row) if other < best & -STEP else (best, chosen)
        best = min(best, cost + i64(endings[unsigned(row + COSTS + BYTE)]))
        cost_to[unsigned(end)] = cost = (best & -STEP) + lattice.least_cost
        lasts[unsigned(end)] = chosen + (best & STEP - 1)


@inline
def name_endings(lattice: Lattice, symbols: Array) -> None:
    """Replace places in `lattice.endings` by their tokens."""
    for k in range(len(symbols)):
        place = max(i64(symbols[k]), 0)
        token = lattice.tokens[unsigned(place // ROW * COSTS + place % ROW)]
        symbols[k] = token | symbols[k] >> 31  # A separator has all bits, and stays.


@kernel
def _encode(
    lattice: Lattice, longest: Array, offsets: Array, ends_text: Array, cost_to: Array, lasts: Array, symbols: Array
) -> int:
    """A path is found from its end, so the pieces are taken from the last to the first."""
    free = len(symbols)
    for k in range(len(offsets) - 2, -1, -1):
        symbols[free - 1] = SEPARATOR
        free, end = free - ends_text[k], offsets[k + 1] - offsets[k]
        find_costs(lattice, longest[offsets[k] :], end, cost_to, lasts)
        while end:
            symbols[unsigned(free - 1)] = last = lasts[unsigned(end)]
            free, end = free - 1, end - i64(lattice.endings[unsigned(last)])
    name_endings(lattice, symbols[free:])
    return free


def encode(lattice: Lattice, pieces: Strings, ends_text: Array) -> Array:
    """The tokens of each piece, with a separator after each piece that `ends_text`."""
    longest, symbols = longest_endings(lattice.states, pieces), np.empty(len(pieces.data) + len(pieces), np.int32)
    places = int(pieces.lengths.max(initial=0)) + 1
    scratch = np.empty(places, np.int64), np.empty(places, np.int32)
    return symbols[_encode(lattice, longest, pieces.offsets, ends_text, *scratch, symbols) :]
