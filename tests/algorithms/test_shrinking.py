"""Shrinking a text, and merging it in rounds, changes no merge."""

from collections import Counter
from functools import partial
from unittest.mock import patch

import numpy as np
import pytest
import slow_trainer as slow
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import corpora, guards, patterns, rules, sizes
from test_stages import algorithm_of

import superexp
from superexp import BoundlessBPE, RandomChunk, RandomWhitespace, SuperBPE, SuperexpError
from superexp.algorithms.registry import class_of
from superexp.algorithms.training import blocks, repeats, rounds, shrinking
from superexp.corpus.batches import rebatch
from superexp.engine import interning
from superexp.engine.merge_list import MergeList
from superexp.engine.symbols import SEPARATOR
from superexp.engine.vocabulary import MergeConstraints
from superexp.runtime import memory
from superexp.runtime.spool import Spool

pytestmark = pytest.mark.filterwarnings("ignore::superexp.SuperexpWarning")

SHRUNK = {"_SMALL_TEXT": 0, "_FEWEST_COUNTERS": 1000}
STRAINS = [
    {},
    {"_PAIRS_PER_MERGE": 0.1},  # Floors that are guessed too high.
    {"_PAIRS_PER_MERGE": 0, "_FLOOR_FALL": 2},
    {"_LARGE_TEXT": 0},
    {"_FEWEST_COUNTERS": 7, "_COUNTERS_PER_MERGE": 0, "_PAIRS_PER_MERGE": 0.1},  # Pairs that share counters.
]
strains = st.sampled_from(STRAINS)


def shrunk(documents, algorithm, size, strain, **options):
    with patch.multiple(rounds, **SHRUNK | strain), patch.object(blocks, "_FAR", 5):
        return superexp.train(documents, algorithm, size, special_tokens=[], min_documents=1, threads=1, **options)


def check(algorithm, expected, corpus, size, pattern, strain):
    documents, unseen = corpus
    tokenizer = shrunk(documents, algorithm, size, strain, pretokenizer="regex", pattern=pattern)
    assert tokenizer.vocab[256:] == expected.vocab[256:]
    assert tokenizer.encode_batch([*documents, unseen], threads=1) == list(map(expected.encode, [*documents, unseen]))


@settings(max_examples=70)
@given(corpora(), sizes, st.integers(0, 30), patterns, rules, guards, strains)
def test_stage_2(corpus, size, inherited, pattern, rule, limits, strain):
    transition = min(size, 256 + inherited)
    first = slow.bpe(corpus[0], transition, slow.cutter(pattern), **rule)
    expected = slow.stage_2(first, corpus[0], size, slow.cutter(slow.STANDARD), allowed=slow.guard(**limits), **rule)
    check(SuperBPE(transition=transition, **rule, **limits), expected, corpus, size, pattern, strain)


@pytest.mark.slow
@settings(max_examples=70)
@given(corpora(), sizes, patterns, rules, st.sampled_from([{}, {"tau": 0.5}]), strains)
def test_supermerges(corpus, size, pattern, rule, deleting, strain):
    rule |= deleting | {"merge_pattern": "a*"}
    expected = slow.boundless(corpus[0], size, slow.cutter(pattern), **rule)
    check(BoundlessBPE(**rule), expected, corpus, size, pattern, strain)


@settings(max_examples=40)
@given(corpora(), sizes, rules, guards, strains)
def test_chunks(corpus, size, rule, limits, strain):
    expected = slow.bpe(corpus[0], size, slow.cutter(None), allowed=slow.guard(**limits), **rule)
    check(RandomWhitespace(split_probability=0, **rule, **limits), expected, corpus, size, slow.O200K, strain)


def test_a_token_that_two_pairs_make_can_raise_a_count_over_the_floor():
    """(ab, y) and (b, y) occur 3 times each, under the floor of 4. After (a, b), (ab, y) occurs 6 times."""
    pattern, documents = r"ab(?!y?!)|.", ["aby"] * 3 + ["aby!"] * 3 + ["ab!"] * 9 + ["cd"] * 5 + ["ef"] * 4
    first = slow.bpe(documents, 257, slow.cutter(pattern), "boundless")
    expected = slow.supermerged(first, documents, 258)
    algorithm = SuperBPE(transition=257, stage2="pretokens")
    with patch.object(rounds.Rounds, "_guess_floor", return_value=4):
        check(algorithm, expected, (documents, "abyab"), 258, pattern, {})


@pytest.mark.parametrize("algorithm", [SuperBPE(), BoundlessBPE(), RandomChunk()], ids=lambda a: type(a).__name__)
def test_real_text_gives_the_same_steps_and_counts(speeches, algorithm):
    whole = superexp.train(speeches[:40], algorithm, 3000, special_tokens=[], min_documents=1)
    for strain in ({"_PAIRS_PER_MERGE": 3, "_LARGE_TEXT": 0}, {"_PAIRS_PER_MERGE": 0.2}):
        small = shrunk(speeches[:40], algorithm, 3000, strain | {"_FEWEST_COUNTERS": 1 << 16})
        assert small.model.merges.tokens == whole.model.merges.tokens
        assert np.array_equal(small.model.merges.steps, whole.model.merges.steps)


@pytest.mark.parametrize("algorithm", ["superbpe", "boundlessbpe"])
def test_sharing_out_the_counting_changes_nothing(speeches, algorithm):
    def trained(threads):
        def train(training):
            pieces.append(list(training.count(training.pretokenizer).items()))
            return class_of(algorithm)().train(training)

        return superexp.train(texts, algorithm_of(train), 1500, min_documents=1, threads=threads).vocab

    texts, pieces = [speech[:5000] for speech in speeches[::6]], []
    with (
        patch.multiple(rounds, **SHRUNK),
        patch.object(interning, "_LOOK_UPS_PER_THREAD", 50),
        patch("superexp.corpus.text.rebatch", partial(rebatch, size=20_000)),
    ):
        assert trained(5) == trained(1)
    assert pieces[0] == pieces[1]


def test_what_shrinking_leaves():
    a, b, c, x, y = range(5)
    block = [a, b, c, x, a, b, c, y, a, b, SEPARATOR] * 2 + [x, b, c, a, b, SEPARATOR]
    (spool := Spool()).append(np.array(block, np.int16))
    text = blocks.Blocks.of_spool(spool, len(block), np.arange(5))
    pairs = shrinking.PairCounts(text, MergeList.of_bytes().tokens, MergeConstraints(), 1 << 16, 1)
    kept, total = pairs.at_least(3)
    sequences = repeats.WeightedSequences(total, 100)
    sequences.add(pairs.cut(kept, np.array(block, np.int32)), 1)
    symbols, weights = sequences.finish(5)
    found = Counter()
    for start in np.flatnonzero((symbols[:-1] == SEPARATOR) & (symbols[1:] != SEPARATOR)) + 1:
        sequence = tuple(symbols[start:][: symbols[start:].argmin()].tolist())
        found[sequence, int(weights[min(start // 64, len(weights) - 1)])] += 1
    assert found == {((a, b, c), 4): 1, ((a, b), 3): 1, ((b, c), 1): 1}


def test_a_text_that_does_not_fit_even_when_shrunk_is_refused(speeches):
    with (
        patch.object(memory, "resident", return_value=0),
        patch.object(rounds, "bytes_needed", lambda symbols, *_: 10**4 * symbols),
        pytest.raises(SuperexpError, match=r"^Stage 2 needs about .* GB, and memory_limit is .*algo.stage2_bytes"),
    ):
        shrunk(speeches[:40], SuperBPE(), 3000, {}, memory_limit="100MB")
