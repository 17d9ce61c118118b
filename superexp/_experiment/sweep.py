"""A sweep, as the process that launched it sees it: before the first job and after the last."""

import math
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig, OmegaConf

from superexp._experiment.launch import Launch
from superexp._experiment.outcome import outcomes
from superexp._experiment.settings import RuntimeSettings
from superexp._experiment.summary import shown_path, ui_hint
from superexp._runtime.console import out, say
from superexp._runtime.errors import SuperexpError
from superexp._runtime.parallel import all_cores
from superexp._tracking.store import Store, as_key


def _side_by_side(config: DictConfig, jobs: int) -> int:
    launcher = config.hydra.runtime.choices["hydra/launcher"]
    if launcher == "joblib":
        wanted = int(config.hydra.launcher.n_jobs)
        return min(jobs, wanted if wanted > 0 else max(1, all_cores() + 1 + wanted))
    return jobs if launcher == "submitit_local" else 1


class Sweep:
    def __init__(self, config: DictConfig) -> None:
        settings = OmegaConf.to_container(
            OmegaConf.masked_copy(config, list(RuntimeSettings.model_fields)), resolve=True
        )
        self._runtime = RuntimeSettings(**settings)  # type: ignore[arg-type]
        self._folder, self._experiment = Path(config.hydra.sweep.dir), self._runtime.tracking.experiment
        self._on_slurm = config.hydra.runtime.choices["hydra/launcher"] == "submitit_slurm"
        if self._on_slurm and not shutil.which("sbatch"):
            raise SuperexpError("hydra/launcher=submitit_slurm needs Slurm, and sbatch is not on the PATH")
        if self._on_slurm and self._runtime.location.database:
            raise SuperexpError("jobs on a cluster cannot share a SQLite file; set tracking.uri to an MLflow server")
        listed = [f"{key}={values}" for key, values in (config.hydra.sweeper.get("params") or {}).items()]
        overrides = OverridesParser.create().parse_overrides([*listed, *config.hydra.overrides.task])
        choices = {item.key_or_group: item for item in overrides}
        counts = {
            key: len(list(item.sweep_string_iterator())) for key, item in choices.items() if item.is_discrete_sweep()
        }
        if shared := [key for key in counts if key.split(".")[0] in ("tracking", "runs_dir")]:
            raise SuperexpError(f"{shared[0]} cannot be swept: a sweep's runs are kept and compared in one place")
        launch, jobs = Launch.current(), math.prod(counts.values())
        name = as_key(self._runtime.tracking.sweep or launch.id)
        self._launch = replace(
            launch, sweep=name, swept=list(counts), jobs=jobs, side_by_side=_side_by_side(config, jobs)
        )
        self._store = Store(self._runtime.location)
        self._store.open_experiment(self._experiment)
        self._launch.publish()

    def stop(self) -> None:
        if self._on_slurm:
            subprocess.run(["scancel", "--name", f"superexp-{self._launch.id}"], check=False)
        self._store.end_unfinished(self._experiment, f"{self._launch.id}/%", "KILLED", "its sweep was stopped")

    def _compare(self, run_ids: list[str]) -> None:
        from superexp._reports.report import Report

        report = Report(f"Sweep {self._launch.sweep}", list(map(self._store.get, dict.fromkeys(run_ids))))
        out.print()
        out.print(report.tables[0].text())
        out.print(f"\n  {'report':<10} {shown_path(report.write(self._folder.absolute() / 'report'))}")
        out.print(f"  {'MLflow UI':<10} {ui_hint(self._runtime.location, self._experiment)}")
        out.print(f"  {'sweep':<10} {self._launch.sweep}")

    def finish(self, *, compare: bool) -> bool:
        """Compare what finished, list what did not, and return whether all did."""
        launch, ended = self._launch, outcomes(self._folder, self._launch.id)
        self._store.end_unfinished(self._experiment, f"{launch.id}/%", "FAILED", "its process died")
        if compare and (run_ids := [job.run_id for job in ended if job.run_id]):
            self._compare(run_ids)
        if skipped := sum(job.reused for job in ended):
            say(f"{skipped} of {launch.jobs} jobs had finished earlier and were skipped; rerun=true runs them again")
        failures = [f"{job.overrides}: {job.error}".removeprefix(": ") for job in ended if job.error]
        failures += [f"{launch.jobs - len(ended)} never started"] * (len(ended) < launch.jobs)
        if failures:
            say(f"{launch.jobs - sum(bool(job.run_id) for job in ended)} of {launch.jobs} jobs failed:", "red")
        for failure in failures:
            say(f"  {failure}", "red")
        return not failures
