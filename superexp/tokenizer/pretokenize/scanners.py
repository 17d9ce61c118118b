"""Compiled twins of the built-in patterns. Each kernel writes where the pretokens start, and returns their number."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from superexp.engine.jit import Array, i64, kernel, unsigned
from superexp.engine.strings import Strings, cut_down
from superexp.engine.vectors import BLOCK_BYTES, highest_bit, lowest_bit, write_places
from superexp.tokenizer.pretokenize import patterns
from superexp.tokenizer.pretokenize.automata import (
    CUT_BEHIND,
    CUT_HERE,
    TWO_BEHIND,
    WITHDRAWN_SHIFT,
    automaton_of,
    character_kinds,
    one_of_each_kind,
)
from superexp.tokenizer.pretokenize.characters import (
    DIGIT,
    LETTER,
    LOWER,
    MARK,
    NUMBER,
    NUMERAL,
    SPACE,
    UPPER,
    character_classes,
    peek,
)
from superexp.tokenizer.pretokenize.patterns import Form
from superexp.tokenizer.pretokenize.rules import SEEN_BYTES, beyond_ascii, cl100k, gpt2, o200k, standard

NO_RULE, _O200K, _CL100K, _GPT2, _STANDARD = range(5)
_AS_SYMBOL, _AS_UPPER, _AS_LOWER, _UNEXPRESSED = 0, 1, 2, 4  # What a character beyond ASCII is to a rule.


class Scanner(NamedTuple):
    """A pattern's automaton, and the rule that cuts most blocks faster."""

    kinds: Array  # By code point.
    successors: Array
    moves: Array
    withdrawn_at_end: Array
    roles: Array  # By kind.
    rule: int
    single_digits: int
    option: int  # The rule's last argument.


@kernel
def scan(data: Array, offsets: Array, cuts: Array, scanner: Scanner) -> int:
    """`cuts` must be longer than `data`, which may go on after the last text."""
    kinds, successors, moves, withdrawn_at_end, roles, rule, single_digits, option = scanner
    size = i64(0)
    for k in range(len(offsets) - 1):
        position, end = offsets[k], offsets[k + 1]
        cuts[size] = position
        size += position < end
        while position < end:  # All cuts up to here are made, and what follows is cut as a new text would be.
            if rule != NO_RULE and position + BLOCK_BYTES <= len(data):
                inside = 0x7FFF_FFFF_FFFF_FFFF >> max(0, SEEN_BYTES - int(end - position))
                (others,) = beyond_ascii(data, position, (inside,))
                upper = lower = role = 0
                while others and role != _UNEXPRESSED:
                    place = lowest_bit(others)
                    role = int(roles[peek(data, position + place, end, kinds)[0]])
                    upper, lower, others = (
                        upper | (role & 1) << place,
                        lower | (role >> 1) << place,
                        others & others - 1,
                    )
                masks = inside, upper, lower, single_digits, option
                if rule == _O200K:
                    found, restarts, doubts = o200k(data, position, masks)
                elif rule == _CL100K:
                    found, restarts, doubts = cl100k(data, position, masks)
                elif rule == _GPT2:
                    found, restarts, doubts = gpt2(data, position, masks)
                else:
                    found, restarts, doubts = standard(data, position, masks)
                step = highest_bit(restarts) if end - position > SEEN_BYTES else int(end - position)
                if step > 0 and role != _UNEXPRESSED and not doubts:
                    size, position = write_places(found & (2 << step) - 2, position, cuts, size), position + step
                    continue
            far_enough, one_behind, two_behind = end if rule == NO_RULE else position + BLOCK_BYTES, position, position
            kind, position = peek(data, position, end, kinds)
            state = i64(successors[kind])
            while position < end:
                kind, following = peek(data, position, end, kinds)
                move, state = i64(moves[unsigned(state + kind)]), i64(successors[unsigned(state + kind)])
                size -= move >> WITHDRAWN_SHIFT
                cuts[unsigned(size)] = two_behind if move & TWO_BEHIND else one_behind
                size += move & CUT_BEHIND != 0
                cuts[unsigned(size)] = position
                size += move & CUT_HERE
                if position >= far_enough and state == successors[kind]:  # The state that a new text would have.
                    break
                two_behind, one_behind, position = one_behind, position, following
            else:
                size -= i64(withdrawn_at_end[state])
    return size


@kernel
def _scan_numerals(data: Array, offsets: Array, cuts: Array, classes: Array, in_thousands: bool) -> int:
    size = 0
    for k in range(len(offsets) - 1):
        position, end, previous, digits_left = offsets[k], offsets[k + 1], -1, 0
        while position < end:
            flags, following = peek(data, position, end, classes)
            if flags & DIGIT and in_thousands and not digits_left:
                ahead_flags, ahead = flags, following
                while ahead_flags & DIGIT and ahead_flags & NUMERAL == flags & NUMERAL:
                    digits_left += 1
                    ahead_flags, ahead = peek(data, ahead, end, classes)
            if flags & NUMERAL != previous or (digits_left and digits_left % 3 == 0):
                cuts[size] = position
                size += 1
            position, previous, digits_left = following, flags & NUMERAL, max(0, digits_left - 1)
    return size


def _cut(scanner: Callable[..., int], options: tuple[object, ...], texts: Strings) -> Strings:
    cuts = np.empty(len(texts.data) + 1, np.int64)
    size = scanner(texts.data, texts.offsets, cuts, *options)
    cuts[size] = len(texts.data)
    return Strings(texts.data, cut_down(cuts, size + 1))


def cut_numerals(texts: Strings, *, in_thousands: bool) -> Strings:
    """Runs of numerals apart from all else, and if `in_thousands`, digits in threes from the right."""
    return _cut(_scan_numerals, (character_classes(), in_thousands), texts)


def _rule_of(form: Form) -> tuple[int, bool]:
    """The rule for a pattern, and whether its option is on."""
    rules = {variant.pattern: (_O200K, variant.contractions) for variant in patterns.O200K_FAMILY.values()}
    rules |= {patterns.CL100K: (_CL100K, True), patterns.STANDARD: (_STANDARD, False)}
    rules |= dict.fromkeys([patterns.LLAMA3, patterns.LLAMA3_WITH_MARKS], (_CL100K, False))
    rules |= dict.fromkeys([patterns.GPT2, patterns.BYTE_LEVEL], (_GPT2, bool(form.digits)))
    return (NO_RULE, False) if form.word_runs else rules.get(form.original, (NO_RULE, False))


def _role_of(character: str, form: Form, rule: int) -> int:
    flags = character_classes()[ord(character)]
    is_caseless = flags & (UPPER | LOWER) == UPPER | LOWER  # Marks are too.
    is_word_mark = flags & MARK and form.original == patterns.LLAMA3_WITH_MARKS
    if flags & (SPACE | NUMBER) or character == "ſ" or is_word_mark or (is_caseless and rule == _O200K):
        return _UNEXPRESSED
    return _AS_SYMBOL if not flags & LETTER else _AS_UPPER if flags & UPPER else _AS_LOWER


@cache
def scanner_of(form: Form) -> Scanner | None:
    """What makes a built-in pattern's cuts, other than those into thousands. None if it has no others."""
    if (automaton := automaton_of(form)) is None:
        return None
    rule, option = _rule_of(form)
    roles = np.array([_role_of(character, form, rule) for character in one_of_each_kind()], np.uint8)
    return Scanner(character_kinds(), *automaton, roles, rule, -1 if form.digits == 1 else 0, -1 if option else 0)


def cut_by_scanner(scanner: Scanner, texts: Strings) -> Strings:
    """The pretokens of `texts`."""
    return _cut(scan, (scanner,), texts)
