"""What is compared with what, and the ratio that each comparison aims at."""

import tempfile
from collections.abc import Callable, Iterator
from typing import NamedTuple

from benchmarks.bench import TOKENIZERS_1, Bench, Corpus, Cost
from benchmarks.encoders import SHORT_CALLS, SHORT_TEXT
from benchmarks.workers import ALGORITHMS
from superexp._papers.plan import quoted
from superexp._runtime.console import say
from superexp._text.patterns import LLAMA3

_DEFAULT_COMMAND = ("algo=superbpe", "vocab=128k")
_SMALL_VOCAB = 32_000
_TOKENIZERS = "tokenizers 0.23"
_ENCODING_TARGETS = {
    ("bpe", "gigatoken"): 1.5,
    ("superbpe", "fastokens"): 0.33,
    ("random_chunk", _TOKENIZERS): 0.15,
    ("random_whitespace", _TOKENIZERS): 0.15,
}


class Corpora(NamedTuple):
    prose: Corpus
    large: Corpus
    huge: tuple[Corpus, Corpus] | None  # A tenth of it, and all.


class Comparison(NamedTuple):
    work: str
    ours: Cost
    against: str
    theirs: Cost
    target: float | None
    most_megabytes: float | None = None


def _training(bench: Bench, corpora: Corpora) -> Iterator[Comparison]:
    prose = corpora.prose

    def ours(algo: str, *overrides: str) -> tuple[str, Cost]:
        return f"{' '.join([algo, *overrides])}, {prose.name}", bench.superexp(prose, algo, *overrides)

    rustbpe, o200k = ("rustbpe", bench.worker("train_rustbpe", prose.json_lines)), ("o200k", ours("bpe")[1])
    yield Comparison(*ours("bpe"), *rustbpe, 1)
    yield Comparison(*ours("boundlessbpe"), *rustbpe, 1)
    yield Comparison(*ours("superbpe"), *rustbpe, 1)
    yield Comparison(*ours("boundlessbpe", "algo.tau=0.9"), "no deletions", ours("boundlessbpe")[1], 2)
    yield Comparison(*ours("random_chunk"), "superbpe", ours("superbpe")[1], None, 1200)
    yield Comparison(*ours("bpe", "pretokenizer=cl100k"), *o200k, 1.3)
    for base, pattern in (("Llama 3", LLAMA3), ("Qwen 2", LLAMA3.replace("{1,3}", ""))):
        cost = bench.superexp(prose, "bpe", "pretokenizer=regex", f"pretokenizer.pattern={quoted(pattern)}")
        yield Comparison(f"bpe with {base}'s pattern, {prose.name}", cost, *o200k, 1.3)


def _large(bench: Bench, corpora: Corpora) -> Iterator[Comparison]:
    large = corpora.large
    gigabpe = "gigabpe", bench.worker("train_gigabpe", large.plain_text)
    for algo, target, memory in (("bpe", 0.5, 1000), ("boundlessbpe", 1, 3000), ("superbpe", 1.2, 1500)):
        yield Comparison(f"{algo}, {large.name}", bench.superexp(large, algo), *gigabpe, target, memory)


def _huge(bench: Bench, corpora: Corpora) -> Iterator[Comparison]:
    if not corpora.huge:
        say("The rows for 10 GB are left out; `make corpus-10gb` builds their text.")
        return
    for algo, vocab in (("superbpe", 200_000), ("boundlessbpe", 131_072)):
        tenth, whole = (bench.superexp(corpus, algo, vocab=vocab) for corpus in corpora.huge)
        yield Comparison(f"{algo} at {vocab:,}, {corpora.huge[1].name}", whole, "a tenth of it", tenth, 12, 12_000)


def _fewest_tokens(bench: Bench, corpora: Corpora) -> Iterator[Comparison]:
    for corpus, target, memory in ((corpora.prose, 15, None), (corpora.large, None, 4000)):
        ours, theirs = (bench.superexp(corpus, algo, vocab=_SMALL_VOCAB) for algo in ("fewest_tokens", "superbpe"))
        yield Comparison(f"fewest_tokens at {_SMALL_VOCAB:,}, {corpus.name}", ours, "superbpe", theirs, target, memory)


def _encoded(
    bench: Bench, corpus: Corpus | None, algo: str, run: Cost, peer: str, target: float | None
) -> Iterator[Comparison]:
    """A peer is compared only where it gives the same ids."""
    ours, theirs = bench.encoder("superexp", run, corpus), bench.encoder(peer, run, corpus)
    work = f"encoding {corpus.name if corpus else f'{SHORT_TEXT!r} {SHORT_CALLS:,} times'}, {algo}"
    if ours.ids == theirs.ids:
        yield Comparison(work, ours, peer, theirs, target)
    else:
        say(f"No row for {work}: {peer} {'gives other ids' if theirs.ids else f'says {theirs.refusal!r}'}.")


def _encoding(bench: Bench, corpora: Corpora) -> Iterator[Comparison]:
    prose = corpora.prose
    runs = {algo: bench.superexp(prose, algo, vocab=_SMALL_VOCAB) for algo in ALGORITHMS if algo != "boundlessbpe"}
    for (algo, peer), target in _ENCODING_TARGETS.items():
        yield from _encoded(bench, prose, algo, runs[algo], peer, target)
    # The target is what superbpe took before its encoder was tuned.
    ours, theirs = (
        bench.encoder("superexp", runs["fewest_tokens"], prose),
        bench.encoder("fastokens", runs["superbpe"], prose),
    )
    yield Comparison(f"encoding {prose.name}, fewest_tokens", ours, "fastokens with superbpe", theirs, 0.77)
    for algo in ("bpe", "superbpe"):
        yield from _encoded(bench, None, algo, runs[algo], _TOKENIZERS, 3)


def _other_encoders(bench: Bench, corpora: Corpora) -> Iterator[Comparison]:
    for peer in [TOKENIZERS_1] * bool(bench.tokenizers_1) + ["gigatoken", "fastokens"]:
        for algo in ALGORITHMS:
            if (algo, peer) not in _ENCODING_TARGETS:
                run = bench.superexp(corpora.prose, algo, vocab=_SMALL_VOCAB)
                yield from _encoded(bench, corpora.prose, algo, run, peer, None)


def _growth(bench: Bench, corpora: Corpora) -> Iterator[Comparison]:
    large = corpora.large

    def first(algo: str, share: int) -> Cost:
        head = ["corpus.sample=head", f"corpus.max_bytes={large.bytes // share}"]
        return bench.superexp(large, algo, *(head if share > 1 else []))

    for algo in ALGORITHMS[:-1]:
        share = 10 if algo.startswith("random") else 1
        tenth, work = first(algo, 10 * share), f"{algo}, {large.bytes / share / 1e6:,.0f} MB of {large.name}"
        yield Comparison(work, first(algo, share), "a tenth of that", tenth, 12, 12 * (tenth.megabytes or 0))
    arguments = bench.superexp(corpora.prose, "superbpe").folder + "/tokenizer", large.json_lines
    whole, tenth = (bench.worker("encode_part", *arguments, str(large.documents // part)) for part in (1, 10))
    work = f"encoding {large.name}, superbpe"
    yield Comparison(work, whole, "a tenth of it", tenth, 12, 1.5 * (tenth.megabytes or 0))


def _command(bench: Bench, _: Corpora) -> Iterator[Comparison]:
    libraries = "import mlflow, numba, hydra, matplotlib.pyplot"
    imports = "importing the libraries", bench.median_of(libraries, 5, lambda _: bench.seconds("-c", libraries))
    usual = bench.median_of("the default command", 3, lambda _: bench.command(*_DEFAULT_COMMAND))
    yield Comparison("the default command", usual, *imports, 4)
    new = bench.median_of("a new store", 3, lambda number: bench.command(*_DEFAULT_COMMAND, store=f"new-{number}"))
    yield Comparison("the same, creating the MLflow store", new, *imports, 4)
    with tempfile.TemporaryDirectory() as empty:
        cold = bench.median_of("compiling", 1, lambda _: bench.command(*_DEFAULT_COMMAND, NUMBA_CACHE_DIR=empty))
    yield Comparison("the same, compiling", cold, "a minute", Cost(60), 1)


def _slow_peers(bench: Bench, corpora: Corpora) -> Iterator[Comparison]:
    prose, large = corpora.prose, corpora.large
    for corpus, algo, peer, arguments, target in (
        (prose, "superbpe", "tokenizers", ("train_tokenizers", prose.json_lines, "o200k"), 1),
        (large, "superbpe", "rustbpe", ("train_rustbpe", large.json_lines), 0.6),
        (prose, "random_chunk", "tokenizers, same chunks", ("train_tokenizers_on_chunks", prose.json_lines), 0.06),
    ):
        yield Comparison(f"{algo}, {corpus.name}", bench.superexp(corpus, algo), peer, bench.worker(*arguments), target)


PARTS: dict[str, Callable[[Bench, Corpora], Iterator[Comparison]]] = {
    "training": _training,
    "large": _large,
    "10gb": _huge,
    "fewest-tokens": _fewest_tokens,
    "encoding": _encoding,
    "other-encoders": _other_encoders,
    "growth": _growth,
    "command": _command,
    "slow-peers": _slow_peers,
}
