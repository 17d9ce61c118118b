"""Writes runs to MLflow and reads them back."""

import logging
import os
import re
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from superexp._runtime.errors import SuperexpError, one_line, warn
from superexp._tracking import embedded
from superexp._tracking.location import Location, without_credentials
from superexp._tracking.record import OUTPUTS, RUN_FILE, Record

if TYPE_CHECKING:
    from mlflow.entities import Run

CURVE = "bytes_per_token_by_size"
# MLflow reads these when it is imported. By default it calls home, and retries a dead server for minutes.
ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "15",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_LOGGING_LEVEL": "CRITICAL",
}
_LONGEST_VALUE = 5000


def as_key(name: str) -> str:
    """One part of a key, in the characters that MLflow allows."""
    return re.sub(r"[^\w.\- ]|\.(?=\.|$)", "_", name)[-100:]


class Store:
    def __init__(self, location: Location) -> None:
        self.location, uri = location, location.uri
        os.environ.update(ENVIRONMENT | dict(os.environ))
        from mlflow import MlflowClient

        logging.getLogger("urllib3").setLevel(logging.ERROR)
        with self._talking():
            if location.database:
                embedded.prepare(location.database)
            self._client = MlflowClient(uri)

    @classmethod
    def existing(cls, location: Location) -> "Store":
        if location.database and not location.database.exists():
            raise SuperexpError(
                f"there is no MLflow store at {location}; train something first, or set --runs-dir or --uri"
            )
        return cls(location)

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except SuperexpError:
            raise
        except Exception as error:  # Those of MLflow, SQLAlchemy, SQLite, requests and the artifact stores.
            cause = without_credentials(one_line(error))
            if re.search("Max retries|timeout|timed out", cause):
                cause = "it cannot be reached; start the server, or check tracking.uri and MLFLOW_TRACKING_URI"
            raise SuperexpError(f"the MLflow store at {self.location} failed: {cause}") from None

    def experiment_id(self, name: str) -> str | None:
        with self._talking():
            experiment = self._client.get_experiment_by_name(name)
        return str(experiment.experiment_id) if experiment else None

    def open_experiment(self, name: str) -> str:
        from mlflow import MlflowException

        artifacts = embedded.artifact_root(self.location.database) if self.location.database else None
        with self._talking():
            if (experiment := self._client.get_experiment_by_name(name)) is None:
                try:
                    kind = {"mlflow.experimentKind": "custom_model_development"}
                    return self._client.create_experiment(name, artifacts, kind)
                except MlflowException:  # A parallel job was first, perhaps.
                    if (experiment := self._client.get_experiment_by_name(name)) is None:
                        raise
            if experiment.lifecycle_stage == "deleted":
                warn(f"the experiment {name!r} was deleted, which blocks its name; it is restored, without its runs")
                old_runs = self._search([experiment.experiment_id], "", deleted=True)
                self._client.restore_experiment(experiment.experiment_id)
                for run in old_runs:
                    self._client.delete_run(run.info.run_id)
            return str(experiment.experiment_id)

    def start(self, record: Record) -> str:
        from mlflow.entities import Param

        experiment = self.open_experiment(record.experiment)
        with self._talking():
            run_id = str(self._client.create_run(experiment, tags=record.tags, run_name=record.name).info.run_id)
            self._client.log_batch(
                run_id, params=[Param(key, value[:_LONGEST_VALUE]) for key, value in record.params.items()]
            )
        return run_id

    def finish(self, record: Record, folder: Path) -> None:
        from mlflow.entities import Metric, RunTag

        now, run_id = int(1000 * time.time()), record.run_id
        metrics = [Metric(key, value, now, 0) for key, value in record.metrics.items() if key != CURVE]
        metrics += [Metric(CURVE, value, now, size) for size, value in record.details.curve]
        tags = record.tags | ({"warnings": "\n".join(record.warnings)} if record.warnings else {})
        with self._talking():
            self._client.log_batch(
                run_id, metrics, tags=[RunTag(key, value[:_LONGEST_VALUE]) for key, value in tags.items()]
            )
            for path in (folder / name for name in OUTPUTS):
                if path.is_dir():
                    self._client.log_artifacts(run_id, str(path), path.name)
                elif path.exists():
                    self._client.log_artifact(run_id, str(path))
            self._client.set_terminated(run_id, "FINISHED")

    def end_unfinished(self, experiment: str, job: str, status: str, reason: str) -> None:
        """End the runs of one job, or of all jobs of a launch if `job` ends in `%`."""
        for run in self._runs_of([experiment], f"tags.job LIKE '{job}' AND attributes.status = 'RUNNING'"):
            with self._talking():
                self._client.set_terminated(run.info.run_id, status)
                self._client.set_tag(run.info.run_id, "error", reason[:_LONGEST_VALUE])

    def find_job(self, job: str) -> tuple[str, str] | None:
        """The id and the status of the job's run, if this store has it."""
        runs = self._runs_of(None, f"tags.job = '{job}'")
        return (str(runs[0].info.run_id), str(runs[0].info.status)) if runs else None

    def reuse(self, experiment: str, key: str, sweep: str) -> str | None:
        """The id of a finished run with this key, which joins the sweep."""
        for run in self._runs_of([experiment], f"tags.key = '{key}' AND attributes.status = 'FINISHED'")[:1]:
            if sweep not in _sweeps_of(run):
                with self._talking():
                    self._client.set_tag(run.info.run_id, f"reused_in.{sweep}", "true")
            return str(run.info.run_id)
        return None

    def _search(self, experiments: list[str], condition: str, *, deleted: bool = False) -> "list[Run]":
        from mlflow.entities import ViewType

        runs: list[Run] = []
        token, view = None, ViewType.ALL if deleted else ViewType.ACTIVE_ONLY
        while experiments:
            runs += (page := self._client.search_runs(experiments, condition, view, page_token=token))
            if not (token := page.token):
                break
        return runs

    def _runs_of(self, experiments: Sequence[str] | None, condition: str) -> "list[Run]":
        """Newest first. None stands for all experiments."""
        with self._talking():
            if experiments is None:
                return self._search([found.experiment_id for found in self._client.search_experiments()], condition)
            return self._search([found for name in experiments if (found := self.experiment_id(name))], condition)

    def select(self, experiment: str | None, sweep: str | None = None, condition: str = "") -> list[Record]:
        """The finished runs, oldest first. Of those with the same settings and texts, only the newest counts."""
        newest: dict[tuple[str, ...], Run] = {}
        for run in self._runs_of(None if experiment is None else [experiment], condition):
            tags = run.data.tags
            if (
                run.info.status == "FINISHED"
                and "settings" in tags
                and (sweep is None or as_key(sweep) in _sweeps_of(run))
            ):
                newest.setdefault(
                    tuple(tags.get(key, "") for key in ("settings", "train_fingerprint", "eval_fingerprint")), run
                )
        if not newest:
            raise SuperexpError(
                f"no finished run in {self.location} matches; check the experiment, the sweep and the filter"
            )
        return [self._record(run) for run in reversed(newest.values())]

    def get(self, run_id: str) -> Record:
        with self._talking():
            run = self._client.get_run(run_id)
        if run.info.status != "FINISHED" or "settings" not in run.data.tags:
            raise SuperexpError(f"run {run_id} is not a finished run of superexp: its status is {run.info.status}")
        return self._record(run)

    @contextmanager
    def artifact(self, run_id: str, name: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as folder:
            with self._talking():
                path = Path(self._client.download_artifacts(run_id, name, folder))
            yield path

    def _record(self, run: "Run") -> Record:
        """As MLflow has it now, for users rename runs there."""
        record = Record(str(run.info.run_name), "", dict(run.data.params), dict(run.data.tags), run.info.run_id)
        record.metrics = dict(run.data.metrics)
        try:
            with self.artifact(record.run_id, RUN_FILE) as file:
                record.details = Record.read(file).details
        except SuperexpError as error:
            warn(f"{record.name} is shown without intervals and plots: {error}")
        return record


def _sweeps_of(run: "Run") -> set[str | None]:
    tags = run.data.tags
    return {tags.get("sweep"), *(key.removeprefix("reused_in.") for key in tags if key.startswith("reused_in."))}
