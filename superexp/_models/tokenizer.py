"""The public tokenizer, and its two kinds."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import tokenizers
from tokenizers import Regex, models, pre_tokenizers

from superexp._corpus.batches import BATCH_BYTES, batches_of
from superexp._export.hugging_face import Export, config_json, export
from superexp._kernels.jit import Array
from superexp._kernels.strings import Strings
from superexp._models import model_file
from superexp._models.merge_encoder import Encoded, Encoder
from superexp._models.model import AddedToken, Model, Roles
from superexp._runtime.atomic import write_folder
from superexp._runtime.errors import SuperexpError, warn
from superexp._runtime.parallel import all_cores, ordered_map
from superexp._text.normalizers import Normalizer
from superexp._text.token_text import from_byte_level

_HUGGING_FACE_FILES = ("tokenizer.json", "tokenizer_config.json")


class Tokenizer(ABC):
    """A trained tokenizer, as `superexp.train` and `superexp.load` return it.

    `special_as_text=True` encodes any special token in the text as ordinary characters. Use it for untrusted text.
    """

    _added: tuple[AddedToken, ...]
    _normalizer: Normalizer
    _roles: Roles

    @property
    @abstractmethod
    def vocab(self) -> list[bytes]:
        """Each token's bytes, by id."""

    def encode(self, text: str, *, special_as_text: bool = False) -> list[int]:
        return self._encode(next(batches_of([text])), special_as_text).to_lists()[0]

    def encode_batch(
        self, texts: Iterable[str], *, special_as_text: bool = False, threads: int | None = None
    ) -> list[list[int]]:
        """Encode on `threads` threads, by default one for each core."""
        batches = batches_of(texts, BATCH_BYTES // 2)
        encoded = ordered_map(lambda batch: self._encode(batch, special_as_text), batches, threads or all_cores())
        return [ids for batch in encoded for ids in batch.to_lists()]

    @abstractmethod
    def encode_with_offsets(
        self, text: str, *, special_as_text: bool = False
    ) -> tuple[list[int], list[tuple[int, int]]]:
        """The ids, and for each the `(start, end)` of the characters of `text` that it came from."""

    def decode(self, ids: Iterable[int]) -> str:
        """The normalised text. Bytes that do not make a whole character become U+FFFD."""
        ids, size = list(ids), len(self.vocab)
        if ids and not 0 <= min(ids) <= max(ids) < size:
            raise SuperexpError(f"id {min(ids) if min(ids) < 0 else max(ids)} is outside this vocabulary of {size:,}")
        return self._decode(ids)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write a folder that `superexp.load` and Hugging Face's `AutoTokenizer` both open.

        If tokenizer.json cannot express this tokenizer, the closest one goes to `<folder>-approximate`, with a warning.
        """
        folder = Path(os.path.abspath(folder))  # noqa: PTH100  Its name is needed, and a link must stay a link.
        exported = dict(zip(_HUGGING_FACE_FILES, (self._export.tokenizer_json, config_json(self._roles)), strict=True))
        if not self._export.inexact_reason:
            write_folder(folder, exported | {model_file.FILE_NAME: self._dump()})
            return
        write_folder(folder, {model_file.FILE_NAME: self._dump()})
        (folder / _HUGGING_FACE_FILES[0]).unlink(missing_ok=True)  # Another tokenizer's would pass for this one's.
        write_folder(folder.with_name(f"{folder.name}-approximate"), exported)
        warn(
            f"the Hugging Face export is approximate, and is in {folder.name}-approximate: "
            f"{self._export.inexact_reason}"
        )

    def __repr__(self) -> str:
        return f"<superexp.Tokenizer of {len(self.vocab):,} tokens>"

    @abstractmethod
    def _encode(self, documents: Strings, special_as_text: bool = False) -> Encoded: ...

    @abstractmethod
    def _decode(self, ids: list[int]) -> str: ...

    @abstractmethod
    def _dump(self) -> str: ...

    @property
    @abstractmethod
    def _export(self) -> Export: ...


class MergeTokenizer(Tokenizer):
    """Runs on superexp's own engine."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._added, self._normalizer, self._roles = model.added, model.normalizer, model.roles

    @property
    def vocab(self) -> list[bytes]:
        return self._model.vocab

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self._model)

    @cached_property
    def _export(self) -> Export:
        return export(self._model)

    def _encode(self, documents: Strings, special_as_text: bool = False) -> Encoded:
        return self._encoder.encode(documents, special_as_text=special_as_text)

    def _decode(self, ids: list[int]) -> str:
        return b"".join(map(self.vocab.__getitem__, ids)).decode(errors="replace")

    def _dump(self) -> str:
        return model_file.dump_model(self._model)

    def encode_with_offsets(
        self, text: str, *, special_as_text: bool = False
    ) -> tuple[list[int], list[tuple[int, int]]]:
        ids = self.encode(text, special_as_text=special_as_text)
        tokens = Strings.of([self.vocab[number] for number in ids])
        character = np.cumsum(tokens.data & 0xC0 != 0x80) - 1
        starts, ends = character[tokens.offsets[:-1]], character[tokens.offsets[1:] - 1] + 1
        if self._normalizer and ids:
            origins = np.array(list(self._origins(text, special_as_text)))
            starts, ends = origins[starts, 0], origins[ends - 1, 1]
        return ids, list(zip(starts.tolist(), ends.tolist(), strict=True))

    def _origins(self, text: str, special_as_text: bool) -> Iterator[tuple[int, int]]:
        """The span of `text` behind each normalised character. Only `tokenizers` tracks that."""
        tracker = tokenizers.Tokenizer(models.WordLevel({"": 0}, unk_token=""))
        tracker.normalizer = self._normalizer.compiled
        tracker.pre_tokenizer = pre_tokenizers.Split(Regex(r"[\s\S]"), "isolated")
        matched = [token.text for token in self._added if not (special_as_text and token.special)]
        tracker.add_tokens([tokenizers.AddedToken(text, normalized=False) for text in matched])
        encoding = tracker.encode(text)
        for number, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
            yield from [(start, end)] * (end - start if number else 1)


def _component_types(component: Any) -> set[str]:
    """The type of a tokenizer.json component, and those of its members."""
    if not isinstance(component, dict):
        return set()
    members = component.get("decoders") or component.get("pretokenizers") or []
    return {component["type"]}.union(*map(_component_types, members))


def is_byte_level(definition: dict[str, Any]) -> bool:
    return "ByteLevel" in _component_types(definition.get("pre_tokenizer"))


class ForeignTokenizer(Tokenizer):
    """Runs on `tokenizers`: a baseline that it trained, or somebody else's tokenizer. It adds no BOS or EOS."""

    def __init__(self, tokenizer_json: str, roles: Roles) -> None:
        self._json, self._roles = tokenizer_json, roles
        self._definition = json.loads(tokenizer_json)
        self._normalizer = Normalizer(self._definition.get("normalizer"))
        added = self._definition.get("added_tokens") or []
        self._added = tuple(AddedToken(token["content"], token["id"], token["special"]) for token in added)
        self._byte_level = is_byte_level(self._definition)
        self._backends: dict[bool, tokenizers.Tokenizer] = {}

    def _backend(self, special_as_text: bool = False) -> tokenizers.Tokenizer:
        if special_as_text not in self._backends:
            backend = tokenizers.Tokenizer.from_str(self._json)
            backend.no_truncation()
            backend.no_padding()
            backend.encode_special_tokens = special_as_text
            self._backends[special_as_text] = backend
        return self._backends[special_as_text]

    def _token_bytes(self, spelling: str) -> bytes:
        model = self._definition["model"]
        spelling = spelling.removeprefix(model.get("continuing_subword_prefix") or "") or spelling
        if self._byte_level:
            return from_byte_level(spelling) or spelling.encode()
        if model.get("byte_fallback") and len(spelling) == 6 and spelling.startswith("<0x"):
            return bytes.fromhex(spelling[3:5])
        return spelling.removesuffix(model.get("end_of_word_suffix") or "").replace("▁", " ").encode()

    @cached_property
    def vocab(self) -> list[bytes]:
        tokens = {number: self._token_bytes(spelling) for spelling, number in self._backend().get_vocab().items()}
        tokens |= {token.id: token.text.encode() for token in self._added}
        return [tokens.get(number, b"") for number in range(max(tokens) + 1)]

    @property
    def _export(self) -> Export:
        return Export(self._json)

    def _encode(self, documents: Strings, special_as_text: bool = False) -> Encoded:
        encodings = self._backend(special_as_text).encode_batch_fast(documents.to_texts(), add_special_tokens=False)
        ids: list[Array] = [np.array(encoding.ids, np.int32) for encoding in encodings]
        return Encoded(np.concatenate(ids), np.cumsum([0, *map(len, ids)]))

    def encode_with_offsets(
        self, text: str, *, special_as_text: bool = False
    ) -> tuple[list[int], list[tuple[int, int]]]:
        encoding = self._backend(special_as_text).encode(text, add_special_tokens=False)
        return encoding.ids, encoding.offsets

    def _decode(self, ids: list[int]) -> str:
        return str(self._backend().decode(ids, skip_special_tokens=False))

    def _dump(self) -> str:
        return model_file.dump_foreign(self._roles)
