"""Applies a merge list to normalised text."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from superexp._kernels.apply_merges import Rules, apply_merges, merge_ranks
from superexp._kernels.jit import Array
from superexp._kernels.merge_buckets import merge_in_buckets, plan_of
from superexp._kernels.merge_list import KIND, LEFT, RIGHT, SUPERMERGE, TOKEN, MergeList
from superexp._kernels.piece_cache import CachingEncoder
from superexp._kernels.strings import Strings
from superexp._kernels.symbols import SEPARATOR, lay_out, sequence_starts
from superexp._models.model import Encoded
from superexp._text.pretokenizers import PreTokenizer

_RANKS_PER_BYTE = 16  # Visiting so many buckets takes about as long as buckets save on one byte.


def _hidden(symbols: Array) -> Array:
    """Tokens as numbers below SEPARATOR, which no merge touches or crosses; and those numbers as tokens again."""
    return SEPARATOR - 1 - symbols


def with_separators(tokens: Array, offsets: Array) -> Array:
    """The tokens of each text, and a separator."""
    return np.insert(tokens, offsets[1:], SEPARATOR)


def without_separators(symbols: Array) -> Encoded:
    """The reverse of `with_separators`."""
    starts = sequence_starts(symbols)
    return Encoded(symbols[symbols != SEPARATOR], starts - np.arange(len(starts)))


class _PieceEncoder:
    """Applies ordinary merges and deletions, in the faster of two ways that give the same result."""

    def __init__(self, merges: MergeList) -> None:
        self._merges, self._plan = merges, plan_of(merges)
        self._least_for_buckets = len(merges.steps) // _RANKS_PER_BYTE

    @cached_property
    def _rules(self) -> Rules:
        return merge_ranks(self._merges)

    def __call__(self, pieces: Strings) -> Array:
        if self._plan is not None and len(pieces.data) >= self._least_for_buckets:
            return merge_in_buckets(self._plan, pieces)
        return apply_merges(self._rules, lay_out(pieces, self._merges.byte_ids))


class MergeEncoder:
    """Several threads may use it at once. It calls tokens by their `ids`, or else by their numbers in the list.

    A pretoken with the bytes of one of the tokens `whole` becomes that token, as under `ignore_merges`.
    """

    def __init__(
        self,
        merges: MergeList,
        pretokenizer: PreTokenizer,
        ids: Array | None = None,
        *,
        whole: Sequence[int] | Array = (),
    ) -> None:
        numbers, is_super = np.arange(len(merges.tokens), dtype=np.int32), merges.steps[:, KIND] == SUPERMERGE
        self._pretokenizer, self._ids = pretokenizer, numbers if ids is None else ids
        # A superword can have the bytes of an ordinary token, and be deleted with it.
        supermerges = merges.steps[is_super]
        supermerges = supermerges[np.isin(supermerges[:, TOKEN], merges.live)]
        self._supermerges = merge_ranks(replace(merges, steps=supermerges)) if len(supermerges) else None
        self._joins = np.isin(numbers, supermerges[:, [LEFT, RIGHT]])
        self._encode_pieces = _PieceEncoder(replace(merges, steps=merges.steps[~is_super]))
        whole = np.array(whole, np.int64)
        alone = self._encode_pieces(Strings.of([merges.tokens[token] for token in whole.tolist()]))
        fixed = {merges.tokens[token]: token for token in whole[np.diff(sequence_starts(alone)) > 2].tolist()}
        self._pieces = CachingEncoder(self._encode_pieces, numbers if len(supermerges) else self._ids, fixed)

    def encode_ids(self, texts: Strings) -> Encoded:
        """The ids of each text. No text may be empty."""
        pieces = self._pretokenizer.cut(texts)
        if self._supermerges is None:
            return Encoded(*self._pieces.encode(pieces, texts.offsets))
        tokens, offsets = self._pieces.encode(pieces, pieces.offsets)
        # Only a token that is a whole pretoken, and that some supermerge takes, is left for the supermerges to see.
        starts_piece = np.zeros(len(tokens) + 1, bool)
        starts_piece[offsets] = True
        symbols = np.where(starts_piece[:-1] & starts_piece[1:] & self._joins.take(tokens), tokens, _hidden(tokens))
        symbols = with_separators(symbols, offsets[np.searchsorted(pieces.offsets, texts.offsets)])
        symbols, offsets = without_separators(apply_merges(self._supermerges, symbols))
        return Encoded(self._ids.take(np.maximum(symbols, _hidden(symbols))), offsets)

    def encode(self, texts: Strings) -> Array:
        """The tokens of each text, and a separator. No text may be empty."""
        return with_separators(*self.encode_ids(texts))

    def encode_pieces(self, pieces: Strings) -> Array:
        """The token numbers of each piece, and a separator, by the ordinary merges alone. Nothing is cut or cached."""
        return self._encode_pieces(pieces)
