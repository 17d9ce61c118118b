"""The merge step, and the deletions that may follow it."""

from typing import NamedTuple

from superexp.engine.interning import has_room
from superexp.engine.jit import Array, i64, inline, kernel, subkernel
from superexp.engine.merge_list import DELETE_TO_BYTES, DELETE_TO_PAIR, MERGE, NO_TOKEN
from superexp.engine.pair_index import (
    AT_THE_END,
    LEFTWARD,
    RIGHTWARD,
    STALE,
    PairIndex,
    add_noted_pairs,
    note_neighbours,
    recount,
    sides_from,
)
from superexp.engine.pair_queue import (
    PAIR_LEFT,
    PAIR_RIGHT,
    PAIR_SIZE,
    PAIR_START,
    UNWEIGHED,
    drop_best,
    key_of,
    lower_best,
    peek_best,
)
from superexp.engine.pair_table import ALONE, look_up
from superexp.engine.symbols import Sequences, join, place, prefetch_around, weight_at
from superexp.engine.vocabulary import ABSENT, LIVE, RESERVED, MergeConstraints, Vocabulary, add_token, token_length

PAUSED, SIZE_REACHED, QUEUE_EMPTY, INDEX_STALE, NO_ROOM_FOR_TOKEN, WEIGHT_NEEDED = range(6)  # Why `advance` returned.
LIVE_TOKENS, NEXT_RANK = range(2)  # The elements of `Goal.progress`.
DELETION_KINDS = {"bytes": DELETE_TO_BYTES, "pair": DELETE_TO_PAIR}
_POSITIONS_IN_CACHE = 64
_POSITIONS_PER_CALL = 1 << 22  # Python gets the control back this often, to show progress and to see signals.


class Goal(NamedTuple):
    """What to learn, and how far that has come."""

    size: int
    constraints: MergeConstraints
    tau: float  # Infinite for no deletions.
    deletion: int  # DELETE_TO_BYTES or DELETE_TO_PAIR
    byte_ids: Array
    progress: Array  # LIVE_TOKENS, NEXT_RANK
    to_delete: Array  # The last merge's left and right token, each while it waits to be deleted, or else NO_TOKEN.
    floor_is_final: bool  # Whether no pair under the floor may ever be merged, so that a lower score can be the best.


@inline
def _record(steps: Array, row: int, kind: int, left: int, right: int, token: int, count: int) -> None:
    steps[row, 0], steps[row, 1], steps[row, 2], steps[row, 3], steps[row, 4] = kind, left, right, token, count


@inline
def _replace(text: Sequences, index: PairIndex, pair: int, token: int) -> int:
    """Write `token` over the pair's occurrences, left to right, and return their weight. They were just recounted."""
    symbols, positions, pairs = text.symbols, index.positions, index.queue.pairs
    start = kept = noted = pairs[pair, PAIR_START]
    end, weight = start + pairs[pair, PAIR_SIZE], 0
    for k in range(start, end):
        prefetch_around(symbols, i64(positions[min(k + 16, end - 1)]))
        position = i64(positions[k])
        if symbols[position] >= 0:  # Not swallowed by the occurrence before, as in `aaa`.
            join(symbols, position, token)
            weight += weight_at(text.weights, position)
            positions[kept] = position
            kept += 1
        if kept - noted > _POSITIONS_IN_CACHE:  # The newest occurrence waits: its right neighbour may still be joined.
            note_neighbours(symbols, index, start, noted, kept - 1)
            noted = kept - 1
    note_neighbours(symbols, index, start, noted, kept)
    pairs[pair, PAIR_SIZE] = 0
    for side in sides_from(i64(LEFTWARD), index.revisable):
        # The merged pair's own slice is free now, and one side fits into it.
        add_noted_pairs(text, index, token, side, kept - start, start if side == LEFTWARD else AT_THE_END)
    return weight


@inline
def _is_used_up(vocabulary: Vocabulary, goal: Goal, part: int, count: int) -> bool:
    """PickyBPE's test: whether a merge of this `count` takes nearly all occurrences of one of its parts."""
    return token_length(vocabulary.table, part) > 1 and bool(count / vocabulary.counts[part] >= goal.tau)


@subkernel
def _merge(
    text: Sequences, index: PairIndex, vocabulary: Vocabulary, goal: Goal, pair: int, token: int, count: int
) -> None:
    left, right = index.queue.pairs[pair, PAIR_LEFT], index.queue.pairs[pair, PAIR_RIGHT]
    if vocabulary.status[token] == ABSENT:
        if not vocabulary.ranks[token]:  # It is made for the first time.
            vocabulary.parents[token, 0], vocabulary.parents[token, 1] = left, right
        vocabulary.status[token], vocabulary.ranks[token] = LIVE, goal.progress[NEXT_RANK]
        goal.progress[LIVE_TOKENS] += 1
        goal.progress[NEXT_RANK] += 1
    elif not index.revisable and vocabulary.counts[token]:
        index.state[STALE] = True  # A reused id: its old pairs gain occurrences.
    if index.revisable:
        goal.to_delete[0] = left if _is_used_up(vocabulary, goal, left, count) else NO_TOKEN
        goal.to_delete[1] = right if right != left and _is_used_up(vocabulary, goal, right, count) else NO_TOKEN
    weight = _replace(text, index, pair, token)
    vocabulary.counts[token] += weight
    if index.revisable:
        vocabulary.counts[left] -= weight
        vocabulary.counts[right] -= weight


@inline
def _part_at(vocabulary: Vocabulary, goal: Goal, token: int, offset: int) -> int:
    """The live token that takes over a deleted one's bytes from `offset` on."""
    if goal.deletion == DELETE_TO_BYTES:
        return i64(goal.byte_ids[vocabulary.table.data[vocabulary.table.offsets[token] + offset]])
    while vocabulary.status[token] != LIVE:
        left_length = token_length(vocabulary.table, vocabulary.parents[token, 0])
        in_right = i64(offset >= left_length)
        token, offset = vocabulary.parents[token, in_right], offset - in_right * left_length
    return token


@subkernel
def _delete(
    text: Sequences, index: PairIndex, latest: Array | None, vocabulary: Vocabulary, goal: Goal, token: int
) -> None:
    """Break up what is left of `token`. It covers one position a byte, for a revisable text is never compacted."""
    if latest is None:
        return
    vocabulary.status[token] = ABSENT
    goal.progress[LIVE_TOKENS] -= 1
    row, positions, pairs = look_up(latest, token, ALONE), index.positions, index.queue.pairs
    weight = recount(text, index, row) if row >= 0 else 0
    if not weight:
        return
    start, end = pairs[row, PAIR_START], pairs[row, PAIR_START] + pairs[row, PAIR_SIZE]
    vocabulary.counts[token] = pairs[row, PAIR_SIZE] = offset = i64(0)
    while offset < token_length(vocabulary.table, token):
        part = _part_at(vocabulary, goal, token, offset)
        length = token_length(vocabulary.table, part)
        for k in range(start, end):
            place(text.symbols, i64(positions[k]) + offset, i64(positions[k]) + offset + length, part)
        vocabulary.counts[part] += weight
        offset += length
    # Now that all neighbours are in place, move the positions along from part to part, and add each part's pairs.
    offset = 0
    while offset < token_length(vocabulary.table, token):
        part = i64(text.symbols[positions[start]])
        length = token_length(vocabulary.table, part)
        note_neighbours(text.symbols, index, start, start, end)
        for side in sides_from(i64(RIGHTWARD if offset else LEFTWARD), length > 1):  # A single byte is never deleted.
            add_noted_pairs(text, index, part, side, end - start, i64(AT_THE_END))
        for k in range(start, end):
            positions[k] += length
        offset += length


@kernel
def advance(text: Sequences, index: PairIndex, vocabulary: Vocabulary, goal: Goal, steps: Array) -> tuple[int, int]:
    """Take steps, written as the rows of a `MergeList`. Return their number, and why no more."""
    queue, table, to_delete = index.queue, vocabulary.table, goal.to_delete
    taken = work = 0
    counted, count = -1, 0  # The pair that was recounted last, unless a merge came after that.
    while taken < len(steps) and work < _POSITIONS_PER_CALL:
        if index.state[STALE]:
            return taken, INDEX_STALE
        first = 1 if to_delete[0] == NO_TOKEN else 0
        if to_delete[first] != NO_TOKEN:
            _delete(text, index, index.latest, vocabulary, goal, to_delete[first])
            _record(steps, taken, goal.deletion, NO_TOKEN, NO_TOKEN, to_delete[first], 0)
            taken, to_delete[first] = taken + 1, NO_TOKEN
            continue
        if goal.progress[LIVE_TOKENS] >= goal.size:
            return taken, SIZE_REACHED
        if not queue.size[0]:
            return taken, QUEUE_EMPTY
        pair, key = peek_best(queue)
        left, right = queue.pairs[pair, PAIR_LEFT], queue.pairs[pair, PAIR_RIGHT]
        work += queue.pairs[pair, PAIR_SIZE]
        if pair != counted:
            counted, count = pair, recount(text, index, pair)
        weight = queue.weights[pair] if len(queue.weights) else 1.0
        score = count * (1.0 if weight == UNWEIGHED else weight)
        if count < index.floor or score <= 0 or (score < index.floor and not goal.floor_is_final):
            drop_best(queue)
        elif key_of(score) < key:
            lower_best(queue, key_of(score))
        elif weight == UNWEIGHED:
            return taken, WEIGHT_NEEDED
        elif not has_room(table, 1, token_length(table, left) + token_length(table, right)):
            return taken, NO_ROOM_FOR_TOKEN
        else:
            drop_best(queue)
            token = add_token(table, goal.constraints, left, right)
            if token >= 0 and vocabulary.status[token] != RESERVED:
                _merge(text, index, vocabulary, goal, pair, token, count)
                _record(steps, taken, MERGE, left, right, token, count)
                taken, counted = taken + 1, -1
    return taken, PAUSED
