"""Finite automata that cut as the common patterns do, one table look-up a character and no branch to mispredict.

An automaton holds the cuts that the text would have if it ended here. Each further character withdraws the last few
of them, and may add a cut one or two characters behind it and a cut before itself. So `a'r` is cut at the apostrophe
until an `e` follows, and `a  ` gains a cut between its spaces when a word does.

The tables in automata.json are not written by hand: measure_automata.py takes them from the regex itself.
"""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from superexp._kernels.jit import Array
from superexp._text.characters import DIGIT, LATIN, NUMERAL, character_classes

CUT_HERE, CUT_BEHIND, TWO_BEHIND, WITHDRAWN_SHIFT = 1, 2, 4, 3
# Characters that some pattern names, in groups that no pattern tells apart.
_NAMED = [" ", "'", "/", "stmd", "STMD", "ſ", "rv", "RV", "e", "E", "l", "L"]
FILE = Path(__file__).with_name("automata.json")


class Automaton(NamedTuple):
    """Both tables are indexed by a state plus a character's kind. A text starts in state 0."""

    successors: Array
    moves: Array  # CUT_HERE | CUT_BEHIND | TWO_BEHIND | withdrawn << WITHDRAWN_SHIFT


@cache
def character_kinds() -> Array:
    """By code point. Characters of one kind are alike to every pattern that has an automaton."""
    classes = character_classes() & ~np.uint16(DIGIT | NUMERAL | LATIN)
    classes[0xD800:0xE000] = classes[0]  # Surrogates never occur, and need no kind of their own.
    kinds: Array = (len(_NAMED) - 1 + np.cumsum(np.bincount(classes) > 0)).astype(np.uint16)[classes]
    for kind, characters in enumerate(_NAMED):
        kinds[list(map(ord, characters))] = kind
    return kinds


def one_of_each_kind() -> list[str]:
    return list(map(chr, np.unique(character_kinds(), return_index=True)[1]))


@cache
def _shipped() -> dict[str, list[list[int]]]:
    return dict(json.loads(FILE.read_bytes()))


@cache
def automaton_of(pattern: str | None) -> Automaton | None:
    tables = _shipped().get(pattern or "")
    return Automaton(*np.array(tables, np.uint16)) if tables else None
