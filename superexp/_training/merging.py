"""The merge step on counted text: on the tokens inside pieces, and on runs of whole pretokens."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
from tokenizers import normalizers

from superexp._kernels.jit import Array
from superexp._kernels.merge_list import MergeList
from superexp._kernels.merger import Merger, MergeRule, bytes_needed
from superexp._kernels.strings import Strings
from superexp._kernels.symbols import SEPARATOR, sequence_starts
from superexp._models.merge_encoder import MergeEncoder
from superexp._runtime.cache import digest
from superexp._runtime.spool import Spool
from superexp._text.pretokenizers import UNCUT, compile_pattern
from superexp._training.counts import Counts, gather
from superexp._training.merges import Step
from superexp._training.pretokens import Pretokens


def learn_merges(counts: Counts, start: MergeList, size: int, rule: MergeRule, reserved: Sequence[bytes]) -> MergeList:
    """Go on from `start` until `size` tokens exist, or no pair is left. No new token is one of the `reserved`."""
    resources, sequences = counts.resources, counts.sequences(start, size, rule)
    merger = Merger(sequences, start.pruned(), size, rule, reserved, resources.threads)
    with resources.progress.step(counts.stage.title, size - start.size, "tokens") as advance:
        reached = start.size
        for _ in merger:
            advance(merger.size - reached)
            reached = merger.size
    return merger.merges


def learn_first_merges(
    counts: Counts, size: int, largest: int, rule: MergeRule, reserved: Sequence[bytes]
) -> MergeList:
    """From the bytes up. What is cached goes on to the `largest` size, and so serves every transition of a sweep."""
    goal = max(size, largest) if counts.resources.cache and counts.key else size

    def fill(spool: Spool) -> None:
        merges = learn_merges(counts, MergeList.of_bytes(), goal, rule, reserved)
        tokens = Strings.of(merges.tokens)
        for array in (tokens.data, tokens.offsets, merges.steps):
            spool.append(array)

    data, offsets, steps = counts.resources.cached(lambda: counts.key and digest("bpe", counts.key, goal, rule), fill)
    return MergeList(Strings(data, offsets).to_bytes(), steps.reshape(-1, 5).copy(), 256).up_to(size)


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
    mark = normalizers.Replace(compile_pattern(pattern), "\0\0").normalize_str  # `Regex` cannot just search.
    matches = np.array([mark(word) != word for word in words.to_texts()], bool)
    tokens = np.full(len(table.pieces), SEPARATOR, np.int32)
    tokens[numbers] = np.where(one_token & one_pretoken & matches, symbols[starts[:-1]], SEPARATOR)
    return tokens


def learn_supermerges(
    counts: Pretokens, start: MergeList, size: int, rule: MergeRule, reserved: Sequence[bytes], pattern: str
) -> Iterator[Step]:
    """The supermerges on top of `start`, best first (Schmidt et al. 2026). They are learned as they are asked for."""
    resources, table, start = counts.resources, counts.ordered(), start.pruned()
    stage = counts.stage if counts.stage is not Counts.stage else counts.stage._replace(title="Supermerging")
    with resources.progress.step(stage.title, size - start.size, "tokens") as advance, suppress(GeneratorExit):
        eligible = _eligible_tokens(counts, start, pattern, rule.min_count)
        symbols = np.column_stack([eligible, np.full_like(eligible, SEPARATOR)]).ravel()
        # A run has two or more words, and one separator.
        in_runs = int(table.counts[eligible != SEPARATOR].sum()) * 3 // 2
        total = min(int(table.counts.sum()) + table.sequence_count, in_runs)
        resources.require(bytes_needed(total, size - start.size, rule), stage)
        runs = gather(table.expanded(symbols, np.arange(0, len(symbols) + 1, 2), resources.threads), total)
        tokens = dict(enumerate(start.tokens))
        for rows in Merger(runs, start, size, rule, reserved, resources.threads):
            advance(len(rows))
            for _, left, right, token, count in rows.tolist():
                tokens[token] = tokens[left] + tokens[right]
                yield Step("supermerge", tokens[left], tokens[right], tokens[token], count)
