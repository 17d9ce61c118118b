"""The earlier way to a sweep's outcomes, which `run_command` now returns."""

import json
from pathlib import Path

from superexp._experiment.launch import Outcome


def outcomes(sweep_folder: Path) -> list[Outcome]:
    """In the order of the jobs."""
    return [Outcome(**json.loads(file.read_bytes())) for file in sorted(sweep_folder.glob(".outcomes/*/[0-9]*.json"))]
