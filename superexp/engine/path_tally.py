"""How often each token is on the shortest paths through a text, what it saves there, and which neighbours it has."""

from typing import NamedTuple

import numpy as np

from superexp.engine.interning import distinct
from superexp.engine.jit import Array, i64, inline, kernel, prefetch, scramble, unsigned
from superexp.engine.matcher import longest_endings
from superexp.engine.shortest_path import BYTE, COSTS, NEXT, ROW, STEP, Lattice, encode, find_costs, name_endings
from superexp.engine.spelling import Spellings
from superexp.engine.strings import Strings
from superexp.engine.symbols import SEPARATOR

COUNT, LOSS = range(2)  # The columns of a tally.
MEMORY_PER_BYTE = 48  # Of the longest piece, to find its path and tally it.
_NEVER = 1 << 61
_NEAR = 8  # Few tokens are longer. The arrays of costs have so many elements before a piece's first.
_LOOKAHEAD = 16


@inline
def _offer(endings: Array, row: int, column: int, end: int, rest: int, cost_from: Array) -> tuple[int, int]:
    """Where an ending starts that stops at `end`, and the cost from there on if paths may take it."""
    start, cost = end - i64(endings[unsigned(row + column)]), i64(endings[unsigned(row + COSTS + column)]) - column
    return start, min(i64(cost_from[unsigned(start)]), rest + cost)


@inline
def _offer_endings(lattice: Lattice, token: int, end: int, cost_from: Array) -> int:
    """Let paths go on through `token` and its endings, which stop at `end`. Return where the longest starts."""
    endings, rest, row = lattice.endings, cost_from[unsigned(end)] + lattice.least_cost, ROW * token
    by_byte = min(cost_from[unsigned(end - 1)], rest + i64(endings[unsigned(row + COSTS + BYTE)]) - BYTE)
    while True:
        # All are read before any is written, or a repeated one would wait for itself. They number WIDTH.
        for start, cost in (
            _offer(endings, row, 0, end, rest, cost_from),
            _offer(endings, row, 1, end, rest, cost_from),
            _offer(endings, row, 2, end, rest, cost_from),
            _offer(endings, row, 3, end, rest, cost_from),
        ):
            cost_from[unsigned(start)] = cost
        if not endings[unsigned(row + NEXT)]:
            cost_from[unsigned(end - 1)] = by_byte
            return end - i64(endings[unsigned(ROW * token)])
        row = ROW * i64(lattice.tokens[unsigned(row // 2 + NEXT)])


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
    find_costs(lattice, longest, length, cost_to[_NEAR:], lasts)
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
        losses[unsigned(free - 1)] = (detour - cheapest) // STEP * (end - start > 1)  # A byte cannot be done without.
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
        symbols[free - 1], losses[free - 1] = SEPARATOR, 0
        free = _trace(lattice, longest[offsets[k] :], offsets[k + 1] - offsets[k], scratch, symbols[: free - 1], losses)
    name_endings(lattice, symbols[free:])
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

    Each distinct piece is searched once. Without `losses`, that column is zero; without `paths`, those are empty.
    """
    interner, numbers = distinct(pieces)
    own, is_last = interner.strings, np.ones(len(pieces), bool)
    tally = np.zeros((len(lattice.tokens) // COSTS + 1, 2), np.int64)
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
