"""A text's symbols in their order, kept on disk and worked on a block at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, repeat
from operator import itemgetter
from typing import NamedTuple, TypeVar

import numpy as np

from superexp.engine.apply_merges import apply_merges, merge_ranks
from superexp.engine.interning import Interner
from superexp.engine.jit import Array
from superexp.engine.merge_buckets import merge_in_buckets, plan_of
from superexp.engine.merge_list import TOKEN, MergeList
from superexp.engine.spelling import Spellings
from superexp.engine.symbols import SEPARATOR, WEIGHT_SPAN, Sequences, drop_lone_symbols
from superexp.runtime.parallel import ordered_map
from superexp.runtime.spool import Spool

_Result = TypeVar("_Result")
_FAR = (1 << 16) - 1


class Order(NamedTuple):
    """The order of one batch's pieces, in little more than two bytes each."""

    numbers: Array  # Of the batch's distinct pieces, among those of the whole text.
    places: Array  # Of each piece among `numbers`, or else _FAR.
    far_places: Array  # The places of those.
    is_last: Array  # A bit for each piece: whether it ends its sequence.
    length: Array  # One element: the batch's bytes.

    @staticmethod
    def of(pieces: Interner, places: Array, is_last: Array) -> "Order":
        """For a batch on its own."""
        narrow, far = places.astype(np.uint16), np.flatnonzero(places >= _FAR)
        narrow[far] = _FAR
        length = np.array([pieces.strings.lengths @ pieces.counts])
        return Order(np.arange(len(pieces), dtype=np.int32), narrow, places[far], np.packbits(is_last), length)

    def block(self, spellings: Spellings) -> Array:
        """The batch as symbols. `spellings` are those of the whole text's pieces."""
        stream, length = self.places.astype(np.int32), int(self.length[0])
        stream[np.flatnonzero(self.places == _FAR)] = self.far_places
        # The copy can be written to, as all other numbers can. Numba would compile a read-only array apart.
        own = spellings.spelled(self.numbers.copy(), np.ones(len(self.numbers), bool), length, separators=False)
        is_last = np.unpackbits(self.is_last, count=len(stream)).view(bool)
        return own.spelled(stream, is_last, length, separators=True).joined


def joined(parts: Sequence[Sequences]) -> Sequences:
    """The sequences of all parts, with their weights."""
    if len(parts) == 1:
        return parts[0]
    symbols, weights = [np.full(WEIGHT_SPAN, SEPARATOR, np.int32)], [np.ones(1, np.int64)]
    for part in parts:
        spans = -(-len(part.symbols) // WEIGHT_SPAN)
        symbols += [part.symbols, np.full(-len(part.symbols) % WEIGHT_SPAN, SEPARATOR, np.int32)]
        weights.append(part.weights[np.minimum(np.arange(spans), len(part.weights) - 1)])
    return Sequences(np.concatenate(symbols), np.concatenate(weights))


@dataclass(frozen=True)
class Blocks:
    """A block holds whole sequences of tokens, each followed by one or more separators."""

    makers: Callable[[], Iterable[Callable[[], Array]]]  # Reads what each block is made from. Any thread can make it.
    symbols: int  # At most so many in the sequences of two or more, with a separator each.
    tokens: Array  # Every token that occurs, and perhaps others.
    weights: Sequence[int] = ()  # How many times each block counts; once if there are none.

    @staticmethod
    def of_spool(spool: Spool, symbols: int, tokens: Array) -> "Blocks":
        """One block for each array."""
        return Blocks(lambda: (partial(block.astype, np.int32) for block in spool), symbols, tokens)

    def map_with_weights(self, work: Callable[[Array, int], _Result], threads: int) -> Iterator[_Result]:
        """The result of `work` for each block and its weight, in order. It may overwrite the block."""
        weighted = zip(self.makers(), self.weights or repeat(1), strict=False)
        return ordered_map(lambda pair: work(pair[0](), pair[1]), weighted, threads)

    def map_by_weight(self, work: Callable[[Array], _Result], threads: int) -> Iterator[tuple[int, Iterator[_Result]]]:
        """The result of `work` for each block, in runs of one weight."""
        results = self.map_with_weights(lambda block, weight: (weight, work(block)), threads)
        return ((weight, map(itemgetter(1), run)) for weight, run in groupby(results, itemgetter(0)))

    def gathered(self, threads: int) -> Sequences:
        """All in memory."""
        symbols, end, parts = np.empty(self.symbols + 1, np.int32), 1, []
        symbols[0] = SEPARATOR
        for weight, blocks in self.map_by_weight(lambda block: block[: drop_lone_symbols(block)], threads):
            start = end - 1
            for block in blocks:
                symbols[end : end + len(block)] = block
                end += len(block)
            parts.append(Sequences(symbols[start:end], np.array([weight], np.int64)))
        return joined(parts)

    def merged(self, merges: MergeList, threads: int) -> "Blocks":
        """The text after `merges`, none of which may make a token that occurs already."""
        if np.isin(self.tokens, merges.byte_ids).all():  # Buckets are faster, but start from the bytes.
            apply = partial(merge_in_buckets, plan_of(merges))
        else:
            apply = partial(apply_merges, merge_ranks(merges))
        spool, symbols = Spool(), 0
        narrowest = np.int16 if len(merges.tokens) <= 1 << 15 else np.int32

        def merge(block: Array, _: int) -> Array:
            block = apply(block)
            return block[: drop_lone_symbols(block)].astype(narrowest)

        for block in self.map_with_weights(merge, threads):
            spool.append(block)
            symbols += len(block)
        tokens = np.union1d(self.tokens, merges.steps[:, TOKEN])
        return replace(Blocks.of_spool(spool, symbols, tokens), weights=self.weights)
