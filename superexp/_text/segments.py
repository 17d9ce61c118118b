"""Cuts special tokens out of documents and normalises what is left, in the order that `tokenizers` does."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from superexp._kernels.jit import Array, kernel
from superexp._kernels.strings import Strings
from superexp._text.normalizers import Normalizer


class Segments(NamedTuple):
    """A batch of documents as a sequence of parts, each a non-empty text or a special token."""

    texts: Strings
    specials: Array  # By part: the special token's place in the list, or -1 for the next text.
    documents: Array  # By part: its document's place in the batch.


@kernel
def _find(data: Array, offsets: Array, tokens: Array, bounds: Array, order: Array, starts: Array, found: Array) -> int:
    """Try `starts`, and write rows of (start, end, token): the leftmost match, and of those the first in `order`."""
    size = document = free = 0
    for position in starts:
        while offsets[document + 1] <= position:
            document += 1
        for token in order:
            length, matched = bounds[token + 1] - bounds[token], 0
            if position < free or position + length > offsets[document + 1]:
                continue
            while matched < length and data[position + matched] == tokens[bounds[token] + matched]:
                matched += 1
            if matched == length:
                free = position + length
                found[size, 0], found[size, 1], found[size, 2] = position, free, token
                size += 1
    return size


class Segmenter:
    """Finds special tokens in the text as it is written, and normalises the text between them."""

    def __init__(self, special_tokens: Sequence[str], normalizer: Normalizer) -> None:
        self.special_tokens, self.normalizer = tuple(special_tokens), normalizer
        self._tokens = Strings.of([token.encode() for token in special_tokens])
        self._longest_first = np.argsort(-self._tokens.lengths)
        self._leads = np.unique(self._tokens.data[self._tokens.offsets[:-1]])

    def _matches(self, documents: Strings) -> Array:
        if not self.special_tokens:
            return np.zeros((0, 3), np.int64)
        tokens = self._tokens
        starts = np.flatnonzero(reduce(np.logical_or, (documents.data == lead for lead in self._leads)))
        found = np.empty((len(starts), 3), np.int64)
        arrays = documents.data, documents.offsets, tokens.data, tokens.offsets, self._longest_first, starts
        return found[: _find(*arrays, found)]

    def segment(self, documents: Strings) -> Segments:
        """The parts of `documents`, in order."""
        matches = self._matches(documents)
        parts = documents.cut_at(matches[:, :2].ravel())
        specials = np.full(len(parts), -1)
        specials[np.searchsorted(parts.offsets, matches[:, 0])] = matches[:, 2]
        owners = np.searchsorted(documents.offsets, parts.offsets[:-1], side="right") - 1
        texts = self.normalizer.normalize(parts.where(specials < 0))
        kept = specials >= 0
        kept[specials < 0] = texts.lengths > 0
        return Segments(texts.where(texts.lengths > 0), specials[kept], owners[kept])
