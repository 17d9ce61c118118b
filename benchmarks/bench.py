"""Measures each tool in a process of its own, once."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.workers import VOCAB
from superexp._corpus.heldout import Split
from superexp._corpus.sources import source_of
from superexp._corpus.text import Text
from superexp._papers.plan import quoted
from superexp._runtime.atomic import atomic_write, write_text
from superexp._runtime.cache import digest
from superexp._runtime.console import say

TOKENIZERS_1 = "tokenizers 1.0"


class Cost(NamedTuple):
    seconds: float
    megabytes: float | None = None
    folder: str = ""  # Of the run, if it was ours.
    ids: str = ""  # A digest of what an encoder gave,
    refusal: str = ""  # or why it did not load the tokenizer.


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
        self._costs = {key: Cost(*cost) for key, cost in recorded.items()}

    def python(self, *arguments: str, **environment: str) -> str:
        """With no corpus in the cache."""
        shutil.rmtree(cache := self._scratch / "cache" / "superexp", ignore_errors=True)
        settings = {
            **os.environ,
            "XDG_CACHE_HOME": str(cache.parent),
            "MLFLOW_DISABLE_TELEMETRY": "true",
            "MLFLOW_TRACKING_URI": "",
            **environment,
        }
        done = subprocess.run([sys.executable, *arguments], env=settings, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(f"{' '.join(arguments)} failed:\n{done.stderr}")
        return done.stdout

    def once(self, key: str, measure: Callable[[], Cost]) -> Cost:
        if key not in self._costs:
            cost = self._costs[key] = measure()
            write_text(self._record, json.dumps(self._costs, indent=1))
            say(f"{cost.seconds:7.2f} s {cost.megabytes or 0:6.0f} MB  {key.replace(f'{self._scratch}/', '')}")
        return self._costs[key]

    def _module(self, module: str, *arguments: str, **environment: str) -> Cost:
        _read_ahead(*arguments[1:])
        return Cost(**json.loads(self.python("-m", module, *arguments, **environment).splitlines()[-1]))

    def worker(self, *arguments: str) -> Cost:
        return self.once(" ".join(arguments), lambda: self._module("benchmarks.workers", *arguments))

    def encoder(self, name: str, run: Cost, corpus: Corpus | None) -> Cost:
        """With the tokenizer of `run`. Without a corpus, many calls on one short text."""
        arguments = f"{run.folder}/tokenizer", *([corpus.json_lines] if corpus else [])
        path = {"PYTHONPATH": str(self.tokenizers_1)} if name == TOKENIZERS_1 else {}
        module = name.partition(" ")[0]
        return self.once(
            " ".join([name, *arguments]), lambda: self._module("benchmarks.encoders", module, *arguments, **path)
        )

    def superexp(self, corpus: Corpus, algo: str, *overrides: str, vocab: int = VOCAB) -> Cost:
        """It trains on all of the text, as the peers do."""
        key = f"algo={algo}", f"vocab={vocab}", f"corpus.path={quoted(corpus.json_lines)}", *overrides

        def train() -> Cost:
            shutil.rmtree(folder := self._scratch / f"{algo}-{digest(key)[:8]}", ignore_errors=True)
            _read_ahead(corpus.json_lines)
            self.command("corpus=files", "corpus.heldout=0", f"hydra.run.dir={quoted(folder)}", *key)
            metrics = json.loads((folder / "metrics.json").read_bytes())
            return Cost(metrics["train_seconds"], metrics["peak_memory_mb"], str(folder))

        return self.once(" ".join(key), train)

    def command(self, *overrides: str, store: str = "runs", **environment: str) -> float:
        return self.seconds("-m", "superexp", f"runs_dir={quoted(self._scratch / store)}", *overrides, **environment)

    def seconds(self, *arguments: str, **environment: str) -> float:
        start = time.perf_counter()
        self.python(*arguments, **environment)
        return time.perf_counter() - start

    def median_of(self, key: str, times: int, seconds: Callable[[int], float]) -> Cost:
        return self.once(key, lambda: Cost(median(map(seconds, range(times)))))

    def warm_up(self) -> None:
        """Fill the compile cache: with the kernels of training and encoding, and then with those of a whole run."""

        def compile_all() -> Cost:
            cost = self._module("benchmarks.workers", "warm_up", Corpus(None, self._scratch).json_lines)
            return Cost(cost.seconds + self.command("vocab=1k", "corpus.max_bytes=1MB"))

        self.once("warming up", compile_all)
