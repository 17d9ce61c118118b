"""The bigram model against its definition, and the fairness figures."""

import math
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from superexp import SuperexpError, SuperexpWarning
from superexp._evaluation.bigram import BigramModel
from superexp._evaluation.fairness import check_parallel, fairness_metrics
from superexp._models.model import Encoded

VOCAB = 6
DOCUMENTS = st.lists(st.lists(st.integers(0, VOCAB - 1), max_size=12), max_size=6)


def encoded(documents):
    ids = np.array([number for document in documents for number in document], np.int32)
    return Encoded(ids, np.cumsum([0, *map(len, documents)]))


def slow_bits(training, document):
    counts = Counter(pair for ids in training for pair in pairwise(["start", *ids]))
    once, twice = (sum(count == times for count in counts.values()) for times in (1, 2))
    discount = once / (once + 2 * twice) if once else 0.5

    def probability(a, b):
        q = (sum(right == b for _, right in counts) + 0.5) / (len(counts) + VOCAB / 2)
        after = [count for (left, _), count in counts.items() if left == a]
        return (max(counts[a, b] - discount, 0) + discount * len(after) * q) / sum(after) if after else q

    return -sum(math.log2(probability(a, b)) for a, b in pairwise(["start", *document]))


@given(st.lists(DOCUMENTS, max_size=5), DOCUMENTS)
@example([[[1, 2], [1, 2]]], [[], [2, 1], []])
def test_it_follows_its_definition_however_the_text_is_batched(batches, documents):
    bits = BigramModel(map(encoded, batches), VOCAB).document_bits(encoded(documents))
    training = [document for batch in batches for document in batch]
    assert bits.tolist() == pytest.approx([slow_bits(training, document) for document in documents])


@given(DOCUMENTS)
def test_the_probabilities_of_all_texts_of_one_length_add_up_to_one(training):
    texts = [[first, second] for first in range(VOCAB) for second in range(VOCAB)]
    assert (2 ** -BigramModel([encoded(training)], VOCAB).document_bits(encoded(texts))).sum() == pytest.approx(1)


def test_a_model_of_nothing_is_uniform_and_large_ids_do_not_overflow():
    bits = BigramModel([], 1 << 20).document_bits(encoded([[5, (1 << 20) - 1, 0], [7]]))
    assert bits.tolist() == [60, 20]
    model = BigramModel([encoded([[1 << 12, 9]] * 50)], 1 << 20)  # In 32 bits, this pair would be (0, 9).
    seen, unseen = model.document_bits(encoded([[1 << 12, 9], [0, 9]]))
    assert seen < 1 < 39 < unseen


def test_fairness():
    metrics = fairness_metrics({"en": 100, "tk": 200, "my": 600}, "en")
    assert [metrics[f"{name}/relative_tokens"] for name in ("en", "tk", "my")] == [1, 2, 6]
    assert metrics["relative_tokens_gini"] == pytest.approx(2 * (1 + 5 + 4) / (2 * 9 * 3))
    assert fairness_metrics({"en": 7, "tk": 7}, "tk")["relative_tokens_gini"] == 0
    with pytest.raises(SuperexpError, match="no tokens"):
        fairness_metrics({"en": 0, "tk": 7}, "en")
    with pytest.warns(SuperexpWarning, match="en has 10 documents and my has 9"):
        check_parallel({"en": 10, "tk": 10, "my": 9}, "en")
