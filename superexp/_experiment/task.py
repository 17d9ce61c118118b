"""The function that Hydra calls for each job, in this process or in another."""

import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from superexp._experiment.hydra_errors import hydra_errors_explained
from superexp._experiment.job import Job
from superexp._experiment.launch import Launch
from superexp._experiment.outcome import Outcome
from superexp._experiment.settings import RunSettings
from superexp._experiment.stopping import on_stop
from superexp._runtime.console import command, explain, say
from superexp._runtime.errors import one_line


def plain(config: DictConfig) -> dict[str, Any]:
    with hydra_errors_explained():
        return cast(dict[str, Any], OmegaConf.to_container(config, resolve=True))


def _job(config: DictConfig, folder: Path, launch: Launch, number: int) -> Job:
    settings = RunSettings.of(resolved := plain(config), dict(HydraConfig.get().runtime.choices))
    resolved.pop("table", None)
    return Job(settings, OmegaConf.to_yaml(resolved), folder, launch, number)


def _sweep_job(config: DictConfig, folder: Path, launch: Launch) -> None:
    """A failure is left as an outcome, for Hydra would show only the first."""
    hydra = HydraConfig.get()
    number, sweep_folder = hydra.job.num, Path(hydra.sweep.dir)
    overrides = " ".join(item for item in hydra.overrides.task if item.lstrip("+").partition("=")[0] in launch.swept)
    place = f"[{number + 1}/{launch.jobs}]"
    Outcome(overrides, error="it did not finish").leave(sweep_folder, launch.id, number)
    try:
        job = _job(config, folder, launch, number)
        reused = job.reuse()
        say(f"{place} {job.record.name}" + ": finished earlier, so skipped" * reused, "bold")
        if not reused:
            job.run()
        outcome = Outcome(overrides, job.record.run_id, reused)
    except Exception as error:
        if (message := explain(error)) is None:
            traceback.print_exc()
        outcome = Outcome(overrides, error=message or f"{type(error).__name__}: {one_line(error)}")
        say(f"{place} failed: {outcome.error}", "red")
    outcome.leave(sweep_folder, launch.id, number)


def task(config: DictConfig) -> None:
    launch, folder = Launch.current(), Path(HydraConfig.get().runtime.output_dir)
    try:
        with on_stop(lambda: None):
            if launch.sweep:
                _sweep_job(config, folder, launch)
            else:
                with command():  # Given an error, Hydra would first print the whole command line.
                    _job(config, folder, launch, 0).run()
    finally:
        with suppress(OSError):
            folder.rmdir()  # Hydra made it, and nothing came of the job.
