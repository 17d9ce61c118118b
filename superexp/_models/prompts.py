"""Where a prompt can be cut, so that no continuation changes the tokens before the cut.

If an encoding has a boundary at some place, the tokens before it are the encoding of the text before it. That holds for
merges, for shortest paths and for longest matches. The last boundary inside a prompt falls where the rest of the prompt
starts some token. So the safe ids are those on which the encodings of the prompt, cut short at each such place, agree.
"""

from bisect import bisect_left
from collections.abc import Iterator
from os.path import commonprefix

from superexp._kernels.strings import Strings
from superexp._models.model import Model
from superexp._runtime.errors import SuperexpError

# A continuation can also move the pre-tokenizer's last cuts, or combine with the last letter. These try that.
_CONTINUATIONS = [*"aA中1 \n./'selm\u0301\u200d", "11", " a", "'s", "re", "\u0323", "\u1161", "\u11a8"]


class TokenIndex:
    """A model's tokens in the order of their bytes."""

    def __init__(self, model: Model) -> None:
        vocab = model.vocab
        self._ids = sorted((number for number, token in enumerate(vocab) if token), key=vocab.__getitem__)
        self._tokens = [vocab[number] for number in self._ids]
        self.longest = max(map(len, self._tokens))

    def _between(self, first: bytes, end: bytes) -> list[int]:
        return self._ids[bisect_left(self._tokens, first) : bisect_left(self._tokens, end)]

    def equal_to(self, text: bytes) -> list[int]:
        """The ids of the tokens with just these bytes."""
        return self._between(text, text + b"\0")

    def going_past(self, text: bytes) -> list[int]:
        """The ids of the longer tokens that start with `text`."""
        return self._between(text + b"\0", text + b"\xff" * (self.longest + 1))


def _last_boundaries(text: bytes, index: TokenIndex) -> Iterator[int]:
    """The places between characters where an encoding of a longer text can have its last boundary inside `text`."""

    def near(end: int) -> range:
        return range(max(0, end - index.longest), end)

    def is_inside_character(place: int) -> bool:
        return text[place] & 0xC0 == 0x80

    places = [place for place in near(len(text)) if index.going_past(text[place:])]
    # Text cannot be cut short inside a character, and a last space is cut otherwise. So a token less is tried.
    waiting, seen = [k for k in places if is_inside_character(k) or text[k - 1 : k].isspace()], set(places)
    while waiting:
        end = waiting.pop()
        starts = {start for start in near(end) if start not in seen and index.equal_to(text[start:end])}
        seen |= starts
        waiting += filter(is_inside_character, starts)
    return (place for place in seen if not is_inside_character(place))


def split_prompt(model: Model, index: TokenIndex, ids: list[int], *, special_as_text: bool) -> tuple[list[int], bytes]:
    """The first of a prompt's `ids`, which no continuation changes, and the bytes of the others."""
    if not model.spells_text:
        raise SuperexpError("encode_prompt needs a byte-level tokenizer, whose tokens spell the text")
    tokens = [model.vocab[number] for number in ids]
    text, safe = b"".join(tokens), ids
    rivals = [text[:place] for place in _last_boundaries(text, index)] + [text + end.encode() for end in _CONTINUATIONS]
    for rival in [*rivals, text.decode(errors="ignore").rstrip().encode()]:  # An added token may swallow spaces.
        whole = Strings.of([rival.decode(errors="ignore").encode()])
        other = model.encode(whole, special_as_text=special_as_text).ids[: len(safe)].tolist()
        safe = list(commonprefix([safe, other]))  # noqa: RUF071  These are ids, not paths.
    return safe, b"".join(tokens[len(safe) :])
