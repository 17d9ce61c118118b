"""How a sweep's jobs tell it what became of them. They may run on other machines, so they leave files."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from superexp._runtime.atomic import write_json


@dataclass(frozen=True)
class Outcome:
    overrides: str
    run_id: str | None = None
    reused: bool = False
    error: str | None = None

    def leave(self, sweep_folder: Path, launch: str, job: int) -> None:
        write_json(sweep_folder / ".outcomes" / launch / f"{job:06}.json", asdict(self))


def outcomes(sweep_folder: Path, launch: str = "*") -> list[Outcome]:
    """In the order of the jobs."""
    files = sorted(sweep_folder.glob(f".outcomes/{launch}/[0-9]*.json"))
    return [Outcome(**json.loads(file.read_bytes())) for file in files]
