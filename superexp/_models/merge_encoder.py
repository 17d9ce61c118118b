"""Turns batches of documents into ids. Each distinct piece of a batch is encoded once."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from superexp._kernels.apply_merges import apply_merges, merge_ranks
from superexp._kernels.boundaries import boundaries_of, cut_at_boundaries
from superexp._kernels.interning import distinct
from superexp._kernels.jit import Array
from superexp._kernels.merge_list import KIND, LEFT, RIGHT, SUPERMERGE, TOKEN, MergeList
from superexp._kernels.strings import Strings
from superexp._kernels.symbols import SEPARATOR, expand_pieces, last_pieces, lay_out, sequence_starts
from superexp._models.model import Model
from superexp._text.pretokenizers import NAMED, PreTokenizer
from superexp._text.segments import Segmenter


class Encoded(NamedTuple):
    """Document k has the ids `ids[offsets[k]:offsets[k + 1]]`."""

    ids: Array
    offsets: Array

    def to_lists(self) -> list[list[int]]:
        """A list of ids for each document."""
        return [ids.tolist() for ids in np.split(self.ids, self.offsets[1:-1])]


def _steps_inside_words(merges: MergeList) -> int:
    """How many steps come before the first that joins a letter to a space; 0 if none does."""
    tokens, pairs = merges.tokens, enumerate(merges.steps[:, [LEFT, RIGHT]].tolist())
    return next((rank for rank, (left, right) in pairs if tokens[right][:1] == b" " and tokens[left][-1:].isalpha()), 0)


def _hidden(symbols: Array) -> Array:
    """Tokens as numbers below SEPARATOR, which no merge touches or crosses; and those numbers as tokens again."""
    return SEPARATOR - 1 - symbols


class MergeEncoder:
    """Applies a merge list to normalised text. Its symbols are the list's own token numbers."""

    def __init__(self, merges: MergeList, pretokenizer: PreTokenizer) -> None:
        self._pretokenizer, self._byte_ids = pretokenizer, merges.byte_ids
        self._rules = merge_ranks(merges)
        supermerges = merges.steps[merges.steps[:, KIND] == SUPERMERGE]
        # A superword can have the bytes of an ordinary token, and be deleted with it.
        supermerges = supermerges[np.isin(supermerges[:, TOKEN], merges.live)]
        self._superrules = (
            merge_ranks(replace(merges, steps=supermerges), supermerges=True) if len(supermerges) else None
        )
        self._joins = np.zeros(len(merges.tokens), bool)
        self._joins[supermerges[:, [LEFT, RIGHT]]] = True
        # Supermerges need pretokens whole, and words are short already.
        self._boundaries = (
            None
            if len(supermerges) or pretokenizer in (NAMED["o200k"], NAMED["superbpe"], NAMED["script_aware"])
            else boundaries_of(merges.tokens)
        )
        # Until some step first joins two words, text falls apart into words, and those repeat.
        self._early_steps = 0 if merges.deletes or len(supermerges) else _steps_inside_words(merges)
        early_tokens = merges.steps[: self._early_steps, TOKEN].tolist()
        self._early_boundaries = boundaries_of([merges.tokens[token] for token in early_tokens])

    def encode_pieces(self, pieces: Strings) -> Array:
        """The tokens of each piece, and a separator."""
        if not self._early_steps:
            return apply_merges(self._rules, lay_out(pieces, self._byte_ids))
        words = cut_at_boundaries(pieces, self._early_boundaries)
        interner, stream = distinct(words)
        early = apply_merges(self._rules, lay_out(interner.strings, self._byte_ids), self._early_steps)
        return apply_merges(
            self._rules, expand_pieces(stream, last_pieces(words, pieces), early, sequence_starts(early))
        )

    def encode(self, texts: Strings) -> Array:
        """The tokens of each text, and a separator. No text may be empty."""
        pieces = self._pretokenizer.cut(texts)
        if self._boundaries is not None:
            pieces = cut_at_boundaries(pieces, self._boundaries)
        interner, stream = distinct(pieces)
        ends = last_pieces(pieces, texts)
        encodings = self.encode_pieces(interner.strings)
        starts = sequence_starts(encodings)
        if self._superrules is None:
            return expand_pieces(stream, ends, encodings, starts)
        # Only a token that is a whole pretoken, and that some supermerge takes, is left for the supermerges to see.
        whole = starts[:-1][np.diff(starts) == 2]
        joining = whole[self._joins[encodings[whole]]]
        encodings = np.where(encodings == SEPARATOR, encodings, _hidden(encodings))
        encodings[joining] = _hidden(encodings[joining])
        symbols = apply_merges(self._superrules, expand_pieces(stream, ends, encodings, starts))
        return np.where(symbols < SEPARATOR, _hidden(symbols), symbols)


class Encoder:
    def __init__(self, model: Model) -> None:
        self._pieces, self._ids = MergeEncoder(model.history, model.pretokenizer), model.ids
        ordinary = [token for token in model.added if not token.special]
        self._added = {
            special_as_text: (
                Segmenter([token.text for token in tokens], model.normalizer),
                np.array([token.id for token in tokens], np.int32),
            )
            for special_as_text, tokens in ((False, model.added), (True, ordinary))
        }

    def encode(self, documents: Strings, *, special_as_text: bool = False) -> Encoded:
        segmenter, added_ids = self._added[special_as_text]
        texts, specials, owners = segmenter.segment(documents)
        symbols = self._pieces.encode(texts)
        separators = symbols == SEPARATOR
        ids = self._ids.take(symbols[~separators])
        sizes = np.ones(len(specials), np.int64)
        sizes[specials < 0] = np.diff(np.flatnonzero(separators), prepend=-1) - 1
        ends = np.append(0, np.cumsum(sizes))
        if len(special := np.flatnonzero(specials >= 0)):
            ids = np.insert(ids, ends[special] - np.arange(len(special)), added_ids[specials[special]])
        return Encoded(ids, ends[np.searchsorted(owners, np.arange(len(documents) + 1))])
