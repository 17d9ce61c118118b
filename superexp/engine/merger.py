"""Drives the merge step: sizes its arrays, builds its index, and lowers its floor when the guess was too high."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

import numpy as np

from superexp.engine import merge_step
from superexp.engine.interning import Interner
from superexp.engine.jit import Array
from superexp.engine.merge_list import NO_TOKEN, MergeList
from superexp.engine.pair_index import (
    PAIRS_USED,
    STALE,
    PairIndex,
    absorb,
    count_tokens,
    find_rightward,
    index_tokens,
    sort_positions,
)
from superexp.engine.pair_queue import PAIR_LEFT, PAIR_RIGHT, VETO, PairQueue, unweighed
from superexp.engine.pair_table import pair_table
from superexp.engine.strings import Strings, padded
from superexp.engine.symbols import Sequences, compact
from superexp.engine.vocabulary import LIVE, RESERVED, MergeConstraints, Vocabulary
from superexp.runtime.parallel import ordered_map

Convention = Literal["huggingface", "boundless"]
MergeWeight = Callable[[bytes, bytes], float]  # From the left and the right token to a number from 0 to 1.

_NARROW_POSITIONS = 1 << 32  # In a text up to this long, a position takes four bytes.
_SYMBOLS_PER_CALL = 1 << 21
_MOST_PARTS = 32  # Of the text while its index is built. Each has a counter for every token.
_SPARE_POSITIONS = 1 << 22  # More room means fewer rebuilds, and a small index can afford it.
_STEPS_PER_CALL = 4096
_ROWS_WEIGHED = 255  # Of the heap, at a time: to leave the kernel for each pair would take longer.
# k merges of a count of at least c need k * c symbols. On real text the last count is 10 to 100 times below that bound.
_FLOOR_MARGIN = 64


@dataclass(frozen=True, kw_only=True)
class MergeRule:
    """Which pair is merged next, and which tokens are deleted then."""

    convention: Convention = "huggingface"
    min_count: int = 2
    constraints: MergeConstraints = field(default_factory=MergeConstraints)
    tau: float | None = None
    deletion: Literal["bytes", "pair"] = "bytes"
    weight: MergeWeight | None = None
    # Whether the text was cut at pairs under `min_count` that may yet be merged. A lower score then ends the merging.
    text_is_cut: bool = False


def bytes_needed(symbols: int, size: int, rule: MergeRule) -> int:
    """An estimate of a `Merger`'s peak memory on so many symbols, those included."""
    position_bytes = 4 if symbols <= _NARROW_POSITIONS else 8
    if rule.tau is not None:
        return symbols * (24 + 4 * position_bytes) + 300 * size
    return symbols * (5 + 3 * position_bytes // 2) + 56 * min(symbols // 8, _FLOOR_MARGIN * size) + 300 * size


class Merger:
    """Continues `start` on `text`, which it overwrites, until `size` tokens exist. None will be `reserved`."""

    def __init__(
        self,
        text: Sequences,
        start: MergeList,
        size: int,
        rule: MergeRule,
        reserved: Sequence[bytes] = (),
        threads: int = 1,
    ) -> None:
        self._text, self._rule, self._start, self._threads = text, rule, start, threads
        self._revisable = rule.tau is not None
        self._steps = [start.steps]
        self._interner = Interner(len(start.tokens) + len(reserved) + min(size, len(text.symbols)))
        self._interner.add(Strings.of(start.tokens))
        reserved_ids = self._interner.add(Strings.of(reserved))
        none = np.zeros(0, np.int64)
        self._vocabulary = Vocabulary(self._interner.table, none, none, none.reshape(0, 2), none)
        self._fit_vocabulary()
        self._vocabulary.status[reserved_ids] = RESERVED
        self._vocabulary.status[start.live] = LIVE
        self._vocabulary.ranks[start.live] = np.arange(start.size)
        self._goal = merge_step.Goal(
            size=size,
            constraints=rule.constraints,
            tau=rule.tau or math.inf,
            deletion=merge_step.DELETION_KINDS[rule.deletion],
            byte_ids=start.byte_ids,
            progress=np.array([start.size, start.size]),
            to_delete=np.array([NO_TOKEN, NO_TOKEN]),
            floor_is_final=False,
        )
        self._tokens: list[bytes] = []  # The first of the interner's, for the weight.
        self._floor: int | None = rule.min_count if self._revisable else None
        self._pairs_room = len(text.symbols) // 8

    @property
    def size(self) -> int:
        """How many tokens exist now."""
        return int(self._goal.progress[merge_step.LIVE_TOKENS])

    @property
    def merges(self) -> MergeList:
        """The steps that it started from, and those learned so far."""
        return MergeList(self._interner.strings.to_bytes(), np.concatenate(self._steps), self._start.initial)

    def __iter__(self) -> Iterator[Array]:
        """Learn, and yield the new steps a few at a time."""
        index = None
        while self.size < self._goal.size or index is not None or (self._goal.to_delete != NO_TOKEN).any():
            index = index or self._build_index()
            steps, reason = self._advance(index)
            self._steps.append(steps)
            yield self._steps[-1]
            if reason == merge_step.SIZE_REACHED:
                return
            if reason == merge_step.QUEUE_EMPTY:
                if index.floor == self._rule.min_count:
                    return
                self._floor = max(self._rule.min_count, index.floor // 8)
            elif reason == merge_step.NO_ROOM_FOR_TOKEN:
                self._interner.reserve(len(self._interner), 2 * len(self._interner.table.data))
                self._fit_vocabulary()
            if reason != merge_step.PAUSED:
                index = None

    def _advance(self, index: PairIndex) -> tuple[Array, int]:
        """Some steps, and why there are no more."""
        goal = self._goal._replace(floor_is_final=index.floor == self._rule.min_count and not self._rule.text_is_cut)
        steps, taken = np.empty((_STEPS_PER_CALL, 5), np.int64), 0
        while True:
            more, reason = merge_step.advance(self._text, index, self._vocabulary, goal, steps[taken:])
            taken += more
            if reason != merge_step.WEIGHT_NEEDED:
                return steps[:taken].copy(), reason
            self._weigh(index.queue)

    def _weigh(self, queue: PairQueue) -> None:
        """Ask for the weights of the best pair, and of those that may soon be."""
        weight, tokens, pairs = self._rule.weight, self._tokens, unweighed(queue, _ROWS_WEIGHED)
        assert weight is not None
        if len(tokens) < len(self._interner):
            tokens += self._interner.strings_from(len(tokens)).to_bytes()
        parts = queue.pairs[pairs, PAIR_LEFT : PAIR_RIGHT + 1].tolist()
        queue.weights[pairs] = [weight(tokens[left], tokens[right]) or VETO for left, right in parts]

    def _fit_vocabulary(self) -> None:
        table = self._interner.table
        self._vocabulary = Vocabulary(table, *(padded(array, len(table.counts)) for array in self._vocabulary[1:]))

    def _build_index(self) -> PairIndex:
        if not self._revisable and len(self._steps) > 1:
            symbols, weights = self._text
            self._text = Sequences(symbols[: compact(symbols, weights)], weights)
        last = len(self._text.symbols) - 1  # It is a separator.
        parts = list(pairwise([*range(0, last, max(_SYMBOLS_PER_CALL, last // _MOST_PARTS)), last]))
        sizes, counts = np.zeros((len(parts), len(self._interner)), np.int64), self._vocabulary.counts
        counts[:] = 0
        for number, totals in enumerate(ordered_map(self._count_tokens, parts, self._threads)):
            sizes[number] = totals[:, 0]
            counts[: len(totals)] += totals[:, 1]
        if self._floor is None:
            guess = int(counts.sum()) // (_FLOOR_MARGIN * (self._goal.size - self.size))
            self._floor = max(self._rule.min_count, guess)
        while True:
            index = self._filled_index(parts, sizes, self._floor)
            if not index.state[STALE] and 2 * index.state[PAIRS_USED] <= len(index.queue.pairs):
                return index
            del index
            self._pairs_room = 4 * self._pairs_room + 1

    def _count_tokens(self, part: tuple[int, int]) -> Array:
        totals = np.zeros((len(self._interner) + 1, 2), np.int64)
        count_tokens(self._text, *part, self._revisable, totals)
        return totals[:-1]

    def _filled_index(self, parts: list[tuple[int, int]], sizes: Array, floor: int) -> PairIndex:
        """Sort the positions by token into the end of their array, and from there by pair into its start."""
        symbols, totals = self._text.symbols, sizes.sum(axis=0)
        indexed, commonest = int(totals.sum()), int(totals.max())
        room = 3 * indexed + commonest if self._revisable else indexed + max(commonest, indexed // 8)
        pairs = self._pairs_room + 4 * min(len(self._interner.table.counts) + 1, indexed + 1)
        index = self._empty_index(room + min(indexed // 4, _SPARE_POSITIONS) + (1 << 16), pairs, floor, len(symbols))
        bounds = len(index.positions) - indexed + np.append(0, np.cumsum(totals))
        cursors = bounds[:-1] + np.cumsum(sizes, axis=0) - sizes

        def sort(number: int) -> None:
            sort_positions(symbols, *parts[number], self._revisable, cursors[number], index.positions)

        def index_share(tokens: tuple[int, int]) -> PairIndex:
            own = bounds[tokens[0] : tokens[1] + 1]
            positions, sides = index.positions[own[0] : own[-1]], 1 + self._revisable
            neighbours = np.empty(len(positions), np.int32)
            find_rightward(symbols, positions, neighbours)
            part = self._empty_index(sides * len(positions), min(sides * len(positions), pairs), floor, 0)
            index_tokens(self._text, part, positions, own - own[0], tokens[0], neighbours)
            return part

        list(ordered_map(sort, range(len(parts)), self._threads))
        shares = np.unique(np.searchsorted(bounds, np.arange(bounds[0], bounds[-1], _SYMBOLS_PER_CALL // 2)))
        threads = 1 if self._revisable else self._threads  # Each part of a revisable index has a large table.
        for part in ordered_map(index_share, pairwise([*shares.tolist(), len(totals)]), threads):
            absorb(index, part)
        return index

    def _empty_index(self, room: int, pairs: int, floor: int, occurrences: int) -> PairIndex:
        """With `room` for so many positions, for so many `pairs`, and to merge so many `occurrences` of one."""
        # Arrays sized for the worst case cost nothing until their pages are written.
        vocabulary, table = self._vocabulary, self._interner.table
        rows = len(table.counts) + 1
        by_bytes = self._rule.convention == "boundless"
        position_type = np.uint32 if len(self._text.symbols) <= _NARROW_POSITIONS else np.int64
        heap, pair_rows = np.empty((pairs, 3), np.int64), np.empty((pairs, 4), np.int64)
        weights = np.zeros(0 if self._rule.weight is None else pairs)
        return PairIndex(
            positions=np.empty(room, position_type),
            queue=PairQueue(
                heap, np.zeros(1, np.int64), pair_rows, weights, by_bytes, table.data, table.offsets, vocabulary.ranks
            ),
            state=np.zeros(3, np.int64),
            floor=floor,
            overlaps_count=not by_bytes,
            revisable=self._revisable,
            latest=pair_table(pairs) if self._revisable else None,
            tally=np.zeros((rows, 2), np.int64),
            tallied=np.empty(rows + 1, np.int32),
            neighbours=np.empty((2, occurrences), np.int32),
            pair_positions=np.empty((2, occurrences), position_type),
        )
