"""Where each pair of adjacent symbols occurs.

All occurrences of a pair appear when its newer token is made, so their positions are one ascending slice of a big
array, written once. Nothing is updated when a neighbouring merge destroys an occurrence: `recount` finds that out if
the pair ever tops the queue. Counts only fall, so a pair whose count is under the *floor* is never stored.

Deletions break that rule, for old pairs gain occurrences. An index for them is *revisable*: it stores every pair,
and the positions of every token as the pair (token, ALONE), and can find a pair's earlier row.

Whatever does not fit marks the index stale, and it is built anew from the symbols.
"""

from typing import NamedTuple

from superexp.engine.jit import Array, i64, inline, kernel, prefetch, subkernel
from superexp.engine.pair_queue import PAIR_LEFT, PAIR_RIGHT, PAIR_SIZE, PAIR_START, PairQueue, push, push_all
from superexp.engine.pair_table import ALONE, exchange
from superexp.engine.symbols import SEPARATOR, Sequences, after, before, prefetch_around, weight_at

POSITIONS_USED, PAIRS_USED, STALE = range(3)  # The elements of `PairIndex.state`.
LEFTWARD, RIGHTWARD, ITSELF = range(3)  # A token's sides: (neighbour, token), (token, neighbour), (token, ALONE).
AT_THE_END = -1  # As the place for new positions: after all others.
_LOOKAHEAD = 24  # Occurrences; about as many cache misses as a core keeps in flight.
_SIZE, _WEIGHT = range(2)  # The columns of `PairIndex.tally`,
_CURSOR = _SIZE  # the first of which holds where the next position goes, once slices are handed out.
_NOT_STORED = -1  # As a cursor.


class PairIndex(NamedTuple):
    """The positions of the pairs, and the queue that orders them."""

    positions: Array
    queue: PairQueue
    state: Array  # POSITIONS_USED, PAIRS_USED, STALE
    floor: int
    overlaps_count: bool  # Whether `aaa` holds (a, a) twice.
    revisable: bool
    # If revisable, a pair table that gives each pair's latest row in `queue.pairs`. The functions that only deletions
    # need take it as an argument of their own, for Numba compiles nothing behind a test of an argument that is None.
    latest: Array | None
    # Scratch for `_add_pairs`:
    tally: Array  # A row for each possible neighbour, zero between calls.
    tallied: Array  # The rows of `tally` that are in use.
    # What `note_neighbours` found, by side and by occurrence of the token:
    neighbours: Array
    pair_positions: Array  # Where the pair with that neighbour starts.


@subkernel
def recount(text: Sequences, index: PairIndex, pair: int) -> int:
    """Drop the positions where the pair no longer occurs, and return its true count."""
    symbols, positions, pairs = text.symbols, index.positions, index.queue.pairs
    left, right, start = pairs[pair, PAIR_LEFT], pairs[pair, PAIR_RIGHT], pairs[pair, PAIR_START]
    end, kept = start + pairs[pair, PAIR_SIZE], start
    count = overlapped = 0
    for k in range(start, min(start + _LOOKAHEAD, end)):
        prefetch_around(symbols, i64(positions[k]))
    for k in range(start, end):
        prefetch_around(symbols, i64(positions[min(k + _LOOKAHEAD, end - 1)]))
        position = i64(positions[k])
        # The position may now lie inside a token, where `after` can point anywhere ahead.
        second = min(after(symbols, position), len(symbols) - 1)
        occurs = (symbols[position] == left) & ((symbols[second] == right) | (right == ALONE))
        positions[kept] = position
        kept += occurs
        if left == right and not index.overlaps_count and occurs:
            occurs = position != overlapped
            overlapped = second * occurs
        count += weight_at(text.weights, position) * occurs
    pairs[pair, PAIR_SIZE] = kept - start
    return count


@inline
def note_neighbours(symbols: Array, index: PairIndex, start: int, first: int, last: int) -> None:
    """Note what lies beside `positions[first:last]`, which are some of one token's positions from `start` on."""
    for k in range(first, last):
        position = i64(index.positions[k])
        previous = before(symbols, position)
        index.pair_positions[LEFTWARD, k - start], index.pair_positions[RIGHTWARD, k - start] = previous, position
        # Two equal tokens are added once, as the first one's rightward pair.
        twin = symbols[previous] == symbols[position] and not index.revisable
        index.neighbours[LEFTWARD, k - start] = SEPARATOR if twin else symbols[previous]
        index.neighbours[RIGHTWARD, k - start] = symbols[after(symbols, position)]


@inline
def _tally_row(neighbours: Array, k: int, side: int) -> int:
    """Rows are shifted by one, so that separators are tallied without a branch. ITSELF needs just one row."""
    return 1 if side == ITSELF else i64(neighbours[k]) - SEPARATOR


@inline
def _pair_of(token: int, side: int, row: int) -> tuple[int, int]:
    neighbour = ALONE if side == ITSELF else row + SEPARATOR
    return (neighbour, token) if side == LEFTWARD else (token, neighbour)


@inline
def _tally_neighbours(weights: Array, index: PairIndex, side: int, positions: Array, neighbours: Array) -> int:
    """Add up the occurrences beside each neighbour, and return how many rows of the tally that took."""
    tally, used = index.tally, 0
    for k in range(len(positions)):
        index.tallied[used] = row = _tally_row(neighbours, k, side)
        used += tally[row, _SIZE] == 0
        tally[row, _SIZE] += 1
        tally[row, _WEIGHT] += weight_at(weights, i64(positions[k]))
    return used


@inline
def _hand_out_slices(index: PairIndex, token: int, side: int, rows: Array, free: int) -> None:
    """Give each tallied pair that is worth storing a row in `pairs`, and a slice of positions from `free` on."""
    tally, state, pairs = index.tally, index.state, index.queue.pairs
    for row in rows:
        size, count = tally[row, _SIZE], tally[row, _WEIGHT]
        tally[row, _CURSOR] = _NOT_STORED
        if row and (index.revisable or count >= index.floor):  # Row 0 is the separator's.
            pair = state[PAIRS_USED]
            state[PAIRS_USED] += 1
            pairs[pair, PAIR_LEFT], pairs[pair, PAIR_RIGHT] = _pair_of(token, side, i64(row))
            pairs[pair, PAIR_START], pairs[pair, PAIR_SIZE], tally[row, _CURSOR] = free, size, free
            free += size
            if not index.revisable:
                push(index.queue, pair, count)
    state[POSITIONS_USED] = max(state[POSITIONS_USED], free)


@inline
def _fill_slices(index: PairIndex, side: int, positions: Array, neighbours: Array) -> None:
    tally = index.tally
    for k in range(len(positions)):
        row = _tally_row(neighbours, k, side)
        if tally[row, _CURSOR] != _NOT_STORED:
            index.positions[tally[row, _CURSOR]] = positions[k]
            tally[row, _CURSOR] += 1


@subkernel
def _unite_with_earlier(text: Sequences, index: PairIndex, latest: Array | None, pair: int) -> int:
    """Unite the pair's new positions with those of its earlier row, and return its count."""
    if latest is None:
        return i64(0)
    positions, pairs = index.positions, index.queue.pairs
    earlier = exchange(latest, pairs[pair, PAIR_LEFT], pairs[pair, PAIR_RIGHT], pair)
    if earlier >= 0 and pairs[earlier, PAIR_SIZE]:
        old, new, start = pairs[earlier, PAIR_START], pairs[pair, PAIR_START], index.state[POSITIONS_USED]
        old_end, new_end, end = old + pairs[earlier, PAIR_SIZE], new + pairs[pair, PAIR_SIZE], start
        if start + pairs[earlier, PAIR_SIZE] + pairs[pair, PAIR_SIZE] > len(positions):
            index.state[STALE] = True
            return 0
        while old < old_end or new < new_end:
            old_position = i64(positions[old]) if old < old_end else len(text.symbols)
            new_position = i64(positions[new]) if new < new_end else len(text.symbols)
            positions[end] = min(old_position, new_position)
            old, new, end = old + (old_position <= new_position), new + (new_position <= old_position), end + 1
        pairs[pair, PAIR_START], pairs[pair, PAIR_SIZE], pairs[earlier, PAIR_SIZE] = start, end - start, 0
        index.state[POSITIONS_USED] = end
    return recount(text, index, pair)


@subkernel
def _add_pairs(
    text: Sequences, index: PairIndex, token: int, side: int, positions: Array, neighbours: Array, place: int
) -> None:
    """Store and queue the pairs that `token` makes with its `neighbours` on one side, which start at `positions`.

    This is a counting sort of the positions by neighbour, into `index.positions` from `place` on.
    """
    state, first_pair = index.state, index.state[PAIRS_USED]
    free = state[POSITIONS_USED] if place == AT_THE_END else place
    most_pairs = min(len(positions), len(index.tally))
    if free + len(positions) > len(index.positions) or first_pair + most_pairs > len(index.queue.pairs):
        state[STALE] = True
    if state[STALE]:
        return
    rows = index.tallied[: _tally_neighbours(text.weights, index, side, positions, neighbours)]
    _hand_out_slices(index, token, side, rows, free)
    _fill_slices(index, side, positions, neighbours)
    for row in rows:
        index.tally[row, _SIZE] = index.tally[row, _WEIGHT] = 0
    if index.revisable:  # The pairs may have older occurrences too, so their counts are known only now.
        for pair in range(first_pair, state[PAIRS_USED]):
            count = _unite_with_earlier(text, index, index.latest, pair)
            if side != ITSELF and count >= index.floor:
                push(index.queue, pair, count)


@subkernel
def add_noted_pairs(text: Sequences, index: PairIndex, token: int, side: int, size: int, place: int) -> None:
    """Store and queue one side of the `size` occurrences that `note_neighbours` has seen."""
    noted = LEFTWARD if side == LEFTWARD else RIGHTWARD
    _add_pairs(text, index, token, side, index.pair_positions[noted, :size], index.neighbours[noted], place)


@inline
def sides_from(first: int, with_itself: bool) -> range:
    """The sides from `first` on. ITSELF, the last, is among them only if asked for."""
    return range(first, ITSELF + 1 if with_itself else ITSELF)


# An index is built in four passes: count the positions of each token, sort them by token, look up what follows
# each, and sort each token's positions by that. Threads do the last in indexes of their own, to be absorbed.


@inline
def _is_indexed(symbols: Array, position: int, revisable: bool) -> bool:
    """An index is built on compacted symbols, unless it is revisable. A sequence's last symbol starts no pair."""
    return bool((symbols[position] >= 0) & (revisable | (symbols[position + 1] >= 0)))


@kernel
def count_tokens(text: Sequences, start: int, end: int, revisable: bool, totals: Array) -> None:
    """Add up, by token, the positions to index in `symbols[start:end]` and the weight of all its occurrences.

    The last row of `totals` takes what is no token.
    """
    for position in range(start, end):
        token = max(i64(text.symbols[position]), -1)
        totals[token, 0] += _is_indexed(text.symbols, position, revisable)
        totals[token, 1] += weight_at(text.weights, position)


@kernel
def sort_positions(symbols: Array, start: int, end: int, revisable: bool, cursors: Array, positions: Array) -> None:
    """One part of a counting sort of the positions by their token."""
    for position in range(start, end):
        if _is_indexed(symbols, position, revisable):
            positions[cursors[symbols[position]]] = position
            cursors[symbols[position]] += 1


@kernel
def find_rightward(symbols: Array, positions: Array, neighbours: Array) -> None:
    """Write the symbol that follows each of `positions`."""
    for k in range(len(positions)):
        prefetch(symbols, i64(positions[min(k + _LOOKAHEAD, len(positions) - 1)]))
        neighbours[k] = symbols[after(symbols, i64(positions[k]))]


@kernel
def index_tokens(
    text: Sequences, index: PairIndex, positions: Array, bounds: Array, first: int, rightward: Array
) -> None:
    """Store and queue the pairs that start with the tokens from `first` on, whose `positions` lie between `bounds`."""
    for k in range(len(bounds) - 1):
        own, neighbours = positions[bounds[k] : bounds[k + 1]], rightward[bounds[k] :]
        for side in sides_from(i64(RIGHTWARD), index.revisable):
            _add_pairs(text, index, first + k, side, own, neighbours, i64(AT_THE_END))


@kernel
def _enqueue(queue: PairQueue, latest: Array | None, first: int, last: int, heap: Array) -> None:
    for pair in range(first, last):
        if latest is not None:
            exchange(latest, queue.pairs[pair, PAIR_LEFT], queue.pairs[pair, PAIR_RIGHT], pair)
    push_all(queue, heap, first)


def absorb(index: PairIndex, part: PairIndex) -> None:
    """Add all the pairs of another index of the same text."""
    (start, first, _), (end, last, is_stale) = index.state.tolist(), (index.state + part.state).tolist()
    if is_stale or end > len(index.positions) or last > len(index.queue.pairs):
        index.state[STALE] = True
        return
    index.positions[start:end] = part.positions[: end - start]
    index.queue.pairs[first:last] = part.queue.pairs[: last - first]
    index.queue.pairs[first:last, PAIR_START] += start
    index.state[:STALE] = end, last
    _enqueue(index.queue, index.latest, first, last, part.queue.heap[: part.queue.size[0]])
