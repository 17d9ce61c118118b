"""One pass of a tokenizer over the text that it is measured on."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import tokenizers

from superexp._evaluation.characters import Characters
from superexp._evaluation.vocabulary import Vocabulary
from superexp._kernels.jit import Array
from superexp._kernels.merge_list import SUPERMERGE
from superexp._kernels.strings import Strings
from superexp._models.merge_encoder import Encoded
from superexp._models.tokenizer import ForeignTokenizer, MergeTokenizer, Tokenizer
from superexp._text.characters import LETTER, MARK, NUMBER, SPACE
from superexp._text.segments import Segmenter

BYTES, CHARACTERS, WORDS, TOKENS = range(4)
_MOST_ROWS = 10_000
_CHECKED_BYTES = 100_000_000  # Decoding and the export are many times slower than the encoder.


@dataclass(frozen=True)
class TextStatistics:
    documents: int
    sizes: Array  # A row of (BYTES, CHARACTERS, WORDS, TOKENS) for each document, or for each few of very many.
    uses: Array  # By id.
    tallies: Counter[str]  # A count that does not apply to the tokenizer is absent.

    def total(self, column: int) -> int:
        return int(self.sizes[:, column].sum())


class Evaluator:
    def __init__(self, tokenizer: Tokenizer, vocabulary: Vocabulary) -> None:
        self._tokenizer, self._vocabulary = tokenizer, vocabulary
        native = isinstance(tokenizer, MergeTokenizer)
        self._export = tokenizers.Tokenizer.from_str(tokenizer._export.tokenizer_json) if native else None
        if self._export:
            self._export.model._resize_cache(0)  # Its threads would keep it for good: 60 MB a job of a sweep.
        added = sorted((token.text for token in tokenizer._added), key=len, reverse=True)
        self._added = re.compile(f"({'|'.join(map(re.escape, added)) or '(?!)'})")

    def evaluate(self, batches: Iterable[Strings]) -> TextStatistics:
        sizes, uses, tallies = [], np.zeros(len(self._vocabulary), np.int64), Counter[str]()
        for documents in batches:
            encoded, lettering = self._tokenizer._encode(documents), Characters.of(documents)
            characters, words = lettering.per_string(lettering.leads), lettering.per_string(lettering.word_starts())
            sizes.append(np.column_stack([documents.lengths, characters, words, np.diff(encoded.offsets)]))
            uses += np.bincount(encoded.ids, minlength=len(uses))
            tallies.update(self._boundaries(encoded) | self._pretokens(documents))
            if tallies["checked_bytes"] < _CHECKED_BYTES:
                tallies.update(self._fidelity(documents, encoded))
        rows = np.concatenate(sizes)
        pooled = np.add.reduceat(rows, np.arange(0, len(rows), -(-len(rows) // _MOST_ROWS)))
        return TextStatistics(len(rows), pooled, uses, tallies)

    def _normalized(self, text: str) -> str:
        """By `tokenizers` alone, so that a fault in the encoder's own shortcuts shows."""
        if not (normalizer := self._tokenizer._normalizer):
            return text
        parts = enumerate(self._added.split(text))
        return "".join(part if number % 2 else normalizer.compiled.normalize_str(part) for number, part in parts)

    def _fidelity(self, documents: Strings, encoded: Encoded) -> dict[str, int]:
        texts, ids = documents.to_texts(), encoded.to_lists()
        decoded = zip(map(self._tokenizer.decode, ids), texts, strict=True)
        tallies = {"checked": len(texts), "checked_bytes": len(documents.data)}
        tallies["round_trips"] = sum(back == text or back == self._normalized(text) for back, text in decoded)
        if self._export:
            exported = [encoding.ids for encoding in self._export.encode_batch_fast(texts, add_special_tokens=False)]
            tallies["export_agreements"] = sum(ours == theirs for ours, theirs in zip(ids, exported, strict=True))
            tallies["export_tokens"] = sum(map(len, exported))
        return tallies

    def _boundaries(self, encoded: Encoded) -> dict[str, int]:
        """How the cuts between tokens fall against words. Only byte-level tokens spell out the text that they cut."""
        if isinstance(self._tokenizer, ForeignTokenizer) and not self._tokenizer._byte_level:
            return {}
        tokens = self._vocabulary.strings.take(encoded.ids)
        lettering = Characters.of(Strings(tokens.data, tokens.offsets[encoded.offsets]))
        space = lettering.flags & SPACE != 0
        word_ends = np.concatenate([[False], ~space[:-1] & space[1:], [False]])[: len(space) + 1]
        word_ends[lettering.offsets] = False
        in_word = lettering.continues(lettering.flags & (LETTER | MARK | NUMBER) != 0)
        in_word[:-1] |= ~lettering.leads
        cut_open = in_word[tokens.offsets[:-1]] | in_word[tokens.offsets[1:]]
        return {
            "boundaries": int(word_ends.sum()),
            "visible_boundaries": int(word_ends[tokens.offsets].sum()),
            "partial_superwords": int((cut_open & self._vocabulary.superword[encoded.ids]).sum()),
        }

    def _pretokens(self, documents: Strings) -> dict[str, int]:
        """The fewest tokens possible, where no token can cross a pretoken's end."""
        if not isinstance(self._tokenizer, MergeTokenizer):
            return {}
        model = self._tokenizer._model
        if model.history.count(SUPERMERGE) or not model.pretokenizer.pattern:
            return {}
        texts, specials, _ = Segmenter([token.text for token in model.added], model.normalizer).segment(documents)
        return {"pretokens": len(model.pretokenizer.cut(texts)) + int((specials >= 0).sum())}
