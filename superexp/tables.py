"""Reproduce the papers' tables, or compare tokenizers by small language models. See conf/experiment/."""

import argparse
import sys
from pathlib import Path

from superexp._corpus.sources import source_of
from superexp._papers.plan import plan_of
from superexp._papers.reproduce import DEFAULT_NAMES, NAMES, reproduce
from superexp._runtime.console import command, say
from superexp._tracking.location import Location
from superexp._tracking.store import as_key

__all__: list[str] = []


def _main() -> None:
    parser = argparse.ArgumentParser(prog="python -m superexp.tables", description=__doc__)
    parser.add_argument(
        "words",
        nargs="*",
        metavar="TABLE|KEY=VALUE",
        help=f"of {', '.join(NAMES)} (default: all but models); and settings for every run",
    )
    parser.add_argument(
        "--scale", choices=("small", "paper"), default="small", help="small runs offline in minutes (the default)"
    )
    parser.add_argument("--corpus", metavar="PATH", help="your own text, at the sizes of --scale")
    Location.add_arguments(parser)
    asked = parser.parse_intermixed_args()
    names, overrides = ([word for word in asked.words if ("=" in word) == setting] for setting in (False, True))
    if unknown := set(names) - set(NAMES):
        parser.error(f"there is no table {unknown.pop()!r}; choose from {', '.join(NAMES)}")
    if any(item.startswith(("runs_dir=", "tracking.uri=")) for item in overrides):
        parser.error("give runs_dir and tracking.uri as --runs-dir and --uri")
    with command():
        if asked.corpus:
            source_of({"path": asked.corpus}).open("--corpus")
        plans = {name: plan_of(name, asked.scale, asked.corpus, overrides) for name in names or DEFAULT_NAMES}
        for name, plan in plans.items():
            if plan.needs:
                say(f"Table {name} {plan.needs}", "yellow")
        ending = f"-{asked.scale}" + (f"-{as_key(Path(asked.corpus).stem)}" if asked.corpus else "")
        location = Location(asked.uri, asked.runs_dir)
        if failed := [name for name, plan in plans.items() if not reproduce(name, name + ending, plan, location)]:
            sys.exit(f"error: some jobs failed, as listed above, so these tables are incomplete: {', '.join(failed)}")


if __name__ == "__main__":
    _main()
