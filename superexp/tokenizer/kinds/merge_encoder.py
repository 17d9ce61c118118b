"""Applies a merge list to normalised text."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress

import numpy as np

from superexp.engine.apply_merges import Rules, apply_merges, merge_ranks
from superexp.engine.boundaries import boundaries_of, cut_at_boundaries
from superexp.engine.jit import Array
from superexp.engine.merge_buckets import MergePlan, is_in_order, merge_in_buckets, plan_of
from superexp.engine.merge_list import KIND, LEFT, RIGHT, SUPERMERGE, TOKEN, MergeList, is_last_listing
from superexp.engine.merge_runs import Ranks, links_of, merge_in_runs, ranks_of
from superexp.engine.piece_cache import CachingEncoder
from superexp.engine.strings import Strings, cut_down
from superexp.engine.symbols import SEPARATOR, lay_out, name_tokens, with_separators, without_separators
from superexp.tokenizer.kinds.model import Encoded
from superexp.tokenizer.kinds.short_texts import ShortTextEncoder
from superexp.tokenizer.pretokenize.pretokenizers import PreTokenizer

_FEWEST_BYTES_FOR_CACHE = 1 << 9  # Fewer are merged in less time than the cache takes to learn a piece.
_FEWEST_BYTES_FOR_BUCKETS = 1 << 13  # Fewer do not repay a visit to every bucket.
_LONG_PIECE = 40  # Bytes. If the mean piece is longer, buckets are faster than runs.
_FEWEST_EARLY_STEPS = 500  # Fewer leave too much of the merging for later to repay a pass of their own.
_IS_SPACE = np.array([bytes([byte]).isspace() for byte in range(256)])


def _hidden(symbols: Array) -> Array:
    """Tokens as numbers below SEPARATOR, which no merge touches or crosses; and those numbers as tokens again."""
    return SEPARATOR - 1 - symbols


def _steps_inside_words(merges: MergeList) -> int:
    """How many steps come before the first that joins a word to the space after it."""
    tokens = Strings.of(merges.tokens)
    firsts, lasts = tokens.data.take(tokens.offsets[:-1], mode="clip"), tokens.data[tokens.offsets[1:] - 1]
    crosses = (firsts[merges.steps[:, RIGHT]] == ord(" ")) & ~_IS_SPACE[lasts[merges.steps[:, LEFT]]]
    return int(np.append(crosses, True).argmax())


class _PieceEncoder:
    """Applies ordinary merges and deletions, in the fastest of some ways that give the same result."""

    def __init__(self, merges: MergeList) -> None:
        self._merges = merges

    @cached_property
    def _rules(self) -> Rules:
        return merge_ranks(self._merges)

    def _one_at_a_time(self, symbols: Array) -> Array:
        return apply_merges(self._rules, symbols)

    @cached_property
    def ranks(self) -> Ranks | None:
        """None if runs cannot serve this list."""
        return None if self._merges.deletes else ranks_of(self._merges, slice(None))

    @cached_property
    def _plan(self) -> MergePlan | None:
        """None if buckets cannot serve this list."""
        if self._merges.deletes:
            return None
        plan = plan_of(self._merges)
        return plan if is_in_order(self._merges, plan) else None

    @cached_property
    def word_by_word(self) -> Callable[[Strings], Array] | None:
        """As far as SuperBPE's transition, long pieces fall apart into words, and those repeat. Else None."""
        merges = self._merges
        early = _steps_inside_words(merges)
        if not _FEWEST_EARLY_STEPS <= early < len(merges.steps) or not self._plan:
            return None
        made = [merges.tokens[token] for token in merges.steps[:, TOKEN].tolist()]
        counted = merges.steps[:early][is_last_listing(merges.steps)[:early]]
        first, boundaries = _PieceEncoder(replace(merges, steps=counted)).whole, boundaries_of(made[:early])
        words = CachingEncoder(first, np.arange(len(merges.tokens), dtype=np.int32))
        # A later token is always made of what the early merges make of its bytes, so it unites only such neighbours.
        late = ranks_of(merges, slice(early, None))._replace(links=links_of(first(Strings.of(made[early:]))))

        def encode(pieces: Strings) -> Array:
            symbols = words.encode(cut_at_boundaries(pieces, boundaries), pieces, separators=True).joined
            return merge_in_runs(late, symbols, self._one_at_a_time)

        return encode

    def whole(self, pieces: Strings) -> Array:
        """The tokens of each piece, and a separator."""
        symbols = lay_out(pieces, self._merges.byte_ids)
        if len(pieces.data) >= max(_FEWEST_BYTES_FOR_BUCKETS, _LONG_PIECE * len(pieces)) and self._plan:
            return merge_in_buckets(self._plan, symbols)
        return merge_in_runs(self.ranks, symbols, self._one_at_a_time) if self.ranks else self._one_at_a_time(symbols)

    def __call__(self, pieces: Strings) -> Array:
        if len(pieces.data) >= _FEWEST_BYTES_FOR_BUCKETS and self.word_by_word:
            return self.word_by_word(pieces)
        return self.whole(pieces)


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
        self._pretokenizer, self._ids, self._byte_ids = pretokenizer, numbers if ids is None else ids, merges.byte_ids
        # A superword can have the bytes of an ordinary token, and be deleted with it.
        supermerges = merges.steps[is_super]
        supermerges = supermerges[np.isin(supermerges[:, TOKEN], merges.live)]
        self._supermerges = merge_ranks(replace(merges, steps=supermerges)) if len(supermerges) else None
        self._joins = np.isin(numbers, supermerges[:, [LEFT, RIGHT]])
        self._encode_pieces = _PieceEncoder(replace(merges, steps=merges.steps[~is_super]))
        fixed = {merges.tokens[token]: int(token) for token in whole}
        if fixed:  # The merges make most of them anyway.
            sizes = np.diff(without_separators(self._encode_pieces(Strings.of(list(fixed))))[1])
            fixed = dict(compress(fixed.items(), sizes > 1))
        self._names, self._has_fixed = numbers if len(supermerges) else self._ids, bool(fixed)
        self._cache = CachingEncoder(self._encode_pieces, self._names, fixed)

    def for_short_texts(self) -> ShortTextEncoder | None:
        """What gives the same ids in one call of compiled code, if that can."""
        scanner, ranks = self._pretokenizer.scanner, self._encode_pieces.ranks
        if self._supermerges or not scanner or not ranks:
            return None
        return ShortTextEncoder(scanner, ranks, self._byte_ids, self._names, self._cache)

    def _merged(self, pieces: Strings, texts: Strings) -> tuple[Array, Array]:
        """The tokens of `texts` under the ordinary merges, and where each text's start."""
        size = len(pieces.data)
        # Pieces of many words seldom repeat, so a cache of them would only cost time.
        is_cached_by_word = size >= _FEWEST_BYTES_FOR_BUCKETS and self._encode_pieces.word_by_word
        if self._has_fixed or not (size < _FEWEST_BYTES_FOR_CACHE or is_cached_by_word):
            ids, starts = self._cache.encode(pieces, texts, separators=False)
            return cut_down(ids, starts[-1]), starts
        return name_tokens(self._encode_pieces(pieces), self._names, pieces, texts)

    def encode_ids(self, texts: Strings) -> Encoded:
        """The ids of each text. No text may be empty."""
        pieces = self._pretokenizer.cut(texts)
        if self._supermerges is None:
            return Encoded(*self._merged(pieces, texts))
        tokens, offsets = self._merged(pieces, pieces)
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
