"""The program `superexp`. Its first word names a subcommand; without one, it trains.

A subcommand is a module here, with `add_arguments(parser)` and `main(args)`, and its docstring is its help.
It imports its libraries inside `main`, so that help is printed at once.
"""

import atexit
import gc
import os
import sys
from importlib import import_module

from superexp.cli.commands import train
from superexp.cli.commands.arguments import Parser
from superexp.runtime.stopping import stopping_quietly

# In the order of `superexp --help`.
SUBCOMMANDS = [
    "choose",
    "report",
    "ui",
    "show",
    "explore",
    "audit",
    "measure",
    "adapt",
    "export",
    "shards",
    "repeat",
    "tables",
    "log",
    "cache",
]


def _run_subcommand(name: str, words: list[str]) -> None:
    subcommand = import_module(f"superexp.cli.commands.{name}")
    parser = Parser(prog=f"superexp {name}", description=subcommand.__doc__)
    subcommand.add_arguments(parser)
    args = parser.read(words)

    from superexp.runtime.console import command

    with command("--out" if getattr(args, "out", None) else "runs_dir"):
        subcommand.main(args)


def main() -> None:
    """Run the command line."""
    # Libraries and vocabularies are a great many objects that stay. Searching them for garbage takes a fifth of a run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    words = sys.argv[1:]
    if not {"", os.getcwd()} & {*sys.path} and not sys.flags.safe_path:  # noqa: PTH109
        sys.path.append(os.getcwd())  # noqa: PTH109  As under `python -m`, a user's plugin may lie here.
    with stopping_quietly():
        if words and words[0] in SUBCOMMANDS:
            _run_subcommand(words[0], words[1:])
        else:
            gc.set_threshold(3_000_000)  # One run then ends without any search.
            train.main(words, SUBCOMMANDS)
