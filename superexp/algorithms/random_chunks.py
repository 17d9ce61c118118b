"""BPE in one pass over randomly cut text, after SuperTokenizer and the kl3m tokenizers."""

from abc import abstractmethod
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from superexp._kernels.jit import Array
from superexp._kernels.merge_list import MergeList
from superexp._kernels.merger import Convention, MergeRule
from superexp._kernels.strings import Strings
from superexp._kernels.symbols import lay_out
from superexp._models.tokenizer import Tokenizer
from superexp._runtime.errors import warn
from superexp._runtime.settings import Number, Positive
from superexp._runtime.spool import Spool
from superexp._text.pretokenizers import UNCUT
from superexp._text.random_cuts import LONGEST_TALLIED, cut_at_whitespace, cut_by_length
from superexp._training.resources import MERGING
from superexp._training.training import ChunkLengths, Training
from superexp.algorithms.guards import GuardedAlgorithm

_Length = Annotated[Positive, Field(le=LONGEST_TALLIED)]

# SuperTokenizer's: (shortest, longest, weight). The weights sum to 1.1.
_TABLE = [
    (4, 5, 0.044), (6, 7, 0.091), (8, 9, 0.146), (10, 11, 0.171), (12, 13, 0.185),
    (14, 15, 0.171), (16, 17, 0.146), (18, 19, 0.091), (20, 21, 0.044), (22, 23, 0.011),
]  # fmt: skip


class _RandomCuts(GuardedAlgorithm):
    max_token_bytes: Positive | None = 30
    convention: Convention = "huggingface"

    @abstractmethod
    def _cut(self, texts: Strings, seed: int, places: Array) -> tuple[Strings, Array]: ...

    @abstractmethod
    def _lengths(self, drawn: Array) -> ChunkLengths: ...

    def train(self, training: Training) -> Tokenizer:
        resources, start = training._resources, MergeList.of_bytes()

        def chunk(first: int, documents: Strings) -> tuple[Array, Array]:
            segments = training._segmenter.segment(documents)
            owners = segments.documents[segments.specials < 0]
            places = np.column_stack([first + owners, np.arange(len(owners)) - np.searchsorted(owners, owners)])
            chunks, drawn = self._cut(segments.texts, training.seed, places)
            return lay_out(chunks, start.byte_ids).astype(np.int16), drawn

        spool, cells, drawn = Spool(), 0, np.zeros(LONGEST_TALLIED + 1, np.int64)
        for block, lengths in resources.read(training._text, "Cutting", chunk):
            spool.append(block)
            cells, drawn = cells + len(block), drawn + lengths
        training._on_chunks(self._lengths(drawn))
        rule = MergeRule(convention=self.convention, min_count=self.min_count, guards=self._guards)
        text = resources.gather(spool, cells, training._size, rule, MERGING)
        return training._finish(resources.merge(text, start, training._size, rule, training._segmenter), UNCUT)


class RandomChunk(_RandomCuts):
    """Cuts each document into chunks of random length in code points, whatever its spaces."""

    lengths: Literal["gaussian", "table", "uniform"] = "gaussian"
    mean: Annotated[Number, Field(gt=0, le=LONGEST_TALLIED)] = 12.6
    std: Annotated[Number, Field(ge=0.01)] = 4.3
    min: _Length = 4
    max: _Length = 23
    table: list[tuple[_Length, _Length, Annotated[Number, Field(ge=0)]]] = Field(default=_TABLE)

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min > self.max:
            raise ValueError(f"algo.min={self.min}: must be at most algo.max, which is {self.max}")
        if any(low > high for low, high, _ in self.table) or not any(weight for *_, weight in self.table):
            raise ValueError("algo.table: each row must be [shortest, longest, weight], and some weight above 0")
        return self

    def probabilities(self) -> Array:
        """The probability of each chunk length, from 0 up."""
        weights = np.zeros(LONGEST_TALLIED + 1)
        for low, high, weight in self.table if self.lengths == "table" else [(self.min, self.max, 1.0)]:
            weights[low : high + 1] += weight / (high + 1 - low)
        if self.lengths == "gaussian":
            distances = ((np.arange(self.min, self.max + 1) - self.mean) / self.std) ** 2
            weights[self.min : self.max + 1] = np.exp((distances.min() - distances) / 2)
        weights /= weights.sum()
        return np.trim_zeros(weights, "b")

    def train(self, training: Training) -> Tokenizer:
        total = sum(weight for *_, weight in self.table)
        if self.lengths == "table" and not np.isclose(total, 1):
            warn(f"the weights of algo.table sum to {total:g}, so they are normalised")
        return super().train(training)

    def _cut(self, texts: Strings, seed: int, places: Array) -> tuple[Strings, Array]:
        return cut_by_length(texts, seed, places, self.probabilities())

    def _lengths(self, drawn: Array) -> ChunkLengths:
        return ChunkLengths("code points", self.probabilities(), drawn, (self.mean, self.std))


class RandomWhitespace(_RandomCuts):
    """Cuts before a word with probability `split_probability`. Lower values give longer superwords."""

    split_probability: Annotated[Number, Field(ge=0, le=1)] = 0.5

    def _cut(self, texts: Strings, seed: int, places: Array) -> tuple[Strings, Array]:
        return cut_at_whitespace(texts, seed, places, self.split_probability)

    def _lengths(self, drawn: Array) -> ChunkLengths:
        chance = self.split_probability
        return ChunkLengths("words", np.append(0, chance * (1 - chance) ** np.arange(LONGEST_TALLIED)), drawn)
