"""Measures each tool in a process of its own, once a turn, and gives the median."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from benchmarks.workers import VOCAB
from superexp.cli.tables.plan import quoted
from superexp.corpus.heldout import Split
from superexp.corpus.sources import source_of
from superexp.corpus.text import Text
from superexp.runtime.atomic import atomic_write, write_text
from superexp.runtime.cache import digest
from superexp.runtime.console import say

TOKENIZERS_1 = "tokenizers 1.0"
SMALL_VOCAB = 32_000
TURNS = 3
_ROOT = Path(__file__).parents[1]
DEFAULT_COMMAND = ("algo=superbpe", "vocab=128k")


class Cost(NamedTuple):
    seconds: float
    megabytes: float | None = None
    folder: str = ""  # Of the run, if it was ours.
    ids: str = ""  # A digest of what an encoder gave,
    refusal: str = ""  # or why it did not load the tokenizer.
    calling_share: float | None = None  # Of the processor time, on the thread that made the call.


class Corpus:
    """Any text that superexp reads, in the forms that the peers read best. `is_ready` means JSON Lines of "text"."""

    def __init__(self, path: Path | None, scratch: Path, *, is_ready: bool = False) -> None:
        self.name, self._ready = path.name.split(".")[0] if path else "sotu", path if is_ready else None
        self._source = source_of({"path": path} if path else {"kind": "sotu"})
        self._copies = scratch / f"{self.name}-{digest(path and path.resolve())[:8]}"

    @cached_property
    def _text(self) -> Text:
        return Text.of_source(self._source, Split(), 0, "--corpus")

    @cached_property
    def json_lines(self) -> str:
        if not (path := self._ready or self._copies.with_suffix(".jsonl")).exists():
            with atomic_write(path) as draft, draft.open("w", encoding="utf-8") as file:
                for batch in self._text:
                    file.writelines(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in batch.to_texts())
        return str(path.resolve())

    @cached_property
    def plain_text(self) -> str:
        if not (path := self._copies.with_suffix(".txt")).exists():
            with atomic_write(path) as draft, draft.open("wb") as file:
                file.writelines(batch.data.data for batch in self._text)
        return str(path)

    def sample(self, size: int) -> "Corpus":
        """Every so-many-th document, of about `size` bytes in all."""
        path = self._copies.with_name(f"{self._copies.name}-{size}") / f"{self.name}.jsonl"
        if not path.exists():
            step = max(1, Path(self.json_lines).stat().st_size // size)
            with atomic_write(path) as draft, Path(self.json_lines).open("rb") as lines:
                draft.write_bytes(b"".join(islice(lines, 0, None, step)))
        sample = Corpus(path, self._copies.parent, is_ready=True)
        sample.name = f"{sample.bytes / 1e6:.1f} MB of {self.name}"
        return sample

    @property
    def bytes(self) -> int:
        return self._text.statistics.bytes

    @property
    def documents(self) -> int:
        return self._text.statistics.documents


def _read_ahead(*paths: str) -> None:
    """So that every tool finds its text in the system's file cache, and no disk is timed."""
    for path in filter(Path.is_file, (file for given in map(Path, paths) for file in (given, *given.glob("*")))):
        with path.open("rb") as file:
            while file.read(1 << 20):
                pass


class Bench:
    """What `scratch` holds already is not measured again. `tokenizers_1` is a folder with that release installed."""

    def __init__(self, scratch: Path, tokenizers_1: Path | None) -> None:
        self._scratch, self._record, self.tokenizers_1 = scratch, scratch / "costs.json", tokenizers_1
        recorded = json.loads(self._record.read_bytes()) if self._record.exists() else {}
        self._costs = {key: [Cost(*cost) for cost in costs] for key, costs in recorded.items()}
        self.turn = 0

    def python(self, *arguments: str, **environment: str) -> str:
        """With no corpus in the cache."""
        shutil.rmtree(cache := self._scratch / "cache" / "superexp", ignore_errors=True)
        settings = {
            **os.environ,
            "XDG_CACHE_HOME": str(cache.parent),
            "NUMBA_CACHE_DIR": str(self._scratch / "kernels"),
            "MLFLOW_DISABLE_TELEMETRY": "true",
            "MLFLOW_TRACKING_URI": "",
            **environment,
        }
        done = subprocess.run([sys.executable, *arguments], env=settings, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(f"{' '.join(arguments)} failed:\n{done.stderr}")
        return done.stdout

    def _median(self, key: str, measure: Callable[[], Cost], turns: int = TURNS) -> Cost:
        """Of the costs so far. One more is measured in each of the first `turns`."""
        if len(costs := self._costs.setdefault(key, [])) < min(self.turn + 1, turns):
            cost = measure()
            costs.append(cost)
            write_text(self._record, json.dumps(self._costs, indent=1))
            say(f"{cost.seconds:7.2f} s {cost.megabytes or 0:6.0f} MB  {key.replace(f'{self._scratch}/', '')}")
        return sorted(costs, key=lambda cost: cost.seconds)[len(costs) // 2]

    def _module(self, module: str, *arguments: str, **environment: str) -> Cost:
        _read_ahead(*filter(None, arguments[1:]))
        return Cost(**json.loads(self.python("-m", module, *arguments, **environment).splitlines()[-1]))

    def worker(self, *arguments: str) -> Cost:
        return self._median(" ".join(arguments), lambda: self._module("benchmarks.workers", *arguments))

    def train(self, corpus: Corpus, algo: str, vocab: int = VOCAB, *, threads: int = 0, min_documents: int = 1) -> Cost:
        """With `superexp.train`. A tokenizer of the size for encoding is kept, in the cost's folder."""
        arguments = corpus.json_lines, algo, str(vocab), str(threads), str(min_documents)
        folder = str(self._scratch / f"{algo}-{digest(arguments)[:8]}") if vocab == SMALL_VOCAB else ""
        return self.worker("train_superexp", *arguments, folder)._replace(folder=folder)

    def encoder(self, name: str, run: Cost, corpus: Corpus, work: str = "0") -> Cost:
        """With the tokenizer of `run`. encoders.py says what `work` can be."""
        arguments = f"{run.folder}/tokenizer", corpus.json_lines, work
        path = {"PYTHONPATH": f"{self.tokenizers_1}{os.pathsep}{_ROOT}"} if name == TOKENIZERS_1 else {}
        module = name.partition(" ")[0]
        return self._median(
            " ".join([name, *arguments]), lambda: self._module("benchmarks.encoders", module, *arguments, **path)
        )

    def run(self, corpus: Corpus, algo: str, *overrides: str, vocab: int = VOCAB) -> Cost:
        """The training time and the peak memory of a whole run. It trains on all of the text, as the peers do."""
        key = f"algo={algo}", f"vocab={vocab}", f"corpus.path={quoted(corpus.json_lines)}", *overrides

        def train() -> Cost:
            shutil.rmtree(folder := self._scratch / f"{algo}-{digest(key)[:8]}", ignore_errors=True)
            _read_ahead(corpus.json_lines)
            self.python(
                *self.command(
                    "corpus=files", "corpus.heldout=0", "min_documents=1", f"hydra.run.dir={quoted(folder)}", *key
                )
            )
            metrics = json.loads((folder / "metrics.json").read_bytes())
            return Cost(metrics["train_seconds"], metrics["peak_memory_mb"], str(folder))

        return self._median(" ".join(key), train)

    def command(self, *overrides: str) -> list[str]:
        """Python's arguments for a run."""
        return ["-m", "superexp", f"runs_dir={quoted(self._scratch / 'runs')}", *overrides]

    def process(self, name: str, *arguments: str, turns: int = TURNS) -> Cost:
        """The time of a whole Python process."""

        def timed() -> Cost:
            start = time.perf_counter()
            self.python(*arguments)
            return Cost(time.perf_counter() - start)

        return self._median(name, timed, turns)

    def warm_up(self) -> Cost:
        """Compile the kernels. Return the cost of the first default command, which also makes the MLflow store."""
        first = self.process("the first command", *self.command(*DEFAULT_COMMAND), turns=1)
        sotu = Corpus(None, self._scratch).json_lines
        self._median("warm_up", lambda: self._module("benchmarks.workers", "warm_up", sotu), turns=1)
        return first
