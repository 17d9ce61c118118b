"""The counts of a text under a pre-tokenizer."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from typing_extensions import override

from superexp.algorithms.training.blocks import Blocks, Order
from superexp.algorithms.training.counts import COUNTING, MERGING, Counts, encode_pieces
from superexp.corpus.resources import Resources, Stage
from superexp.corpus.text import Text, Weights
from superexp.engine.boundaries import boundaries_of, cut_at_boundaries
from superexp.engine.interning import Interner, distinct
from superexp.engine.jit import Array
from superexp.engine.merge_list import MergeList
from superexp.engine.spelling import Spellings, last_pieces
from superexp.engine.strings import Strings
from superexp.runtime.cache import digest
from superexp.runtime.spool import Spool
from superexp.tokenizer.pretokenize.pretokenizers import PreTokenizer
from superexp.tokenizer.pretokenize.segments import Segmenter

_TABLE_ARRAYS = 5  # At the end of a table's spool, after the orders.


@dataclass(frozen=True)
class Splitter:
    """How documents become pieces, and which pieces make up one sequence."""

    segmenter: Segmenter
    pretokenizer: PreTokenizer
    by_line: bool = False
    # If given, each pretoken is a sequence, and is cut into pieces at these. If not, each text is one of pretokens.
    boundaries: Array | None = None

    def split(self, documents: Strings) -> tuple[Strings, Strings]:
        """The pieces, and the sequences that they make up."""
        texts = self.segmenter.segment(documents).texts
        if self.by_line:
            texts = texts.cut_at(np.flatnonzero(texts.data == ord("\n")) + 1)
        pretokens = self.pretokenizer.cut(texts)
        if self.boundaries is None:
            return pretokens, texts
        return cut_at_boundaries(pretokens, self.boundaries), pretokens

    @property
    def key(self) -> str:
        """Equal only for splitters that split alike."""
        boundaries = None if self.boundaries is None else np.packbits(self.boundaries).tobytes()
        segmenter = self.segmenter.special_tokens, self.segmenter.normalizer
        return digest(segmenter, self.pretokenizer, self.by_line, boundaries)


class PieceTable:
    """A text as its distinct pieces and their counts, and perhaps each batch's `Order`, which stays on disk."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        # Without weights: how many sequences there are, and how often each piece occurs.
        self.sequence_count, *self._block_weights = spool[-_TABLE_ARRAYS].tolist()
        self.occurrences = spool[-4] if len(spool[-4]) else spool[-1]
        self.pieces, self.counts = Strings(spool[-3], spool[-2]), spool[-1]

    def blocks(self, spellings: Spellings, total: int) -> Blocks:
        """The text as at most `total` symbols. The result holds nothing in memory but while it is read.

        A piece that is spelled with a separator ends its sequence.
        """
        orders, stored = self._spool, Spool()
        for array in spellings:
            stored.append(array)

        def makers() -> Iterator[Callable[[], Array]]:
            loaded, arrays = Spellings(*map(np.copy, stored)), len(Order._fields)
            for first in range(0, len(orders) - _TABLE_ARRAYS, arrays):
                yield partial(Order(*(orders[first + k] for k in range(arrays))).block, loaded)

        occurs = np.zeros(spellings.joined.max(initial=0) + 2, bool)
        occurs[spellings.joined] = True  # The last entry takes the separators.
        return Blocks(makers, total, np.flatnonzero(occurs[:-1]), self._block_weights)


class _Counted(NamedTuple):
    """The counts of some consecutive batches. Pieces are numbered as they first appear, wherever batches are cut."""

    pieces: Strings
    counts: Array
    sequence_count: int
    orders: list[Order]
    weight: int  # Consecutive batches that are added up are always of one source.


def _count_batch(splitter: Splitter, in_order: bool, weights: Weights, first: int, documents: Strings) -> _Counted:
    pieces, sequences = splitter.split(documents)
    interner, stream = distinct(pieces)
    orders = [Order.of(interner, stream, last_pieces(pieces, sequences))] if in_order else []
    return _Counted(interner.strings, interner.counts, len(sequences), orders, weights.at(first))


def _renumbered(part: _Counted, numbers: Array) -> list[Order]:
    """The part's orders, once an interner has given its pieces these `numbers`."""
    return [order._replace(numbers=numbers[order.numbers]) for order in part.orders]


def _add_counts(parts: Iterable[_Counted]) -> _Counted:
    interner, sequence_count, orders, weight = Interner(1 << 16), 0, [], 1
    for part in parts:
        orders += _renumbered(part, interner.add(part.pieces, part.counts))
        sequence_count, weight = sequence_count + part.sequence_count, part.weight
    return _Counted(interner.strings, interner.counts, sequence_count, orders, weight)


def count_pieces(resources: Resources, text: Text, splitter: Splitter, stage: Stage, *, in_order: bool) -> PieceTable:
    """Read the text, or take its table from the cache."""

    def fill(spool: Spool) -> None:
        everything, total, weights = Interner(1 << 16), 0, text.weights
        weighted_counts, block_weights = np.zeros(0, np.int64), []
        work = partial(_count_batch, splitter, in_order, weights)
        for part in resources.read(text, stage.title, work, _add_counts, numbered=bool(weights.ends)):
            resources.require(everything.growth(part.pieces), stage)
            total += part.sequence_count
            numbers = everything.add_distinct(part.pieces, part.counts, resources.threads)
            for order in _renumbered(part, numbers):
                block_weights.append(part.weight)
                for array in order:
                    spool.append(array)
            if weights.ends:
                weighted_counts = np.pad(weighted_counts, (0, len(everything) - len(weighted_counts)))
                weighted_counts[numbers] += part.weight * part.counts
        pieces, counts = everything.strings, everything.counts
        occurrences, counts = (counts, weighted_counts) if weights.ends else (counts[:0], counts)
        for array in (np.array([total, *block_weights]), occurrences, pieces.data, pieces.offsets, counts):
            spool.append(array)

    def key() -> str | None:
        return text.identity and digest("counts", text.identity, splitter.key, in_order)

    return PieceTable(resources.cached(key, fill))


class Pretokens(Counts):
    """The text is read only when a stage needs it, and not at all if that stage's result is in the cache."""

    def __init__(
        self, resources: Resources, text: Text, splitter: Splitter, *, keep_order: bool, stage: str | None
    ) -> None:
        super().__init__(resources)
        self.text, self.splitter, self.name, self._keep_order = text, splitter, stage, keep_order
        self.least_weight, self.mean_weight = text.weights.least, text.weights.mean
        self._ordered: PieceTable | None = None
        self._counting, self.stage = COUNTING, MERGING
        if stage:
            title, remedy = re.sub(r"\d+$", r" \g<0>", stage), f"algo.{stage}_bytes"
            self._counting, self.stage = (
                Stage(f"{COUNTING.title} for {title}", remedy),
                Stage(title.capitalize(), remedy),
            )

    @property
    @override
    def key(self) -> str | None:
        return self.text.identity and digest(self.text.identity, self.splitter.key)

    def ordered(self) -> PieceTable:
        """The pretokens, in their order."""
        if self._ordered is None:
            self._ordered = count_pieces(self.resources, self.text, self.splitter, self._counting, in_order=True)
        return self._ordered

    @override
    def distinct(self) -> tuple[Strings, Array]:
        if self._keep_order:
            return self.ordered().pieces, self.ordered().counts
        table = count_pieces(self.resources, self.text, self.splitter, self._counting, in_order=False)
        return table.pieces, table.counts

    def blocks(self, start: MergeList) -> Blocks | None:
        """A loose pre-tokenizer gives long pretokens that seldom repeat. So those are cut further where no merge of
        `start` crosses, each distinct part is encoded once, and the parts are put together again."""
        if not len(start.steps):
            return None
        # `start` still lists the tokens of a longer first stage, so that one table serves every transition.
        resources, splitter = self.resources, replace(self.splitter, boundaries=boundaries_of(start.tokens))
        table = count_pieces(resources, self.text, splitter, self._counting, in_order=True)
        resources.require(8 * len(table.pieces.data), self.stage)
        spellings = Spellings.of(encode_pieces(resources, start.pruned(), table.pieces))
        return table.blocks(spellings, int(table.occurrences @ np.diff(spellings.starts)) + table.sequence_count)
