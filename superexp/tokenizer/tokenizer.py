"""The public tokenizer: a model of any kind, with its roles."""

import math
import operator
import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

from superexp.corpus.batches import batches_of, utf8
from superexp.engine.jit import Array
from superexp.engine.strings import Strings
from superexp.runtime.errors import SuperexpError
from superexp.runtime.parallel import all_cores, ordered_map
from superexp.tokenizer.files import model_file, saving
from superexp.tokenizer.kinds.model import Encoded, Model
from superexp.tokenizer.prompts import TokenIndex, split_prompt
from superexp.tokenizer.roles import Roles
from superexp.tokenizer.splitting import Splitter

MOST_THREADS = 1024
_BATCH_BYTES, _FEWEST_BATCH_BYTES = 1 << 21, 1 << 18  # Each batch costs a visit to every merge.


def _batch_bytes(texts: Iterable[str], threads: int | None) -> int:
    """Where the amount of text is known, a size that gives each thread as many batches."""
    size = sum(map(operator.length_hint, texts)) + len(texts) if isinstance(texts, list | tuple) else 0
    if size <= _FEWEST_BATCH_BYTES:
        return _BATCH_BYTES
    share = size / (threads or all_cores())
    return min(max(math.ceil(share / math.ceil(share / _BATCH_BYTES)), _FEWEST_BATCH_BYTES), _BATCH_BYTES)


class Tokenizer:
    """A trained tokenizer, as `superexp.train` and `superexp.load` return it.

    It can be pickled, and shared between threads. Its attributes `model` and `roles` are for superexp's own use.
    """

    __module__ = "superexp"  # Pickles then hold only the public name, and do not depend on where this file lies.

    def __init__(self, model: Model, roles: Roles) -> None:
        self.model, self.roles = model, roles

    @property
    def vocab(self) -> list[bytes]:
        """Each token's bytes, by id."""
        return self.model.vocab

    @property
    def vocab_size(self) -> int:
        """The highest id plus one: the number of rows that a model's embedding needs."""
        return len(self.model.vocab)

    @property
    def eos_id(self) -> int | None:
        """The id of the token that ends a document, or None if there is no such token."""
        return self._id_of(self.roles.eos)

    @property
    def bos_id(self) -> int | None:
        """The id of the token that begins a document, or None if there is no such token."""
        return self._id_of(self.roles.bos)

    @property
    def pad_id(self) -> int | None:
        """The id of the token that pads a batch, or None if there is no such token."""
        return self._id_of(self.roles.pad)

    def _id_of(self, text: str | None) -> int | None:
        added = {token.text: token.id for token in self.model.added}
        if text is None or text in added:
            return added.get(text or "")
        return self.vocab.index(text.encode()) if text.encode() in self.vocab else None

    def encode(
        self, text: str, *, special_as_text: bool | None = None, split_rate: float = 0, seed: int = 0
    ) -> list[int]:
        """The ids of `text`, with no BOS or EOS added.

        Args:
            text: One document.
            special_as_text: What the text of a special token means: ordinary characters (True), as in text from
                others, or that token (False). By default such text raises a SuperexpError.
            split_rate: For a model's training text: split it at this share of the ends of words and lines, and encode
                each part by itself, so that the model learns to continue prompts that end inside a superword.
            seed: The splits depend only on this and on the text.
        """
        document = utf8(text)
        if not split_rate and (short := self.model.encode_short(document)) is not None:
            return short
        documents = Strings.of([document])
        encoder = Splitter(self.model, split_rate, seed) if split_rate else self.model
        ids: list[int] = encoder.encode(documents, special_as_text=bool(special_as_text)).ids.tolist()
        if special_as_text is None and not self._special_ids.isdisjoint(ids):
            self._refuse_special_text(documents, np.array(ids))
        return ids

    @cached_property
    def _special_ids(self) -> frozenset[int]:
        return frozenset(token.id for token in self.model.added if token.special)

    def _refuse_special_text(self, documents: Strings, ids: Array) -> None:
        """Refuse `documents` if their `ids` hold a special token that they spell, unlike `<unk>` for a rare letter."""
        if not len(ids) or ids.max() < min(self._special_ids, default=math.inf):
            return
        for number in dict.fromkeys(ids[np.isin(ids, list(self._special_ids))].tolist()):
            is_spelled = self.vocab[number] in documents.data.tobytes()
            if not is_spelled and self.model.normalizer:  # Some files match a special token after normalising.
                as_text = self.model.encode(documents, special_as_text=True).ids
                is_spelled = bool(np.count_nonzero(as_text == number) < np.count_nonzero(ids == number))
            if is_spelled:
                raise SuperexpError(
                    f"the text holds the special token {self.vocab[number].decode()!r}; pass special_as_text=True to "
                    "encode it as ordinary characters, or special_as_text=False to give it that token's id"
                )

    def encode_batch(
        self,
        texts: Iterable[str],
        *,
        special_as_text: bool | None = None,
        split_rate: float = 0,
        seed: int = 0,
        threads: int | None = None,
    ) -> list[list[int]]:
        """The ids of each text.

        Args:
            texts: The documents.
            special_as_text: As for `encode`.
            split_rate: As for `encode`.
            seed: As for `encode`.
            threads: How many threads to encode on; by default one for each core.
        """
        batches = self._encode_batches(texts, special_as_text, Splitter(self.model, split_rate, seed), threads)
        return [ids for batch in batches for ids in batch.to_lists()]

    def encode_arrays(
        self,
        texts: Iterable[str],
        *,
        special_as_text: bool | None = None,
        split_rate: float = 0,
        seed: int = 0,
        threads: int | None = None,
    ) -> tuple[Array, Array]:
        """As `encode_batch`, but faster, for it makes no Python object for each token.

        Returns two NumPy arrays, `ids` (int32) and `offsets` (int64). Text k has `ids[offsets[k]:offsets[k + 1]]`.
        """
        batches = self._encode_batches(texts, special_as_text, Splitter(self.model, split_rate, seed), threads)
        ids, offsets = Encoded.join(batches, threads)
        return ids, offsets

    def _encode_batches(
        self, texts: Iterable[str], special_as_text: bool | None, splitter: Splitter, threads: int | None
    ) -> Iterator[Encoded]:
        if threads is not None and (threads not in range(MOST_THREADS + 1) or isinstance(threads, float)):
            raise SuperexpError(
                f"threads={threads!r}: must be a whole number up to {MOST_THREADS}, or None for all cores"
            )

        def encode(documents: Strings) -> Encoded:
            encoded = splitter.encode(documents, special_as_text=bool(special_as_text))
            if special_as_text is None:
                self._refuse_special_text(documents, encoded.ids)
            return encoded

        return ordered_map(encode, batches_of(texts, _batch_bytes(texts, threads)), threads)

    def encode_with_offsets(
        self, text: str, *, special_as_text: bool | None = None
    ) -> tuple[list[int], list[tuple[int, int]]]:
        """The ids, and for each the `(start, end)` of the characters of `text` that it came from.

        The arguments are those of `encode`.
        """
        documents = Strings.of([utf8(text)])
        ids, offsets = self.model.encode_with_offsets(text, special_as_text=bool(special_as_text))
        if special_as_text is None:
            self._refuse_special_text(documents, np.array(ids))
        return ids, offsets

    def encode_prompt(self, text: str, *, special_as_text: bool | None = None) -> tuple[list[int], bytes]:
        """Encode a text that a model will continue, and leave out the last tokens, which could reach past its end.

        Returns the ids that no continuation would change, and the rest of the normalised text as bytes. The model's
        next tokens must start with those. The arguments are those of `encode`.
        """
        ids = self.encode(text, special_as_text=special_as_text)
        return split_prompt(self.model, self.token_index, ids, special_as_text=bool(special_as_text))

    @cached_property
    def token_index(self) -> TokenIndex:
        """For superexp's own use: finds tokens by how they start."""
        return TokenIndex(self.model)

    def decode(self, ids: Iterable[int]) -> str:
        """The normalised text of `ids`. Bytes that do not make a whole character become U+FFFD."""
        try:
            ids, size = list(map(operator.index, ids)), self.vocab_size
        except TypeError as error:
            raise SuperexpError(f"decode takes the ids of one text, each a whole number: {error}") from None
        if ids and (min(ids) < 0 or max(ids) >= size):
            raise SuperexpError(f"id {min(ids) if min(ids) < 0 else max(ids)} is outside this vocabulary of {size:,}")
        return self.model.decode(np.array(ids, np.int64))

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write `folder`, which `superexp.load` and Hugging Face's `AutoTokenizer` both open.

        If tokenizer.json cannot express this tokenizer, the closest one goes to `<folder>-approximate`, with a warning.
        A tokenizer that superexp saved there earlier is replaced. Any other file that is in the way is an error.
        """
        saving.save(self.model, self.roles, Path(folder))

    def __getstate__(self) -> tuple[str, str | None]:
        """A pickle holds what `save` would write and no cache, so its hash does not change with use."""
        own_export = self.model.export.tokenizer_json if self.model.is_own_export else None
        return model_file.dump(self.model, self.roles), own_export

    def __setstate__(self, state: tuple[str, str | None]) -> None:
        self.model, self.roles, _ = model_file.parse(*state, "the pickled tokenizer")

    def __repr__(self) -> str:
        return f"<superexp.Tokenizer of {self.vocab_size:,} tokens>"
