"""Log finished runs to MLflow from their folders, such as after the tracking server went away."""

import argparse
from pathlib import Path

from superexp._runtime.console import command, out
from superexp._text.token_text import printable
from superexp._tracking.location import Location
from superexp._tracking.record import RUN_FILE, Record
from superexp._tracking.store import Store

__all__: list[str] = []


def _main() -> None:
    parser = argparse.ArgumentParser(prog="python -m superexp.log", description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="RUN", help="a run's folder")
    Location.add_arguments(parser)
    asked = parser.parse_args()
    with command():
        records = [Record.read(folder / RUN_FILE) for folder in asked.folders]
        store = Store(Location(asked.uri, asked.runs_dir))
        for record, folder in zip(records, asked.folders, strict=True):
            record.run_id, status = store.find_job(record.tags["job"]) or (store.start(record), "RUNNING")
            if status != "FINISHED":
                store.finish(record, folder)
            done = "was logged already" if status == "FINISHED" else "is logged"
            out.print(printable(f"{record.name} {done} in {store.location}, as run {record.run_id}"))


if __name__ == "__main__":
    _main()
