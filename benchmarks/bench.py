"""Measures each tool in a process of its own, once."""

import json
import os
import shutil
import subprocess
import sys
import time
from functools import cached_property
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.workers import VOCAB
from superexp._corpus.heldout import Split
from superexp._corpus.sources import source_of
from superexp._corpus.text import Text
from superexp._papers.plan import quoted
from superexp._runtime.console import say


class Cost(NamedTuple):
    seconds: float
    megabytes: float | None = None
    folder: str = ""  # Of the run, if it was ours.


class Corpus:
    """Any text that superexp reads, copied into the forms that the peers read best."""

    def __init__(self, path: Path | None, scratch: Path) -> None:
        self.name, self._scratch = path.name.split(".")[0] if path else "sotu", scratch
        self._text = Text.of_source(source_of({"path": path} if path else {"kind": "sotu"}), Split(), 0, "--corpus")

    @cached_property
    def json_lines(self) -> str:
        with (copy := self._scratch / f"{self.name}.jsonl").open("w", encoding="utf-8") as file:
            for batch in self._text:
                file.writelines(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in batch.to_texts())
        return str(copy)

    @cached_property
    def plain_text(self) -> str:
        with (copy := self._scratch / f"{self.name}.txt").open("wb") as file:
            file.writelines(batch.data.data for batch in self._text)
        return str(copy)

    @property
    def bytes(self) -> int:
        return self._text.statistics.bytes

    @property
    def documents(self) -> int:
        return self._text.statistics.documents


def _read_ahead(*paths: str) -> None:
    """So that every tool finds its text in the system's file cache, and no disk is timed."""
    for path in filter(Path.is_file, map(Path, paths)):
        with path.open("rb") as file:
            while file.read(1 << 20):
                pass


class Bench:
    def __init__(self, scratch: Path) -> None:
        self._scratch, self._costs = scratch, dict[tuple[str, ...], Cost]()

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

    def _keep(self, key: tuple[str, ...], cost: Cost) -> None:
        self._costs[key] = cost
        say(f"{cost.seconds:7.2f} s {cost.megabytes or 0:6.0f} MB  {' '.join(key).replace(f'{self._scratch}/', '')}")

    def worker(self, *arguments: str) -> Cost:
        if arguments not in self._costs:
            _read_ahead(*arguments)
            self._keep(
                arguments, Cost(*json.loads(self.python("-m", "benchmarks.workers", *arguments).splitlines()[-1]))
            )
        return self._costs[arguments]

    def superexp(self, corpus: Corpus, algo: str, *overrides: str) -> Cost:
        """It trains on all of the text, as the peers do."""
        key = f"algo={algo}", f"corpus.path={quoted(corpus.json_lines)}", *overrides
        if key not in self._costs:
            folder = self._scratch / f"run-{len(self._costs)}"
            _read_ahead(corpus.json_lines)
            self.command("corpus=files", "corpus.heldout=0", f"vocab={VOCAB}", f"hydra.run.dir={quoted(folder)}", *key)
            metrics = json.loads((folder / "metrics.json").read_bytes())
            self._keep(key, Cost(metrics["train_seconds"], metrics["peak_memory_mb"], str(folder)))
        return self._costs[key]

    def command(self, *overrides: str, store: str = "runs", **environment: str) -> float:
        return self.seconds("-m", "superexp", f"runs_dir={quoted(self._scratch / store)}", *overrides, **environment)

    def seconds(self, *arguments: str, **environment: str) -> float:
        start = time.perf_counter()
        self.python(*arguments, **environment)
        return time.perf_counter() - start

    def imports(self) -> Cost:
        return Cost(median(self.seconds("-c", "import mlflow, numba, hydra, matplotlib.pyplot") for _ in range(5)))

    def warm_up(self) -> None:
        """Fill the compile cache."""
        self.command(
            "-m", "algo=superbpe,boundlessbpe,random_chunk,random_whitespace", "vocab=1k", "corpus.max_bytes=1MB"
        )
