"""Supermerges: the merge step on runs of whole pretokens (Schmidt et al. 2026, arXiv 2604.05192)."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from tokenizers import normalizers

from superexp._kernels.jit import Array
from superexp._kernels.merge_list import KIND, SUPERMERGE, MergeList
from superexp._kernels.merger import Merger, MergeRule
from superexp._kernels.symbols import SEPARATOR, sequence_starts
from superexp._models.merge_encoder import MergeEncoder
from superexp._text.pretokenizers import UNCUT, compile_pattern
from superexp._training.resources import Cutting, Resources, Scan, Stage, reserved_tokens

ANY_LETTER = r"\p{L}"


def _eligible_tokens(scan: Scan, cutting: Cutting, history: MergeList, pattern: str, min_count: int) -> Array:
    """For each distinct pretoken, its token if that may join a run, or else a wall."""
    known = set(history.tokens)
    frequent = np.flatnonzero(scan.counts >= min_count)  # A rarer word is in no pair that could be merged.
    numbers = frequent[[piece in known for piece in scan.pieces.take(frequent).to_bytes()]]
    words = scan.pieces.take(numbers)
    spellings = MergeEncoder(history, UNCUT).encode_pieces(words)
    starts = sequence_starts(spellings)
    one_token = np.diff(starts) == 2
    one_pretoken = np.diff(np.searchsorted(cutting.pretokenizer.cut(words).offsets, words.offsets)) == 1
    mark = normalizers.Replace(compile_pattern(pattern), "\0\0").normalize_str  # `Regex` cannot just search.
    matches = np.array([mark(word) != word for word in words.to_texts()], bool)
    tokens = np.full(len(scan.pieces), SEPARATOR, np.int32)
    tokens[numbers] = np.where(one_token & one_pretoken & matches, spellings[starts[:-1]], SEPARATOR)
    return tokens


class Supermerges:
    """The supermerges on top of `history`, best first. They are learned as they are asked for."""

    def __init__(
        self,
        resources: Resources,
        scan: Scan,
        cutting: Cutting,
        history: MergeList,
        size: int,
        rule: MergeRule,
        pattern: str,
        stage: Stage,
    ) -> None:
        rule = replace(rule, tau=None)
        tokens = _eligible_tokens(scan, cutting, history, pattern, rule.min_count)
        spellings = np.column_stack([tokens, np.full_like(tokens, SEPARATOR)]).ravel()
        blocks = scan.spelled(spellings, np.arange(0, len(spellings) + 1, 2), resources.threads)
        cells = min(int(scan.counts.sum()) + scan.stretches, int(scan.counts[tokens != SEPARATOR].sum()) * 3 // 2)
        runs = resources.gather(blocks, cells, size, rule, stage)
        self._merger = Merger(
            runs, history, history.size + size, rule, reserved_tokens(cutting.segmenter), resources.threads
        )

    def __iter__(self) -> Iterator[list[int]]:
        for steps in self._merger:
            steps[:, KIND] = SUPERMERGE
            yield from steps.tolist()

    @property
    def tokens(self) -> list[bytes]:
        return self._merger.history.tokens
