"""Applies merges to many short *runs* of symbols side by side. Each round takes the earliest merge of every run.

A merge waits for two look-ups in a table, and those of different runs overlap. No step needs a branch. But a run is
searched whole for each merge, so long ones are better served by `merge_buckets` or `apply_merges`.
"""

from collections.abc import Callable
from itertools import count
from typing import NamedTuple

import numpy as np

from superexp.engine.jit import Array, i64, inline, kernel, prefetch, unsigned
from superexp.engine.merge_list import LEFT, RIGHT, TOKEN, MergeList, is_last_listing
from superexp.engine.symbols import SEPARATOR
from superexp.engine.vectors import LANES, least_of

LONGEST_RUN = 1 << 13
_BLOCK_SYMBOLS = 1 << 9  # Their runs are merged together.
_ID_BITS = 24  # Of a token or a rank.
_NO_RANK = (1 << _ID_BITS) - 1
_KEY_BITS = 2 * _ID_BITS
_ODD = 0x9E3779B97F4B  # Multiplying by it scatters the keys, and keeps them distinct.
_KEPT, _FEWEST_BITS = (1 << 39) - 1, 13  # Which bits of a key its row holds, and how many give its place.
_SPREAD = 0x9E3779B1  # Scatters pairs over the links.
_NEVER = _NO_RANK << 32
_MERGED = SEPARATOR - 1


class Ranks(NamedTuple):
    """A merge list without deletions.

    A pair's row in `table` is one of the 8 from the place that its key's high bits give, so they are searched at once.
    The row holds the key's low 39 bits, and then the rank. The two sets of bits overlap enough to tell all keys apart.
    """

    table: Array
    shift: int  # From a key to its place.
    tokens: Array  # By rank.
    links: Array  # A bit for each hash of a pair: 0 only if no token can lie across it. A run ends there.


class _Scratch(NamedTuple):
    """Room for a block, and for the run that ends it."""

    symbols: Array  # A token lies at its first position, and the others are _MERGED.
    steps: Array  # By position: `rank << 32 | position`, of the merge that starts there.
    places: Array  # Of the pairs whose ranks are asked for,
    keys: Array  # and their keys.
    starts: Array  # Of the runs that are not finished,
    ends: Array
    earliest: Array  # and their next steps.
    befores: Array  # By position: those of the neighbours.
    afters: Array


def new_scratch() -> Array:
    """Room for one call at a time. It is one array, for each that a kernel is given adds to the time of a call."""
    return np.empty((len(_Scratch._fields), _BLOCK_SYMBOLS + LONGEST_RUN + 3 * LANES), np.int64)


@inline
def _ask(ranks: Ranks, scratch: _Scratch, asked: int, position: int, left: int, right: int) -> int:
    """Start to fetch a pair's rank, unless it has a separator. Return how many are asked for then."""
    key = ((int(left) << _ID_BITS) + int(right)) * _ODD & (1 << _KEY_BITS) - 1
    scratch.places[unsigned(asked)], scratch.keys[unsigned(asked)] = position, key
    scratch.steps[unsigned(position)] = _NEVER
    prefetch(ranks.table, key >> ranks.shift)
    prefetch(ranks.table, (key >> ranks.shift) + LANES - 1)
    return asked + ((left | right) >= 0)


@inline
def _merge_block(ranks: Ranks, scratch: _Scratch, asked: int) -> None:
    """`places` holds the positions of so many linked pairs."""
    symbols, steps, places, keys, starts, ends, earliest, befores, afters = scratch
    runs, last = 0, -1
    for k in range(asked):
        position = places[k]
        _ask(ranks, scratch, k, position, i64(symbols[unsigned(position)]), i64(symbols[unsigned(position + 1)]))
        befores[unsigned(position)], befores[unsigned(position + 1)] = position - 1, position
        afters[unsigned(position)], afters[unsigned(position + 1)] = position + 1, position + 2
        starts[unsigned(runs)] = position
        runs += position != last + 1
        ends[unsigned(runs - 1)], last = position + 1, position
    while runs:
        for k in range(asked):
            rank = least_of(ranks.table, keys[k] >> ranks.shift, LANES, _NO_RANK, (keys[k] & _KEPT) << _ID_BITS)
            steps[unsigned(places[k])] = rank << 32 | places[k]
        waiting, runs, asked = runs, 0, i64(0)
        for k in range(waiting):
            start, end = starts[k], ends[k]
            step = least_of(steps, start, end - start, _NEVER, 0)
            starts[unsigned(runs)], ends[unsigned(runs)], earliest[unsigned(runs)] = start, end, step
            runs += step < _NEVER
            prefetch(ranks.tokens, step >> 32 & (step - _NEVER) >> 63)
        for step in earliest[:runs]:
            position, token = step & 0xFFFF_FFFF, i64(ranks.tokens[unsigned(step >> 32)])
            previous, second = befores[unsigned(position)], afters[unsigned(position)]
            afters[unsigned(position)] = following = afters[unsigned(second)]
            befores[unsigned(following)], steps[unsigned(second)] = position, _NEVER
            symbols[unsigned(position)], symbols[unsigned(second)] = token, _MERGED
            asked = _ask(ranks, scratch, asked, previous, i64(symbols[unsigned(previous)]), token)
            asked = _ask(ranks, scratch, asked, position, token, i64(symbols[unsigned(following)]))


@kernel
def merge_runs(ranks: Ranks, rows: Array, sequences: Array) -> tuple[int, int]:
    """Merge in place, up to any run that is too long. Return how many symbols were written, and how many read."""
    scratch = _Scratch(rows[0], rows[1], rows[2], rows[3], rows[4], rows[5], rows[6], rows[7], rows[8])
    symbols, places, links = scratch.symbols, scratch.places, ranks.links
    symbols[0], written, read = SEPARATOR, 0, 0
    while read < len(sequences):
        size, pairs, left, is_linked = 0, i64(0), SEPARATOR, 0
        for right in sequences[read : read + _BLOCK_SYMBOLS + LONGEST_RUN]:
            link = left * _SPREAD + i64(right)
            is_linked = links[unsigned(link >> 6 & len(links) - 1)] >> (link & 63) & ((left | right) >= 0)
            symbols[unsigned(size + 1)], places[unsigned(pairs)] = right, size
            if size >= _BLOCK_SYMBOLS and not is_linked:
                break
            size, pairs, left = size + 1, pairs + is_linked, i64(right)
        if size == _BLOCK_SYMBOLS + LONGEST_RUN:
            break
        symbols[size + 1] = SEPARATOR
        _merge_block(ranks, scratch, pairs)
        for symbol in symbols[1 : size + 1]:
            sequences[unsigned(written)] = symbol
            written += symbol >= SEPARATOR
        read += size
    return written, read


def merge_in_runs(ranks: Ranks, symbols: Array, otherwise: Callable[[Array], Array]) -> Array:
    """Merge sequences that each end with a separator, in place. From a run that is too long on, `otherwise` does."""
    written, read = merge_runs(ranks, new_scratch(), symbols)
    return symbols[:written] if read == len(symbols) else np.append(symbols[:written], otherwise(symbols[read:]))


def links_of(symbols: Array) -> Array:
    """For `Ranks`: true of all the neighbours in these sequences, and of few other pairs."""
    lefts, rights = symbols[:-1].astype(np.int64), symbols[1:]
    pairs = (lefts * _SPREAD + rights)[(lefts | rights) >= 0]
    links = np.zeros(max(64, 16 << len(pairs).bit_length()), bool)
    links[pairs & len(links) - 1] = True
    return np.packbits(links, bitorder="little").view(np.int64)


def ranks_of(merges: MergeList, part: slice) -> Ranks:
    """This part of the steps, of which there must be fewer than 2**24 - 1. All pairs count as linked."""
    steps = merges.steps[part][is_last_listing(merges.steps)[part]]
    keys = ((steps[:, LEFT] << _ID_BITS) + steps[:, RIGHT]) * _ODD & (1 << _KEY_BITS) - 1
    ranks, order = np.argsort(keys), np.arange(len(keys))
    keys = keys[ranks]
    for bits in count(max(_FEWEST_BITS, (len(keys) * 3 // 2).bit_length())):
        homes = keys >> _KEY_BITS - bits
        rows = np.maximum.accumulate(homes - order) + order  # Each takes its home, or the next free row.
        if (rows - homes < LANES).all():
            break
    table = np.full((1 << bits) + 3 * LANES, _NO_RANK | _KEPT << _ID_BITS, np.int64)
    table[rows] = (keys & _KEPT) << _ID_BITS | ranks
    return Ranks(table, _KEY_BITS - bits, steps[:, TOKEN].astype(np.int32), np.full(1, -1, np.int64))
