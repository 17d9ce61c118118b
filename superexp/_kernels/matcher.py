"""Finds every token that ends at each byte of a text, in one pass: the automaton of Aho and Corasick, on a trie."""

from collections.abc import Sequence

import numpy as np

from superexp._kernels.jit import Array, i64, inline, kernel, unsigned
from superexp._kernels.merge_list import NO_TOKEN
from superexp._kernels.trie import BASE, PARENT, ROOT, Trie, trie_of

# A state is a node of the trie, with two more columns. FALLBACK is the node of the longest proper suffix of its
# bytes, and LONGEST is the longest token that its bytes end with.
FALLBACK, LONGEST = 2, 3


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
