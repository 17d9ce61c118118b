"""The flat array of symbols that merges work on.

A *stretch* is a sequence of symbols that may merge; a SEPARATOR follows each. A token that covers several cells has
its id in the first and minus its span in the second and the last, and its other cells are negative too. Both
neighbours are therefore one step away, with no linked list.

Sequences that occur equally often lie together, most frequent first, and each such group starts on a block of 64
cells. `weights` has one entry a block; its last entry also serves all later blocks.
"""

from typing import NamedTuple

import numpy as np

from superexp._kernels.jit import Array, i64, inline, kernel, prefetch, unsigned
from superexp._kernels.strings import Strings

SEPARATOR = -1
_BLOCK_BITS = 6
_BLOCK = 1 << _BLOCK_BITS
_COPIED = 4


class Sequences(NamedTuple):
    """Training text as cells, with a wall at either end."""

    cells: Array
    weights: Array


@inline
def after(cells: Array, site: int) -> int:
    return site + max(1, -i64(cells[unsigned(site + 1)]))


@inline
def before(cells: Array, site: int) -> int:
    return site - max(1, -i64(cells[unsigned(site - 1)]))


@inline
def place(cells: Array, site: int, end: int, token: int) -> None:
    """Let `token` cover `cells[site:end]`, whose inner cells are negative already."""
    if end - site > 1:
        cells[site + 1] = cells[end - 1] = site - end
    cells[site] = token


@inline
def join(cells: Array, site: int, token: int) -> None:
    """Replace the symbol at `site` and the next by `token`."""
    second = after(cells, site)
    end = after(cells, second)
    cells[second] = site - end
    place(cells, site, end, token)


@inline
def prefetch_around(cells: Array, site: int) -> None:
    """A pair and its neighbours often lie in two lines of the processor's cache."""
    prefetch(cells, site - 4)
    prefetch(cells, site + 8)


@inline
def weight_at(weights: Array, site: int) -> int:
    return i64(weights[unsigned(min(site >> _BLOCK_BITS, len(weights) - 1))])


@kernel
def _lay_out(data: Array, offsets: Array, order: Array, starts: Array, byte_ids: Array, cells: Array) -> None:
    for k in range(len(order)):
        first, end = offsets[order[k]], offsets[order[k] + 1]
        for position in range(first, end):
            cells[starts[k] + position - first] = byte_ids[data[position]]


def lay_out(pieces: Strings, byte_ids: Array) -> Array:
    """The bytes of each piece, in order, with a wall after each."""
    cells, order = np.full(len(pieces.data) + len(pieces), SEPARATOR, np.int32), np.arange(len(pieces))
    _lay_out(pieces.data, pieces.offsets, order, pieces.offsets[:-1] + order, byte_ids, cells)
    return cells


def weighted_sequences(pieces: Strings, counts: Array, byte_ids: Array) -> Sequences:
    """The bytes of each piece, weighted by its count."""
    order = np.argsort(-counts)
    counts, spans = counts[order], pieces.lengths[order] + 1
    groups = np.flatnonzero(np.diff(counts, prepend=0))
    group_spans = np.add.reduceat(spans, groups)
    blocks = -(-group_spans // _BLOCK)
    spans[np.append(groups, len(order))[1:] - 1] += blocks * _BLOCK - group_spans
    cells = np.full(_BLOCK + spans.sum(), SEPARATOR, np.int32)
    _lay_out(pieces.data, pieces.offsets, order, _BLOCK + np.cumsum(spans) - spans, byte_ids, cells)
    blocks[-1:] = 1
    return Sequences(cells, np.append(0, np.repeat(counts[groups], blocks)))


@kernel
def compact(cells: Array, weights: Array) -> int:
    """Give every symbol one cell again, drop stretches of one symbol, and return the new length."""
    site = kept = 1
    weight = tail = weights[-1]
    while site < len(cells):
        if cells[site] == SEPARATOR:
            site += 1
            continue
        if cells[after(cells, site)] == SEPARATOR:
            site = after(cells, site)
            continue
        if weight_at(weights, site) != weight:
            weight = weight_at(weights, site)
            while kept % _BLOCK:
                cells[kept] = SEPARATOR
                kept += 1
        first = kept
        # Each symbol is its stretch's only non-negative cell up to the next, so no step needs a branch.
        while cells[site] != SEPARATOR:
            symbol = cells[site]
            cells[kept] = symbol
            kept += symbol >= 0
            site += 1
        cells[kept] = SEPARATOR
        for block in range(first >> _BLOCK_BITS, min((kept >> _BLOCK_BITS) + 1, len(weights))):
            weights[block] = weight
        kept += 1
    for block in range(((kept - 1) >> _BLOCK_BITS) + 1, len(weights)):
        weights[block] = tail
    return kept


@kernel
def _spelled_length(stream: Array, starts: Array) -> int:
    size = 0
    for k in range(len(stream)):
        piece = max(i64(stream[k]), ~i64(stream[k]))
        size += starts[piece + 1] - starts[piece] - (stream[k] >= 0)
    return size


@kernel
def _spell(stream: Array, spellings: Array, starts: Array, cells: Array) -> None:
    """Few pieces are longer than `_COPIED`. Copying that many whatever the length spares a branch."""
    size = 0
    for k in range(len(stream)):
        piece = max(i64(stream[k]), ~i64(stream[k]))
        first, length = starts[piece], starts[piece + 1] - starts[piece] - (stream[k] >= 0)
        for place in range(_COPIED):
            cells[unsigned(size + place)] = spellings[unsigned(first + place)]
        for place in range(_COPIED, length):
            cells[size + place] = spellings[first + place]
        size += length


def expand_pieces(stream: Array, ends: Array, spellings: Array, starts: Array) -> Array:
    """Replace each piece of `stream` by its symbols.

    Piece k is spelled `spellings[starts[k]:starts[k + 1]]`, which ends in a wall. That wall is kept only at the
    places `ends`, which the kernels know by a `~k`.
    """
    stream = stream.astype(np.int32)
    stream[ends] = ~stream[ends]
    cells = np.empty(_spelled_length(stream, starts) + _COPIED, np.int32)
    _spell(stream, np.pad(spellings, (0, _COPIED)), starts, cells)
    return cells[:-_COPIED]


@kernel
def drop_lone_symbols(cells: Array) -> int:
    """Keep the stretches of two or more one-cell symbols, with one wall after each, and return the new length."""
    kept = run = 0
    for site in range(len(cells)):
        cells[unsigned(kept)] = symbol = cells[site]
        kept += 1 if symbol >= 0 or run > 1 else -run
        run = run + 1 if symbol >= 0 else 0
    return kept


def sequence_starts(cells: Array) -> Array:
    """Where each stretch starts, and one past the last wall."""
    return np.append(0, np.flatnonzero(cells == SEPARATOR) + 1)


@kernel
def _find_ends(piece_offsets: Array, stretch_offsets: Array, ends: Array) -> None:
    piece = 0
    for k in range(len(ends)):
        while piece_offsets[unsigned(piece + 1)] != stretch_offsets[k + 1]:
            piece += 1
        ends[k] = piece


def last_pieces(pieces: Strings, stretches: Strings) -> Array:
    """The place of each piece that ends one of the non-empty `stretches` that they were cut from."""
    _find_ends(pieces.offsets, stretches.offsets, ends := np.empty(len(stretches), np.int32))
    return ends
