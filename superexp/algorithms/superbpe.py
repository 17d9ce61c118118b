"""SuperBPE (Liu et al. 2025, arXiv 2503.13423): BPE inside words up to a transition, then across them."""

from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, model_validator

from superexp._corpus.sources import PathText
from superexp._corpus.text import Text
from superexp._kernels.boundaries import boundaries_of
from superexp._kernels.merge_list import MERGE, SUPERMERGE, MergeList
from superexp._kernels.merger import Convention, MergeRule
from superexp._kernels.symbols import sequence_starts
from superexp._models.inheritance import Base, base_of
from superexp._models.loading import open_any
from superexp._models.merge_encoder import MergeEncoder
from superexp._models.tokenizer import Tokenizer
from superexp._models.unreachable import unreachable_tokens
from superexp._runtime.cache import digest
from superexp._runtime.errors import SuperexpError, warn
from superexp._runtime.settings import ByteCount, Pattern, Positive, TokenCount, parse_tokens
from superexp._text.pretokenizers import PAPER, STANDARD, UNCUT, PreTokenizer
from superexp._training.resources import Cutting, Scan, Stage
from superexp._training.supermerges import ANY_LETTER, Supermerges
from superexp._training.training import Training
from superexp.algorithms.boundlessbpe import BoundlessBPE
from superexp.algorithms.guards import GuardedAlgorithm

_RESCANNING = Stage("Scanning for stage 2", "algo.stage2_bytes")
_STAGE_2 = Stage("Stage 2", "algo.stage2_bytes")


def _parse_transition(value: Any) -> Any:
    if value == "auto" or (isinstance(value, float) and 0 < value <= 1):
        return value
    try:
        if (size := parse_tokens(value)) >= 256:
            return size
    except ValueError:
        pass
    raise ValueError("must be a size of at least 256 (such as 100k), a fraction of vocab (such as 0.8), or auto")


class SuperBPE(GuardedAlgorithm):
    """Trains BPE up to `transition`, cuts the text again more loosely, and goes on merging."""

    transition: Annotated[int | float | str, BeforeValidator(_parse_transition)] = 0.8
    stage2: Literal["standard", "paper", "words", "regex", "pretokens"] = "standard"
    stage2_pattern: Pattern | None = None
    stage2_corpus: PathText | dict[str, Any] | None = None
    stage2_bytes: ByteCount | None = None
    by_line: bool = False
    base: PathText | None = None
    base_merges: TokenCount | None = None
    convention: Convention | None = None
    merge_pattern: Pattern = ANY_LETTER
    max_words: Positive | None = 4
    colon_guard: bool = True
    cross_lines: bool = False

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.stage2 == "regex") != (self.stage2_pattern is not None):
            raise ValueError("algo.stage2=regex and algo.stage2_pattern go together")
        if self.base_merges is not None and self.base is None:
            raise ValueError("algo.base_merges needs algo.base")
        return self

    def train(self, training: Training) -> Tokenizer:
        resources, whole_pretokens = training._resources, self.stage2 == "pretokens"
        boundless = whole_pretokens or (self.transition == "auto" and not self.base)
        convention = self.convention or ("boundless" if boundless else "huggingface")
        rule = MergeRule(convention=convention, min_count=self.min_count)
        if self._base:
            training._inherit(self._base)
        first = Cutting(training._text, training._segmenter, training._pretokenizer, self.by_line)
        second = replace(first, text=self._second_text(first.text), pretokenizer=self._second_cuts(first.pretokenizer))
        training._second_text = None if second.text is first.text else second.text
        scan = resources.scan(first, Stage("Scanning"), in_order=True) if boundless and not self._base else None
        if self._base:
            inherited = longest = self._base.history
            transition = inherited.size
        else:
            transition = self._transition(training, first, rule, scan)
            # A cached first stage goes all the way, and so serves every transition of a sweep.
            longest = resources.bpe(first, training._size if resources.cache else transition, rule, scan)
            inherited = longest.up_to(transition).pruned()
        training.log("transition", inherited.size)
        if inherited.size >= training._size:
            history = inherited
        elif whole_pretokens:
            if scan is None or training._second_text:
                scan = resources.scan(second, _RESCANNING, in_order=True)
            history = self._supermerge(training, second, inherited, rule, scan)
        else:
            history = self._stage_2(training, replace(second, seams=boundaries_of(longest.tokens)), inherited, rule)
        if inherited.size < transition and history.size >= training._size:  # A short vocabulary has its own warning.
            warn(
                f"plain BPE ran out of pairs that repeat at {inherited.size:,} tokens, so the transition moves there "
                f"from {transition:,}"
            )
        if not whole_pretokens:
            training.log("unreachable_inherited", unreachable_tokens(inherited, second.pretokenizer))
        return training._finish(history, second.pretokenizer)

    def _transition(self, training: Training, cutting: Cutting, rule: MergeRule, scan: Scan | None) -> int:
        if (transition := self._fixed_transition(training.vocab, training._size)) is not None:
            return transition
        assert scan is not None
        rival = BoundlessBPE(min_count=rule.min_count, convention=rule.convention, merge_pattern=self.merge_pattern)
        return 256 + rival._learn(training, cutting, scan).count(MERGE)

    def _stage_2(self, training: Training, cutting: Cutting, inherited: MergeList, rule: MergeRule) -> MergeList:
        resources, rule = training._resources, replace(rule, guards=self._guards)
        scan = resources.scan(cutting, _RESCANNING, in_order=True)
        resources.require(8 * len(scan.pieces.data), _STAGE_2)
        spellings = resources.spell_pieces(MergeEncoder(inherited, UNCUT).encode_pieces, scan.pieces)
        starts = sequence_starts(spellings)
        cells = int(scan.counts @ (np.diff(starts) - 1)) + scan.stretches
        blocks = scan.spelled(spellings, starts, resources.threads)
        text = resources.gather(blocks, cells, training._size - inherited.size, rule, _STAGE_2)
        del scan, spellings, starts, blocks
        return resources.merge(text, inherited, training._size, rule, cutting.segmenter, _STAGE_2)

    def _supermerge(
        self, training: Training, cutting: Cutting, inherited: MergeList, rule: MergeRule, scan: Scan
    ) -> MergeList:
        resources, wanted = training._resources, training._size - inherited.size
        with resources.progress.step(_STAGE_2.title, wanted, "tokens") as advance:
            supermerges = Supermerges(resources, scan, cutting, inherited, wanted, rule, self.merge_pattern, _STAGE_2)
            steps = []
            for step in supermerges:
                steps.append(step)
                advance(1)
        history = MergeList(supermerges.tokens, np.vstack([inherited.steps, *steps]), inherited.initial)
        training.log("supermerges", history.count(SUPERMERGE))
        return history

    def _fixed_transition(self, vocab: int, size: int) -> int | None:
        if isinstance(self.transition, str):
            return None
        if isinstance(self.transition, float):
            return min(size, max(256, int(Decimal(str(self.transition)) * vocab)))
        if self.transition > vocab:
            raise SuperexpError(f"algo.transition={self.transition}: must be at most vocab, which is {vocab}")
        return min(size, self.transition)

    def _second_text(self, text: Text) -> Text:
        setting = "algo.stage2_corpus" if self.stage2_corpus else "algo.stage2_bytes"
        return text.variant(self.stage2_corpus, self.stage2_bytes, setting)

    def _second_cuts(self, first: PreTokenizer) -> PreTokenizer:
        own = PreTokenizer(self.stage2_pattern)
        cuts = {"standard": STANDARD, "paper": PAPER, "words": first.keeping_word_runs(), "regex": own}
        return cuts.get(self.stage2, first)

    @cached_property
    def _base(self) -> Base | None:
        if self.base is None:
            return None
        base = base_of(open_any(self.base, "algo.base"), self.base)
        return base if self.base_merges is None else base.first(self.base_merges)

    def check_vocab(self, vocab: int) -> None:
        if self.base is None:
            self._fixed_transition(vocab, vocab)

    def other_inputs(self, text: Text) -> list[str | None]:
        inputs = [self._second_text(text).identity]
        if base := self._base:
            inputs.append(
                digest(base.history.tokens, base.history.steps.tobytes(), base.ids, base.added, base.normalizer)
            )
        return inputs
