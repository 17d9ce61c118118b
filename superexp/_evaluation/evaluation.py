"""Everything that is measured on one tokenizer."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from superexp._evaluation import plots
from superexp._evaluation.audit import audit_text, joining_warning
from superexp._evaluation.curve import size_curve
from superexp._evaluation.details import Details
from superexp._evaluation.metrics import length_histograms, text_metrics, vocabulary_metrics
from superexp._evaluation.normalizer_loss import NormalizerLoss, normalizer_loss
from superexp._evaluation.passages import cut, passages
from superexp._evaluation.redundancy import redundancy_metrics, variant_groups
from superexp._evaluation.text_statistics import BYTES, TOKENS, Evaluator, TextStatistics
from superexp._evaluation.vocabulary import Vocabulary
from superexp._kernels.jit import Array
from superexp._kernels.strings import Strings
from superexp._models.tokenizer import MergeTokenizer, Tokenizer
from superexp._runtime.errors import warn
from superexp._text.token_text import readable

_SUPERWORDS_KEPT = 30


class Evaluation:
    """Starts with the vocabulary alone. Each text that it is given adds to `metrics` and to `details`."""

    def __init__(self, tokenizer: Tokenizer, details: Details, transition: int | None = None) -> None:
        self._tokenizer, self._vocabulary = tokenizer, (vocabulary := Vocabulary(tokenizer))
        self._evaluator = Evaluator(tokenizer, vocabulary)
        self._variants = variant_groups(vocabulary)
        self._uses = np.zeros(len(vocabulary), np.int64)
        self._price: NormalizerLoss | None = None
        self._details, self._transition = details, transition
        self._tally("vocab", np.ones(len(vocabulary), np.int64))
        details.longest_superwords = self._superwords_by(vocabulary.bytes)
        self.metrics = vocabulary_metrics(vocabulary) | redundancy_metrics(self._variants, len(vocabulary))

    def _tally(self, population: str, weights: Array) -> None:
        histograms = length_histograms(self._vocabulary, population, weights)
        self._details.histograms |= {name: np.trim_zeros(counts, "b").tolist() for name, counts in histograms.items()}

    def _superwords_by(self, measure: Array) -> list[tuple[str, int]]:
        ids = self._vocabulary.superwords_by(measure, _SUPERWORDS_KEPT)
        return [(readable(self._vocabulary.tokens[number]), int(measure[number])) for number in ids]

    def evaluate(self, batches: Iterable[Strings], vocab: int) -> None:
        """The main text. It is read more than once."""
        evaluation, details = self._evaluator.evaluate(batches), self._details
        self.metrics |= self._text_metrics(evaluation, "the evaluation text")
        self._uses = evaluation.uses
        details.document_bytes, details.document_tokens = evaluation.sizes[:, [BYTES, TOKENS]].T.tolist()
        details.passages = [cut(self._tokenizer, text) for text in passages(next(iter(batches)), 3, 240)]
        if evaluation.total(TOKENS):
            self._tally("emitted", evaluation.uses)
            details.commonest_superwords = self._superwords_by(evaluation.uses)
            if isinstance(self._tokenizer, MergeTokenizer):
                marks = [] if self._transition is None else [self._transition + len(self._tokenizer._added)]
                details.curve = size_curve(self._tokenizer._model, evaluation, batches, vocab, marks)

    def evaluate_sets(self, sets: Mapping[str, Iterable[Strings]]) -> None:
        for name, batches in sets.items():
            metrics = self._text_metrics(self._evaluator.evaluate(batches), f"the set {name!r}")
            self.metrics |= {f"{name}/{key}": value for key, value in metrics.items()}
        found = [self.metrics[key] for name in sets if (key := f"{name}/bytes_per_token") in self.metrics]
        if len(found) > 1:
            self.metrics["bytes_per_token_spread"] = max(found) - min(found)
            self.metrics["bytes_per_token_spread_ratio"] = max(found) / min(found)

    def _text_metrics(self, evaluation: TextStatistics, text: str) -> dict[str, float]:
        approximate = bool(self._tokenizer._export.inexact_reason)
        metrics = text_metrics(self._vocabulary, evaluation, approximate_export=approximate)
        if metrics.get("export_agreement", 1) < 1:
            agreed = f"{evaluation.tallies['export_agreements']:,} of {evaluation.tallies['checked']:,}"
            warn(
                f"export_agreement is under 1: tokenizer.json gives the native ids on {agreed} documents of {text}; "
                "superexp.load always gives them"
            )
        return metrics

    def audit_normalizer(self, batches: Iterable[Strings]) -> None:
        self._price = normalizer_loss(self._tokenizer._normalizer, batches)
        self.metrics |= self._price.metrics
        if message := joining_warning(self._price):
            warn(message)

    def files(self, name: str) -> Iterator[tuple[str, bytes]]:
        """The readable vocabulary, the audit and the plots, by their places in a run's folder."""
        yield "vocabulary.txt", self._vocabulary.listing(self._uses).encode()
        yield "audit.txt", audit_text(self._variants, self._price).encode()
        for unit in ("bytes", "words"):
            yield f"plots/token_{unit}.png", plots.token_lengths(name, unit, self._details.histograms)
        if self._uses.any():
            yield "plots/rank_frequency.png", plots.rank_frequency(name, self._uses, self._vocabulary.superword)
        if self._details.curve:
            yield "plots/bytes_per_token.png", plots.bytes_per_token(name, self._details.curve, self._transition)
