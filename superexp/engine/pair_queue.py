"""A binary heap of pairs, best first: the highest score, then the convention's tie-break.

A pair's *score* is its count times its weight. That is at most 1, so a pair is queued under its count, and its weight
is needed only when it comes to the top.
"""

from typing import NamedTuple

import numpy as np

from superexp.engine.jit import Array, i64, inline, subkernel
from superexp.engine.vocabulary import compare_bytes

PAIR_LEFT, PAIR_RIGHT, PAIR_START, PAIR_SIZE = range(4)  # The columns of `PairQueue.pairs`.
_KEY, _TIE, _PAIR = range(3)  # The columns of `PairQueue.heap`.
_PREFIX_BYTES = 7
UNWEIGHED, VETO = 0.0, -1.0


class PairQueue(NamedTuple):
    """The pairs that may yet be merged. A *pair* is known by its row in `pairs`."""

    heap: Array  # Rows of (key of the score, tie-break, pair). A score is an upper bound: it may have fallen since.
    size: Array  # One element: the rows of `heap` in use.
    pairs: Array  # Rows of (left token, right token, start, size). The last two are a slice of the index's positions.
    weights: Array  # By pair: its weight, VETO in place of 0, or UNWEIGHED. Empty if all weights are 1.
    by_bytes: bool  # Ties go to the smallest bytes, or else to the smallest ids.
    token_data: Array
    token_offsets: Array
    token_ranks: Array


@inline
def key_of(score: float) -> int:
    """The bits of a float, which order positive ones as their values do."""
    return i64(np.float64(score).view(np.int64))


@inline
def _tie(queue: PairQueue, left: int, right: int) -> int:
    """The whole tie-break by ids, or the start of the one by bytes."""
    if not queue.by_bytes:
        return i64(queue.token_ranks[left] << 32 | queue.token_ranks[right])
    prefix, start, end = 0, queue.token_offsets[left], queue.token_offsets[left + 1]
    for position in range(start, start + _PREFIX_BYTES):
        prefix = prefix << 8 | (i64(queue.token_data[position]) if position < end else 0)
    return prefix


@inline
def _precedes(queue: PairQueue, key: int, tie: int, pair: int, row: int) -> bool:
    """Whether this entry is to be merged before the one in the heap's `row`."""
    heap, pairs, data, offsets = queue.heap, queue.pairs, queue.token_data, queue.token_offsets
    if key != heap[row, _KEY]:
        return bool(key > heap[row, _KEY])
    if tie != heap[row, _TIE]:
        return bool(tie < heap[row, _TIE])
    other = heap[row, _PAIR]
    order = compare_bytes(data, offsets, pairs[pair, PAIR_LEFT], pairs[other, PAIR_LEFT])
    return (order or compare_bytes(data, offsets, pairs[pair, PAIR_RIGHT], pairs[other, PAIR_RIGHT])) < 0


@inline
def _write(heap: Array, row: int, key: int, tie: int, pair: int) -> None:
    heap[row, _KEY], heap[row, _TIE], heap[row, _PAIR] = key, tie, pair


@inline
def _move(heap: Array, source: int, row: int) -> None:
    _write(heap, row, heap[source, _KEY], heap[source, _TIE], heap[source, _PAIR])


@subkernel
def push(queue: PairQueue, pair: int, count: int) -> None:
    """Add a pair whose row in `pairs` is written already."""
    _insert(queue, key_of(count), _tie(queue, queue.pairs[pair, PAIR_LEFT], queue.pairs[pair, PAIR_RIGHT]), pair)


@inline
def push_all(queue: PairQueue, heap: Array, first: int) -> None:
    """Add the `heap` of another queue, whose rows of `pairs` were copied here from row `first` on."""
    for row in range(len(heap)):
        _insert(queue, heap[row, _KEY], heap[row, _TIE], first + heap[row, _PAIR])


@inline
def _insert(queue: PairQueue, key: int, tie: int, pair: int) -> None:
    row = queue.size[0]
    queue.size[0] += 1
    while row and _precedes(queue, key, tie, pair, (row - 1) >> 1):
        _move(queue.heap, (row - 1) >> 1, row)
        row = (row - 1) >> 1
    _write(queue.heap, row, key, tie, pair)


@subkernel
def _replace_best(queue: PairQueue, key: int, tie: int, pair: int) -> None:
    heap, row, child = queue.heap, 0, 1
    while child < queue.size[0]:
        if child + 1 < queue.size[0]:
            child += _precedes(queue, heap[child + 1, _KEY], heap[child + 1, _TIE], heap[child + 1, _PAIR], child)
        if _precedes(queue, key, tie, pair, child):
            break
        _move(heap, child, row)
        row, child = child, 2 * child + 1
    _write(heap, row, key, tie, pair)


@inline
def peek_best(queue: PairQueue) -> tuple[int, int]:
    """The best pair, and the key under which it was queued."""
    return i64(queue.heap[0, _PAIR]), i64(queue.heap[0, _KEY])


@inline
def lower_best(queue: PairQueue, key: int) -> None:
    """Correct the best pair's key, which may give the first place to another."""
    _replace_best(queue, key, queue.heap[0, _TIE], queue.heap[0, _PAIR])


@inline
def drop_best(queue: PairQueue) -> None:
    """Take the best pair out of the queue."""
    queue.size[0] -= 1
    heap, last = queue.heap, queue.size[0]
    _replace_best(queue, heap[last, _KEY], heap[last, _TIE], heap[last, _PAIR])


def unweighed(queue: PairQueue, rows: int) -> Array:
    """Those of the pairs in the heap's first `rows` whose weight is not known yet."""
    pairs: Array = queue.heap[: min(rows, queue.size[0]), _PAIR]
    return pairs.compress(queue.weights[pairs] == UNWEIGHED)
