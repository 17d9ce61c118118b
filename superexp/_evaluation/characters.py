"""Characters and words inside UTF-8, found without a Python object for each."""

from typing import NamedTuple

import numpy as np

from superexp._kernels.jit import Array
from superexp._kernels.strings import Strings
from superexp._text.characters import SPACE, character_classes


def code_points(data: Array) -> Array:
    """A byte that is not part of a whole character becomes a surrogate."""
    text = data.tobytes().decode(errors="surrogateescape")
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


class Characters(NamedTuple):
    """Strings as characters. All arrays but `offsets` are indexed by byte."""

    flags: Array  # The class of the character that the byte is in.
    leads: Array  # Whether it starts that character.
    offsets: Array

    @classmethod
    def of(cls, strings: Strings) -> "Characters":
        points = code_points(strings.data)
        stray = (points >= 0xD800) & (points < 0xE000)
        widths = np.where(stray, 1, 1 + (points >= 0x80) + (points >= 0x800) + (points >= 0x10000))
        leads = np.zeros(len(strings.data), bool)
        leads[np.cumsum(widths) - widths] = True
        return cls(np.repeat(character_classes()[points], widths), leads, strings.offsets)

    def continues(self, inside: Array) -> Array:
        """For each place from 0 to the end, whether the bytes on both sides are `inside` and in one string."""
        joined: Array = np.concatenate([[False], inside]) & np.concatenate([inside, [False]])
        joined[self.offsets] = False
        return joined

    def word_starts(self) -> Array:
        in_word: Array = self.flags & SPACE == 0
        return in_word & ~self.continues(in_word)[:-1]

    def per_string(self, marked: Array) -> Array:
        """How many of each string's bytes are marked."""
        return np.diff(np.searchsorted(np.flatnonzero(marked), self.offsets))
