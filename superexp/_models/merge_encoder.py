"""Applies a merge list to normalised text."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import compress

import numpy as np

from superexp._kernels.apply_merges import Rules, apply_merges, merge_ranks
from superexp._kernels.boundaries import boundaries_of, cut_at_boundaries
from superexp._kernels.jit import Array
from superexp._kernels.merge_buckets import MergePlan, is_in_order, merge_in_buckets, plan_of
from superexp._kernels.merge_list import KIND, LEFT, RIGHT, SUPERMERGE, TOKEN, MergeList
from superexp._kernels.piece_cache import CachingEncoder
from superexp._kernels.strings import Strings
from superexp._kernels.symbols import SEPARATOR, lay_out, sequence_starts
from superexp._models.model import Encoded
from superexp._text.pretokenizers import PreTokenizer

_FEWEST_BYTES_FOR_BUCKETS = 1 << 13  # Fewer do not repay a visit to every bucket.
_FEWEST_EARLY_STEPS = 500  # Fewer leave too much of the merging for later to repay a pass of their own.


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


def _steps_inside_words(merges: MergeList) -> int:
    """How many steps come before the first that joins a word to the space after it."""
    spaced = np.array([(token[:1] == b" ", token[-1:].isspace()) for token in merges.tokens])
    crosses = spaced[merges.steps[:, RIGHT], 0] & ~spaced[merges.steps[:, LEFT], 1]
    return int(np.append(crosses, True).argmax())


def _encoder_in_buckets(merges: MergeList) -> Callable[[Strings], Array] | None:
    """A function from pieces to their tokens and separators. None if buckets cannot serve this list."""
    if merges.deletes or not is_in_order(merges, plan := plan_of(merges)):
        return None

    def encode(plan: MergePlan, pieces: Strings) -> Array:
        return merge_in_buckets(plan, lay_out(pieces, merges.byte_ids))

    early = _steps_inside_words(merges)
    if not _FEWEST_EARLY_STEPS <= early < len(merges.steps):
        return partial(encode, plan)
    # As far as SuperBPE's transition, long pieces fall apart into words, and those repeat.
    boundaries = boundaries_of([merges.tokens[token] for token in merges.steps[:early, TOKEN].tolist()])
    words = CachingEncoder(partial(encode, plan_of(merges, stop=early)), np.arange(len(merges.tokens), dtype=np.int32))
    late = plan_of(merges, start=early)
    return lambda pieces: merge_in_buckets(
        late, with_separators(*words.encode(cut_at_boundaries(pieces, boundaries), pieces.offsets))
    )


class _PieceEncoder:
    """Applies ordinary merges and deletions, in the faster of two ways that give the same result."""

    def __init__(self, merges: MergeList) -> None:
        self._merges = merges

    @cached_property
    def _rules(self) -> Rules:
        return merge_ranks(self._merges)

    @cached_property
    def _in_buckets(self) -> Callable[[Strings], Array] | None:
        return _encoder_in_buckets(self._merges)

    def __call__(self, pieces: Strings) -> Array:
        if len(pieces.data) >= _FEWEST_BYTES_FOR_BUCKETS and self._in_buckets:
            return self._in_buckets(pieces)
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
        fixed = {merges.tokens[token]: int(token) for token in whole}
        if fixed:  # The merges make most of them anyway.
            sizes = np.diff(without_separators(self._encode_pieces(Strings.of(list(fixed)))).offsets)
            fixed = dict(compress(fixed.items(), sizes > 1))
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
