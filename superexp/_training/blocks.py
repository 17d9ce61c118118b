"""A text's symbols in their order, kept on disk and worked on a block at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from superexp._kernels.apply_merges import apply_merges, merge_ranks
from superexp._kernels.jit import Array
from superexp._kernels.merge_list import TOKEN, MergeList
from superexp._kernels.symbols import SEPARATOR, Sequences, drop_lone_symbols
from superexp._runtime.parallel import ordered_map
from superexp._runtime.spool import Spool

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Blocks:
    """A block holds whole sequences of tokens, each followed by a separator."""

    makers: Callable[[], Iterable[Callable[[], Array]]]  # Reads what each block is made from. Any thread can make it.
    symbols: int  # At most so many in all, separators included.
    tokens: Array  # Every token that occurs, and perhaps others.

    @staticmethod
    def of_spool(spool: Spool, symbols: int, tokens: Array) -> "Blocks":
        """One block for each array."""
        return Blocks(lambda: (partial(block.astype, np.int32) for block in spool), symbols, tokens)

    def map(self, work: Callable[[Array], _Result], threads: int) -> Iterator[_Result]:
        """The result of `work` for each block, in order. It may overwrite the block."""
        return ordered_map(lambda make: work(make()), self.makers(), threads)

    def gathered(self, threads: int) -> Sequences:
        """All in memory, each sequence with the weight 1."""
        symbols, end = np.empty(self.symbols + 1, np.int32), 1
        symbols[0] = SEPARATOR
        for block in self.map(lambda block: block, threads):
            symbols[end : end + len(block)] = block
            end += len(block)
        return Sequences(symbols[:end], np.ones(1, np.int64))

    def merged(self, merges: MergeList, threads: int) -> "Blocks":
        """The text after `merges`, none of which may make a token that occurs already."""
        rules, spool, symbols = merge_ranks(merges), Spool(), 0
        narrowest = np.int16 if len(merges.tokens) <= 1 << 15 else np.int32

        def merge(block: Array) -> Array:
            block = apply_merges(rules, block)
            return block[: drop_lone_symbols(block)].astype(narrowest)

        for block in self.map(merge, threads):
            spool.append(block)
            symbols += len(block)
        return Blocks.of_spool(spool, symbols, np.union1d(self.tokens, merges.steps[:, TOKEN]))
