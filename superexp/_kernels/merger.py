"""Drives the merge step: sizes its arrays, builds its index, and lowers its floor when the guess was too high."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

import numpy as np

from superexp._kernels import merge_step
from superexp._kernels.interning import Interner, padded
from superexp._kernels.jit import Array
from superexp._kernels.merge_list import MergeList
from superexp._kernels.pair_index import (
    PAIRS_USED,
    STALE,
    PairIndex,
    file_tokens,
    find_rightward,
    sort_sites,
    take_census,
)
from superexp._kernels.pair_queue import PairQueue
from superexp._kernels.pair_table import pair_table
from superexp._kernels.strings import Strings
from superexp._kernels.symbols import Sequences, compact
from superexp._kernels.vocabulary import LIVE, RESERVED, Guards, Vocabulary
from superexp._runtime.parallel import ordered_map

Convention = Literal["huggingface", "boundless"]

_NARROW_SITES = 1 << 32  # Up to this many cells, a site takes four bytes.
_CELLS_PER_CALL = 1 << 21
_MOST_PARTS = 32  # Of the text while its index is built. Each has a counter for every token.
_SPARE_SITES = 1 << 22  # More room means fewer rebuilds, and a small index can afford it.
_STEPS_PER_CALL = 4096
# k merges of a count of at least c need k * c symbols. On real text the last count is 10 to 100 times below that bound.
_FLOOR_MARGIN = 64


@dataclass(frozen=True, kw_only=True)
class MergeRule:
    """Which pair is merged next, and which tokens are deleted then."""

    convention: Convention = "huggingface"
    min_count: int = 2
    guards: Guards = field(default_factory=Guards)
    tau: float | None = None
    deletion: Literal["bytes", "pair"] = "bytes"


def bytes_needed(cells: int, size: int, rule: MergeRule) -> int:
    """An estimate of a `Merger`'s peak memory, the cells included."""
    site = 4 if cells <= _NARROW_SITES else 8
    if rule.tau is not None:
        return cells * (24 + 4 * site) + 300 * size
    return cells * (5 + 3 * site // 2) + 56 * min(cells // 8, _FLOOR_MARGIN * size) + 300 * size


class Merger:
    """Continues `history` on `text`, which it overwrites, until `size` tokens exist. None will be `reserved`."""

    def __init__(
        self,
        text: Sequences,
        history: MergeList,
        size: int,
        rule: MergeRule,
        reserved: Sequence[bytes] = (),
        threads: int = 1,
    ) -> None:
        self._text, self._rule, self._start, self._threads = text, rule, history, threads
        self._revisable = rule.tau is not None
        self._steps = [history.steps]
        self._interner = Interner(len(history.tokens) + len(reserved) + min(size, len(text.cells)))
        self._interner.add(Strings.of(history.tokens))
        reserved_ids = self._interner.add(Strings.of(reserved))
        none = np.zeros(0, np.int64)
        self._lexicon = Vocabulary(self._interner.table, none, none, none.reshape(0, 2), none)
        self._fit_lexicon()
        self._lexicon.status[reserved_ids] = RESERVED
        self._lexicon.status[history.live] = LIVE
        self._lexicon.birth[history.live] = np.arange(history.size)
        progress = np.array([history.size, history.size, -1, -1])
        deletion = merge_step.DELETION_KINDS[rule.deletion]
        self._goal = merge_step.Goal(size, rule.guards, rule.tau or math.inf, deletion, history.byte_ids, progress)
        self._floor: int | None = rule.min_count if self._revisable else None
        self._pairs_room = len(text.cells) // 8

    @property
    def size(self) -> int:
        return int(self._goal.progress[merge_step.LIVE_TOKENS])

    @property
    def history(self) -> MergeList:
        return MergeList(self._interner.strings.to_bytes(), np.concatenate(self._steps), self._start.initial)

    def __iter__(self) -> Iterator[Array]:
        """Learn, and yield the new steps a few at a time."""
        index = None
        while self.size < self._goal.size or index is not None or self._goal.progress[-2:].max() >= 0:
            index = index or self._build_index()
            steps = np.empty((_STEPS_PER_CALL, 5), np.int64)
            taken, reason = merge_step.advance(self._text, index, self._lexicon, self._goal, steps)
            self._steps.append(steps[:taken].copy())
            yield self._steps[-1]
            if reason == merge_step.FULL or (reason == merge_step.DRY and index.floor == self._rule.min_count):
                return
            if reason == merge_step.DRY:
                self._floor = max(self._rule.min_count, index.floor // 8)
            elif reason == merge_step.LEXICON_FULL:
                self._interner.reserve(len(self._interner), 2 * len(self._interner.table.data))
                self._fit_lexicon()
            if reason != merge_step.PAUSED:
                index = None

    def _fit_lexicon(self) -> None:
        table = self._interner.table
        self._lexicon = Vocabulary(table, *(padded(array, len(table.counts)) for array in self._lexicon[1:]))

    def _build_index(self) -> PairIndex:
        if not self._revisable and len(self._steps) > 1:
            cells, weights = self._text
            self._text = Sequences(cells[: compact(cells, weights)], weights)
        last = len(self._text.cells) - 1  # It is a wall.
        parts = list(pairwise([*range(0, last, max(_CELLS_PER_CALL, last // _MOST_PARTS)), last]))
        sizes, occurrences = np.zeros((len(parts), len(self._interner)), np.int64), self._lexicon.occurrences
        occurrences[:] = 0
        for number, census in enumerate(ordered_map(self._census, parts, self._threads)):
            sizes[number] = census[:, 0]
            occurrences[: len(census)] += census[:, 1]
        if self._floor is None:
            guess = int(occurrences.sum()) // (_FLOOR_MARGIN * (self._goal.size - self.size))
            self._floor = max(self._rule.min_count, guess)
        while True:
            index = self._file(parts, sizes, self._floor)
            if not index.state[STALE] and 2 * index.state[PAIRS_USED] <= len(index.queue.pairs):
                return index
            del index
            self._pairs_room = 4 * self._pairs_room + 1

    def _census(self, part: tuple[int, int]) -> Array:
        census = np.zeros((len(self._interner) + 1, 2), np.int64)
        take_census(self._text, *part, self._revisable, census)
        return census[:-1]

    def _file(self, parts: list[tuple[int, int]], sizes: Array, floor: int) -> PairIndex:
        """Sort the sites by token into the end of the sites array, and file them from there into its start."""
        cells, totals = self._text.cells, sizes.sum(axis=0)
        symbols, commonest = int(totals.sum()), int(totals.max())
        room = 3 * symbols + commonest if self._revisable else symbols + max(commonest, symbols // 8)
        index = self._empty_index(room + min(symbols // 4, _SPARE_SITES) + (1 << 16), symbols, floor)
        bounds = len(index.sites) - symbols + np.append(0, np.cumsum(totals))
        cursors = bounds[:-1] + np.cumsum(sizes, axis=0) - sizes

        def sort(number: int) -> None:
            sort_sites(cells, *parts[number], self._revisable, cursors[number], index.sites)

        def look_right(tokens: tuple[int, int]) -> tuple[int, int, Array]:
            sites = index.sites[bounds[tokens[0]] : bounds[tokens[1]]]
            find_rightward(cells, sites, neighbours := np.empty(len(sites), np.int32))
            return *tokens, neighbours

        list(ordered_map(sort, range(len(parts)), self._threads))
        shares = np.unique(np.searchsorted(bounds, np.arange(bounds[0], bounds[-1], _CELLS_PER_CALL)))
        for share in ordered_map(look_right, pairwise([*shares.tolist(), len(totals)]), self._threads):
            file_tokens(self._text, index, bounds, *share)
        return index

    def _empty_index(self, sites: int, symbols: int, floor: int) -> PairIndex:
        # Arrays sized for the worst case cost nothing until their pages are written.
        vocabulary, table = self._lexicon, self._interner.table
        rows = len(table.counts) + 1
        pairs = self._pairs_room + 4 * min(rows, symbols + 1)
        by_bytes = self._rule.convention == "boundless"
        site = np.uint32 if len(self._text.cells) <= _NARROW_SITES else np.int64
        heap, records = np.empty((pairs, 3), np.int64), np.empty((pairs, 4), np.int64)
        return PairIndex(
            sites=np.empty(sites, site),
            queue=PairQueue(
                heap, np.zeros(1, np.int64), records, by_bytes, table.data, table.offsets, vocabulary.birth
            ),
            state=np.zeros(3, np.int64),
            floor=floor,
            overlaps_count=not by_bytes,
            revisable=self._revisable,
            records=pair_table(pairs if self._revisable else 0),
            tally=np.zeros((rows, 2), np.int64),
            met=np.empty(rows + 1, np.int32),
            neighbours=np.empty((2, len(self._text.cells)), np.int32),
            pair_sites=np.empty((2, len(self._text.cells)), site),
        )
