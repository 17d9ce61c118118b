"""Pre-tokenizers: their patterns, and the cutting of text by a scanner or by the regex itself."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, Literal

import numpy as np
import tokenizers
from tokenizers import Regex, models, pre_tokenizers

from superexp._kernels.jit import Array
from superexp._kernels.strings import Strings
from superexp._runtime.errors import SuperexpError, one_line
from superexp._text.automata import automaton_of, character_kinds
from superexp._text.characters import CLASS_PATTERNS, LOWER, UNSPACED_LETTER, UPPER, character_classes
from superexp._text.scanners import scan_by_automaton, scan_thousands

# The ways in which the o200k family varies.
CONTRACTIONS, SCRIPT_AWARE, WORD_RUNS = 1, 2, 4

CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_WORD = rf"[\p{{L}}\p{{M}}]++{CONTRACTION}?+"
_WORD_RUN = rf" ?{_WORD}(?> {_WORD})*+"
_THOUSANDS = r"(?=(\d{3})+(?!\d))"
_PAPER_WORDS = r" ?\p{L}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"


def letter_class(case: int, *, script_aware: bool) -> str:
    return f"[{CLASS_PATTERNS[case]}&&[^{UNSPACED_LETTER}]]" if script_aware else CLASS_PATTERNS[case]


def _o200k_pattern(variant: int) -> str:
    script_aware = bool(variant & SCRIPT_AWARE)
    upper, lower = letter_class(UPPER, script_aware=script_aware), letter_class(LOWER, script_aware=script_aware)
    prefix, suffix = r"[^\r\n\p{L}\p{N}]?", CONTRACTION + "?" if variant & CONTRACTIONS else ""
    alternatives = [
        *([_WORD_RUN] if variant & WORD_RUNS else []),
        *([rf" ?{UNSPACED_LETTER}\p{{M}}*"] if script_aware else []),
        f"{prefix}{upper}*{lower}+{suffix}",
        f"{prefix}{upper}+{lower}*{suffix}",
        r"\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+",
    ]
    return "|".join(alternatives)


_O200K_VARIANTS = {_o200k_pattern(variant): variant for variant in range(8)}


def compile_pattern(pattern: str) -> Regex:
    try:
        return Regex(pattern)
    except Exception as error:  # `tokenizers` raises nothing narrower.
        raise SuperexpError(f"not an Oniguruma pattern ({one_line(error)})") from None


@dataclass(frozen=True)
class PreTokenizer:
    """Isolates runs of numerals if `digits`, and then the matches of `pattern` if there is one."""

    pattern: str | None = None
    digits: bool = False

    @property
    def o200k_variant(self) -> int | None:
        return None if self.digits else _O200K_VARIANTS.get(self.pattern or "")

    def keeping_word_runs(self) -> "PreTokenizer":
        return PreTokenizer(self.pattern and f"{_WORD_RUN}|{self.pattern}", self.digits)

    def stages(self) -> list[Any]:
        """The same cuts, made by `tokenizers`."""
        digits = [pre_tokenizers.Digits(individual_digits=False)] if self.digits else []
        return digits + ([pre_tokenizers.Split(compile_pattern(self.pattern), "isolated")] if self.pattern else [])

    def cut(self, texts: Strings) -> Strings:
        """The pretokens of `texts`, none of which may be empty."""
        if self == PAPER:
            return _scan(scan_thousands, texts, character_classes())
        if self == NAMED["superbpe_paper"]:
            return PreTokenizer(_PAPER_WORDS).cut(PAPER.cut(texts))
        if not self.digits and (automaton := automaton_of(self.pattern)):
            return _scan(scan_by_automaton, texts, character_kinds(), automaton)
        return self.cut_by_regex(texts) if self.pattern or self.digits else texts

    def cut_by_regex(self, texts: Strings) -> Strings:
        character_starts = np.flatnonzero(texts.data & 0xC0 != 0x80)
        first_characters = np.searchsorted(character_starts, texts.offsets[:-1])
        spans = [encoding.offsets for encoding in self._splitter.encode_batch(texts.to_texts())]
        starts = np.fromiter((start for start, _ in chain.from_iterable(spans)), np.int64)
        starts += np.repeat(first_characters, np.fromiter(map(len, spans), np.int64))
        return Strings(texts.data, np.append(character_starts[starts], len(texts.data)))

    @cached_property
    def _splitter(self) -> tokenizers.Tokenizer:
        # Unlike a bare pre-tokenizer, a tokenizer works without the GIL. This one has a token for each pretoken.
        splitter = tokenizers.Tokenizer(models.WordLevel({"?": 0}, unk_token="?"))
        splitter.pre_tokenizer = pre_tokenizers.Sequence(self.stages())
        return splitter


def _scan(scanner: Callable[..., int], texts: Strings, classes: Array, *options: object) -> Strings:
    cuts = np.empty(len(texts.data) + 1, np.int64)
    size = scanner(texts.data, texts.offsets, classes, cuts, *options)
    cuts[size] = len(texts.data)
    return Strings(texts.data, cuts[: size + 1])


UNCUT = PreTokenizer()
STANDARD = PreTokenizer(r"\p{N}{1,3}| ?[^\s\p{L}\p{N}]{2,}[\r\n/]*| +(?!\S)")
PAPER = PreTokenizer(_THOUSANDS, digits=True)

PreTokenizerName = Literal["o200k", "superbpe", "script_aware", "cl100k", "gpt2", "superbpe_paper", "none", "regex"]
NAMED = {
    "o200k": PreTokenizer(_o200k_pattern(CONTRACTIONS)),
    "superbpe": PreTokenizer(_o200k_pattern(0)),
    "script_aware": PreTokenizer(_o200k_pattern(CONTRACTIONS | SCRIPT_AWARE)),
    # tiktoken's, with `\p{N}{1,3}` for its `{1,3}+` and `\z` for its `$`: Oniguruma reads both otherwise.
    "cl100k": PreTokenizer(
        r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}| ?[^\s\p{L}\p{N}]++[\r\n]*+"
        r"|\s++\z|\s*[\r\n]|\s+(?!\S)|\s"
    ),
    "gpt2": PreTokenizer(r"'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"),
    "superbpe_paper": PreTokenizer(f"{_THOUSANDS}|{_PAPER_WORDS}", digits=True),
    "none": UNCUT,
}
# cl100k can have no automaton: a word can move a cut to any distance behind it, in the spaces after a line break.
SCANNED_PATTERNS = [*_O200K_VARIANTS, str(STANDARD.pattern), str(NAMED["gpt2"].pattern), _PAPER_WORDS]
