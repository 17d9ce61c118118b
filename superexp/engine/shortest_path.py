"""The cheapest way to cover a piece of text with tokens, and what each token on it saves.

A token's cost is a whole number: a large constant, so that fewer tokens always win, plus a little for its rarity.
Of paths that cost the same, the one whose last token is longer wins, as in the Unigram model of `tokenizers`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from superexp.engine.interning import distinct
from superexp.engine.jit import Array, i64, inline, kernel, prefetch, scramble, unsigned
from superexp.engine.matcher import longest_endings, matcher_of
from superexp.engine.merge_list import NO_TOKEN
from superexp.engine.spelling import Spellings
from superexp.engine.strings import Strings
from superexp.engine.symbols import SEPARATOR

COUNT, LOSS = range(2)  # The columns of a tally.
_NEVER = 1 << 61
_WIDTH = 4  # Seldom do more tokens end at one place, the byte aside. Trying so many in any case spares a branch.
_BYTE, _NEXT, _COSTS, _ROW = _WIDTH, _WIDTH + 1, 8, 16  # Columns, and their number. Two rows fill a line of the cache.
_STEP = 8  # Costs count in such steps, which leaves room for a column in their low bits.
_NEAR = 8  # Few tokens are longer. The arrays of costs have so many elements before a piece's first.
_LOOKAHEAD = 16
MEMORY_PER_BYTE = 48  # Of the longest piece, to find its path and tally it.


class Lattice(NamedTuple):
    """A vocabulary, ready for searching. A token's *endings* are the tokens that it ends with, from itself down.

    Each token has a row in `endings`, with its first _WIDTH endings, of which the last may be repeated, and then its
    last byte. For each, the row holds its length and, _COSTS further on, its cost less `least_cost` plus its
    column: so of two sums that tie, the longer ending's is less. Where it has more endings, _NEXT is set.
    """

    states: Array  # Of the matcher.
    endings: Array
    tokens: Array  # Those of the `endings`, at half their places. At _NEXT is the one whose row goes on.
    least_cost: int


def lattice_of(tokens: Sequence[bytes], costs: Array) -> Lattice:
    """All 256 bytes must be among the `tokens`, and no two `costs` may differ by 2**13."""
    (states, shorter), strings = matcher_of(tokens), Strings.of(tokens)
    lengths, table = strings.lengths, np.zeros((len(tokens), _COSTS), np.int32)
    shorter[lengths[shorter] == 1] = NO_TOKEN
    table[:, 0], byte_tokens = np.arange(len(tokens)), np.flatnonzero(lengths == 1)
    for k in range(1, _WIDTH):
        table[:, k] = np.where(shorter[table[:, k - 1]] == NO_TOKEN, table[:, k - 1], shorter[table[:, k - 1]])
    by_value = byte_tokens[np.argsort(strings.data[strings.offsets[byte_tokens]])]
    table[:, _BYTE], table[:, _NEXT] = by_value[strings.data[strings.offsets[1:] - 1]], shorter[table[:, _WIDTH - 1]]
    steps = (_STEP * (costs - costs.min())).astype(np.uint16)
    endings = np.hstack([lengths.astype(np.uint16)[table], steps[table] + np.arange(_COSTS, dtype=np.uint16)])
    endings[:, _NEXT] = table[:, _NEXT] != NO_TOKEN
    return Lattice(states, endings.ravel(), table.ravel(), _STEP * int(costs.min()))


@inline
def _cheapest_in_row(endings: Array, row: int, cost_to: Array, end: int) -> int:
    best = (1 << 63) - 1
    for k in range(_WIDTH):
        start = end - i64(endings[unsigned(row + k)])
        best = min(best, cost_to[unsigned(start)] + i64(endings[unsigned(row + _COSTS + k)]))
    return best


@inline
def _find_costs(lattice: Lattice, longest: Array, length: int, cost_to: Array, lasts: Array) -> None:
    """For each place between the bytes of a piece: the cost of the cheapest path to it, and that path's last ending.

    `longest` starts at the piece.
    """
    endings, cost_to[0], cost = lattice.endings, 0, 0
    for end in range(1, length + 1):
        prefetch(endings, _ROW * i64(longest[unsigned(min(end + _LOOKAHEAD, len(longest) - 1))]))
        chosen = row = _ROW * i64(longest[unsigned(end - 1)])
        best = _cheapest_in_row(endings, row, cost_to, end)
        while endings[unsigned(row + _NEXT)]:
            row = _ROW * i64(lattice.tokens[unsigned(row // 2 + _NEXT)])
            other = _cheapest_in_row(endings, row, cost_to, end)
            best, chosen = (other, row) if other < best & -_STEP else (best, chosen)
        best = min(best, cost + i64(endings[unsigned(row + _COSTS + _BYTE)]))
        cost_to[unsigned(end)] = cost = (best & -_STEP) + lattice.least_cost
        lasts[unsigned(end)] = chosen + (best & _STEP - 1)


@inline
def _name_endings(lattice: Lattice, symbols: Array) -> None:
    for k in range(len(symbols)):
        place = max(i64(symbols[k]), 0)
        symbols[k] = (
            lattice.tokens[unsigned(place // _ROW * _COSTS + place % _ROW)] | symbols[k] >> 31
        )  # A separator stays.


@kernel
def _encode(
    lattice: Lattice, longest: Array, offsets: Array, ends_text: Array, cost_to: Array, lasts: Array, symbols: Array
) -> int:
    """A path is found from its end, so the pieces are taken from the last to the first."""
    free = len(symbols)
    for k in range(len(offsets) - 2, -1, -1):
        symbols[free - 1] = SEPARATOR
        free, end = free - ends_text[k], offsets[k + 1] - offsets[k]
        _find_costs(lattice, longest[offsets[k] :], end, cost_to, lasts)
        while end:
            symbols[unsigned(free - 1)] = last = lasts[unsigned(end)]
            free, end = free - 1, end - i64(lattice.endings[unsigned(last)])
    _name_endings(lattice, symbols[free:])
    return free


def encode(lattice: Lattice, pieces: Strings, ends_text: Array) -> Array:
    """The tokens of each piece, with a separator after each piece that `ends_text`."""
    longest, symbols = longest_endings(lattice.states, pieces), np.empty(len(pieces.data) + len(pieces), np.int32)
    places = int(pieces.lengths.max(initial=0)) + 1
    scratch = np.empty(places, np.int64), np.empty(places, np.int32)
    return symbols[_encode(lattice, longest, pieces.offsets, ends_text, *scratch, symbols) :]


@inline
def _offer(endings: Array, row: int, column: int, end: int, rest: int, cost_from: Array) -> tuple[int, int]:
    """Where an ending starts that stops at `end`, and the cost from there on if paths may take it."""
    start, cost = end - i64(endings[unsigned(row + column)]), i64(endings[unsigned(row + _COSTS + column)]) - column
    return start, min(i64(cost_from[unsigned(start)]), rest + cost)


@inline
def _offer_endings(lattice: Lattice, token: int, end: int, cost_from: Array) -> int:
    """Let paths go on through `token` and its endings, which stop at `end`. Return where the longest starts."""
    endings, rest, row = lattice.endings, cost_from[unsigned(end)] + lattice.least_cost, _ROW * token
    by_byte = min(cost_from[unsigned(end - 1)], rest + i64(endings[unsigned(row + _COSTS + _BYTE)]) - _BYTE)
    while True:
        # All are read before any is written, or a repeated one would wait for itself.
        for start, cost in (
            _offer(endings, row, 0, end, rest, cost_from),
            _offer(endings, row, 1, end, rest, cost_from),
            _offer(endings, row, 2, end, rest, cost_from),
            _offer(endings, row, 3, end, rest, cost_from),
        ):
            cost_from[unsigned(start)] = cost
        if not endings[unsigned(row + _NEXT)]:
            cost_from[unsigned(end - 1)] = by_byte
            return end - i64(endings[unsigned(_ROW * token)])
        row = _ROW * i64(lattice.tokens[unsigned(row // 2 + _NEXT)])


class _Scratch(NamedTuple):
    """Room for the longest piece."""

    cost_to: Array
    cost_from: Array
    lasts: Array


@inline
def _trace(lattice: Lattice, longest: Array, length: int, scratch: _Scratch, path: Array, losses: Array) -> int:
    """Find each ending on the cheapest path, and how much more the cheapest path without that use of it costs.

    Every path covers a byte with exactly one token. So a path avoids a use just if another token covers its last
    byte. Going backwards, `cost_from` has been offered all of those when the use's end is reached, and no earlier one.
    The results are written to the end of `path` and `losses`, and where they start is returned.
    """
    cost_to, cost_from, lasts = scratch
    _find_costs(lattice, longest, length, cost_to[_NEAR:], lasts)
    end, free = _NEAR + length, len(path)
    cost_from[_NEAR:end], cost_from[end], reached, cheapest = _NEVER, 0, end, cost_to[end]
    while end > _NEAR:
        path[unsigned(free - 1)] = last = lasts[unsigned(end - _NEAR)]
        start = end - i64(lattice.endings[unsigned(last)])
        without = cost_from[unsigned(start)]
        reached = min(reached, _offer_endings(lattice, i64(longest[unsigned(end - _NEAR - 1)]), end, cost_from))
        with_token, cost_from[unsigned(start)], detour = cost_from[unsigned(start)], without, _NEVER
        for back in range(1, _NEAR + 1):
            detour = min(detour, cost_to[unsigned(end - back)] + cost_from[unsigned(end - back)])
        for place in range(reached, end - _NEAR):
            detour = min(detour, cost_to[unsigned(place)] + cost_from[unsigned(place)])
        losses[unsigned(free - 1)] = (detour - cheapest) // _STEP * (end - start > 1)  # A byte cannot be done without.
        cost_from[unsigned(start)] = with_token
        for inside in range(end - 1, start, -1):
            token = i64(longest[unsigned(inside - _NEAR - 1)])
            reached = min(reached, _offer_endings(lattice, token, inside, cost_from))
        end, free = start, free - 1
    return free


@kernel
def _trace_all(
    lattice: Lattice, longest: Array, offsets: Array, scratch: _Scratch, symbols: Array, losses: Array
) -> int:
    free = len(symbols)
    for k in range(len(offsets) - 2, -1, -1):
        symbols[free - 1] = SEPARATOR
        free = _trace(lattice, longest[offsets[k] :], offsets[k + 1] - offsets[k], scratch, symbols[: free - 1], losses)
    _name_endings(lattice, symbols[free:])
    return free


@kernel
def _tally(symbols: Array, losses: Array, counts: Array, tally: Array) -> None:
    """`counts` are the pieces'. The last row of `tally` takes the separators."""
    piece = 0
    for k in range(len(symbols)):
        prefetch(tally, symbols[min(k + _LOOKAHEAD, len(symbols) - 1)])
        tally[symbols[k], COUNT] += counts[unsigned(piece)]
        tally[symbols[k], LOSS] += counts[unsigned(piece)] * losses[k] if len(losses) else 0
        piece += symbols[k] == SEPARATOR


def tally_paths(lattice: Lattice, pieces: Strings, *, losses: bool, paths: bool) -> tuple[Array, Array]:
    """A row of (COUNT, LOSS) for each token, and the paths themselves, with a separator after each.

    Without `losses`, which take most of the time, that column is zero. Without `paths`, those are empty.
    """
    interner, numbers = distinct(pieces)
    own, tally, is_last = (
        interner.strings,
        np.zeros((len(lattice.tokens) // _COSTS + 1, 2), np.int64),
        np.ones(len(pieces), bool),
    )
    if losses:
        symbols, by_use = _paths_and_losses(lattice, own)
    else:
        symbols, by_use = encode(lattice, own, is_last), np.zeros(0, np.int64)
    _tally(symbols, by_use, interner.counts, tally)
    if not paths:
        return tally[:-1], symbols[:0]
    return tally[:-1], Spellings.of(symbols).spelled(numbers, is_last, len(pieces.data), separators=True).joined


def _paths_and_losses(lattice: Lattice, pieces: Strings) -> tuple[Array, Array]:
    size, places = len(pieces.data) + len(pieces), _NEAR + int(pieces.lengths.max(initial=0)) + 1
    symbols, losses = np.empty(size, np.int32), np.empty(size, np.int64)
    scratch = _Scratch(np.zeros(places, np.int64), np.full(places, _NEVER), np.empty(places, np.int32))
    free = _trace_all(lattice, longest_endings(lattice.states, pieces), pieces.offsets, scratch, symbols, losses)
    return symbols[free:], losses[free:]


@kernel
def count_common_pairs(symbols: Array, slots: Array, weight: int) -> None:
    """Count adjacent pairs in fixed memory. A slot is (left, right, count), and they number a power of two.

    Pairs that share a slot take a count from each other, and the commonest stays (the majority vote of Boyer and
    Moore). So a common pair's count is a little too low, and a rare pair may be missing.
    """
    mask = len(slots) - 1
    for k in range(len(symbols) - 1):
        ahead = min(k + 16, len(symbols) - 2)
        prefetch(slots, scramble(i64(symbols[ahead]) << 32 | i64(symbols[ahead + 1])) & mask)
        left, right = i64(symbols[k]), i64(symbols[k + 1])
        if min(left, right) >= 0:
            slot = unsigned(scramble(left << 32 | right) & mask)
            count = i64(slots[slot, 2]) + (weight if (slots[slot, 0] == left) & (slots[slot, 1] == right) else -weight)
            if count < 0:
                slots[slot, 0], slots[slot, 1] = left, right
            slots[slot, 2] = min(abs(count), (1 << 31) - 1)
