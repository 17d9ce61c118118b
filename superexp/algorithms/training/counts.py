"""A text cut into pieces and counted: what merges are learned from."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from itertools import repeat

import numpy as np
from typing_extensions import override

from superexp.algorithms.training.blocks import Blocks
from superexp.corpus.batches import batches_of, rebatch
from superexp.corpus.resources import Resources, Stage
from superexp.engine.interning import Interner
from superexp.engine.jit import Array
from superexp.engine.merge_list import MergeList
from superexp.engine.merger import MergeRule, bytes_needed
from superexp.engine.strings import Strings
from superexp.engine.symbols import Sequences, weighted_sequences, without_separators
from superexp.runtime.parallel import ordered_map
from superexp.tokenizer.kinds.merge_encoder import MergeEncoder
from superexp.tokenizer.pretokenize.pretokenizers import UNCUT

COUNTING, MERGING = Stage("Counting"), Stage("Merging")


class Counts(ABC):
    """The pieces of a text, inside which tokens are learned, and how often each occurs.

    `Training` makes these, and only `items` is for an algorithm to call.
    """

    stage = MERGING  # Of the merging that follows.
    # Under `balance` the sources are weighted, and one occurrence counts at least so much, and so much on average.
    least_weight: int = 1
    mean_weight: float = 1

    def __init__(self, resources: Resources) -> None:
        self.resources = resources

    def items(self) -> Iterator[tuple[bytes, int]]:
        """Each distinct piece, with how often it occurs."""
        pieces, counts = self.distinct()
        if self.mean_weight != 1:  # Scaled to the text's true size. What one count is rounded down by goes to the next.
            counts = np.diff(np.cumsum(counts) // self.mean_weight, prepend=0)
            pieces, counts = pieces.where(counts > 0), counts[counts > 0]
        return zip((piece for batch in rebatch([pieces]) for piece in batch.to_bytes()), map(int, counts), strict=True)

    @property
    def key(self) -> str | None:
        """Equal only for equal counts. None if there is no telling."""
        return None

    @abstractmethod
    def distinct(self) -> tuple[Strings, Array]:
        """The distinct pieces, and their counts."""

    def blocks(self, start: MergeList) -> Blocks | None:
        """The text in its order, as the tokens of `start.pruned()`; or None if `sequences` are the smaller form."""
        return None

    def sequences(self, start: MergeList, size: int, rule: MergeRule) -> Sequences:
        """The pieces as the tokens of `start.pruned()`, ready to merge up to `size`. Refused if that will not fit."""
        pieces, counts = self.distinct()
        self.resources.require(bytes_needed(len(pieces.data) + len(pieces), size, rule), self.stage)
        if not len(start.steps):
            return weighted_sequences(pieces, counts, start.byte_ids)
        tokens = Strings(*without_separators(encode_pieces(self.resources, start.pruned(), pieces)))
        return weighted_sequences(tokens, counts, np.arange(len(start.tokens), dtype=np.int32))


class GivenPieces(Counts):
    """Pieces that an algorithm cut itself."""

    def __init__(self, resources: Resources, batches: Iterable[Strings], weights: Iterable[int] = ()) -> None:
        super().__init__(resources)
        self._interner = Interner()
        for batch, weight in zip(batches, weights or repeat(1), strict=False):
            resources.require(self._interner.growth(batch), COUNTING)
            pieces = batch.where(batch.lengths > 0)
            self._interner.add(pieces, np.full(len(pieces), weight, np.int64))

    @classmethod
    def of_texts(cls, resources: Resources, pieces: Iterable[str]) -> "GivenPieces":
        """Count Python strings."""
        return cls(resources, batches_of(pieces))

    @override
    def distinct(self) -> tuple[Strings, Array]:
        return self._interner.strings, self._interner.counts


def encode_pieces(resources: Resources, merges: MergeList, pieces: Strings) -> Array:
    """The tokens of each piece, and a separator, found on all threads."""
    parts = ordered_map(MergeEncoder(merges, UNCUT).encode_pieces, rebatch([pieces], 1 << 19), resources.threads)
    return np.concatenate([np.zeros(0, np.int32), *parts])
