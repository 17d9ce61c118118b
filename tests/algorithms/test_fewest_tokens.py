"""Shortest-path encoding against a search of all paths, its export, and the pruning."""

import json
import math
import random
from collections import Counter
from itertools import pairwise, product

import pytest
import tokenizers
import transformers
from command_line import metrics_of, run, small_corpus
from export_cases import mixed_texts
from hypothesis import given, settings
from hypothesis import strategies as st

import superexp
from superexp import FewestTokens, SuperBPE, SuperexpError
from superexp.stages import UNCUT, Algorithm

pytestmark = pytest.mark.filterwarnings("ignore::superexp.SuperexpWarning")
BYTES = {bytes([byte]) for byte in range(256)}


def with_training(texts, use):
    """Whatever `use` makes of a Training."""
    found = []

    class Borrower(Algorithm):
        def train(self, training):
            found.append(use(training))
            return training.finish_shortest_path([], {})

    superexp.train(texts, Borrower(), 300)
    return found[0]


def all_paths(text, vocabulary):
    for cuts in product((False, True), repeat=len(text) - 1):
        places = [0, *(place for place, cut in enumerate(cuts, 1) if cut), len(text)]
        if vocabulary.issuperset(path := [text[a:b] for a, b in pairwise(places)]):
            yield path


@st.composite
def puzzles(draw):
    """Few letters, so that ties are common. `é` is a token, and `中` is none."""
    words = draw(st.sets(st.text("abé", min_size=2, max_size=4), max_size=12))
    tokens = [word.encode() for word in ["é", *sorted(words)]]
    uses = {token: draw(st.sampled_from([0, 1, 1, 50])) for token in [b"a", b"b", *tokens]}
    return tokens, uses, draw(st.text("aaabbé中", min_size=1, max_size=8).filter(lambda text: len(text.encode()) < 12))


@pytest.mark.slow
@settings(max_examples=150)
@given(puzzles())
def test_the_encoding_is_the_shortest_then_the_likeliest_and_the_export_agrees(tmp_path_factory, puzzle):
    tokens, uses, text = puzzle
    tokenizer = with_training(["a"], lambda training: training.finish_shortest_path(tokens, uses))
    tokenizer.save(folder := tmp_path_factory.mktemp("puzzle"))
    costs = dict(zip(tokenizer.vocab, json.loads((folder / "superexp.json").read_bytes())["costs"], strict=False))
    assert all((costs[a] < costs[b]) == (uses[a] > uses[b]) for a, b in pairwise(uses))

    def rank(path):
        return len(path), sum(map(costs.get, path)), [-len(token) for token in reversed(path)]

    ids = tokenizer.encode(text)
    assert [tokenizer.vocab[number] for number in ids] == min(all_paths(text.encode(), BYTES | {*tokens}), key=rank)
    assert tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")).encode(text).ids == ids


@pytest.mark.slow
@settings(max_examples=150)
@given(puzzles())
def test_the_loss_of_a_token_is_what_each_use_of_it_saves(puzzle):
    tokens, uses, text = puzzle
    paths = with_training([text], lambda training: training.find_paths(training.count(UNCUT), tokens, uses=uses))
    quick = with_training([text], lambda t: t.find_paths(t.count(UNCUT), tokens, uses=uses, losses=False))
    assert (quick.uses, quick.losses) == (paths.uses, {})
    encoder = with_training(["a"], lambda training: training.finish_shortest_path(tokens, uses))

    def spans(path):
        return {(len(b"".join(path[:k])), token) for k, token in enumerate(path)}

    chosen = spans([encoder.vocab[number] for number in encoder.encode(text)])
    others = list(map(spans, all_paths(text.encode(), BYTES | {*tokens})))
    for token in tokens[1:]:
        own = [span for span in chosen if span[1] == token]
        saved = sum(min(len(other) for other in others if span not in other) - len(chosen) for span in own)
        assert (paths.uses[token], paths.losses[token]) == (len(own), pytest.approx(saved, abs=0.01))


@pytest.mark.parametrize("seed", range(8))
def test_long_tokens_many_endings_and_repeated_texts_are_tallied_as_by_a_plain_search(seed):
    def cheapest(text, without=None):
        paths = [(0, [])]
        for end in range(1, len(text) + 1):
            spans = [(start, end) for start in range(end) if text[start:end] in costs and (start, end) != without]
            sums = [(paths[a][0] + costs[text[a:b]], [*paths[a][1], (a, b)]) for a, b in spans]
            paths.append(min(sums, key=lambda path: path[0], default=(math.inf, [])))
        return paths[-1]

    rng = random.Random(seed)
    texts = [bytes(rng.choices(b"ab", [9, 1], k=rng.randint(1, 60))) for _ in range(12)]
    tokens = sorted({text[start:][: rng.randint(2, 20)] for text in texts for start in range(0, len(text) - 1, 4)})
    uses, texts = {token: rng.choice([0, 1, 1, 50]) for token in tokens}, rng.choices(texts, k=30)
    paths = with_training(map(bytes.decode, texts), lambda t: t.find_paths(t.count(UNCUT), tokens, uses=uses))
    encoder = with_training(["a"], lambda training: training.finish_shortest_path(tokens, uses))
    costs, used, lost = dict(zip(encoder.vocab, encoder.model.costs.tolist(), strict=False)), Counter(), Counter()
    for text in texts:
        cost, spans = cheapest(text)
        assert [encoder.vocab[number] for number in encoder.encode(text.decode())] == [text[a:b] for a, b in spans]
        for start, end in spans:
            used[text[start:end]] += 1
            lost[text[start:end]] += cheapest(text, (start, end))[0] - cost
    assert +Counter(paths.uses) == used
    assert paths.losses == {token: lost[token] / 2**24 for token in tokens}


@pytest.fixture(scope="module")
def texts(speeches):
    return [*speeches[-12:], *["Türkmenistanyň 中文 是 一种 语言。 <0x41> <0xC3>: so\n"] * 30]


@pytest.fixture(scope="module")
def tokenizer(texts):
    return superexp.train(texts, "fewest_tokens", 2000)


@pytest.fixture(scope="module")
def saved(tokenizer, tmp_path_factory):
    tokenizer.save(folder := tmp_path_factory.mktemp("fewest"))
    return folder


def test_it_needs_fewer_tokens_than_superbpe_on_unseen_text(tokenizer, texts, speeches):
    def tokens(tokenizer):
        return len(tokenizer.encode_arrays(speeches[-20:-12])[0])

    rivals = [superexp.train(texts, SuperBPE(transition=share), 2000) for share in (0.3, 0.5, 0.8)]
    assert tokens(tokenizer) < 0.98 * min(map(tokens, rivals))


def test_by_likelihood_a_pair_that_belongs_together_is_worth_more_than_a_commoner_one():
    uses = {b"a": 16000, b"b": 16000, b"q": 1000, b"u": 1000, b"ab": 8000, b"qu": 8000}

    def losses(training):
        text = training.count(UNCUT)
        return [training.find_paths(text, [b"ab", b"qu"], uses=uses, token_bits=bits).losses for bits in (None, 2)]

    by_count, by_likelihood = with_training(["ab"] * 30 + ["qu"] * 20, losses)
    assert by_count == pytest.approx({b"ab": 30, b"qu": 20}, abs=0.01)
    saved = 2 + math.log2(sum(uses.values()) * 8000)  # A use saves these bits, less log2 of its letters' uses.
    ratio = 20 * (saved - math.log2(1000**2)) / (30 * (saved - math.log2(16000**2)))
    assert by_likelihood[b"qu"] / by_likelihood[b"ab"] == pytest.approx(ratio, rel=0.02)


def test_pruning_by_likelihood_makes_the_text_likelier(tokenizer, texts):
    def unigram_bits(tokenizer):
        uses = Counter(tokenizer.encode_arrays(texts)[0].tolist())
        return sum(count * math.log2(uses.total() / count) for count in uses.values())

    assert unigram_bits(superexp.train(texts, FewestTokens(token_bits=5), 2000)) < unigram_bits(tokenizer)


def test_it_keeps_superbpes_cuts_and_guards(tokenizer):
    learned = tokenizer.vocab[256:-1]
    assert max(len(token.split()) for token in learned) == 4
    assert not [token for token in learned if b": " in token or b"\n" in token.rstrip(b"\r\n")]
    assert tokenizer.encode("in 12345") == [*tokenizer.encode("in "), *tokenizer.encode("123"), *tokenizer.encode("45")]


@pytest.fixture(scope="module")
def auto(saved):
    return transformers.AutoTokenizer.from_pretrained(saved)


FRAGMENTS = [" of the", "ň", "中", "文", " ", "\n", "<0x41>", "<0xC3>", "<0xFF>", "<|endoftext|>", "🙂", "\0", "12"]


@settings(max_examples=200)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.characters(codec="utf-8")).map("".join))
def test_autotokenizer_gives_the_native_ids_and_the_text_back(tokenizer, auto, text):
    assert auto(text).input_ids == tokenizer.encode(text, special_as_text=False)
    assert auto.decode(tokenizer.encode(text, special_as_text=False)) == text


def test_the_file_has_a_new_version_and_no_candidates(tokenizer, saved):
    fields = json.loads((saved / "superexp.json").read_bytes())
    assert (fields["format_version"], fields["kind"], len(fields["tokens"])) == (2, "shortest_path", 1998)
    assert superexp.load(saved).vocab == tokenizer.vocab


@pytest.mark.parametrize(
    ("field", "place", "value"),
    [("costs", 0, 1), ("costs", 0, 2**31), ("tokens", 0, "abcdefg"), ("tokens", 300, "ÿÿ"), ("tokens", 300, "xðŁĻĤ")],
)
def test_a_damaged_file_is_refused(saved, tmp_path, field, place, value):
    fields = json.loads((saved / "superexp.json").read_bytes())
    fields[field][place] = value
    (tmp_path / "superexp.json").write_text(json.dumps(fields))
    with pytest.raises(SuperexpError, match="is damaged"):
        superexp.load(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    "source", ["bpe", "boundlessbpe", "random_whitespace", "unigram", {"name": "superbpe", "max_words": 2}]
)
def test_any_algorithm_can_propose_the_candidates(texts, source, tmp_path):
    tokenizer = superexp.train(texts[-33:], FewestTokens(candidates=source), 800)
    most_words = max(len(token.split()) for token in tokenizer.vocab)
    assert tokenizer.vocab_size == 800
    assert (
        most_words > 2 if source in ("boundlessbpe", "random_whitespace") else most_words == 1 + (type(source) is dict)
    )
    tokenizer.save(tmp_path)
    stock, samples = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json")), [texts[0], texts[-1]]
    assert [stock.encode(text).ids for text in samples] == tokenizer.encode_batch(samples)


def test_a_vocabulary_too_small_for_the_texts_characters():
    words = ["".join(chr(0x4E00 + 3 * k + place) for place in range(3)) for k in range(40)]
    assert superexp.train(words * 5, FewestTokens(oversize=2), 280, min_documents=1).vocab_size == 280


@pytest.mark.slow
def test_the_result_does_not_depend_on_how_the_text_is_batched(speeches, monkeypatch):
    expected = superexp.train(speeches[-25:], "fewest_tokens", 500).vocab  # Enough text for its rounds to sample.
    monkeypatch.setattr("superexp.algorithms.training.paths._BATCH_BYTES", 50_000)
    assert superexp.train(speeches[-25:], "fewest_tokens", 500, threads=3).vocab == expected


def test_candidates_are_the_same_as_an_object_a_name_and_a_dump(texts):
    given = FewestTokens(candidates=superexp.SuperBPE(max_words=3))
    named = FewestTokens(candidates={"name": "superbpe", "max_words": 3})
    first, *others = (
        superexp.train(texts[-33:], algo, 800).vocab for algo in (given, named, FewestTokens(**given.model_dump()))
    )
    assert others == [first, first]
    assert FewestTokens(candidates=superexp.SuperBPE(transition=0.8)).model_dump()["candidates"]["transition"] == 0.8


@pytest.mark.parametrize(
    ("candidates", "message"),
    [("best", "must be one of bpe"), ("os.path", "must be one of"), ({"stage2": "x"}, "algo.candidates.stage2='x'")],
)
def test_wrong_candidates_are_refused(candidates, message):
    with pytest.raises(SuperexpError, match=message):
        FewestTokens(candidates=candidates)


def test_a_run_has_every_metric_and_plot(tmp_path, speeches):
    settings = ["algo=fewest_tokens", "algo.candidates={name:superbpe,stage2:words}", "normalizer=lower"]
    run(tmp_path, *small_corpus(tmp_path, speeches), *settings, "hydra.run.dir=run")
    metrics = metrics_of(tmp_path / "run")
    assert metrics["export_agreement"] == metrics["round_trip"] == 1
    curve = json.loads((tmp_path / "run/run.json").read_bytes())["details"]["curve"]
    assert curve[-1] == [1000, metrics["bytes_per_token"]]
    assert all(smaller[1] < larger[1] for smaller, larger in pairwise(curve))
    assert (tmp_path / "run/plots/bytes_per_token.png").exists()


@pytest.mark.parametrize("vocab", [270, 300, 340])
def test_no_pair_is_added_as_one_of_its_characters_is_dropped(vocab):
    texts = mixed_texts(0, more=["٢٠٢٤", "نم\u200cی", "नमस्ते"])
    assert superexp.train(texts, "fewest_tokens", vocab).vocab_size == vocab


def test_a_special_token_that_the_export_would_take_for_a_byte_is_refused():
    with pytest.raises(superexp.SuperexpError, match="writes a byte"):
        superexp.train(["a b"], "fewest_tokens", 300, special_tokens=["<0x41>"])
