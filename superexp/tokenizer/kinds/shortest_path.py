"""The model that encodes by the fewest tokens, and of those by the likeliest.

Its export is a Unigram model of `tokenizers` with byte fallback, the one form that both 0.23 and 1.0 load behind a
pattern. That model sees characters, not bytes, so it agrees with this one only under two rules: a learned token is
whole characters, and each of its characters is a token too. A character that is no token is then in no token, and
both models spell it in bytes.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import filterfalse
from typing import Any, ClassVar, Self

import numpy as np
from typing_extensions import override

from superexp.engine import shortest_path
from superexp.engine.jit import Array
from superexp.engine.merge_list import BYTE_ORDER, MergeList
from superexp.engine.spelling import last_pieces
from superexp.engine.strings import Strings
from superexp.runtime.errors import SuperexpError
from superexp.tokenizer.files.tokenizer_json import byte_level_parts, splits_of, tokenizer_json
from superexp.tokenizer.kinds.model import AddedToken, Export
from superexp.tokenizer.kinds.native import (
    NativeModel,
    check,
    curve_sizes,
    stored_integers,
    stored_parts,
    stored_tokens,
)
from superexp.tokenizer.pretokenize.token_text import to_byte_level

BYTES = MergeList.of_bytes().tokens
LONGEST_TOKEN = 1024  # `tokenizers` recurses over a token's bytes.
TOKEN_COST = 1 << 24  # Sums of costs are whole numbers under 2**53, which the export's floats hold exactly.
STEPS_PER_BIT = 64
_HIGHEST_COST = TOKEN_COST + 64 * STEPS_PER_BIT
_BYTE_NAME = re.compile(rb"<0x..>", re.DOTALL)  # How the export writes a byte.
_CURVE_POINTS = 8


def costs_of(counts: Array) -> Array:
    """What each token costs on a path, given how often each is used."""
    surprisal = np.log2(counts.sum() + len(counts) / 2) - np.log2(counts + 0.5)
    return np.asarray(TOKEN_COST + np.rint(STEPS_PER_BIT * surprisal), np.int32)


def can_be_token(token: bytes) -> bool:
    """Whether the export can hold these bytes as a learned token."""
    whole_characters = token.isascii() or token.decode(errors="ignore").encode() == token
    return 1 < len(token) <= LONGEST_TOKEN and whole_characters and not (len(token) == 6 and _BYTE_NAME.match(token))


def refuse_byte_names(special_tokens: Iterable[str]) -> None:
    """The export would decode such a special token as the byte that it names."""
    for text in special_tokens:
        if _BYTE_NAME.fullmatch(text.encode()):
            raise SuperexpError(f"special_tokens: {text!r} is how this algorithm's export writes a byte; use another")


def characters_in(tokens: Iterable[bytes]) -> set[bytes]:
    """The characters of two or more bytes that lie inside longer tokens, and must therefore be tokens too."""
    texts = map(bytes.decode, filterfalse(bytes.isascii, tokens))
    return {
        character.encode() for character in set("".join(text for text in texts if len(text) > 1)) if character > "\x7f"
    }


@dataclass(frozen=True, eq=False, kw_only=True)
class ShortestPathModel(NativeModel):
    """A token's number is its id. The learned ones follow the bytes, the most valuable first."""

    kind: ClassVar[str] = "shortest_path"

    learned: Sequence[bytes]
    costs: Array  # Of the bytes and the learned tokens.

    @cached_property
    @override
    def tokens(self) -> list[bytes]:
        return [*BYTES, *self.learned]

    @cached_property
    def _lattice(self) -> shortest_path.Lattice:
        return shortest_path.lattice_of(self.tokens, self.costs)

    @override
    def encode_texts(self, texts: Strings) -> Array:
        pieces = self.pretokenizer.cut(texts)
        return shortest_path.encode(self._lattice, pieces, last_pieces(pieces, texts))

    @cached_property
    @override
    def export(self) -> Export:
        scores = (-self.costs.astype(float)).tolist()
        # A text may spell out the name of a byte. It must not match there, so it costs more than its six letters.
        vocab = [
            (chr(byte), score) if byte < 0x80 else (f"<0x{byte:02X}>", -7.0 * _HIGHEST_COST)
            for byte, score in zip(BYTE_ORDER, scores, strict=False)
        ]
        vocab += zip((token.decode() for token in self.learned), scores[len(BYTES) :], strict=True)
        model = {"type": "Unigram", "unk_id": BYTE_ORDER.index(0xFF), "vocab": vocab, "byte_fallback": True}
        pre_tokenizer = {"type": "Sequence", "pretokenizers": splits_of(self.pretokenizer)}
        decoder = {"type": "Sequence", "decoders": [{"type": "ByteFallback"}, {"type": "Fuse"}]}
        return Export(tokenizer_json(self.added, self.normalizer, model, pre_tokenizer, decoder))

    @property
    def byte_level_export(self) -> Export:
        """The same model in ByteLevel's alphabet, which needs no byte fallback. `tokenizers` 1.0 does not load it."""
        vocab = list(zip(map(to_byte_level, self.tokens), (-self.costs.astype(float)).tolist(), strict=True))
        model = {"type": "Unigram", "unk_id": None, "vocab": vocab, "byte_fallback": False}
        parts = byte_level_parts(self.pretokenizer, self.added)
        return Export(tokenizer_json(self.added, self.normalizer, model, **parts))

    @override
    def with_added(self, tokens: Sequence[AddedToken]) -> Self:
        refuse_byte_names(token.text for token in tokens)
        return super().with_added(tokens)

    @override
    def to_fields(self) -> dict[str, Any]:
        return super().to_fields() | {"costs": self.costs.tolist()}

    @classmethod
    @override
    def from_fields(cls, fields: dict[str, Any], tokenizer_json: str | None) -> Self:
        tokens, costs = stored_tokens(fields), stored_integers(fields["costs"], "a cost is not an integer")
        learned, numbers = tokens[len(BYTES) :], np.arange(len(tokens))
        check(tokens[: len(BYTES)] == BYTES, "the bytes do not come first")
        check(all(map(can_be_token, learned)) and characters_in(learned) <= set(learned), "a token breaks the rules")
        check(costs.shape == numbers.shape, "`costs` and `tokens` differ in length")
        check(costs.min() >= TOKEN_COST and costs.max() <= _HIGHEST_COST, "a cost is out of range")
        parts = stored_parts(fields, tokens, numbers)
        check(np.array_equal(parts["ids"], numbers), "the ids are not in order")
        return cls(learned=learned, costs=costs.astype(np.int32), **parts)

    def tokens_by_size(
        self, batches: Iterable[Strings], counts: Array, vocab: int, marks: Iterable[int]
    ) -> dict[int, int]:
        """A smaller size keeps the most valuable tokens. Training to that size would do somewhat better."""
        first, last = len(BYTES) + len(self.added), len(self.vocab)

        def count(size: int) -> int:
            kept = size - len(self.added)
            return replace(self, learned=self.learned[: size - first], costs=self.costs[:kept]).count_tokens(batches)

        sizes = curve_sizes(first, last, vocab, _CURVE_POINTS, marks)
        return {size: count(size) for size in sizes[:-1]} | {last: int(counts.sum())}
