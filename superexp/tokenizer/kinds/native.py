"""What the models on superexp's own kernels share: added tokens, a normaliser, a pre-tokenizer and byte tokens."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import tokenizers
from tokenizers import Regex, models, pre_tokenizers
from typing_extensions import override

from superexp.engine.jit import Array
from superexp.engine.strings import Strings
from superexp.engine.symbols import without_separators
from superexp.tokenizer.kinds.model import MAX_VOCAB, AddedToken, Encoded, Model, Offsets
from superexp.tokenizer.pretokenize.normalizers import Normalizer
from superexp.tokenizer.pretokenize.pretokenizers import PreTokenizer
from superexp.tokenizer.pretokenize.segments import Segmenter
from superexp.tokenizer.pretokenize.token_text import from_byte_level, to_byte_level

_SENTENCE_BYTES = 1024


@dataclass(frozen=True, eq=False, kw_only=True)
class NativeModel(Model):
    """A kind of model supplies `tokens`, and says how a text becomes a sequence of their numbers."""

    memory_per_byte: ClassVar[int] = 40

    ids: Array  # The public id of each of `tokens`; -1 for one that was deleted.
    added: tuple[AddedToken, ...]
    normalizer: Normalizer
    pretokenizer: PreTokenizer

    @property
    @abstractmethod
    def tokens(self) -> list[bytes]:
        """The tokens that are not added ones, by their numbers inside the model."""

    def encode_texts(self, texts: Strings) -> Array:
        """The token numbers of each text, and a separator. A kind supplies this or `encode_normalized`."""
        raise NotImplementedError

    def encode_normalized(self, texts: Strings) -> Encoded:
        """The ids of normalised, non-empty texts that hold no added token."""
        tokens, offsets = without_separators(self.encode_texts(texts))
        return Encoded(self.ids.take(tokens), offsets)

    @cached_property
    @override
    def vocab(self) -> list[bytes]:
        vocab = [b""] * (1 + max([int(self.ids.max()), *(token.id for token in self.added)]))
        for token, number in zip(self.tokens, self.ids.tolist(), strict=True):
            if number >= 0:
                vocab[number] = token
        for added in self.added:
            vocab[added.id] = added.text.encode()
        return vocab

    def _matched(self, special_as_text: bool) -> list[AddedToken]:
        return [token for token in self.added if not (special_as_text and token.special)]

    @cached_property
    def _segmenters(self) -> dict[bool, tuple[Segmenter, Array]]:
        """By `special_as_text`: what finds the added tokens, and their ids."""
        matched = {special_as_text: self._matched(special_as_text) for special_as_text in (False, True)}
        return {
            key: (Segmenter([t.text for t in tokens], self.normalizer), np.array([t.id for t in tokens], np.int32))
            for key, tokens in matched.items()
        }

    @cached_property
    def added_starts(self) -> re.Pattern[bytes]:
        """Finds the first two bytes of any added token."""
        return re.compile(b"|".join(sorted({re.escape(token.text.encode()[:2]) for token in self.added})) or b"(?!)")

    def _is_plain_sentence(self, documents: Strings) -> bool:
        """Whether this is one short text that needs no segmenting, which would take a quarter of its time."""
        if len(documents) != 1 or not 0 < len(documents.data) <= _SENTENCE_BYTES or self.normalizer:
            return False
        return not self.added_starts.search(documents.data.tobytes())

    @override
    def encode(self, documents: Strings, *, special_as_text: bool = False) -> Encoded:
        if self._is_plain_sentence(documents):
            return self.encode_normalized(documents)
        segmenter, added_ids = self._segmenters[special_as_text]
        texts, specials, owners = segmenter.segment(documents)
        if texts is documents:
            return self.encode_normalized(texts)
        ids, offsets = self.encode_normalized(texts)
        sizes = np.ones(len(specials), np.int64)
        sizes[specials < 0] = np.diff(offsets)
        ends = np.append(0, np.cumsum(sizes))
        special = np.flatnonzero(specials >= 0)
        if len(special):
            ids = np.insert(ids, ends[special] - np.arange(len(special)), added_ids[specials[special]])
        return Encoded(ids, ends[np.searchsorted(owners, np.arange(len(documents) + 1))])

    @override
    def with_added(self, tokens: Sequence[AddedToken]) -> Self:
        return replace(self, added=(*self.added, *tokens))

    @override
    def decode(self, ids: Array) -> str:
        return b"".join(map(self.vocab.__getitem__, ids.tolist())).decode(errors="replace")

    @override
    def encode_with_offsets(self, text: str, *, special_as_text: bool = False) -> tuple[list[int], Offsets]:
        ids = self.encode(Strings.of([text.encode()]), special_as_text=special_as_text).ids.tolist()
        tokens = Strings.of([self.vocab[number] for number in ids])
        character = np.cumsum(tokens.data & 0xC0 != 0x80) - 1
        starts, ends = character[tokens.offsets[:-1]], character[tokens.offsets[1:] - 1] + 1
        if self.normalizer and ids:
            origins = np.array(list(self._origins(text, special_as_text)))
            starts, ends = origins[starts, 0], origins[ends - 1, 1]
        return ids, list(zip(starts.tolist(), ends.tolist(), strict=True))

    def _origins(self, text: str, special_as_text: bool) -> Iterator[tuple[int, int]]:
        """The span of `text` behind each normalised character. Only `tokenizers` tracks that."""
        tracker = tokenizers.Tokenizer(models.WordLevel({"": 0}, unk_token=""))
        tracker.normalizer = self.normalizer.compiled
        tracker.pre_tokenizer = pre_tokenizers.Split(Regex(r"[\s\S]"), "isolated")
        tracker.add_tokens([tokenizers.AddedToken(t.text, normalized=False) for t in self._matched(special_as_text)])
        encoding = tracker.encode(text)
        for number, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
            yield from [(start, end)] * (end - start if number else 1)

    @override
    def count_pretokens(self, documents: Strings) -> int | None:
        if not self.pretokenizer.pattern:
            return None
        texts, specials, _ = self._segmenters[False][0].segment(documents)
        return len(self.pretokenizer.cut(texts)) + int((specials >= 0).sum())

    def count_tokens(self, batches: Iterable[Strings]) -> int:
        """The length of the encoding of `batches`."""
        return sum(len(self.encode(documents).ids) for documents in batches)

    @override
    def to_fields(self) -> dict[str, Any]:
        return {
            "normalizer": self.normalizer.definition,
            "pretokenizer": {"pattern": self.pretokenizer.pattern, "digits": self.pretokenizer.isolate_numbers},
            "added_tokens": [token._asdict() for token in self.added],
            "tokens": list(map(to_byte_level, self.tokens)),
            "ids": self.ids.tolist(),
        }


def curve_sizes(first: int, last: int, vocab: int, points: int, marks: Iterable[int]) -> list[int]:
    """Sizes from `first` to `last`: so many even steps towards `vocab`, doublings below those, and `marks`."""
    steps = [vocab * point // points for point in range(1, points + 1)]
    doublings = [size for power in range(9, 24) if (size := 1 << power) < steps[0]]
    return sorted({first, last} | {size for size in (*steps, *doublings, *marks) if first < size < last})


def check(condition: object, fault: str) -> None:
    """The kernels trust a model, so every property that they rely on is checked when one is read."""
    if not condition:
        raise ValueError(fault)


def stored_integers(values: object, fault: str) -> Array:
    """A stored list, which must hold nothing but integers."""
    array = np.array(values)
    check(array.dtype == np.int64 or not array.size, fault)
    return array.astype(np.int64)


def stored_tokens(fields: dict[str, Any]) -> list[bytes]:
    """The stored tokens, which must be distinct and not empty."""
    tokens = [from_byte_level(written) or b"" for written in fields["tokens"]]
    check(all(tokens) and len(set(tokens)) == len(tokens), "a token is empty, misspelt or repeated")
    return tokens


def stored_parts(fields: dict[str, Any], tokens: Sequence[bytes], live: Array) -> dict[str, Any]:
    """The arguments that every native model takes. Only the tokens whose numbers are in `live` may have ids."""
    ids = stored_integers(fields["ids"], "an id is not an integer")
    added = tuple(AddedToken(**token) for token in fields["added_tokens"])
    check(all(token.text and type(token.id) is int and type(token.special) is bool for token in added), "a bad token")
    check(len({token.text for token in added}) == len(added), "an added token is repeated")
    check(ids.shape == (len(tokens),), "`ids` and `tokens` differ in length")
    check(np.array_equal(np.flatnonzero(ids != -1), np.sort(live)), "the ids are not those of the live tokens")
    # An inherited vocabulary may list one token as both ordinary and added.
    entries = {(number, token) for number, token in zip(ids.tolist(), tokens, strict=True) if number != -1}
    entries |= {(token.id, token.text.encode()) for token in added}
    used = {number for number, _ in entries}
    check(len(used) == len(entries) and min(used) >= 0 and max(used) < MAX_VOCAB, "an id is repeated or out of range")
    normalizer = Normalizer(fields["normalizer"])
    pretokenizer = PreTokenizer(fields["pretokenizer"]["pattern"], fields["pretokenizer"]["digits"])
    check(
        not normalizer or (type(normalizer.definition) is dict and normalizer.compiled is not None), "a bad normalizer"
    )
    pattern, isolates = pretokenizer.pattern, pretokenizer.isolate_numbers
    check(type(isolates) is bool and isinstance(pattern, str | None), "a bad pre-tokenizer")
    pretokenizer.stages()
    return {"ids": ids.astype(np.int32), "added": added, "normalizer": normalizer, "pretokenizer": pretokenizer}
