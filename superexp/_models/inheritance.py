"""An existing byte-level BPE tokenizer as the first stage of a new one."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from superexp._kernels.merge_list import BYTE_ORDER, MERGE, SUPERMERGE, TOKEN, MergeList
from superexp._models.model import AddedToken, Roles
from superexp._models.tokenizer import MergeTokenizer, Tokenizer, is_byte_level
from superexp._runtime.errors import SuperexpError
from superexp._text.normalizers import Normalizer
from superexp._text.token_text import from_byte_level


@dataclass(frozen=True)
class Base:
    history: MergeList  # All its tokens are given, and its steps are the inherited merges.
    ids: list[int]  # Of the history's first tokens; the rest are bytes that the base lacked.
    added: tuple[AddedToken, ...]  # Without `lstrip` and the like: a token that swallows spaces loses text.
    normalizer: Normalizer
    roles: Roles

    @property
    def size(self) -> int:
        """How many ids it takes."""
        highest = max([-1, *self.ids, *(token.id for token in self.added)])
        return highest + 1 + len(self.history.tokens) - len(self.ids)

    def with_special(self, texts: Sequence[str]) -> "Base":
        """A special token that the base has as an ordinary one keeps its id."""
        old = dict(zip(self.history.tokens, self.ids, strict=False))
        added = {token.text: token for token in self.added}
        for text in texts:
            token = from_byte_level(text)
            if text not in added and token in self.history.tokens:
                if token != text.encode() or token not in old:
                    raise SuperexpError(f"special_tokens: {text!r} is how the base writes another token; rename it")
                added[text] = AddedToken(text, old[token])
        return replace(self, added=tuple(added.values()))

    def first(self, merges: int) -> "Base":
        """Only the bytes and what the first merges make, under new ids."""
        if merges > len(self.history.steps):
            raise SuperexpError(f"algo.base_merges={merges}: the base has only {len(self.history.steps):,} merges")
        old, steps = self.history.tokens, self.history.steps[:merges]
        tokens = list(dict.fromkeys([*MergeList.of_bytes().tokens, *(old[token] for token in steps[:, TOKEN])]))
        pairs = [(old[left], old[right]) for _, left, right, _, _ in steps.tolist()]
        return replace(self, history=_history(tokens, pairs), ids=[], added=(), roles=Roles())


def _history(tokens: list[bytes], pairs: list[tuple[bytes, bytes]]) -> MergeList:
    number = {token: k for k, token in enumerate(tokens)}
    rows = [(MERGE, number[a], number[b], number[a + b], 0) for a, b in pairs if {a, b, a + b} <= number.keys()]
    return MergeList(tokens, np.array(rows, np.int64).reshape(-1, 5), len(tokens))


def base_of(tokenizer: Tokenizer, name: str) -> Base:
    refusal = f"algo.base={name!r} is not plain byte-level BPE"
    if isinstance(tokenizer, MergeTokenizer):
        history = tokenizer._model.history
        if history.deletes or history.count(SUPERMERGE):
            raise SuperexpError(f"{refusal}: it has supermerges or deletions")
    definition = json.loads(tokenizer._export.tokenizer_json)
    model = definition["model"]
    if model["type"] != "BPE":
        raise SuperexpError(f"{refusal}: its model is {model['type']}")
    if not is_byte_level(definition) or model.get("continuing_subword_prefix") or model.get("end_of_word_suffix"):
        raise SuperexpError(f"{refusal}: its tokens are not spelled in bytes alone")
    pairs = [(from_byte_level(left) or b"", from_byte_level(right) or b"") for left, right in model["merges"]]
    merged = {token for left, right in pairs for token in (left, right, left + right)}
    added, ordinary = {token.id: token for token in tokenizer._added}, {}
    for spelling, number in sorted(model["vocab"].items(), key=lambda entry: entry[1]):
        token = from_byte_level(spelling)
        if token is None and number not in added:
            raise SuperexpError(f"{refusal}: its token {spelling!r} is not spelled in bytes")
        if token and (number not in added or token in merged or len(token) == 1):
            if number in added and token != added[number].text.encode():
                raise SuperexpError(f"{refusal}: {spelling!r} is both an added token and the spelling of other bytes")
            ordinary[token] = number
    missing = [bytes([byte]) for byte in BYTE_ORDER if bytes([byte]) not in ordinary]
    history = _history([*ordinary, *missing], pairs)
    return Base(history, list(ordinary.values()), tuple(added.values()), tokenizer._normalizer, tokenizer._roles)
