"""Everything that defines a trained tokenizer, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from superexp._kernels.jit import Array
from superexp._kernels.merge_list import MergeList
from superexp._text.normalizers import Normalizer
from superexp._text.pretokenizers import PreTokenizer


class AddedToken(NamedTuple):
    """A token that is matched in the text before anything else. Only an inherited one is ever not special."""

    text: str
    id: int
    special: bool = True


@dataclass(frozen=True)
class Roles:
    """What a pretraining stack asks of a tokenizer besides its ids."""

    eos: str | None = None
    bos: str | None = None
    pad: str | None = None
    model_max_length: int = 1_000_000

    def __post_init__(self) -> None:
        if not all(text is None or (type(text) is str and text.encode()) for text in (self.eos, self.bos, self.pad)):
            raise ValueError("a role is given to something that is not a token")
        if type(self.model_max_length) is not int or self.model_max_length < 1:
            raise ValueError("model_max_length is not a length")


@dataclass(frozen=True, eq=False)
class Model:
    history: MergeList
    ids: Array  # The public id of each of the history's tokens; -1 for one that does not exist at the end.
    added: tuple[AddedToken, ...]
    normalizer: Normalizer
    pretokenizer: PreTokenizer
    roles: Roles = field(default_factory=Roles)

    @cached_property
    def vocab(self) -> list[bytes]:
        """By id. An id that an inherited vocabulary left unused has no bytes."""
        vocab = [b""] * (1 + max([int(self.ids.max()), *(token.id for token in self.added)]))
        for token, number in zip(self.history.tokens, self.ids.tolist(), strict=True):
            if number >= 0:
                vocab[number] = token
        for added in self.added:
            vocab[added.id] = added.text.encode()
        return vocab


def number_tokens(
    history: MergeList, special_tokens: Sequence[str], old_ids: Sequence[int] = (), old_added: Sequence[AddedToken] = ()
) -> tuple[Array, tuple[AddedToken, ...]]:
    """Ids for the history's live tokens, oldest first, and then for the special tokens. Old ids stay as they are."""
    ids = np.full(len(history.tokens), -1, np.int32)
    ids[: len(old_ids)] = old_ids
    new = history.live[len(old_ids) :]
    first = 1 + max([-1, *old_ids, *(token.id for token in old_added)])
    ids[new] = first + np.arange(len(new))
    old_texts = {token.text for token in old_added}
    texts = [text for text in special_tokens if text not in old_texts]
    return ids, (*old_added, *(AddedToken(text, first + len(new) + k) for k, text in enumerate(texts)))
