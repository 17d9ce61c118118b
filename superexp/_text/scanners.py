"""Compiled twins of the common patterns. Each writes where the pretokens start, and returns their number."""

from superexp._kernels.jit import Array, i64, kernel, unsigned
from superexp._text.automata import CUT_BEHIND, CUT_HERE, TWO_BEHIND, WITHDRAWN_SHIFT, Automaton
from superexp._text.characters import DIGIT, NUMERAL, peek


@kernel
def scan_by_automaton(data: Array, offsets: Array, kinds: Array, cuts: Array, automaton: Automaton) -> int:
    size = 0
    for k in range(len(offsets) - 1):
        position, end = offsets[k], offsets[k + 1]
        state = one_behind = two_behind = 0
        while position < end:
            kind, following = peek(data, position, end, kinds)
            move, state = i64(automaton.moves[state + kind]), i64(automaton.successors[state + kind])
            size -= move >> WITHDRAWN_SHIFT
            cuts[unsigned(size)] = two_behind if move & TWO_BEHIND else one_behind
            size += move & CUT_BEHIND != 0
            cuts[unsigned(size)] = position
            size += move & CUT_HERE
            two_behind, one_behind, position = one_behind, position, following
    return size


@kernel
def scan_thousands(data: Array, offsets: Array, classes: Array, cuts: Array) -> int:
    """Numerals apart from all else, and digits in threes from the right."""
    size = 0
    for k in range(len(offsets) - 1):
        position, end, previous, digits_left = offsets[k], offsets[k + 1], -1, 0
        while position < end:
            flags, following = peek(data, position, end, classes)
            if flags & DIGIT and not digits_left:
                ahead_flags, ahead = flags, following
                while ahead_flags & DIGIT and ahead_flags & NUMERAL == flags & NUMERAL:
                    digits_left += 1
                    ahead_flags, ahead = peek(data, ahead, end, classes)
            if flags & NUMERAL != previous or (digits_left and digits_left % 3 == 0):
                cuts[size] = position
                size += 1
            position, previous, digits_left = following, flags & NUMERAL, max(0, digits_left - 1)
    return size
