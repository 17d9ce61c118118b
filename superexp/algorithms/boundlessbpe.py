"""BoundlessBPE (Schmidt et al. 2025, arXiv 2504.00178), in its two-phase form (arXiv 2604.05192)."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from superexp._kernels.merge_list import (
    COUNT,
    DELETE_TO_BYTES,
    DELETE_TO_PAIR,
    KIND,
    LEFT,
    MERGE,
    RIGHT,
    SUPERMERGE,
    TOKEN,
    MergeList,
)
from superexp._kernels.merger import Convention, MergeRule
from superexp._models.tokenizer import Tokenizer
from superexp._runtime.settings import Number, Pattern, Positive
from superexp._training.resources import Cutting, Scan, Stage
from superexp._training.supermerges import ANY_LETTER, Supermerges
from superexp._training.training import Algorithm, Training

_SUPERMERGING = Stage("Supermerging")


class BoundlessBPE(Algorithm):
    """BPE in which whole neighbouring pretokens may merge too, whenever they are the commoner pair."""

    min_count: Positive = 2
    convention: Convention = "boundless"
    tau: Annotated[Number, Field(gt=0)] | None = None
    deletion: Literal["bytes", "pair"] = "bytes"
    merge_pattern: Pattern = ANY_LETTER
    ties: Literal["merge", "supermerge"] = "merge"

    def train(self, training: Training) -> Tokenizer:
        cutting = Cutting(training._text, training._segmenter, training._pretokenizer)
        history = self._learn(training, cutting, training._resources.scan(cutting, Stage("Scanning"), in_order=True))
        training.log("supermerges", history.count(SUPERMERGE))
        training.log("deletions", history.count(DELETE_TO_BYTES, DELETE_TO_PAIR))
        return training._finish(history, cutting.pretokenizer)

    def _learn(self, training: Training, cutting: Cutting, scan: Scan) -> MergeList:
        resources, size = training._resources, training._size
        tau = self.tau if self.tau is not None and self.tau <= 1 else None
        rule = MergeRule(convention=self.convention, min_count=self.min_count, tau=tau, deletion=self.deletion)
        ordinary = resources.bpe(cutting, size, rule, scan)
        counts = ordinary.steps[ordinary.steps[:, KIND] == MERGE, COUNT]
        if ordinary.size >= size and len(counts):
            rule = replace(rule, min_count=int(counts.min()))  # No rarer supermerge could win a place.
        with resources.progress.step(_SUPERMERGING.title, size - ordinary.initial, "tokens") as advance:
            supermerges = Supermerges(resources, scan, cutting, ordinary, size, rule, self.merge_pattern, _SUPERMERGING)
            steps = []
            for step in self._compete(ordinary, iter(supermerges), size):
                steps.append(step)
                if len(steps) % 1024 == 0:
                    advance(1024)
        return MergeList(supermerges.tokens, np.array(steps, np.int64).reshape(-1, 5), ordinary.initial)

    def _compete(self, ordinary: MergeList, supermerges: Iterator[list[int]], size: int) -> Iterator[list[int]]:
        """Take the commoner of the next supermerge and the next merge, with its deletions, until `size`."""
        merges, live = deque(ordinary.steps.tolist()), set(range(ordinary.initial))
        rival = next(supermerges, None)
        while len(live) < size and (merges or rival):
            # A supermerge waits until its parts exist. Only ties and deletions can make it wait.
            ready = rival and rival[LEFT] in live and rival[RIGHT] in live
            if rival and ready and (not merges or rival[COUNT] + (self.ties == "supermerge") > merges[0][COUNT]):
                live.add(rival[TOKEN])
                yield rival
                rival = next(supermerges, None)
            elif merges:
                live.add(merges[0][TOKEN])
                yield merges.popleft()
                while merges and merges[0][KIND] != MERGE:
                    live.remove(merges[0][TOKEN])
                    yield merges.popleft()
            else:
                return
