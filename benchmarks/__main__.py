"""Time superexp beside tokenizers, rustbpe and gigabpe, and write the ratios to runs/bench.md."""

import argparse
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from benchmarks.bench import Bench, Corpus
from benchmarks.targets import PARTS, Comparison
from benchmarks.workers import VOCAB
from superexp._reports.table import Cell, Column, Table
from superexp._runtime.atomic import write_text
from superexp._runtime.console import command, out, say
from superexp._runtime.parallel import all_cores


def _standard_corpora(folder: Path) -> list[Path | None]:
    prose, large = folder / "prose.jsonl", folder / "mixed-1gb.jsonl"
    if not large.exists():
        if not all(map(shutil.which, ("apt-get", "dpkg", "micromamba"))):
            say("Without apt-get, dpkg and micromamba to build the corpora, the small built-in one has to do.")
            return [None, None]
        say(f"Building the corpora in {folder} from Debian's and conda-forge's packages, with 7 GB of scratch space...")
        subprocess.run([sys.executable, Path(__file__).with_name("make-corpora"), folder], check=True)
    return [prose, large]


def _row(comparison: Comparison) -> list[Cell]:
    work, ours, against, theirs, target, memory = comparison
    ratio = ours.seconds / theirs.seconds
    met = target is not None and ratio <= target and (memory is None or (ours.megabytes or 0) <= memory)
    verdict = "" if target is None else "yes" if met else "NO"
    return [work, ours.seconds, against, theirs.seconds, ratio, target, ours.megabytes, memory, verdict]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--corpus", type=Path, metavar="PATH", help="use this text for everything")
    parser.add_argument(
        "--data", type=Path, default=Path("data"), metavar="DIR", help="where the standard corpora are, or go"
    )
    parser.add_argument(
        "--only", nargs="+", choices=PARTS, default=list(PARTS), help="these parts; all take 25 minutes"
    )
    asked = parser.parse_args()
    with command(), tempfile.TemporaryDirectory() as folder:
        paths = [asked.corpus] * 2 if asked.corpus else _standard_corpora(asked.data)
        corpora, bench = {path: Corpus(path, Path(folder)) for path in paths}, Bench(Path(folder))
        bench.warm_up()
        rows = [
            _row(found) for part in asked.only for found in PARTS[part](bench, corpora[paths[0]], corpora[paths[1]])
        ]
    columns = [
        Column("work"),
        Column("seconds", ".1f"),
        Column("against"),
        Column("its seconds", ".1f"),
        Column("ratio", ".3g"),
    ]
    columns += [Column("target", "g"), Column("peak MB", ",.0f"), Column("target MB", ",.0f"), Column("met")]
    memory = psutil.virtual_memory().total / 2**30
    machine = f"{all_cores()} cores, {memory:.0f} GiB, {platform.machine()}, Python {platform.python_version()}."
    table = Table(f"Speed at a vocabulary of {VOCAB:,}", columns, rows, [machine])
    write_text(Path("runs/bench.md"), table.markdown())
    out.print(table.text())


if __name__ == "__main__":
    main()
