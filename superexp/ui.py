"""Serve the MLflow UI on loopback, and print the link to the runs table."""

import argparse
import signal
import sys

from superexp._runtime.console import command, out, say
from superexp._tracking import runs_page
from superexp._tracking.location import DEFAULT_EXPERIMENT, Location
from superexp._tracking.server import serving
from superexp._tracking.store import Store

__all__: list[str] = []


def _main() -> None:
    parser = argparse.ArgumentParser(prog="python -m superexp.ui", description=__doc__)
    parser.add_argument("--port", type=int, help="(default: 5000, or any free one if that is taken)")
    parser.add_argument("--experiment", default=DEFAULT_EXPERIMENT, metavar="NAME", help="the one to link to")
    Location.add_arguments(parser)
    asked = parser.parse_args()
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda number, _: sys.exit(128 + number))  # So that the server is stopped too.
    with command():
        location = Location(asked.uri, asked.runs_dir)
        experiment = Store.existing(location).experiment(asked.experiment)
        if location.uri.startswith("http"):
            out.print(f"That server has its own UI. The runs: {runs_page.link(str(location), experiment)}")
            return
        say("Starting MLflow, which takes a few seconds...")
        with serving(location, asked.port) as (address, wait):
            out.print(f"The runs: {runs_page.link(address, experiment)}\nCtrl-C stops the server.")
            wait()


if __name__ == "__main__":
    _main()
