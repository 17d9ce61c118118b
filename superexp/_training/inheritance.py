"""An existing byte-level BPE tokenizer as the first stage of a new one."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from superexp._kernels.merge_list import BYTE_ORDER, MERGE, TOKEN, MergeList
from superexp._models.model import AddedToken
from superexp._models.roles import Roles
from superexp._models.tokenizer import Tokenizer
from superexp._models.tokenizer_json import is_byte_level
from superexp._runtime.errors import SuperexpError
from superexp._text.normalizers import Normalizer
from superexp._text.token_text import from_byte_level


@dataclass(frozen=True)
class Base:
    """What a new tokenizer takes over from an old one."""

    merges: MergeList  # All its tokens are initial, and its steps are the inherited merges.
    ids: list[int]  # Of the merges' first tokens; the rest are bytes that the base lacked.
    added: tuple[AddedToken, ...]  # Without `lstrip` and the like: a token that swallows spaces loses text.
    normalizer: Normalizer
    roles: Roles

    @property
    def size(self) -> int:
        """How many ids it takes."""
        highest = max([-1, *self.ids, *(token.id for token in self.added)])
        return highest + 1 + len(self.merges.tokens) - len(self.ids)

    def with_special(self, texts: Sequence[str]) -> "Base":
        """A special token that the base has as an ordinary one keeps its id."""
        old = dict(zip(self.merges.tokens, self.ids, strict=False))
        added = {token.text: token for token in self.added}
        for text in texts:
            token = from_byte_level(text)
            if text not in added and token in self.merges.tokens:
                if token != text.encode() or token not in old:
                    raise SuperexpError(f"special_tokens: {text!r} is how the base writes another token; rename it")
                added[text] = AddedToken(text, old[token])
        return replace(self, added=tuple(added.values()))

    def first(self, count: int) -> "Base":
        """Only the bytes and what the first merges make, under new ids."""
        if count > len(self.merges.steps):
            raise SuperexpError(f"algo.base_merges={count}: the base has only {len(self.merges.steps):,} merges")
        old, steps = self.merges.tokens, self.merges.steps[:count]
        tokens = list(dict.fromkeys([*MergeList.of_bytes().tokens, *(old[token] for token in steps[:, TOKEN])]))
        pairs = [(old[left], old[right]) for _, left, right, _, _ in steps.tolist()]
        return replace(self, merges=_merge_list(tokens, pairs), ids=[], added=(), roles=Roles())


def _merge_list(tokens: list[bytes], pairs: list[tuple[bytes, bytes]]) -> MergeList:
    number = {token: k for k, token in enumerate(tokens)}
    rows = [(MERGE, number[a], number[b], number[a + b], 0) for a, b in pairs if {a, b, a + b} <= number.keys()]
    return MergeList(tokens, np.array(rows, np.int64).reshape(-1, 5), len(tokens))


def base_of(tokenizer: Tokenizer, name: str) -> Base:
    """Refused unless `tokenizer` is plain byte-level BPE. `name` is for messages."""
    refusal = f"algo.base={name!r} is not plain byte-level BPE"
    if not tokenizer.model.is_plain:
        raise SuperexpError(f"{refusal}: it has supermerges or deletions")
    definition = json.loads(tokenizer.model.export.tokenizer_json)
    model = definition["model"]
    if model["type"] != "BPE":
        raise SuperexpError(f"{refusal}: its model is {model['type']}")
    if not is_byte_level(definition) or model.get("continuing_subword_prefix") or model.get("end_of_word_suffix"):
        raise SuperexpError(f"{refusal}: its tokens are not spelled in bytes alone")
    pairs = [(from_byte_level(left) or b"", from_byte_level(right) or b"") for left, right in model["merges"]]
    merged = {token for left, right in pairs for token in (left, right, left + right)}
    added, ordinary = {token.id: token for token in tokenizer.model.added}, {}
    for written, number in sorted(model["vocab"].items(), key=lambda entry: entry[1]):
        token = from_byte_level(written)
        if token is None and number not in added:
            raise SuperexpError(f"{refusal}: its token {written!r} is not spelled in bytes")
        if token and (number not in added or token in merged or len(token) == 1):
            if number in added and token != added[number].text.encode():
                raise SuperexpError(f"{refusal}: {written!r} is both an added token and the spelling of other bytes")
            ordinary[token] = number
    missing = [bytes([byte]) for byte in BYTE_ORDER if bytes([byte]) not in ordinary]
    merges = _merge_list([*ordinary, *missing], pairs)
    return Base(merges, list(ordinary.values()), tuple(added.values()), tokenizer.model.normalizer, tokenizer.roles)
