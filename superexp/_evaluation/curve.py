"""Bytes per token at smaller sizes. A smaller vocabulary is the first steps of a larger one."""

from collections.abc import Iterable

import numpy as np

from superexp._evaluation.text_statistics import BYTES, TOKENS, TextStatistics
from superexp._kernels.jit import Array
from superexp._kernels.merge_list import COUNT, LEFT, MergeList
from superexp._kernels.strings import Strings
from superexp._models.merge_encoder import Encoder
from superexp._models.model import Model

_POINTS = 40
_POINTS_BY_ENCODING = 8


def _sizes(first: int, last: int, vocab: int, points: int, marks: Iterable[int]) -> list[int]:
    """Even steps towards `vocab`, and doublings below the first of them."""
    steps = [vocab * point // points for point in range(1, points + 1)]
    doublings = [size for power in range(9, 24) if (size := 1 << power) < steps[0]]
    return sorted({first, last} | {size for size in (*steps, *doublings, *marks) if first < size < last})


def _tokens_saved(model: Model, steps: Array, uses: Array) -> Array:
    """By each of the last `steps`. Undoing one turns each use of its token into a use of each part."""
    counts, saved = uses[model.ids].tolist(), []
    for left, right, token in steps[::-1, LEFT:COUNT].tolist():
        counts[left] += counts[token]
        counts[right] += counts[token]
        saved.append(counts[token])
    return np.array(saved[::-1], np.int64)


def _tokens_by_encoding(model: Model, history: MergeList, batches: Iterable[Strings]) -> int:
    numbers = np.arange(len(history.tokens), dtype=np.int32)
    encoder = Encoder(Model(history, numbers, model.added, model.normalizer, model.pretokenizer))
    return sum(len(encoder.encode(documents).ids) for documents in batches)


def size_curve(
    model: Model, evaluation: TextStatistics, batches: Iterable[Strings], vocab: int, marks: Iterable[int]
) -> list[tuple[int, float]]:
    """Points of (size, bytes per token) that include the sizes in `marks`. `batches` may be read many times."""
    history, last = model.history, len(model.vocab)
    others = last - history.size  # Special tokens, mostly.
    first, inherited = history.initial + others, int(np.append(history.growth, 1).astype(bool).argmax())
    if (history.growth[inherited:] == 1).all():
        sizes = _sizes(first, last, vocab, _POINTS, marks)
        saved = np.append(0, np.cumsum(_tokens_saved(model, history.steps[inherited:], evaluation.uses)))
        tokens = [evaluation.total(TOKENS) + int(saved[-1] - saved[size - first]) for size in sizes]
    else:  # A deleted or reused token can come about in several ways, so its uses cannot be undone.
        sizes = _sizes(first, last, vocab, _POINTS_BY_ENCODING, marks)
        histories = [history.first(inherited), *(history.up_to(size - others) for size in sizes[1:-1])]
        tokens = [_tokens_by_encoding(model, smaller, batches) for smaller in histories[: len(sizes) - 1]]
        tokens.append(evaluation.total(TOKENS))
    return [(size, evaluation.total(BYTES) / count) for size, count in zip(sizes, tokens, strict=True)]
