"""The flat array of symbols that merges work on.

A *sequence* is a run of symbols that may merge; a SEPARATOR follows each. A merge moves nothing. A token that covers
several positions has its id at the first, and minus its span at the second and the last; the rest are negative too.
Both neighbours are therefore one step away, with no linked list.

Sequences that occur equally often lie together, most frequent first, and each such group starts on a block of 64
positions. `weights` has one entry a block; its last entry also serves all later blocks.
"""

from typing import NamedTuple

import numpy as np

from superexp.engine.jit import Array, i64, inline, kernel, prefetch, unsigned
from superexp.engine.strings import Strings

SEPARATOR = -1
_LOOKAHEAD = 8
_BLOCK_BITS = 6
WEIGHT_SPAN = 1 << _BLOCK_BITS  # Symbols that share an entry of `Sequences.weights`.


class Sequences(NamedTuple):
    """Training text as symbols, with a separator at either end, and how often each sequence occurs."""

    symbols: Array
    weights: Array


@inline
def after(symbols: Array, position: int) -> int:
    """Where the next symbol starts."""
    return position + max(1, -i64(symbols[unsigned(position + 1)]))


@inline
def before(symbols: Array, position: int) -> int:
    """Where the previous symbol starts."""
    return position - max(1, -i64(symbols[unsigned(position - 1)]))


@inline
def place(symbols: Array, position: int, end: int, token: int) -> None:
    """Let `token` cover `symbols[position:end]`, whose inner positions are negative already."""
    if end - position > 1:
        symbols[position + 1] = symbols[end - 1] = position - end
    symbols[position] = token


@inline
def join(symbols: Array, position: int, token: int) -> None:
    """Replace the symbol at `position` and the next by `token`."""
    second = after(symbols, position)
    end = after(symbols, second)
    symbols[second] = position - end
    place(symbols, position, end, token)


@inline
def prefetch_around(symbols: Array, position: int) -> None:
    """A pair and its neighbours often lie in two lines of the processor's cache."""
    prefetch(symbols, position - 4)
    prefetch(symbols, position + 8)


@inline
def weight_at(weights: Array, position: int) -> int:
    """How often the sequence that holds `position` occurs."""
    return i64(weights[unsigned(min(position >> _BLOCK_BITS, len(weights) - 1))])


@kernel
def _lay_out(data: Array, offsets: Array, byte_ids: Array, symbols: Array) -> None:
    for k in range(len(offsets) - 1):
        for byte in range(offsets[k], offsets[k + 1]):
            symbols[unsigned(byte + k)] = byte_ids[data[unsigned(byte)]]
        symbols[unsigned(offsets[k + 1] + k)] = SEPARATOR


def lay_out(pieces: Strings, byte_ids: Array) -> Array:
    """The bytes of each piece, in order, with a separator after each."""
    symbols = np.empty(len(pieces.data) + len(pieces), np.int32)
    _lay_out(pieces.data, pieces.offsets, byte_ids, symbols)
    return symbols


@kernel
def _name_tokens(symbols: Array, names: Array, cuts: Array, texts: Array, offsets: Array) -> int:
    position = piece = size = 0
    for text in range(len(texts)):
        while cuts[unsigned(piece)] < texts[text]:
            symbol = symbols[unsigned(position)]
            is_token = i64(symbol != SEPARATOR)
            symbols[unsigned(size)] = names[unsigned(symbol * is_token)]  # What a separator writes is overwritten.
            position, piece, size = position + 1, piece + 1 - is_token, size + is_token
        offsets[text] = size
    return size


def name_tokens(symbols: Array, names: Array, pieces: Strings, texts: Strings) -> tuple[Array, Array]:
    """The ids of `texts`, and where each text's ids start, from the `symbols` of the `pieces` that they were cut into.

    `names` holds the id of each token. The ids overwrite the symbols.
    """
    offsets = np.empty(len(texts.offsets), np.int64)
    return symbols[: _name_tokens(symbols, names, pieces.offsets, texts.offsets, offsets)], offsets


@kernel
def _lay_out_at(data: Array, offsets: Array, order: Array, starts: Array, byte_ids: Array, symbols: Array) -> None:
    for k in range(len(order)):
        prefetch(offsets, order[min(k + 2 * _LOOKAHEAD, len(order) - 1)])
        prefetch(data, offsets[order[min(k + _LOOKAHEAD, len(order) - 1)]])
        first, end = offsets[order[k]], offsets[order[k] + 1]
        for byte in range(first, end):
            symbols[starts[k] + byte - first] = byte_ids[data[byte]]


def weighted_sequences(pieces: Strings, counts: Array, byte_ids: Array) -> Sequences:
    """The bytes of each piece, weighted by its count."""
    order = np.argsort(-counts)
    counts, spans = counts[order], pieces.lengths[order] + 1
    groups = np.flatnonzero(np.diff(counts, prepend=0))
    group_spans = np.add.reduceat(spans, groups)
    blocks = -(-group_spans // WEIGHT_SPAN)
    spans[np.append(groups, len(order))[1:] - 1] += blocks * WEIGHT_SPAN - group_spans
    symbols = np.full(WEIGHT_SPAN + spans.sum(), SEPARATOR, np.int32)
    _lay_out_at(pieces.data, pieces.offsets, order, WEIGHT_SPAN + np.cumsum(spans) - spans, byte_ids, symbols)
    blocks[-1:] = 1
    return Sequences(symbols, np.append(0, np.repeat(counts[groups], blocks)))


@kernel
def compact(symbols: Array, weights: Array) -> int:
    """Give every symbol one position again, drop sequences of one symbol, and return the new length."""
    position = kept = 1
    weight = tail = weights[-1]
    while position < len(symbols):
        if symbols[position] == SEPARATOR:
            position += 1
            continue
        if symbols[after(symbols, position)] == SEPARATOR:
            position = after(symbols, position)
            continue
        if weight_at(weights, position) != weight:
            weight = weight_at(weights, position)
            while kept % WEIGHT_SPAN:
                symbols[kept] = SEPARATOR
                kept += 1
        first = kept
        # What lies between two symbols is negative, so no step needs a branch.
        while symbols[position] != SEPARATOR:
            symbol = symbols[position]
            symbols[kept] = symbol
            kept += symbol >= 0
            position += 1
        symbols[kept] = SEPARATOR
        for block in range(first >> _BLOCK_BITS, min((kept >> _BLOCK_BITS) + 1, len(weights))):
            weights[block] = weight
        kept += 1
    for block in range(((kept - 1) >> _BLOCK_BITS) + 1, len(weights)):
        weights[block] = tail
    return kept


@kernel
def drop_lone_symbols(symbols: Array) -> int:
    """Keep the sequences of two or more unmerged symbols, each with one separator, and return the new length."""
    kept = run = 0
    for position in range(len(symbols)):
        symbols[unsigned(kept)] = symbol = symbols[position]
        kept += 1 if symbol >= 0 or run > 1 else -run
        run = run + 1 if symbol >= 0 else 0
    return kept


def sequence_starts(symbols: Array) -> Array:
    """Where each sequence starts, and one past the last separator."""
    return np.append(0, np.flatnonzero(symbols == SEPARATOR) + 1)


def with_separators(tokens: Array, offsets: Array) -> Array:
    """The tokens of each sequence, and a separator."""
    return np.insert(tokens, offsets[1:], SEPARATOR)


def without_separators(symbols: Array) -> tuple[Array, Array]:
    """The reverse of `with_separators`: the tokens, and where each sequence's start."""
    starts = sequence_starts(symbols)
    return symbols[symbols != SEPARATOR], starts - np.arange(len(starts))
