"""A binary heap of pairs, best first: the highest count, then the convention's tie-break."""

from typing import NamedTuple

from superexp._kernels.jit import Array, i64, inline, subkernel
from superexp._kernels.vocabulary import compare_bytes

COUNT, _TIE, PAIR = range(3)
LEFT, RIGHT, START, SIZE = range(4)
_PREFIX_BYTES = 7


class PairQueue(NamedTuple):
    heap: Array  # Rows of (COUNT, _TIE, PAIR). A count is an upper bound: the truth may have fallen since.
    size: Array  # One element.
    pairs: Array  # Rows of (LEFT, RIGHT, START, SIZE); the last two are a slice of the index's sites.
    by_bytes: bool  # Ties go to the smallest bytes, or else to the smallest ids.
    token_data: Array
    token_offsets: Array
    birth: Array


@inline
def _tie(queue: PairQueue, left: int, right: int) -> int:
    """The whole tie-break by ids, or the start of the one by bytes."""
    if not queue.by_bytes:
        return i64(queue.birth[left] << 32 | queue.birth[right])
    prefix, start, end = 0, queue.token_offsets[left], queue.token_offsets[left + 1]
    for position in range(start, start + _PREFIX_BYTES):
        prefix = prefix << 8 | (i64(queue.token_data[position]) if position < end else 0)
    return prefix


@inline
def _beats(queue: PairQueue, count: int, tie: int, pair: int, row: int) -> bool:
    heap, pairs, data, offsets = queue.heap, queue.pairs, queue.token_data, queue.token_offsets
    if count != heap[row, COUNT]:
        return bool(count > heap[row, COUNT])
    if tie != heap[row, _TIE]:
        return bool(tie < heap[row, _TIE])
    other = heap[row, PAIR]
    order = compare_bytes(data, offsets, pairs[pair, LEFT], pairs[other, LEFT])
    return (order or compare_bytes(data, offsets, pairs[pair, RIGHT], pairs[other, RIGHT])) < 0


@inline
def _write(heap: Array, row: int, count: int, tie: int, pair: int) -> None:
    heap[row, COUNT], heap[row, _TIE], heap[row, PAIR] = count, tie, pair


@inline
def _move(heap: Array, source: int, row: int) -> None:
    _write(heap, row, heap[source, COUNT], heap[source, _TIE], heap[source, PAIR])


@subkernel
def push(queue: PairQueue, pair: int, count: int) -> None:
    tie, row = _tie(queue, queue.pairs[pair, LEFT], queue.pairs[pair, RIGHT]), queue.size[0]
    queue.size[0] += 1
    while row and _beats(queue, count, tie, pair, (row - 1) >> 1):
        _move(queue.heap, (row - 1) >> 1, row)
        row = (row - 1) >> 1
    _write(queue.heap, row, count, tie, pair)


@subkernel
def _sink(queue: PairQueue, count: int, tie: int, pair: int) -> None:
    """Put this entry in place of the best one."""
    heap, row, child = queue.heap, 0, 1
    while child < queue.size[0]:
        if child + 1 < queue.size[0]:
            child += _beats(queue, heap[child + 1, COUNT], heap[child + 1, _TIE], heap[child + 1, PAIR], child)
        if _beats(queue, count, tie, pair, child):
            break
        _move(heap, child, row)
        row, child = child, 2 * child + 1
    _write(heap, row, count, tie, pair)


@inline
def lower_best(queue: PairQueue, count: int) -> None:
    _sink(queue, count, queue.heap[0, _TIE], queue.heap[0, PAIR])


@inline
def drop_best(queue: PairQueue) -> None:
    queue.size[0] -= 1
    heap, last = queue.heap, queue.size[0]
    _sink(queue, heap[last, COUNT], heap[last, _TIE], heap[last, PAIR])
