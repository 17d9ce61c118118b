"""Encodes training text in parts, so that a model also learns what follows a prompt that ends inside a superword.

If ` of the` is a token, the usual encoding never shows ` of` followed by ` the`, and a model learns that a prompt which
ends in `of` cannot go on with `the`. So the text is split at a random share of the places where prompts end, and each
part is encoded by itself, as such a prompt and its continuation would be.
"""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real

import numpy as np

from superexp.engine.jit import Array, i64, inline, kernel, load_word, scramble
from superexp.engine.strings import Strings, padded
from superexp.engine.vectors import BLOCK_BYTES, Block, Masks, lowest_bit, on_block
from superexp.runtime.errors import SuperexpError
from superexp.tokenizer.kinds.model import Encoded, Model
from superexp.tokenizer.pretokenize.characters import SPACE, UNSPACED, character_classes, peek
from superexp.tokenizer.pretokenize.normalizers import Normalizer
from superexp.tokenizer.pretokenize.rules import beyond_ascii
from superexp.tokenizer.pretokenize.segments import Segmenter

DEFAULT_RATE = 0.2
_STRIDE = 56  # Bytes a mask, which leaves room for the end of the last character.
_DRAWS = 1 << 30  # A draw is a number below this.


@inline
def _hash(data: Array, start: int, end: int, seed: int) -> int:
    state, whole_words_end = scramble(seed), end - (end - start) % 8
    for position in range(start, whole_words_end, 8):
        state = scramble(state ^ load_word(data, position))
    for position in range(whole_words_end, end):
        state = scramble(state ^ i64(data[position]))
    return state


@on_block
def _spaces_and_line_feeds(block: Block, inside: int) -> Masks:
    return block.among(b" \t\n\v\f\r") & inside, block.among(b"\n") & inside


@kernel
def _draw_places(data: Array, offsets: Array, seed: int, threshold: int, classes: Array, places: Array) -> int:
    """Write each document's start, and each end of a word or a line whose draw is under `threshold`.

    A draw depends only on the seed, the document's text and the place in it. Where a script has no spaces, each letter
    counts as a word. `data` must go on for a block after the last document.
    """
    size = 0
    for document in range(len(offsets) - 1):
        start, end = offsets[document], offsets[document + 1]
        stream, after_space, after_line = _hash(data, start, end, seed), 1, 0
        places[size] = start
        size += end > start
        for position in range(start, end, _STRIDE):
            inside = (1 << int(min(_STRIDE, end - position))) - 1
            stops, line_feeds = _spaces_and_line_feeds(data, position, (inside,))
            after_space, after_line = after_space | stops << 1, after_line | line_feeds << 1
            (others,) = beyond_ascii(data, position, (inside,))
            while others:
                place, others = lowest_bit(others), others & others - 1
                flags, following = peek(data, position + place, end, classes)
                stops |= int(flags & (SPACE | UNSPACED) != 0) << place
                after_space |= int(flags & SPACE != 0) << int(following - position)
            ends = (stops & ~after_space | after_line) & inside
            while ends:
                places[size], ends = position + lowest_bit(ends), ends & ends - 1
                size += scramble(stream ^ (places[size] - start)) & _DRAWS - 1 < threshold
            after_space, after_line = after_space >> _STRIDE, after_line >> _STRIDE
    return size


def can_split(model: Model) -> bool:
    """Whether the model's encodings of a text's parts, joined, spell that text. Some put a space before each part."""
    return model.spells_text and model.decode(model.encode(Strings.of([b"a", b" b", b"c"])).ids).lower() == "a bc"


def default_rate(model: Model) -> float:
    """The rate for training a model: DEFAULT_RATE if the tokenizer has superwords and can split, and else 0."""
    added = {token.id for token in model.added}
    has_superwords = any(len(token.split()) > 1 and number not in added for number, token in enumerate(model.vocab))
    return DEFAULT_RATE if has_superwords and can_split(model) else 0.0


@dataclass(frozen=True)
class Splitter:
    """Encodes with `model`, after splitting each document at the share `rate` of its ends of words and of lines."""

    model: Model
    rate: float
    seed: int

    def __post_init__(self) -> None:
        if not isinstance(self.rate, Real) or not 0 <= self.rate <= 1:
            raise SuperexpError(f"split_rate={self.rate!r}: must be a share from 0 to 1")
        if not isinstance(self.seed, Integral) or not 0 <= self.seed < 2**63:
            raise SuperexpError(f"seed={self.seed!r}: must be a whole number from 0")
        if self.rate and not can_split(self.model):
            raise SuperexpError(
                "split_rate needs a tokenizer whose tokens spell the text, and which puts no space before a text"
            )

    @cached_property
    def _added_tokens(self) -> Segmenter:
        return Segmenter([token.text for token in self.model.added], Normalizer())

    def _parts(self, documents: Strings) -> Strings:
        places, threshold = np.empty(len(documents.data) + 2, np.int64), round(self.rate * _DRAWS)
        data = padded(documents.data, len(documents.data) + BLOCK_BYTES)
        size = _draw_places(data, documents.offsets, int(self.seed), threshold, character_classes(), places)
        places[size] = len(documents.data)
        places = places[: size + 1]
        matches = self._added_tokens.matches(documents)
        if len(matches):
            # An added token's edges go too: some swallow the white space beside them.
            nearest = np.searchsorted(matches[:, 0], places, side="right") - 1
            touches = (nearest >= 0) & (places <= matches[nearest, 1])
            return documents.cut_at(places[~touches])
        return Strings(documents.data, places)

    def encode(self, documents: Strings, *, special_as_text: bool = False) -> Encoded:
        """As `Model.encode`. The ids decode to the same text as its ids do."""
        if not self.rate:
            return self.model.encode(documents, special_as_text=special_as_text)
        parts = self._parts(documents)
        ids, offsets = self.model.encode(parts, special_as_text=special_as_text)
        split = Encoded(ids, offsets[np.searchsorted(parts.offsets, documents.offsets)])
        if self.model.normalizer.is_wordwise:
            return split
        # A rule of the normaliser may reach over a split. A document in which one did stays whole.
        wholes, decode = self.model.encode(documents, special_as_text=special_as_text).split(), self.model.decode
        kept = [a if decode(a) == decode(b) else b for a, b in zip(split.split(), wholes, strict=True)]
        return Encoded(np.concatenate([ids[:0], *kept]), np.cumsum([0, *map(len, kept)]))
