"""Cuts special tokens out of documents and normalises what is left, in the order that `tokenizers` does."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from superexp.engine.jit import Array, inline, kernel
from superexp.engine.merge_list import NO_TOKEN
from superexp.engine.strings import Strings
from superexp.engine.trie import Trie, longest_token, trie_of
from superexp.engine.vectors import BLOCK_BYTES, lowest_bit, places_of
from superexp.tokenizer.pretokenize.normalizers import Normalizer


class Segments(NamedTuple):
    """A batch of documents as a sequence of parts, each a non-empty text or a special token."""

    texts: Strings
    specials: Array  # By part: the special token's place in the list, or -1 for the next text.
    documents: Array  # By part: its document's place in the batch.


@inline
def _possible_starts(data: Array, block: int, first_bytes: Array) -> int:
    if block + BLOCK_BYTES > len(data):
        return (1 << len(data) - block) - 1
    starts = 0
    for byte in first_bytes:
        starts |= places_of(data, block, byte)
    return starts


@kernel
def _find(data: Array, offsets: Array, trie: Trie, lengths: Array, first_bytes: Array, found: Array) -> int:
    """Write rows of (start, end, token): the leftmost match, and of those the longest. Return -1 if they do not fit."""
    size = document = free = 0
    for block in range(0, len(data), BLOCK_BYTES):
        starts = _possible_starts(data, block, first_bytes)
        while starts:
            position, starts = block + lowest_bit(starts), starts & starts - 1
            while offsets[document + 1] <= position:
                document += 1
            token = longest_token(trie, data, position, offsets[document + 1]) if position >= free else NO_TOKEN
            if token != NO_TOKEN:
                if size == len(found):
                    return -1
                free = position + lengths[token]
                found[size, 0], found[size, 1], found[size, 2] = position, free, token
                size += 1
    return size


class Segmenter:
    """Finds special tokens in the text as it is written, and normalises the text between them."""

    def __init__(self, special_tokens: Sequence[str], normalizer: Normalizer) -> None:
        self.special_tokens, self.normalizer = tuple(special_tokens), normalizer
        self._tokens = [token.encode() for token in special_tokens]
        self._lengths = Strings.of(self._tokens).lengths
        self._first_bytes = np.array(sorted({token[0] for token in self._tokens}), np.uint8)

    @cached_property
    def _trie(self) -> Trie:
        return trie_of(self._tokens)

    def matches(self, documents: Strings) -> Array:
        """A row for each special token in `documents`: its start and end in their data, and its place in the list."""
        found, size = np.zeros((0, 3), np.int64), -1 if self.special_tokens else 0
        while size < 0:
            found = np.empty((8 * len(found) + 2 * len(documents) + 1, 3), np.int64)
            size = _find(documents.data, documents.offsets, self._trie, self._lengths, self._first_bytes, found)
        return found[:size]

    def segment(self, documents: Strings) -> Segments:
        """The parts of `documents`, in order. Where each is one text as it stands, `texts` is `documents` itself."""
        matches, size = self.matches(documents), len(documents)
        if not len(matches) and not self.normalizer and np.count_nonzero(documents.lengths) == size:
            return Segments(documents, np.full(size, -1), np.arange(size))
        parts = documents.cut_at(matches[:, :2].ravel())
        specials = np.full(len(parts), -1)
        specials[np.searchsorted(parts.offsets, matches[:, 0])] = matches[:, 2]
        owners = np.searchsorted(documents.offsets, parts.offsets[:-1], side="right") - 1
        texts = self.normalizer.normalize(parts.where(specials < 0))
        kept = specials >= 0
        kept[specials < 0] = texts.lengths > 0
        return Segments(texts.where(texts.lengths > 0), specials[kept], owners[kept])
