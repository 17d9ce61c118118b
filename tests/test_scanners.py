"""Each compiled scanner cuts as its regex does, and each pattern is the published one."""

import numpy as np
import pytest
import regex
import slow_trainer as slow
from hypothesis import given, settings
from hypothesis import strategies as st

from superexp._kernels.strings import Strings
from superexp._text.automata import automaton_of, one_of_each_kind
from superexp._text.characters import character_classes, measure_classes
from superexp._text.pretokenizers import NAMED, PAPER, SCANNED_PATTERNS, STANDARD, PreTokenizer

_O200K_FAMILY = {name: NAMED[name] for name in ("o200k", "superbpe", "script_aware")}
SCANNED = (
    _O200K_FAMILY
    | {f"{name}-words": pretokenizer.keeping_word_runs() for name, pretokenizer in _O200K_FAMILY.items()}
    | {"standard": STANDARD, "paper": PAPER, "gpt2": NAMED["gpt2"], "superbpe_paper": NAMED["superbpe_paper"]}
)
TIKTOKEN = {
    "gpt2": r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s",
    "cl100k": r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s",
}
FRAGMENTS = [
    *"aAsSǅʰ中あกー\u0301\u0e31ſK1٣²Ⅷ〇'’/.!:🙂\0\t\r\n\x0b\x85\xa0\u2028\u3000",
    *[" "] * 6,
    *["  ", "\r\n", "1234", "..", "'s", "'T", "'re", "'vE", "'m", "'LL", "'d", "'l", "'ſ", "\x07s"],
]


def _one_of_each_class():
    classes = character_classes().copy()
    classes[0xD800:0xE000] = classes[0]
    return [chr(point) for point in np.unique(classes, return_index=True)[1]]


def texts_of(fragments):
    return st.lists(st.lists(fragments, min_size=1, max_size=12).map("".join), min_size=1, max_size=8)


def cut(pretokenizer, texts):
    return pretokenizer.cut(Strings.of([text.encode() for text in texts])).to_bytes()


def cut_by_tokenizers(pretokenizer, texts):
    cutter = slow.cutter(pretokenizer.pattern, pretokenizer.digits)
    return [piece for text in texts for piece in cutter(text)]


@settings(max_examples=150)
@given(texts_of(st.sampled_from(FRAGMENTS) | st.sampled_from(_one_of_each_class()) | st.characters(codec="utf-8")))
def test_every_pretokenizer_cuts_as_tokenizers_does(texts):
    for name, pretokenizer in (NAMED | SCANNED).items():
        assert cut(pretokenizer, texts) == cut_by_tokenizers(pretokenizer, texts), name


@pytest.mark.parametrize("name", SCANNED)
def test_scanners_on_dense_mixtures_of_classes(name):
    fragments, random = np.array(FRAGMENTS + _one_of_each_class(), object), np.random.default_rng(0)
    texts = ["".join(random.choice(random.choice(fragments, 5), 12)) for _ in range(3000)]
    assert cut(SCANNED[name], texts) == cut_by_tokenizers(SCANNED[name], texts)


@pytest.mark.parametrize("number", range(len(SCANNED_PATTERNS)))
def test_each_automaton_from_every_state(number):
    pretokenizer, alphabet = PreTokenizer(SCANNED_PATTERNS[number]), one_of_each_kind()
    successors, reaching = automaton_of(pretokenizer.pattern).successors.tolist(), {0: ""}
    for place, state in enumerate(successors):
        reaching.setdefault(state, reaching[place - place % len(alphabet)] + alphabet[place % len(alphabet)])
    random = np.random.default_rng(number)
    starts = [text + character for text in reaching.values() for character in alphabet] * 15
    texts = [start + "".join(FRAGMENTS[k] for k in random.integers(len(FRAGMENTS), size=4)) for start in starts]
    assert cut(pretokenizer, texts) == cut_by_tokenizers(pretokenizer, texts)


def test_a_long_number_is_cut_in_threes_from_the_right():
    """The regex alone is quadratic here, and would not finish."""
    assert cut(NAMED["superbpe_paper"], ["1" + "234" * 200_000]) == [b"1"] + [b"234"] * 200_000


def test_the_shipped_character_classes_are_those_of_tokenizers():
    assert np.array_equal(character_classes(), measure_classes())


def test_patterns_are_the_published_ones():
    assert NAMED["o200k"].pattern == slow.O200K
    assert NAMED["superbpe"].pattern == slow.O200K.replace("(?i:'s|'t|'re|'ve|'m|'ll|'d)?", "")
    assert (NAMED["superbpe_paper"].pattern, NAMED["superbpe_paper"].digits) == (slow.PAPER_1, True)
    assert (STANDARD.pattern, STANDARD.digits) == (slow.STANDARD, False)
    assert (PAPER.pattern, PAPER.digits) == (slow.PAPER_2, True)


@given(texts_of(st.sampled_from(FRAGMENTS)))
def test_respelled_patterns_cut_as_tiktokens(texts):
    for name, pattern in TIKTOKEN.items():
        pattern = pattern.replace("$", r"\Z")  # In Rust, `$` does not match before a last line break.
        assert cut(NAMED[name], texts) == [piece.encode() for text in texts for piece in regex.findall(pattern, text)]


@pytest.mark.parametrize(
    ("name", "pieces"),
    [
        ("script_aware", ["Hello", " 世", "界", "の", "กั", "น", "abc", " 한국어"]),
        ("o200k-words", ["it's a New day", ",", " is it", " ", "202", "5", ".\n", "yes"]),
        ("standard", ["In the year ", "202", "5", ", we won", "...\n", "So", " ", " it is."]),
        ("paper", ["pay ", "1", "234", "567", " now."]),
    ],
)
def test_worked_examples(name, pieces):
    assert cut(SCANNED[name], ["".join(pieces)]) == [piece.encode() for piece in pieces]
