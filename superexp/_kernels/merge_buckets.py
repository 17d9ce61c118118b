"""Applies merges to a block of text as training made them: one merge at a time, at all its occurrences.

Each merge has a *bucket* of the positions where its pair may occur. All of a pair's occurrences appear when its newer
token is made, so a bucket is filled once, in order. That needs no queue and no hash table, and few branches. But every
bucket is visited, so a sentence or two is better served by `apply_merges`.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from superexp._kernels.jit import Array, i64, inline, kernel, unsigned
from superexp._kernels.merge_list import COUNT, LEFT, RIGHT, MergeList
from superexp._kernels.strings import Strings
from superexp._kernels.symbols import SEPARATOR, after, before, join

_BLOCK_BYTES = 1 << 17  # Enough to repay the visit to every bucket, and little enough for the processor's cache.
_NO_MERGE = 0  # As a rank. True ranks start at 1.
_OUT_OF_ORDER = -1
_SIZE, _END = range(2)  # The columns of `_Scratch.buckets`.


class MergePlan(NamedTuple):
    """A merge list by rank. A token's *sequels* are its merges with the tokens that can exist when it is made."""

    pairs: Array  # By rank: (left, right, token).
    byte_ids: Array
    byte_pairs: Array  # At `first << 8 | second`: the rank of the merge of two bytes.
    byte_ranks: Array  # Those ranks, each once.
    sequels: Array  # Rows of (`_beside` the neighbour, rank).
    sequel_starts: Array  # By token. Each token's sequels are in the order of their ranks.


class _Scratch(NamedTuple):
    symbols: Array  # Laid out as in symbols.py.
    positions: Array  # The buckets' slices.
    buckets: Array  # By rank: (size, end of its slice). Sizes are zero between blocks.
    sequel_ranks: Array  # At `_beside`: the current merge's sequels, and _NO_MERGE elsewhere.
    found: Array  # Rows of (rank, position) that are on their way into buckets.


@inline
def _beside(neighbour: int, on_right: int) -> int:
    """A place for each token, and for the separator, on either side."""
    return 2 * (neighbour - SEPARATOR) + on_right


@inline
def _find(scratch: _Scratch, size: int, rank: int, position: int) -> int:
    """Add a row to the `size` in `found` unless there is no merge, and return the new size."""
    scratch.found[unsigned(size), 0], scratch.found[unsigned(size), 1] = rank, position
    return size + (rank != _NO_MERGE)


@inline
def _fill_buckets(scratch: _Scratch, size: int, ranks: Array, used: int) -> int:
    """Sort what was found into the buckets of `ranks`, from `positions[used]` on. Return how many are used then."""
    found, buckets = scratch.found, scratch.buckets
    for k in range(size):
        buckets[unsigned(found[k, 0]), _SIZE] += 1
    for rank in ranks:
        buckets[unsigned(rank), _END] = used
        used += i64(buckets[unsigned(rank), _SIZE])
    for k in range(size):
        scratch.positions[unsigned(buckets[unsigned(found[k, 0]), _END])] = found[k, 1]
        buckets[unsigned(found[k, 0]), _END] += 1
    return used


@inline
def _lay_out(plan: MergePlan, scratch: _Scratch, data: Array, offsets: Array) -> tuple[int, int]:
    """Write the pieces' bytes as symbols, and find their pairs. Return how many there are of each."""
    symbols, position, size = scratch.symbols, 0, 0
    symbols[0] = SEPARATOR
    for k in range(len(offsets) - 1):
        pair, position = i64(data[offsets[k]]), position + 1
        symbols[position] = plan.byte_ids[pair]
        for byte in data[offsets[k] + 1 : offsets[k + 1]]:
            pair = (pair << 8 | i64(byte)) & 0xFFFF
            size, position = _find(scratch, size, i64(plan.byte_pairs[unsigned(pair)]), position), position + 1
            symbols[unsigned(position)] = plan.byte_ids[byte]
        position += 1
        symbols[position] = SEPARATOR
    return position + 1, size


@inline
def _merge_bucket(plan: MergePlan, symbols: Array, rank: int, positions: Array) -> int:
    """Merge the pair where it still occurs. Those positions move to the front, and their number is returned."""
    left, right, token = plan.pairs[rank, 0], plan.pairs[rank, 1], plan.pairs[rank, 2]
    occurring = merged = 0
    for k in range(len(positions)):
        positions[unsigned(occurring)] = position = i64(positions[k])
        # The position may now lie inside a token, where `after` can point anywhere ahead.
        second = min(after(symbols, position), len(symbols) - 1)
        occurring += (symbols[unsigned(position)] == left) & (symbols[unsigned(second)] == right)
    for k in range(occurring):
        position = i64(positions[k])
        if symbols[unsigned(position)] >= 0:  # Not swallowed by the occurrence before, as in `aaa`.
            join(symbols, position, token)
            positions[unsigned(merged)] = position
            merged += 1
    return merged


@inline
def _find_sequels(scratch: _Scratch, sequels: Array, positions: Array) -> int:
    """Find the pairs that the new tokens at `positions` make with their neighbours, and return their number."""
    symbols, ranks, size = scratch.symbols, scratch.sequel_ranks, 0
    for k in range(len(sequels)):
        ranks[unsigned(sequels[k, 0])] = sequels[k, 1]
    for k in range(len(positions)):
        position = i64(positions[k])
        previous, following = before(symbols, position), after(symbols, position)
        size = _find(scratch, size, i64(ranks[unsigned(_beside(i64(symbols[unsigned(previous)]), 0))]), previous)
        size = _find(scratch, size, i64(ranks[unsigned(_beside(i64(symbols[unsigned(following)]), 1))]), position)
    for k in range(len(sequels)):
        ranks[unsigned(sequels[k, 0])] = _NO_MERGE
    return size


@inline
def _has_missed_its_turn(buckets: Array, ranks: Array, now: int) -> bool:
    """Whether one of these ascending `ranks` has passed, though there is something in its bucket."""
    for rank in ranks:
        if rank > now or buckets[rank, _SIZE]:
            return bool(rank <= now)
    return False


@kernel
def _merge_block(plan: MergePlan, scratch: _Scratch, data: Array, offsets: Array, encodings: Array) -> int:
    """Write the tokens of each piece and a separator, and return how many symbols that makes, or _OUT_OF_ORDER."""
    length, found = _lay_out(plan, scratch, data, offsets)
    used, buckets = _fill_buckets(scratch, found, plan.byte_ranks, i64(0)), scratch.buckets
    for rank in range(1, len(buckets)):
        if not buckets[rank, _SIZE]:
            continue
        positions = scratch.positions[buckets[rank, _END] - buckets[rank, _SIZE] : buckets[rank, _END]]
        buckets[rank, _SIZE] = 0
        merged = _merge_bucket(plan, scratch.symbols, rank, positions)
        token = plan.pairs[rank, 2]
        sequels = plan.sequels[plan.sequel_starts[token] : plan.sequel_starts[token + 1]]
        if merged and len(sequels):
            used = _fill_buckets(scratch, _find_sequels(scratch, sequels, positions[:merged]), sequels[:, 1], used)
            if _has_missed_its_turn(buckets, sequels[:, 1], rank):
                return _OUT_OF_ORDER
    size = 0
    for symbol in scratch.symbols[1:length]:
        encodings[unsigned(size)] = symbol
        size += symbol >= SEPARATOR
    return size


def _merge_pieces(plan: MergePlan, pieces: Strings) -> Array | None:
    bounds = np.searchsorted(pieces.offsets, np.arange(0, len(pieces.data), _BLOCK_BYTES))
    blocks = [pieces.offsets[first : last + 1] for first, last in pairwise([*np.unique(bounds).tolist(), len(pieces)])]
    room = max((int(offsets[-1] - offsets[0]) + len(offsets) for offsets in blocks), default=0) + 1
    scratch = _Scratch(
        symbols=np.empty(room, np.int32),
        positions=np.empty(3 * room, np.int32),  # A merge takes one symbol away, and makes at most two pairs.
        buckets=np.zeros((len(plan.pairs), 2), np.int32),
        sequel_ranks=np.zeros(2 * len(plan.sequel_starts), np.int32),
        found=np.empty((room, 2), np.int32),
    )
    encodings, size = np.empty(len(pieces.data) + len(pieces) + 1, np.int32), 0
    for offsets in blocks:
        if (written := _merge_block(plan, scratch, pieces.data, offsets, encodings[size:])) == _OUT_OF_ORDER:
            return None
        size += written
    return encodings[:size]


def merge_in_buckets(plan: MergePlan, pieces: Strings) -> Array:
    """The tokens of each piece, and a separator. No piece may be empty."""
    encodings = _merge_pieces(plan, pieces)
    assert encodings is not None, "plan_of has ruled that out"
    return encodings


def plan_of(merges: MergeList) -> MergePlan | None:
    """The plan of a list of merges. None if it deletes, or if a merge can apply to a token that a later one makes."""
    if merges.deletes:
        return None
    # A pair that is listed twice has its last rank, as in `tokenizers`.
    backwards = merges.steps[::-1]
    kept = np.unique(backwards[:, LEFT] << 32 | backwards[:, RIGHT], return_index=True)[1]
    pairs = backwards[np.sort(kept)[::-1], LEFT:COUNT]
    (lefts, rights, tokens), ranks, vocab = pairs.T, np.arange(1, len(pairs) + 1), len(merges.tokens)
    # Several merges may be listed for one token, though only one of them can ever apply. A byte is made at 0.
    first_made, last_made = np.full(vocab, len(pairs) + 1), np.zeros(vocab, np.int64)
    first_made[merges.byte_ids] = 0
    np.minimum.at(first_made, tokens, ranks)
    np.maximum.at(last_made, tokens, ranks)
    of_bytes = first_made[lefts] + first_made[rights] == 0
    byte_values, byte_pairs = np.zeros(vocab, np.int64), np.full(1 << 16, _NO_MERGE, np.int32)
    byte_values[merges.byte_ids] = np.arange(256)
    byte_pairs[byte_values[lefts[of_bytes]] << 8 | byte_values[rights[of_bytes]]] = ranks[of_bytes]
    follows_left = ~of_bytes & (last_made[lefts] >= first_made[rights])
    follows_right = ~of_bytes & (last_made[rights] >= first_made[lefts]) & (lefts != rights)
    sequels = np.r_[  # Rows of (token, `_beside` its neighbour, rank).
        np.c_[lefts, 2 * (rights - SEPARATOR) + 1, ranks][follows_left],
        np.c_[rights, 2 * (lefts - SEPARATOR), ranks][follows_right],
    ]
    sequels = sequels[np.lexsort((sequels[:, 2], sequels[:, 0]))]
    by_rank = np.r_[np.zeros((1, 3), np.int64), pairs]
    starts = np.searchsorted(sequels[:, 0], np.arange(vocab + 1))
    tables = by_rank, merges.byte_ids, byte_pairs, ranks[of_bytes], sequels[:, 1:], starts
    plan = MergePlan(*(np.ascontiguousarray(table, np.int32) for table in tables))
    # If a merge can apply out of order anywhere, it does so on its own token's bytes.
    doubtful = np.unique(tokens[ranks < np.maximum(last_made[lefts], last_made[rights])]).tolist()
    return None if _merge_pieces(plan, Strings.of([merges.tokens[token] for token in doubtful])) is None else plan
