"""Which of many tokens each document holds, anywhere in its bytes. The rarer the tokens, the faster the search.

A token is known by its *anchor*: the few bytes in a row within it that are rarest in a sample of the text. A sieve of
the anchors' hashes rules out nearly every place in a text, and at the others the tokens are compared.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from superexp.engine.interning import same_bytes
from superexp.engine.jit import Array, i64, inline, kernel, load_word, prefetch, unsigned
from superexp.engine.strings import Strings
from superexp.engine.vectors import PLACES_AT_ONCE, two_words, write_places

_WIDTHS = (2, 3, 5, 8)  # An anchor has the most of so many bytes that its token has. Each width takes a pass.
_HASH_BITS = 20
_CHAIN = (1 << 16) - 1  # The bits of a hash that choose its chain.
_LOOKAHEAD = 6
_ODD = 0x9E3779B97F4A7C15 - (1 << 64)
_STRETCH, _STRIDE = 1 << 12, 32  # So many places are sifted at a time, and so many make a mask.
_SIEVE_PER_TOKEN, _FIRST_ROOM = 512, 1 << 18
_TOKEN, _START, _LENGTH, _OFFSET, _HASH, _NEXT, _LATEST = range(7)  # The columns of `_Wanted.rows`.
_NONE = -1


class Holdings(NamedTuple):
    """Document `documents[k]` holds `tokens[k]`. A token's documents are listed in order, each once."""

    tokens: Array
    documents: Array


class _Wanted(NamedTuple):
    """Some tokens whose anchors have one width."""

    # A row has a token's number, its slice of `data`, its anchor's offset and hash, the next row in its chain, and the
    # last document that held it.
    rows: Array
    data: Array
    multiplier: int  # Of the hash. Its low zeros push all but the anchor's bytes out of a word.
    sieve: Array  # A flag for each hash, less so many low bits:
    shift: int
    chains: Array  # The first row of each.


@inline
def _hash(word: int, multiplier: int) -> int:
    return i64(np.multiply(word, multiplier) >> 64 - _HASH_BITS & (1 << _HASH_BITS) - 1)


@inline
def _hash_at(data: Array, position: int, multiplier: int) -> int:
    return _hash(load_word(data, position), multiplier)


@inline
def _sift(wanted: _Wanted, data: Array, start: int) -> int:
    """The mask of the next _STRIDE places that pass the sieve. Near the end of the data, all do."""
    if start + _STRIDE + 16 > len(data):
        return (1 << _STRIDE) - 1
    passed = 0
    for k in range(_STRIDE):
        code = _hash(two_words(data, start + k)[0], wanted.multiplier)
        passed |= int(wanted.sieve[unsigned(code >> wanted.shift)]) << k
    return passed


@kernel
def _choose_anchors(sample: Array, data: Array, width: int, multiplier: int, counts: Array, rows: Array) -> None:
    for position in range(len(sample)):
        counts[_hash_at(sample, position, multiplier)] += 1
    for k in range(len(rows)):
        fewest = len(sample) + 1
        for offset in range(rows[k, _LENGTH] - width + 1):
            code = _hash_at(data, rows[k, _START] + offset, multiplier)
            if counts[code] < fewest:
                fewest, rows[k, _OFFSET], rows[k, _HASH] = counts[code], offset, code


@kernel
def _search(wanted: _Wanted, data: Array, offsets: Array, owners: Array, places: Array, found: Holdings) -> int:
    """Return how much of `found` is filled, or -1 if it is too small. `places` is scratch."""
    rows, multiplier, sieve, chains, size = wanted.rows, wanted.multiplier, wanted.sieve, wanted.chains, 0
    for row in range(len(rows)):
        code = rows[row, _HASH]
        sieve[code >> wanted.shift] = 1
        rows[row, _NEXT], rows[row, _LATEST], chains[code & _CHAIN] = chains[code & _CHAIN], _NONE, row
    for text in range(len(owners)):
        document, first, end = owners[text], offsets[text], offsets[text + 1]
        for stretch in range(first, end, _STRETCH):
            passed = i64(0)
            for start in range(stretch, min(stretch + _STRETCH, end), _STRIDE):
                passed = write_places(_sift(wanted, data, start), start, places, passed)
            for k in range(passed):
                prefetch(
                    rows, i64(chains[_hash_at(data, places[min(k + _LOOKAHEAD, passed - 1)], multiplier) & _CHAIN])
                )
                code = _hash_at(data, places[k], multiplier)
                row = i64(chains[code & _CHAIN])
                while row != _NONE:
                    entry = rows[unsigned(row)]
                    start, length, row = places[k] - entry[_OFFSET], i64(entry[_LENGTH]), i64(entry[_NEXT])
                    fits = (entry[_HASH] == code) & (entry[_LATEST] != document) & (first <= start <= end - length)
                    if fits and same_bytes(data, start, wanted.data, i64(entry[_START]), length):
                        if size == len(found.tokens):
                            return -1
                        found.tokens[size], found.documents[size], entry[_LATEST] = entry[_TOKEN], document, document
                        size += 1
    return size


class TokenSearch:
    """Looks for `tokens`, which have two bytes or more, in text that is like the bytes of `sample`."""

    def __init__(self, tokens: Sequence[bytes], sample: Strings) -> None:
        strings = Strings.of(tokens)
        widths = np.array(_WIDTHS)[np.searchsorted(_WIDTHS, strings.lengths, side="right") - 1]
        rows = np.zeros((len(tokens), 8), np.int32)
        rows[:, _TOKEN], rows[:, _START], rows[:, _LENGTH] = np.arange(len(rows)), strings.offsets[:-1], strings.lengths
        self._data, self._by_width = strings.data, []
        for width in _WIDTHS:
            own, multiplier = rows[widths == width], int(np.int64(_ODD) << 64 - 8 * width)
            _choose_anchors(sample.data, self._data, width, multiplier, np.zeros(1 << _HASH_BITS, np.int32), own)
            self._by_width.append((own, multiplier))

    def find(self, is_wanted: Array, texts: Strings, owners: Array) -> Holdings:
        """Where the tokens that are flagged occur. `owners` has the number of each text's document, in order."""
        parts = [
            self._find(rows.compress(is_wanted[rows[:, _TOKEN]], axis=0), multiplier, texts, owners.astype(np.int64))
            for rows, multiplier in self._by_width
        ]
        return Holdings(*map(np.concatenate, zip(*parts, strict=True)))

    def _find(self, rows: Array, multiplier: int, texts: Strings, owners: Array) -> Holdings:
        room, size = min(len(rows) * len(owners), _FIRST_ROOM) + 1, -1 if len(rows) else 0
        found, places = np.empty((2, 0), np.int32), np.empty(_STRETCH + PLACES_AT_ONCE, np.int64)
        shift = max(0, _HASH_BITS - (_SIEVE_PER_TOKEN * len(rows)).bit_length())
        while size < 0:
            sieve, chains = np.zeros(1 << _HASH_BITS - shift, np.uint8), np.full(_CHAIN + 1, _NONE, np.int32)
            wanted, found = _Wanted(rows, self._data, multiplier, sieve, shift, chains), np.empty((2, room), np.int32)
            size = _search(wanted, texts.data, texts.offsets, owners, places, Holdings(*found))
            room *= 8
        return Holdings(*found[:, :size])
