"""Whether a sweep may skip a job: a finished run must have read the same settings, text and code."""

import inspect
import json
import os
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path

from superexp._experiment.settings import RunSettings
from superexp._experiment.texts import Texts
from superexp._runtime.cache import code_version, digest
from superexp._tracking.record import Record
from superexp._tracking.store import Store


def finished_run(settings: RunSettings, texts: Texts, record: Record, sweep: str) -> str | None:
    """The id of a run that can stand for this job. The record gets the key by which later sweeps find it."""
    inputs, source = texts.identities, _source(settings.algorithm)
    if None in inputs:
        return None
    key = record.tags["key"] = digest(settings.digest, settings.hub, inputs, code_version(), source.read_bytes())
    if settings.runtime.rerun:
        return None

    def fits(tags: Mapping[str, str]) -> bool:
        if settings.hub.push_to_hub and "pushed_to" not in tags:
            return False
        try:
            return tags["plugin_digest"] == _digest(source.parent, json.loads(tags["plugin_files"]))
        except (KeyError, ValueError, OSError):
            return not _is_plugin(settings.algorithm)

    return Store(settings.runtime.location).reuse(record.experiment, key, sweep, fits)


def plugin_tags(algorithm: object, started: float) -> dict[str, str]:
    """The user's own modules that a job loaded. Only its end shows them all, for a plugin may import as it trains."""
    if not _is_plugin(algorithm):
        return {}
    package, folder = type(algorithm).__module__.partition(".")[0], _source(algorithm).parent
    files = set()
    for name, module in list(sys.modules.items()):
        top, file = name.partition(".")[0], inspect.getattr_static(module, "__file__", None)
        if isinstance(file, str) and (top == package or _is_users_own(top, Path(file))) and Path(file).is_file():
            files.add(Path(file))
    if any(started < file.stat().st_mtime for file in files):
        return {}  # The file no longer holds what ran.
    names = sorted(os.path.relpath(file, folder) for file in files)
    return {"plugin_files": json.dumps(names), "plugin_digest": _digest(folder, names)}


def _source(algorithm: object) -> Path:
    return Path(inspect.getfile(type(algorithm)))


def _is_plugin(algorithm: object) -> bool:
    return not type(algorithm).__module__.startswith("superexp.")


def _is_users_own(package: str, file: Path) -> bool:
    installed = {"site-packages", "dist-packages"} & {*file.parts} or file.is_relative_to(sysconfig.get_path("stdlib"))
    return not installed and package not in ("superexp", "__main__", "__mp_main__")


def _digest(folder: Path, names: list[str]) -> str:
    return digest([(name, Path(os.path.normpath(folder / name)).read_bytes()) for name in names])
