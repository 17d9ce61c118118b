"""One source's part in a text: its documents, sorted into those to train on and those held out."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from superexp._corpus.batches import Batch, is_too_large, too_large
from superexp._corpus.heldout import LowestHashes, Split, text_hashes
from superexp._corpus.sources import Sample
from superexp._corpus.streams import Stream
from superexp._kernels.jit import Array
from superexp._kernels.strings import Strings
from superexp._runtime.errors import warn

ALL_HELD_OUT = "every document was held out; set corpus.heldout=0, or a smaller corpus.unit"


class FilteredBatch(NamedTuple):
    """A batch, and for each of its documents a hash and two flags."""

    batch: Batch
    hashes: Array
    training: Array  # Neither empty nor held out.
    in_reach: Array  # Not beyond the end of a head sample.


@dataclass
class Part:
    stream: Stream
    split: Split = field(default_factory=Split)
    max_bytes: int | None = None
    sample: Sample = "uniform"
    name: str | None = None  # In a mix.
    weight: float = 1.0
    # Whether to hold out nothing rather than everything. Safe only if no other part's documents are evaluated on.
    may_waive_split: bool = False
    _heldout: Strings | None = None

    @property
    def size_hint(self) -> int | None:
        if self.stream.size_hint is None:
            return self.max_bytes
        held_in = int(self.stream.size_hint * (1 - self.split.fraction))
        return min(held_in, self.max_bytes or held_in)

    def is_all_held_out(self) -> bool:
        """The first batch nearly always settles it."""
        any_text = False
        for documents, _ in self.stream if self.split.fraction else ():
            held = self.split.holds_out(text_hashes(documents))[documents.lengths > 0]
            if not held.all():
                return False
            any_text |= len(held) > 0
        return any_text

    @cached_property
    def _split_in_force(self) -> Split:
        if self.may_waive_split and self.is_all_held_out():
            warn(
                "the corpus has so few documents that all fell in the held-out split, so all are trained on instead; "
                "to have text to evaluate on, set corpus.eval_path or a smaller corpus.unit"
            )
            return Split()
        return self.split

    def _sift_all(self) -> Iterator[FilteredBatch]:
        """A pass that goes far enough also finds the documents to evaluate on."""
        split, read, trained = self._split_in_force, 0, 0
        lowest = LowestHashes(int(split.max_bytes * self.weight))
        window = split.window if split.window is not None and self.stream.remote else math.inf
        reach = self.max_bytes if self.max_bytes is not None and self.sample == "head" else math.inf
        for documents, source in self.stream:
            lengths = documents.lengths
            if is_too_large(lengths.max(initial=0)):
                raise too_large(source)
            hashes = text_hashes(documents)
            held = split.holds_out(hashes) & (lengths > 0)
            if self._heldout is None:
                lowest.offer(documents, hashes, held & (read + documents.offsets[:-1] < window))
                read += len(documents.data)
                if read >= window:
                    self._heldout = lowest.documents()
            training = ~held & (lengths > 0)
            in_reach = trained + np.cumsum(lengths * training) <= reach
            trained += int(lengths[training].sum())
            yield FilteredBatch(Batch(documents, self.name or source), hashes, training, in_reach)
        if self._heldout is None:
            self._heldout = lowest.documents()

    def sift(self) -> Iterator[FilteredBatch]:
        """Every batch, or those up to the end of a head sample."""
        for sifted in self._sift_all():
            yield sifted
            if not sifted.in_reach.all():
                return

    def lengths(self) -> Array:
        """Of the training documents that `sift` yields."""
        lengths = (sifted.batch.documents.lengths[sifted.training] for sifted in self.sift())
        return np.concatenate([np.zeros(0, np.int64), *lengths])

    def heldout(self) -> Strings:
        if not self._split_in_force.fraction:
            return Strings.of([])
        batches = self._sift_all()
        while self._heldout is None:
            next(batches, None)
        return self._heldout
