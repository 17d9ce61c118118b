"""The merge step on counted text: on the tokens inside pieces, and on runs of whole pretokens."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from superexp.algorithms.training.blocks import Blocks
from superexp.algorithms.training.counts import Counts
from superexp.algorithms.training.few_documents import DocumentFloor
from superexp.algorithms.training.merge_weight import searcher
from superexp.algorithms.training.merges import Step
from superexp.algorithms.training.pretokens import Pretokens
from superexp.algorithms.training.rounds import Rounds
from superexp.engine.jit import Array
from superexp.engine.merge_list import COUNT, MergeList
from superexp.engine.merger import Merger, MergeRule
from superexp.engine.spelling import SLACK, Spellings
from superexp.engine.strings import Strings
from superexp.engine.symbols import SEPARATOR, sequence_starts
from superexp.runtime.cache import digest
from superexp.runtime.spool import Spool
from superexp.tokenizer.kinds.merge_encoder import MergeEncoder
from superexp.tokenizer.pretokenize.pretokenizers import UNCUT


def _weighted(rule: MergeRule, counts: Counts) -> MergeRule:
    """An algorithm sets and sees counts in occurrences of the lightest source, whatever number stands for one."""
    return replace(rule, min_count=rule.min_count * counts.least_weight)


def learn_merges(counts: Counts, start: MergeList, size: int, rule: MergeRule, reserved: Sequence[bytes]) -> MergeList:
    """Go on from `start` until `size` tokens exist, or no pair is left. No new token is one of the `reserved`."""
    resources, merger = counts.resources, _merger(counts, start, size, _weighted(rule, counts), reserved)
    with resources.progress.step(counts.stage.title, size - start.size, "tokens") as advance:
        reached = start.size
        for _ in merger:
            advance(merger.size - reached)
            reached = merger.size
    merges = merger.merges
    merges.steps[len(start.pruned().steps) :, COUNT] //= counts.least_weight
    return merges


def _merger(counts: Counts, start: MergeList, size: int, rule: MergeRule, reserved: Sequence[bytes]) -> Merger | Rounds:
    if blocks := counts.blocks(start):
        return Rounds(blocks, start.pruned(), size, rule, reserved, counts.resources, counts.stage)
    return Merger(counts.sequences(start, size, rule), start.pruned(), size, rule, reserved, counts.resources.threads)


def learn_first_merges(
    counts: Counts, size: int, largest: int, rule: MergeRule, reserved: Sequence[bytes], floor: DocumentFloor
) -> MergeList:
    """From the bytes up. What is cached goes on to the `largest` size, and so serves every transition of a sweep.

    Merges under a weight are never cached, for there is no telling what a function depends on.
    """
    start, counts_key = MergeList.of_bytes(), counts.resources.cache and rule.weight is None and counts.key
    goal = max(size, largest) if counts_key else size

    def fill(spool: Spool) -> None:
        merges = floor.merges(lambda goal: learn_merges(counts, start, goal, rule, reserved), start, goal)
        tokens = Strings.of(merges.tokens)
        for array in (tokens.data, tokens.offsets, merges.steps):
            spool.append(array)

    key = digest("bpe", counts_key, goal, rule, floor.least) if counts_key else None
    data, offsets, steps = counts.resources.cached(lambda: key, fill)
    return MergeList(Strings(data, offsets).to_bytes(), steps.reshape(-1, 5).copy(), start.initial).up_to(size)


def _eligible_tokens(counts: Pretokens, start: MergeList, pattern: str, min_count: int) -> Array:
    """For each distinct pretoken, its token if that may join a run, or else a separator."""
    table, known = counts.ordered(), set(start.tokens)
    frequent = np.flatnonzero(table.counts >= min_count)  # A rarer word is in no pair that could be merged.
    numbers = frequent[[piece in known for piece in table.pieces.take(frequent).to_bytes()]]
    words = table.pieces.take(numbers)
    symbols = MergeEncoder(start, UNCUT).encode_pieces(words)
    starts = sequence_starts(symbols)
    one_token = np.diff(starts) == 2
    one_pretoken = np.diff(np.searchsorted(counts.splitter.pretokenizer.cut(words).offsets, words.offsets)) == 1
    matches = np.fromiter(map(searcher(pattern), words.to_texts()), bool, len(words))
    tokens = np.full(len(table.pieces), SEPARATOR, np.int32)
    tokens[numbers] = np.where(one_token & one_pretoken & matches, symbols[starts[:-1]], SEPARATOR)
    return tokens


def _runs(counts: Pretokens, start: MergeList, pattern: str, min_count: int) -> Blocks:
    """The text as its runs of pretokens that may join."""
    table, eligible = counts.ordered(), _eligible_tokens(counts, start, pattern, min_count)
    joins = eligible != SEPARATOR
    # A run has two or more words, and one separator.
    in_runs = int(table.occurrences[joins].sum()) * 3 // 2
    total = min(int(table.occurrences.sum()) + table.sequence_count, in_runs)
    return table.blocks(Spellings(np.pad(eligible, (0, SLACK)), np.arange(len(eligible) + 1)), total)


def learn_supermerges(
    counts: Pretokens,
    start: MergeList,
    size: int,
    rule: MergeRule,
    reserved: Sequence[bytes],
    pattern: str,
) -> Iterator[Step]:
    """The supermerges on top of `start`, best first (Schmidt et al. 2026). They are learned as they are asked for."""
    resources, start, rule = counts.resources, start.pruned(), _weighted(rule, counts)
    stage = counts.stage if counts.stage is not Counts.stage else counts.stage._replace(title="Supermerging")
    counts.ordered()  # Reading has a progress display of its own.
    with resources.progress.step(stage.title, size - start.size, "tokens") as advance, suppress(GeneratorExit):
        rounds = Rounds(_runs(counts, start, pattern, rule.min_count), start, size, rule, reserved, resources, stage)
        tokens = dict(enumerate(start.tokens))
        for rows in rounds:
            advance(len(rows))
            for _, left, right, token, count in rows.tolist():
                tokens[token] = tokens[left] + tokens[right]
                yield Step("supermerge", tokens[left], tokens[right], tokens[token], count // counts.least_weight)
