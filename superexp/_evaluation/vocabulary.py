"""What can be told from the tokens alone."""

import numpy as np

from superexp._evaluation.characters import Characters
from superexp._kernels.jit import Array
from superexp._kernels.strings import Strings
from superexp._models.tokenizer import Tokenizer
from superexp._text.characters import LOWER
from superexp._text.token_text import readable


class Vocabulary:
    """All arrays are indexed by id."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokens = tokenizer.vocab
        self.strings = Strings.of(self.tokens)
        self.bytes = self.strings.lengths
        self.ordinary = self.bytes > 0  # Neither special nor an unused id.
        self.ordinary[[token.id for token in tokenizer._added if token.special]] = False
        # A space after each token keeps its last bytes from making a character with the next one's first.
        spaced = Strings.of([token + b" " for token in self.tokens])
        lettering, starts = Characters.of(spaced), spaced.offsets[:-1]
        self.words = lettering.per_string(lettering.word_starts())
        self.superword = self.ordinary & (self.words > 1)
        stray = lettering.leads & np.roll(lettering.leads, -1) & (spaced.data >= 0x80)
        cut_open = (lettering.flags[starts] & LOWER != 0) | stray[starts] | stray[starts + self.bytes - 1]
        self.partial_superword = self.superword & cut_open

    def __len__(self) -> int:
        return len(self.tokens)

    def superwords_by(self, measure: Array, most: int) -> list[int]:
        """The ids of the superwords that have most of `measure`, and some."""
        ids = np.flatnonzero(self.superword & (measure > 0))
        return list(ids[np.argsort(-measure[ids], kind="stable")[:most]].tolist())

    def listing(self, uses: Array) -> str:
        rows = zip(self.tokens, uses.tolist(), strict=True)
        lines = (f"{number}\t{count}\t|{readable(token)}|\n" for number, (token, count) in enumerate(rows))
        return "id\tuses\ttoken\n" + "".join(lines)
