"""An interpolated Kneser-Ney bigram model: the cheapest language model that can judge a tokenizer."""

from collections.abc import Iterable
from typing import Protocol

import numpy as np

from superexp._kernels.jit import Array

_DEFAULT_DISCOUNT = 0.5  # For a text in which no pair occurs just once, where the estimate would be zero.


class Tokens(Protocol):
    """Document k has the ids `ids[offsets[k]:offsets[k + 1]]`."""

    @property
    def ids(self) -> Array:
        """The ids of all the documents, end to end."""

    @property
    def offsets(self) -> Array:
        """Where each document starts, and where the last one ends."""


def previous_ids(tokens: Tokens, start: int) -> Array:
    """The id before each token, or `start` before a document's first."""
    previous, firsts = np.roll(tokens.ids, 1), tokens.offsets[:-1]
    previous[firsts[firsts < len(previous)]] = start
    return previous


def sums_by_document(values: Array, tokens: Tokens) -> Array:
    """Add up a value that each token has."""
    return np.diff(np.append(0, np.cumsum(values))[tokens.offsets])


def _added_up(tallies: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    """One tally out of several. Each is its distinct pairs in order, and their counts."""
    pairs, counts = (np.concatenate(arrays) for arrays in zip(*tallies, strict=True))
    order = np.argsort(pairs, kind="stable")  # This sort merges runs that are already in order.
    pairs = pairs[order]
    firsts = np.flatnonzero(np.append(True, pairs[1:] != pairs[:-1])[: len(pairs)])
    return pairs[firsts], np.add.reduceat(counts[order], firsts)


class BigramModel:
    """Fitted to batches of encoded documents. Its memory follows the distinct pairs. docs/evidence.md defines it."""

    def __init__(self, batches: Iterable[Tokens], vocab_size: int) -> None:
        self._vocab_size = vocab_size
        tallies = [(np.zeros(0, np.int64), np.zeros(0, np.int64))]
        for batch in batches:
            tallies.append(np.unique(self._pairs_of(batch), return_counts=True))
            if sum(len(pairs) for pairs, _ in tallies[1:]) > len(tallies[0][0]) // 2:
                tallies = [_added_up(tallies)]
        pairs, counts = _added_up(tallies)
        once, twice = np.count_nonzero(counts == 1), np.count_nonzero(counts == 2)
        discount = once / (once + 2 * twice) if once else _DEFAULT_DISCOUNT
        left, right = np.divmod(pairs, vocab_size)
        totals = np.bincount(left, counts, vocab_size + 1)
        reserved = discount * np.bincount(left, minlength=vocab_size + 1)
        # A last pair beyond any real one gives every search a place to land.
        self._pairs = np.append(pairs, np.iinfo(np.int64).max)
        self._discounted = np.append((counts - discount) / totals[left], 0)
        self._backoff = np.where(totals > 0, reserved / np.maximum(totals, 1), 1)
        self._continuation = (np.bincount(right, minlength=vocab_size) + 0.5) / (len(pairs) + vocab_size / 2)

    def _pairs_of(self, tokens: Tokens) -> Array:
        """Each token and the one before it, as one number."""
        pairs: Array = previous_ids(tokens, self._vocab_size).astype(np.int64) * self._vocab_size + tokens.ids
        return pairs

    def document_bits(self, tokens: Tokens) -> Array:
        """The bits that each document costs. Several threads may call this at once."""
        pairs, uses = np.unique(self._pairs_of(tokens), return_inverse=True)
        places, (left, right) = np.searchsorted(self._pairs, pairs), np.divmod(pairs, self._vocab_size)
        seen = np.where(self._pairs[places] == pairs, self._discounted[places], 0)
        return sums_by_document(-np.log2(seen + self._backoff[left] * self._continuation[right])[uses], tokens)
