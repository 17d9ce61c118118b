"""The protocol that every kind of model follows. Encoding, saving, exporting and evaluating know nothing else."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from superexp.engine.jit import Array
from superexp.engine.strings import Strings
from superexp.runtime.parallel import ordered_map
from superexp.tokenizer.pretokenize.normalizers import Normalizer

MAX_VOCAB = 1 << 24
Offsets = list[tuple[int, int]]
_PARTS_A_COPY = 2  # Fewer are copied in less time than a thread takes to start.


class AddedToken(NamedTuple):
    """A token that is matched in the text before anything else. Only an inherited one is ever not special."""

    text: str
    id: int
    special: bool = True


class Encoded(NamedTuple):
    """Document k has the ids `ids[offsets[k]:offsets[k + 1]]`."""

    ids: Array
    offsets: Array

    def split(self) -> list[Array]:
        """The ids of each document."""
        return [self.ids[start:end] for start, end in pairwise(self.offsets.tolist())]

    def to_lists(self) -> list[list[int]]:
        """The ids of each document, as Python's own numbers."""
        return [ids.tolist() for ids in self.split()]

    @staticmethod
    def join(parts: Iterable["Encoded"], threads: int | None = 1) -> "Encoded":
        """The documents of all `parts`, in order. The ids are copied on so many threads, or else on all cores."""
        parts = list(parts)
        starts = list(accumulate((len(part.ids) for part in parts), initial=0))
        ids = np.empty(starts[-1], np.int32)

        def copy(first: int) -> None:
            for k in range(first, min(first + _PARTS_A_COPY, len(parts))):
                ids[starts[k] : starts[k + 1]] = parts[k].ids

        list(ordered_map(copy, range(0, len(parts), _PARTS_A_COPY), threads))
        return Encoded(ids, np.cumsum(np.concatenate([[0], *(np.diff(part.offsets) for part in parts)])))


class Export(NamedTuple):
    """A model as Hugging Face's tokenizer.json."""

    tokenizer_json: str
    inexact_reason: str | None = None  # Why it may give other ids than the model does.


class Model(ABC):
    """A vocabulary and its way of encoding. It never changes, and several threads may use it at once."""

    kind: ClassVar[str]  # Its name in superexp.json.
    is_own_export: ClassVar[bool] = False  # Whether it encodes by its tokenizer.json, which then needs no check.
    memory_per_byte: ClassVar[int]  # What encoding a batch takes at most, for each of its bytes.

    added: tuple[AddedToken, ...]
    normalizer: Normalizer

    @property
    @abstractmethod
    def vocab(self) -> list[bytes]:
        """Each token's bytes, by id. An id that an inherited vocabulary left unused has none."""

    @property
    def spells_text(self) -> bool:
        """Whether the bytes of an encoding's tokens, joined, are the normalised text."""
        return True

    @property
    def is_plain(self) -> bool:
        """Whether its tokenizer.json states the very rule that it encodes by, and not one that imitates it."""
        return True

    @abstractmethod
    def encode(self, documents: Strings, *, special_as_text: bool = False) -> Encoded:
        """The ids of a batch of documents."""

    def encode_short(self, document: bytes) -> list[int] | None:
        """The ids of a short document with no added token, by a quicker way. None if there is no such way for it."""
        return None

    @abstractmethod
    def encode_with_offsets(self, text: str, *, special_as_text: bool = False) -> tuple[list[int], Offsets]:
        """The ids, and the characters of `text` that each came from."""

    @abstractmethod
    def decode(self, ids: Array) -> str:
        """The text of ids that are known to be in range."""

    @property
    @abstractmethod
    def export(self) -> Export:
        """The closest tokenizer.json."""

    @abstractmethod
    def with_added(self, tokens: Sequence[AddedToken]) -> Self:
        """This model with more added tokens. Each has the next free id, or that of the ordinary token with its text."""

    @abstractmethod
    def to_fields(self) -> dict[str, Any]:
        """What superexp.json stores of it."""

    @classmethod
    @abstractmethod
    def from_fields(cls, fields: dict[str, Any], tokenizer_json: str | None) -> Self:
        """The model that was stored, beside this tokenizer.json if there is one. Damage raises any exception."""

    def count_pretokens(self, documents: Strings) -> int | None:
        """The fewest tokens that any vocabulary could need under this pre-tokenizer. None if it sets no bound."""
        return None

    def tokens_by_size(
        self, batches: Iterable[Strings], counts: Array, vocab: int, marks: Iterable[int]
    ) -> dict[int, int]:
        """How many tokens `batches` take when the model is cut down to smaller sizes; nothing if it cannot be.

        The sizes are steps towards `vocab`, and `marks`. `counts` are those of each id in the encoding of `batches`.
        """
        return {}
