"""Which inherited tokens a new pre-tokenizer always cuts through."""

from itertools import compress

import numpy as np

from superexp.engine.strings import Strings
from superexp.tokenizer.pretokenize.pretokenizers import PreTokenizer

# One neighbour of each class that the built-in patterns tell apart, and the lengths that shift a cut.
_BEFORE = [b"", b"a", b" ", b"..", b"1", b"\n"]
_AFTER = [b"", b"a", b" ", b"\n", b".", b"1", b"11", b"111"]


def _is_text(token: bytes) -> bool:
    return token.isascii() or token.decode(errors="ignore").encode() == token


def unreachable_tokens(tokens: list[bytes], pretokenizer: PreTokenizer) -> int:
    """How many tokens are cut in each of the contexts tried. Those that hold part of a character are not counted."""
    suspects = [token for token in tokens if len(token) > 1 and _is_text(token)]
    for before in _BEFORE:
        for after in _AFTER:
            texts = Strings.of([before + token + after for token in suspects])
            cuts = pretokenizer.cut(texts).offsets
            next_cut = cuts[np.searchsorted(cuts, texts.offsets[:-1] + len(before), side="right")]
            suspects = list(compress(suspects, (next_cut < texts.offsets[1:] - len(after)).tolist()))
    return len(suspects)
