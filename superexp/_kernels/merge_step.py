"""The merge step, and the deletions that may follow it."""

from typing import NamedTuple

from superexp._kernels.interning import has_room
from superexp._kernels.jit import Array, i64, inline, kernel, subkernel
from superexp._kernels.merge_list import DELETE_TO_BYTES, DELETE_TO_PAIR, MERGE
from superexp._kernels.pair_index import ITSELF, LEFTWARD, RIGHTWARD, STALE, PairIndex, file_side, look_around, recount
from superexp._kernels.pair_queue import COUNT, LEFT, PAIR, RIGHT, SIZE, START, drop_best, lower_best
from superexp._kernels.pair_table import ALONE, look_up
from superexp._kernels.symbols import SEPARATOR, Sequences, join, place, prefetch_around, weight_at
from superexp._kernels.vocabulary import ABSENT, LIVE, RESERVED, Guards, Vocabulary, add_token, token_length

PAUSED, FULL, DRY, INDEX_STALE, LEXICON_FULL = range(5)
LIVE_TOKENS, BIRTHS, DOOMED_LEFT, DOOMED_RIGHT = range(4)
_SITES_IN_CACHE = 64
_SITES_PER_CALL = 1 << 22  # Python gets the control back this often, to show progress and to see signals.


class Goal(NamedTuple):
    size: int
    guards: Guards
    tau: float  # Infinite for no deletions.
    deletion: int  # DELETE_TO_BYTES or DELETE_TO_PAIR
    byte_ids: Array
    progress: Array  # LIVE_TOKENS, BIRTHS, and the tokens waiting to be deleted (-1 for none).


@inline
def _record(steps: Array, row: int, kind: int, left: int, right: int, token: int, count: int) -> None:
    steps[row, 0], steps[row, 1], steps[row, 2], steps[row, 3], steps[row, 4] = kind, left, right, token, count


@inline
def _replace(text: Sequences, index: PairIndex, pair: int, token: int) -> int:
    """Write `token` over the pair's sites, left to right, and return their weight. They were just recounted."""
    cells, sites, pairs = text.cells, index.sites, index.queue.pairs
    start = kept = seen = pairs[pair, START]
    end, weight = start + pairs[pair, SIZE], 0
    for k in range(start, end):
        prefetch_around(cells, i64(sites[min(k + 16, end - 1)]))
        site = i64(sites[k])
        if cells[site] >= 0:  # Not swallowed by the site before, as in `aaa`.
            join(cells, site, token)
            weight += weight_at(text.weights, site)
            sites[kept] = site
            kept += 1
        if kept - seen > _SITES_IN_CACHE:  # The newest site's right neighbour may still be joined.
            look_around(cells, index, start, seen, kept - 1)
            seen = kept - 1
    look_around(cells, index, start, seen, kept)
    pairs[pair, SIZE] = 0
    for side in range(LEFTWARD, ITSELF + index.revisable):
        file_side(text, index, token, side, kept - start, start if side == LEFTWARD else -1)  # The old slice is free.
    return weight


@subkernel
def _merge(
    text: Sequences, index: PairIndex, vocabulary: Vocabulary, goal: Goal, pair: int, token: int, count: int
) -> None:
    left, right = index.queue.pairs[pair, LEFT], index.queue.pairs[pair, RIGHT]
    if vocabulary.status[token] == ABSENT:
        if not vocabulary.birth[token]:
            vocabulary.parents[token, 0], vocabulary.parents[token, 1] = left, right
        vocabulary.status[token], vocabulary.birth[token] = LIVE, goal.progress[BIRTHS]
        goal.progress[LIVE_TOKENS] += 1
        goal.progress[BIRTHS] += 1
    elif not index.revisable and vocabulary.occurrences[token]:
        index.state[STALE] = True  # A reused id: its old pairs gain sites.
    for place_in_line, part in ((DOOMED_LEFT, left), (DOOMED_RIGHT, right)):
        if (
            index.revisable
            and token_length(vocabulary.table, part) > 1
            and count / vocabulary.occurrences[part] >= goal.tau
        ):
            goal.progress[place_in_line] = part
    if left == right:
        goal.progress[DOOMED_RIGHT] = -1
    weight = _replace(text, index, pair, token)
    vocabulary.occurrences[token] += weight
    if index.revisable:
        vocabulary.occurrences[left] -= weight
        vocabulary.occurrences[right] -= weight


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
def _delete(text: Sequences, index: PairIndex, vocabulary: Vocabulary, goal: Goal, token: int) -> None:
    """Break up what is left of `token`. Its cells are its bytes: a revisable text is never compacted."""
    vocabulary.status[token] = ABSENT
    goal.progress[LIVE_TOKENS] -= 1
    record, sites, pairs = look_up(index.records, token, ALONE), index.sites, index.queue.pairs
    weight = recount(text, index, record) if record >= 0 else 0
    if not weight:
        return
    start, end = pairs[record, START], pairs[record, START] + pairs[record, SIZE]
    vocabulary.occurrences[token] = pairs[record, SIZE] = offset = i64(0)
    while offset < token_length(vocabulary.table, token):
        part = _part_at(vocabulary, goal, token, offset)
        length = token_length(vocabulary.table, part)
        for k in range(start, end):
            place(text.cells, i64(sites[k]) + offset, i64(sites[k]) + offset + length, part)
        vocabulary.occurrences[part] += weight
        offset += length
    # Now that all neighbours are in place, walk the sites from part to part.
    offset = 0
    while offset < token_length(vocabulary.table, token):
        part = i64(text.cells[sites[start]])
        length = token_length(vocabulary.table, part)
        look_around(text.cells, index, start, start, end)
        for side in range(RIGHTWARD if offset else LEFTWARD, ITSELF + (length > 1)):
            file_side(text, index, part, side, end - start, i64(-1))
        for k in range(start, end):
            sites[k] += length
        offset += length


@kernel
def advance(text: Sequences, index: PairIndex, vocabulary: Vocabulary, goal: Goal, steps: Array) -> tuple[int, int]:
    """Take steps, written as rows of (kind, left, right, token, count). Return their number, and why no more."""
    queue, progress = index.queue, goal.progress
    taken = work = 0
    verified = -1  # A pair whose count is known to be true.
    while taken < len(steps) and work < _SITES_PER_CALL:
        if index.state[STALE]:
            return taken, INDEX_STALE
        line = DOOMED_LEFT if progress[DOOMED_LEFT] >= 0 else DOOMED_RIGHT
        if progress[line] >= 0:
            _delete(text, index, vocabulary, goal, progress[line])
            _record(steps, taken, goal.deletion, SEPARATOR, SEPARATOR, progress[line], 0)
            taken, progress[line] = taken + 1, -1
            continue
        if progress[LIVE_TOKENS] >= goal.size:
            return taken, FULL
        if not queue.size[0]:
            return taken, DRY
        pair, count = queue.heap[0, PAIR], queue.heap[0, COUNT]
        left, right = queue.pairs[pair, LEFT], queue.pairs[pair, RIGHT]
        work += queue.pairs[pair, SIZE]
        true_count = count if pair == verified else recount(text, index, pair)
        if true_count < index.floor:
            drop_best(queue)
        elif true_count < count:
            lower_best(queue, true_count)
            verified = pair
        elif not has_room(
            vocabulary.table, token_length(vocabulary.table, left) + token_length(vocabulary.table, right)
        ):
            return taken, LEXICON_FULL
        else:
            drop_best(queue)
            token = add_token(vocabulary.table, goal.guards, left, right)
            if token >= 0 and vocabulary.status[token] != RESERVED:
                _merge(text, index, vocabulary, goal, pair, token, count)
                _record(steps, taken, MERGE, left, right, token, count)
                taken, verified = taken + 1, -1
    return taken, PAUSED


DELETION_KINDS = {"bytes": DELETE_TO_BYTES, "pair": DELETE_TO_PAIR}
