"""Tokenizers that superexp measures but does not train itself."""

import json
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import tokenizers
from tokenizers import Regex, models, pre_tokenizers, trainers

from superexp._corpus.sources import PathText
from superexp._corpus.text import Text
from superexp._export.hugging_face import decoder_of
from superexp._kernels.merge_list import MergeList
from superexp._models.loading import open_any
from superexp._models.tokenizer import ForeignTokenizer, Tokenizer
from superexp._runtime.cache import digest
from superexp._runtime.errors import SuperexpError
from superexp._runtime.settings import Positive
from superexp._text.token_text import to_byte_level
from superexp._training.resources import reserved_tokens
from superexp._training.training import Algorithm, Training

_ALPHABET = [to_byte_level(token) for token in MergeList.of_bytes().tokens]
_CONTINUES = "▸"  # `##` can occur in ByteLevel text, and would not decode.
_LONGEST_WORD = 100  # WordPiece gives up on a longer one.


def _fit(training: Training, model: Any, trainer: Any, *last_cuts: Any) -> dict[str, Any]:
    """Train on bytes, under the run's pre-tokenizer, as the other algorithms do. The result is a tokenizer.json."""
    tokenizer = tokenizers.Tokenizer(model)
    byte_level = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([*training._pretokenizer.stages(), byte_level, *last_cuts])
    tokenizer.train_from_iterator(training.documents(), trainer)
    return {**json.loads(tokenizer.to_str()), "added_tokens": []}


def _chosen(training: Training, learned: Iterable[str]) -> list[str]:
    """The bytes, and then as many of the `learned` tokens as fit. None could be taken for a special token."""
    reserved = set(map(to_byte_level, reserved_tokens(training._segmenter)))
    return [token for token in dict.fromkeys([*_ALPHABET, *learned]) if token not in reserved][: training._size]


def _complete(training: Training, definition: dict[str, Any], *first_decoders: Any) -> tokenizers.Tokenizer:
    definition["normalizer"] = training._segmenter.normalizer.definition
    definition["decoder"] = decoder_of(training._recipe.special_tokens, list(first_decoders))
    return tokenizers.Tokenizer.from_str(json.dumps(definition))


class Unigram(Algorithm):
    """The Unigram language model, by the trainer of `tokenizers`."""

    max_token_bytes: Positive = 16

    def train(self, training: Training) -> tokenizers.Tokenizer:
        trainer = trainers.UnigramTrainer(
            vocab_size=training._size,
            initial_alphabet=_ALPHABET,
            max_piece_length=self.max_token_bytes,
            show_progress=False,
        )
        definition = _fit(training, models.Unigram(), trainer)
        scores = dict(definition["model"]["vocab"])  # They are null if there was no text.
        definition["model"]["vocab"] = [(token, scores[token] or 0.0) for token in _chosen(training, scores)]
        return _complete(training, definition)


class WordPiece(Algorithm):
    """WordPiece, by the trainer of `tokenizers`."""

    min_count: Positive = 2

    def check_vocab(self, vocab: int) -> None:
        if vocab < 1024:
            raise SuperexpError(f"vocab={vocab}: must be at least 1024 for wordpiece, which needs each byte twice")

    def train(self, training: Training) -> tokenizers.Tokenizer:
        trainer = trainers.WordPieceTrainer(
            vocab_size=training._size,
            min_frequency=self.min_count,
            # Every byte must be able to continue a word, seen or not. Left to the trainer, these would be numbered
            # in the order of a hash table, and ties would fall differently on each run.
            special_tokens=[*_ALPHABET, *(_CONTINUES + byte for byte in _ALPHABET)],
            continuing_subword_prefix=_CONTINUES,
            show_progress=False,
        )
        short_words = pre_tokenizers.Split(Regex(f".{{1,{_LONGEST_WORD}}}"), "isolated")
        model = models.WordPiece(unk_token=_ALPHABET[0], max_input_chars_per_word=_LONGEST_WORD)
        definition = _fit(training, model, trainer, short_words)
        learned = definition["model"]["vocab"]
        tokens = _chosen(training, sorted(learned, key=learned.get))
        definition["model"]["vocab"] = {token: number for number, token in enumerate(tokens)}
        return _complete(training, definition, {"type": "Replace", "pattern": {"String": _CONTINUES}, "content": ""})


class Pretrained(Algorithm):
    """An existing tokenizer: a name on the Hub, a folder or a file. Nothing is trained."""

    learns_from_text: ClassVar[bool] = False

    name: PathText

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return open_any(self.name, "algo.name")

    def train(self, training: Training) -> Tokenizer:
        tokenizer = self._tokenizer
        if isinstance(tokenizer, ForeignTokenizer) and not tokenizer._roles.eos:
            specials = [token.text for token in tokenizer._added if token.special]
            if len(specials) == 1:
                only = specials[0]
                return ForeignTokenizer(tokenizer._json, replace(tokenizer._roles, eos=only, bos=only, pad=only))
        return tokenizer

    def other_inputs(self, text: Text) -> list[str | None]:
        return [digest(self._tokenizer._export.tokenizer_json, self._tokenizer._dump())]
