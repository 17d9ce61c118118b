"""Measuring from Python, with no Hydra or MLflow."""

import os
from collections.abc import Iterable
from typing import Any

from superexp._corpus.batches import batches_of
from superexp._evaluation.evaluation import Evaluation
from superexp._models.hugging_face import HuggingFaceModel
from superexp._models.loading import open_tokenizer
from superexp._models.roles import Roles
from superexp._models.tokenizer import Tokenizer
from superexp._runtime.errors import SuperexpError
from superexp._runtime.memory import default_limit
from superexp._runtime.parallel import all_cores
from superexp._training.resources import Resources


def _as_ours(tokenizer: Any) -> Tokenizer:
    if isinstance(tokenizer, Tokenizer):
        return tokenizer
    if isinstance(tokenizer, str | os.PathLike):
        return open_tokenizer(os.fspath(tokenizer), "tokenizer")
    if not hasattr(backend := getattr(tokenizer, "backend_tokenizer", tokenizer), "to_str"):
        raise SuperexpError(
            f"tokenizer is a {type(tokenizer).__name__}; pass a superexp.Tokenizer, a tokenizers.Tokenizer, a fast "
            "tokenizer of transformers, a folder or a name on the Hub"
        )
    return Tokenizer(HuggingFaceModel(backend.to_str()), Roles())


def evaluate(tokenizer: Any, texts: Iterable[str], *, training_texts: Iterable[str] | None = None) -> dict[str, float]:
    """Measure a tokenizer on all of `texts`, and return the metrics of docs/reference.md by their keys.

        superexp.evaluate("openai-community/gpt2", superexp.documents("news.jsonl"))["bytes_per_token"]

    Args:
        tokenizer: One of ours, a `tokenizers.Tokenizer`, a fast tokenizer of `transformers`, or the folder, file or
            Hub name of one.
        texts: The documents. They may come from a one-shot iterator, and empty ones are skipped.
        training_texts: Other documents to fit a bigram model to, which adds `bigram_bits_per_byte`.
    """
    evaluation = Evaluation(_as_ours(tokenizer), Resources(all_cores(), default_limit()))
    if training_texts is not None:
        evaluation.fit_bigram(batches_of(training_texts))
    evaluation.measure(batch.where(batch.lengths > 0) for batch in batches_of(texts) if len(batch.data))
    return evaluation.metrics
