"""Merges a text that is too large to hold, by holding only what the next merges can touch.

A round shrinks the text at some floor, and merges until the best count falls below that floor. If tokens are still
missing, the round's merges are applied to the text on disk, and the next round has a lower floor.

Why a round is exact: suppose that every token stands for just one run of the round's first symbols. Then a pair of
tokens always meets at the same pair of those symbols, and is no commoner than that. So a pair that reaches the floor is
never cut and has its true count, as have all that tie with it; and a pair that is cut could not have been chosen.
A weight on merges only lowers scores, so the same holds as long as the best score reaches the floor.

The supposition fails only when a merge makes a token that occurs already, as when the pretokens `a` and `b` are merged
and `ab` is a pretoken too. So each merge is checked, and from such a one on the text is cut no more.
"""

from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np

from superexp.algorithms.training.blocks import Blocks, joined
from superexp.algorithms.training.repeats import CutBlock, WeightedSequences
from superexp.algorithms.training.shrinking import PairCounts, counting_tables
from superexp.corpus.resources import Resources, Stage
from superexp.engine.jit import Array
from superexp.engine.merge_list import TOKEN, MergeList
from superexp.engine.merger import Merger, MergeRule, bytes_needed
from superexp.engine.symbols import Sequences
from superexp.runtime.memory import release_unused

_SMALL_TEXT = 1 << 23  # In symbols. Shrinking would not repay its passes.
_FEWEST_COUNTERS, _COUNTERS_PER_MERGE = (1 << 22) - 1, 32
_PAIRS_PER_MERGE = 3  # On real text the last of k merges is about as common as the pair that ranks 2 k now.
_FLOOR_FALL = 4  # From round to round, at least.
# Among few tokens no pair is rare. So an early round takes a floor that cuts a share of them anyway, and adds tokens.
# That costs time, and is for texts that are large or do not fit.
_FEW_TOKENS, _LARGE_TEXT, _EARLY_ROUNDS, _EARLY_SHARE_KEPT = 1024, 10**8, 2, 0.8


class Rounds:
    """Gives the steps that a `Merger` would give on all of `blocks`, and has its `merges` and `size`."""

    def __init__(
        self,
        blocks: Blocks,
        start: MergeList,
        size: int,
        rule: MergeRule,
        reserved: Sequence[bytes],
        resources: Resources,
        stage: Stage,
    ) -> None:
        self._blocks, self._goal, self._rule, self._reserved = blocks, size, rule, reserved
        self._resources, self._stage = resources, stage
        self.merges, self.size = start, start.size

    def __iter__(self) -> Iterator[Array]:
        """Learn, and yield the new steps a few at a time."""
        may_cut, floor = self._rule.tau is None and self._blocks.symbols > _SMALL_TEXT, 1 << 62
        for number in count():
            if not may_cut:
                yield from self._merge(self._whole_text(), self._rule.min_count, check=False)
                return
            done = len(self.merges.steps)
            text, floor = self._shrunk_text(floor // _FLOOR_FALL, early=number < _EARLY_ROUNDS)
            may_cut = yield from self._merge(text, floor, check=True)
            del text
            if self.size >= self._goal or (may_cut and floor == self._rule.min_count):
                return
            steps = self.merges.steps[done:]
            if len(steps):
                self._blocks = self._blocks.merged(replace(self.merges, steps=steps), self._resources.threads)

    def _bytes_needed(self, symbols: int) -> int:
        return bytes_needed(symbols, self._goal - self.size, self._rule)

    def _whole_text(self) -> Sequences:
        release_unused()
        self._resources.require(self._bytes_needed(self._blocks.symbols), self._stage)
        return self._blocks.gathered(self._resources.threads)

    def _guess_floor(self, descending: Array, *, early: bool) -> int:
        """From the counts of the pairs, commonest first."""
        rank = int(_PAIRS_PER_MERGE * (self._goal - self.size))
        symbols = self._blocks.symbols
        large = symbols > _LARGE_TEXT or not self._resources.has_room(self._bytes_needed(symbols))
        if early and large and self.size < _FEW_TOKENS and len(descending):
            totals = np.cumsum(descending, dtype=np.int64)
            rank = min(rank, int(np.searchsorted(totals, _EARLY_SHARE_KEPT * totals[-1])))
        return int(descending[rank]) if rank < len(descending) else 0

    def _shrunk_text(self, highest_floor: int, *, early: bool) -> tuple[Sequences, int]:
        """And its floor. How large it is shows only on the way, so a refusal goes by the part that has been read."""
        blocks, resources = self._blocks, self._resources
        counters = max(_FEWEST_COUNTERS, _COUNTERS_PER_MERGE * min(self._goal - self.size, blocks.symbols // 32))
        release_unused()
        resources.require((12 + 8 * counting_tables(counters, resources.threads)) * counters, self._stage)
        pairs = PairCounts(blocks, self.merges.tokens, self._rule.constraints, counters, resources.threads)
        floor = max(self._rule.min_count, min(highest_floor, self._guess_floor(pairs.descending, early=early)))
        kept, counted = pairs.at_least(floor)
        # The table of sequences takes under a byte a pair, and a block that is being cut 16 bytes a symbol.
        in_flight = min(blocks.symbols, pairs.largest_block * (resources.threads + 1))
        resources.require(min(counted, blocks.symbols) + 16 * in_flight, self._stage)
        parts: list[Sequences] = []
        for weight, cut_blocks in blocks.map_by_weight(partial(pairs.cut, kept), resources.threads):
            earlier = sum(len(part.symbols) for part in parts)
            symbols, counts = self._collected(cut_blocks, min(counted // weight, blocks.symbols), earlier)
            parts.append(Sequences(symbols, weight * counts))
        del pairs
        return joined(parts), floor

    def _collected(self, cut_blocks: Iterable[CutBlock], pairs: int, earlier: int) -> Sequences:
        """The sequences of blocks of one weight, which hold at most so many `pairs`, after `earlier` symbols."""
        blocks, resources = self._blocks, self._resources
        sequences, seen = WeightedSequences(pairs, min(3 * blocks.symbols // 2, resources.memory_limit // 4)), 0
        for cut in cut_blocks:
            symbols, seen = sequences.symbols + int(cut.starts[-1]), seen + int(cut.starts[-1]) - 2 * len(cut.hashes)
            if not resources.has_room(self._bytes_needed(earlier + symbols) - sequences.bytes_held):
                in_the_end = earlier + symbols * max(pairs, seen) // max(seen, 1)
                resources.require(self._bytes_needed(in_the_end) - sequences.bytes_held, self._stage)
            sequences.add(cut, resources.threads)
        release_unused()
        return sequences.finish(len(self.merges.tokens))

    def _merge(self, text: Sequences, floor: int, *, check: bool) -> Generator[Array, None, bool]:
        """One round. With `check` it stops before a merge whose token may occur already, and then returns False."""
        release_unused()
        start, rule = self.merges, replace(self._rule, min_count=floor, text_is_cut=floor > self._rule.min_count)
        merger = Merger(text, start, self._goal, rule, self._reserved, self._resources.threads)
        occurring, taken = set(self._blocks.tokens.tolist()), len(start.steps)
        for steps in merger:
            sound = _count_new(steps[:, TOKEN].tolist(), occurring) if check else len(steps)
            taken += sound
            if sound < len(steps):
                merges = merger.merges.first(taken)
                named = 1 + int(merges.steps[:, TOKEN].max(initial=len(start.tokens) - 1))
                self.merges = replace(merges, tokens=merges.tokens[:named])
                self.size = self.merges.size
                yield steps[:sound]
                return False
            self.size = merger.size
            yield steps
        self.merges = merger.merges
        return True


def _count_new(tokens: list[int], occurring: set[int]) -> int:
    """How many of `tokens` come before the first that occurs already. Those are added."""
    for number, token in enumerate(tokens):
        if token in occurring:
            return number
        occurring.add(token)
    return len(tokens)
