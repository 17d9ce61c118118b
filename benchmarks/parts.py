"""What is compared with what. Each part gives one table."""

from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from typing import NamedTuple

from benchmarks.bench import DEFAULT_COMMAND, SMALL_VOCAB, TOKENIZERS_1, Bench, Corpus, Cost
from benchmarks.encoders import LINES
from benchmarks.workers import ALGORITHMS, VOCAB
from superexp.cli.tables.plan import quoted
from superexp.runtime.console import say
from superexp.runtime.parallel import all_cores
from superexp.runtime.table import Cell, Column, Table
from superexp.tokenizer.pretokenize.patterns import LLAMA3

_TOKENIZERS = "tokenizers 0.23"
_SMALL_TEXT = 2_500_000
_SECONDS = ".3g"


class Corpora(NamedTuple):
    prose: Corpus
    multilingual: Corpus
    large: Corpus
    huge: tuple[Corpus, Corpus] | None  # A tenth of it, and all.


class Comparison(NamedTuple):
    work: str
    ours: Cost
    against: str
    theirs: Cost


Part = Callable[[Bench, Corpora], Table]


def _comparing(title: str, *, memory: bool = False) -> Callable[[Callable[..., Iterable[Comparison]]], Part]:
    """Makes a part out of a function that yields comparisons."""
    columns = [Column("work"), Column("seconds", _SECONDS), Column("against"), Column("its seconds", _SECONDS)]
    columns += [Column("ratio", ".2f"), Column("peak MB", ",.0f"), Column("its peak MB", ",.0f")]

    def row(work: str, ours: Cost, against: str, theirs: Cost) -> list[Cell]:
        megabytes = [cost.megabytes if memory else None for cost in (ours, theirs)]
        return [work, ours.seconds, against, theirs.seconds, ours.seconds / theirs.seconds, *megabytes]

    def part_of(compare: Callable[..., Iterable[Comparison]]) -> Part:
        return wraps(compare)(lambda *given: Table(title, columns, [row(*found) for found in compare(*given)]))

    return part_of


@_comparing("Training on a large text", memory=True)
def _large(bench: Bench, corpora: Corpora) -> Iterator[Comparison]:
    large = corpora.large
    gigabpe = bench.worker("train_gigabpe", large.plain_text, str(VOCAB))
    for algo in ("bpe", "boundlessbpe", "superbpe"):
        yield Comparison(f"{algo}, {large.name}", bench.run(large, algo), "gigabpe", gigabpe)


@_comparing("Training")
def _training(bench: Bench, corpora: Corpora) -> Iterator[Comparison]:
    prose, small = corpora.prose, corpora.prose.sample(_SMALL_TEXT)
    ours = bench.train(small, "bpe", SMALL_VOCAB)
    gigabpe = bench.worker("train_gigabpe", small.plain_text, str(SMALL_VOCAB))
    yield Comparison(f"bpe at {SMALL_VOCAB:,}, {small.name}", ours, "gigabpe", gigabpe)
    gigabpe = bench.worker("train_gigabpe", prose.plain_text, str(SMALL_VOCAB))
    for algo in ("bpe", "superbpe"):
        ours = bench.train(prose, algo, SMALL_VOCAB)
        yield Comparison(f"{algo} at {SMALL_VOCAB:,}, {prose.name}", ours, "gigabpe", gigabpe)
    for algo in ("bpe", "superbpe"):
        usual, plain = (bench.train(prose, algo, SMALL_VOCAB, min_documents=least) for least in (2, 1))
        yield Comparison(f"{algo} at {SMALL_VOCAB:,}, {prose.name}, min_documents=2", usual, "min_documents=1", plain)
    if (large := corpora.large) is not prose:
        usual, plain = (bench.train(large, "bpe", min_documents=least) for least in (2, 1))
        yield Comparison(f"bpe at {VOCAB:,}, {large.name}, min_documents=2", usual, "min_documents=1", plain)
    for vocab in (SMALL_VOCAB, 128_000):
        ours, superbpe = (bench.train(prose, algo, vocab) for algo in ("fewest_tokens", "superbpe"))
        yield Comparison(f"fewest_tokens at {vocab:,}, {prose.name}", ours, "our superbpe", superbpe)


def _encoded(
    bench: Bench, run: Cost, work: str, corpus: Corpus, peers: Iterable[str], calls: str = "0"
) -> Iterator[Comparison]:
    """Beside each of the peers that gives the same ids, the fastest first."""
    ours, rows = bench.encoder("superexp", run, corpus, calls), []
    for peer in peers:
        if peer == TOKENIZERS_1 and not bench.tokenizers_1:
            say(f"No row for {work} and {peer}: --tokenizers-1 says where it is installed.")
        elif (theirs := bench.encoder(peer, run, corpus, calls)).ids == ours.ids:
            rows.append(Comparison(work, ours, peer, theirs))
        else:
            say(f"No row for {work}: {peer} {'gives other ids' if theirs.ids else f'says {theirs.refusal!r}'}.")
    yield from sorted(rows, key=lambda row: row.theirs.seconds)


@_comparing("Encoding")
def _encoding(bench: Bench, corpora: Corpora) -> Iterator[Comparison]:
    prose, small = corpora.prose, corpora.prose.sample(_SMALL_TEXT)
    bpe, superbpe, fewest = (bench.train(prose, algo, SMALL_VOCAB) for algo in ("bpe", "superbpe", "fewest_tokens"))
    yield from _encoded(bench, bpe, f"bpe, {prose.name}", prose, ["gigatoken", TOKENIZERS_1])
    if (many := corpora.multilingual) is not prose:
        yield from _encoded(bench, bench.train(many, "bpe", SMALL_VOCAB), f"bpe, {many.name}", many, ["gigatoken"])
    yield from _encoded(bench, superbpe, f"superbpe, {prose.name}", prose, ["fastokens", TOKENIZERS_1, "gigatoken"])
    part = prose.sample(5 * _SMALL_TEXT)  # The peer would take long over all of it.
    yield from _encoded(bench, fewest, f"fewest_tokens, {part.name}", part, [TOKENIZERS_1])
    yield from _encoded(bench, bpe, f"bpe, {small.name}", small, ["gigatoken", TOKENIZERS_1])
    for algo, run in (("bpe", bpe), ("superbpe", superbpe)):
        work = f"{algo}, {LINES:,} short lines, one a call"
        yield from _encoded(bench, run, work, small, [_TOKENIZERS, TOKENIZERS_1], "lines")


def _threads(bench: Bench, corpora: Corpora) -> Table:
    prose, cores, rows = corpora.prose, all_cores(), list[list[Cell]]()

    def add(work: str, one: Cost, many: Cost) -> None:
        serial = (cores * many.seconds / one.seconds - 1) / (cores - 1)  # Amdahl's law, solved for that share.
        rows.append([work, one.seconds, many.seconds, one.seconds / many.seconds, serial, many.calling_share])

    for algo in ("bpe", "superbpe") if cores > 1 else ():
        trained = bench.train(prose, algo, SMALL_VOCAB)
        add(f"training {algo}", *(bench.train(prose, algo, SMALL_VOCAB, threads=threads) for threads in (1, cores)))
        add(f"encoding with {algo}", *(bench.encoder("superexp", trained, prose, str(each)) for each in (1, cores)))
    if cores > 1 and (large := corpora.large) is not prose:
        add(f"training bpe, {large.name}", *(bench.train(large, "bpe", threads=threads) for threads in (1, cores)))
    columns = [Column("work"), Column("seconds, 1 thread", _SECONDS), Column(f"seconds, {cores} threads", _SECONDS)]
    columns += [Column("speed-up", ".2f"), Column("serial share", ".0%"), Column("on the calling thread", ".0%")]
    return Table("Threads", columns, rows)


@_comparing("Commands")
def _commands(bench: Bench, corpora: Corpora) -> Iterator[Comparison]:
    def timed(name: str, *arguments: str) -> tuple[str, Cost]:
        return name, bench.process(name, *arguments)

    numpy = timed("importing NumPy", "-c", "import numpy")
    tokenizer = bench.train(corpora.prose, "superbpe", SMALL_VOCAB).folder + "/tokenizer"
    yield Comparison(*timed("superexp --help", "-m", "superexp", "--help"), *numpy)
    yield Comparison(*timed("superexp report --help", "-m", "superexp", "report", "--help"), *numpy)
    yield Comparison(*timed("superexp show", "-m", "superexp", "show", tokenizer, "--text", "By the way."), *numpy)
    libraries = timed("importing its libraries", "-c", "import mlflow, numba, hydra, matplotlib.pyplot")
    usual = timed(" ".join(["superexp", *DEFAULT_COMMAND]), *bench.command(*DEFAULT_COMMAND))
    yield Comparison(*usual, *libraries)
    yield Comparison("the same, for the first time", bench.warm_up(), "a later time", usual[1])


@_comparing("Other algorithms and patterns", memory=True)
def _variants(bench: Bench, corpora: Corpora) -> Iterator[Comparison]:
    prose = corpora.prose

    def ours(algo: str, *overrides: str) -> tuple[str, Cost]:
        return f"{' '.join([algo, *overrides])}, {prose.name}", bench.run(prose, algo, *overrides)

    o200k = "o200k", ours("bpe")[1]
    bench.run(prose.sample(_SMALL_TEXT), "boundlessbpe", "algo.tau=0.9")  # Deletions have kernels of their own.
    yield Comparison(*ours("boundlessbpe", "algo.tau=0.9"), "no deletions", ours("boundlessbpe")[1])
    yield Comparison(*ours("random_chunk"), "superbpe", ours("superbpe")[1])
    yield Comparison(*ours("bpe", "pretokenizer=cl100k"), *o200k)
    for base, pattern in (("Llama 3", LLAMA3), ("Qwen 2", LLAMA3.replace("{1,3}", ""))):
        cost = bench.run(prose, "bpe", "pretokenizer=regex", f"pretokenizer.pattern={quoted(pattern)}")
        yield Comparison(f"bpe with {base}'s pattern, {prose.name}", cost, *o200k)
    fewest, superbpe = (bench.run(corpora.large, algo, vocab=SMALL_VOCAB) for algo in ("fewest_tokens", "superbpe"))
    yield Comparison(f"fewest_tokens at {SMALL_VOCAB:,}, {corpora.large.name}", fewest, "superbpe", superbpe)


@_comparing("Training on 10 GB", memory=True)
def _huge(bench: Bench, corpora: Corpora) -> Iterator[Comparison]:
    if not corpora.huge:
        say("The rows for 10 GB are left out; `make corpus-10gb` builds their text.")
        return
    for algo, vocab in (("superbpe", 200_000), ("boundlessbpe", VOCAB)):
        tenth, whole = (bench.run(corpus, algo, vocab=vocab) for corpus in corpora.huge)
        yield Comparison(f"{algo} at {vocab:,}, {corpora.huge[1].name}", whole, "a tenth of it", tenth)


@_comparing("Every algorithm beside every encoder")
def _all_encoders(bench: Bench, corpora: Corpora) -> Iterator[Comparison]:
    prose, peers = corpora.prose, [_TOKENIZERS, TOKENIZERS_1, "gigatoken", "fastokens"]
    for algo in ALGORITHMS:
        yield from _encoded(bench, bench.train(prose, algo, SMALL_VOCAB), f"{algo}, {prose.name}", prose, peers)


@_comparing("Ten times the text", memory=True)
def _growth(bench: Bench, corpora: Corpora) -> Iterator[Comparison]:
    large = corpora.large

    def first(algo: str, share: int) -> Cost:
        head = ["corpus.sample=head", f"corpus.max_bytes={large.bytes // share}"]
        return bench.run(large, algo, *(head if share > 1 else []))

    for algo in ALGORITHMS[:-1]:
        share = 10 if algo.startswith("random") else 1
        tenth, work = first(algo, 10 * share), f"{algo}, {large.bytes / share / 1e6:,.0f} MB of {large.name}"
        yield Comparison(work, first(algo, share), "a tenth of that", tenth)
    arguments = bench.run(corpora.prose, "superbpe").folder + "/tokenizer", large.json_lines
    whole, tenth = (bench.worker("encode_part", *arguments, str(large.documents // part)) for part in (1, 10))
    yield Comparison(f"encoding {large.name}, superbpe", whole, "a tenth of it", tenth)


@_comparing("Slower trainers")
def _slow_peers(bench: Bench, corpora: Corpora) -> Iterator[Comparison]:
    prose, large = corpora.prose, corpora.large
    for corpus, algo, peer, arguments in (
        (prose, "bpe", "rustbpe", ("train_rustbpe", prose.json_lines)),
        (prose, "superbpe", "tokenizers", ("train_tokenizers", prose.json_lines, "o200k")),
        (large, "superbpe", "rustbpe", ("train_rustbpe", large.json_lines)),
        (prose, "random_chunk", "tokenizers, same chunks", ("train_tokenizers_on_chunks", prose.json_lines)),
    ):
        yield Comparison(f"{algo}, {corpus.name}", bench.train(corpus, algo), peer, bench.worker(*arguments))


PARTS: dict[str, Part] = {
    "training": _training,
    "encoding": _encoding,
    "threads": _threads,
    "commands": _commands,
    "large": _large,
    "variants": _variants,
    "all-encoders": _all_encoders,
    "slow-peers": _slow_peers,
    "growth": _growth,
    "10gb": _huge,
}
USUAL_PARTS = ["training", "encoding", "threads", "commands", "large"]  # The others take much longer.
