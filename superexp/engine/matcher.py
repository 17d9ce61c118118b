"""Finds every token that ends at each byte of a text, in one pass: the automaton of Aho and Corasick, on a trie."""

from collections.abc import Sequence

import numpy as np

from superexp.engine.jit import Array, i64, inline, kernel, prefetch, unsigned
from superexp.engine.merge_list import NO_TOKEN
from superexp.engine.strings import Strings
from superexp.engine.trie import BASE, PARENT, ROOT, Trie, trie_of

# A state is a node of the trie, with two more columns. FALLBACK is the node of the longest proper suffix of its
# bytes, and LONGEST is the longest token that its bytes end with.
FALLBACK, LONGEST, _COLUMNS = 2, 3, 4
_LANES = 32  # Each step waits for memory, so this many pieces are matched side by side.
_LOOKAHEAD = 24  # The processor itself cannot foresee the writes of so many.


@inline
def next_state(states: Array, state: int, byte: int) -> int:
    """Every byte is a token, so falling back ends at the root at the latest."""
    child = i64(states[unsigned(state), BASE]) + byte
    while states[unsigned(child), PARENT] != state:
        state = i64(states[unsigned(state), FALLBACK])
        child = i64(states[unsigned(state), BASE]) + byte
    return child


@kernel
def _find_depths(nodes: Array, depths: Array) -> None:
    for node in range(len(nodes)):
        above, depth = node, 0
        while nodes[above, PARENT] and not depths[above]:
            above, depth = nodes[above, PARENT], depth + 1
        depths[node] = depth + depths[above]


@kernel
def _link(trie: Trie, by_depth: Array, states: Array, shorter: Array) -> None:
    for node in by_depth:
        parent = states[node, PARENT]
        fallback = ROOT if parent == ROOT else next_state(states, states[parent, FALLBACK], node - states[parent, BASE])
        states[node, FALLBACK], states[node, LONGEST] = fallback, states[fallback, LONGEST]
        if trie.longest[node] != trie.longest[parent]:  # A token ends at this very node.
            states[node, LONGEST], shorter[trie.longest[node]] = trie.longest[node], states[fallback, LONGEST]


def matcher_of(tokens: Sequence[bytes]) -> tuple[Array, Array]:
    """The states, and for each token the longest other one that it ends with. All 256 bytes must be tokens."""
    trie = trie_of(tokens)
    states = np.column_stack([trie.nodes, np.full_like(trie.nodes, NO_TOKEN)])
    shorter, depths = np.full(len(tokens), NO_TOKEN, np.int32), np.zeros(len(states), np.int32)
    _find_depths(trie.nodes, depths)
    by_depth = np.argsort(depths, kind="stable")
    _link(trie, by_depth[np.count_nonzero(depths == 0) :], states, shorter)
    return states, shorter


@kernel
def _match(cells: Array, data: Array, offsets: Array, lanes: Array, longest: Array) -> None:
    """`cells` are the states in one row. A lane has three elements: a position, its piece's end and a state.

    A step is `next_state`'s, with one fallback at most and no branch.
    """
    busy = piece = 0
    while busy or piece + 1 < len(offsets):
        while busy < len(lanes) and piece + 1 < len(offsets):
            lanes[busy], lanes[busy + 1], lanes[busy + 2] = offsets[piece], offsets[piece + 1], ROOT
            busy, piece = busy + 3 * (offsets[piece] < offsets[piece + 1]), piece + 1
        for lane in range(busy - 3, -1, -3):
            position, state = lanes[unsigned(lane)], lanes[unsigned(lane + 2)]
            child = i64(cells[unsigned(_COLUMNS * state + BASE)]) + i64(data[unsigned(position)])
            fits = i64(cells[unsigned(_COLUMNS * child + PARENT)] == state)
            fallback = i64(cells[unsigned(_COLUMNS * state + FALLBACK)])
            prefetch(longest, position + _LOOKAHEAD)
            longest[unsigned(position)] = cells[unsigned(_COLUMNS * child + LONGEST)]  # Written again unless it fits.
            lanes[unsigned(lane)], lanes[unsigned(lane + 2)] = position + fits, fallback + ((child - fallback) & -fits)
            if position + fits == lanes[unsigned(lane + 1)]:
                busy -= 3
                for k in range(3):
                    lanes[unsigned(lane + k)] = lanes[unsigned(busy + k)]


def longest_endings(states: Array, pieces: Strings) -> Array:
    """For each byte, the longest token that ends with it and lies inside its piece."""
    longest = np.empty(len(pieces.data), np.int32)
    _match(states.ravel(), pieces.data, pieces.offsets, np.empty(3 * _LANES, np.int64), longest)
    return longest
