"""A run in its surroundings: its share of the machine, its place in MLflow, and how it may end."""

import gc
import inspect
import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import superexp
from superexp._experiment import compiling, publishing
from superexp._experiment.launch import Launch
from superexp._experiment.settings import RunSettings
from superexp._experiment.stopping import on_stop
from superexp._experiment.summary import print_summary, shown_path
from superexp._experiment.texts import Texts
from superexp._runtime.cache import Cache, code_version, digest
from superexp._runtime.console import Bars, Lines, err, explain, say, warnings_shown
from superexp._runtime.errors import SuperexpError, one_line
from superexp._runtime.memory import default_limit, release_unused
from superexp._runtime.parallel import all_cores
from superexp._tracking.record import Record, holds_another_result
from superexp._tracking.store import Store
from superexp._training.resources import Resources


def _clear_earlier_jobs() -> None:
    """What they left in this process must not count towards this job's peak."""
    if not gc.get_freeze_count():
        gc.freeze()  # Searching the libraries' own objects would cost each job half a second.
    gc.collect()
    release_unused()


class Job:
    def __init__(self, settings: RunSettings, config: str, folder: Path, launch: Launch, number: int) -> None:
        self._settings, self._config, self._folder, self._launch = settings, config, folder, launch
        self._texts, self._runtime = Texts(settings), settings.runtime
        self._inputs = settings.algorithm.other_inputs(self._texts.training) if launch.sweep else []
        self._prefix = f"[{number + 1}/{launch.jobs}] " if launch.sweep else ""
        params = settings.params
        shown = [key for key in launch.swept if key in params and key not in ("algo", "vocab", "corpus")]
        name = " ".join([settings.name, *(f"{key.rpartition('.')[2]}={params[key]}" for key in shown)])
        tags = {"job": f"{launch.id}/{number}", "settings": settings.digest, "version": superexp.__version__}
        tags |= {"sweep": launch.sweep} if launch.sweep else {}
        self.record = Record(name[:200], self._runtime.tracking.experiment, params, tags)

    def _key(self) -> str | None:
        """Equal for the same settings, text and code."""
        inputs = [*self._texts.identities, *self._inputs]
        own_code = Path(inspect.getfile(type(self._settings.algorithm))).read_bytes()
        return (
            None
            if None in inputs
            else digest(self._settings.digest, self._settings.hub, inputs, code_version(), own_code)
        )

    def reuse(self) -> bool:
        """Take a finished run's id instead of training, if a sweep may."""
        if self._launch.sweep and (key := self._key()):
            self.record.tags["key"] = key
            if not self._runtime.rerun:
                found = Store(self._runtime.location).reuse(self.record.experiment, key, self._launch.sweep)
                self.record.run_id = found or ""
        return bool(self.record.run_id)

    def _resources(self) -> Resources:
        recipe, sharers = self._settings.recipe, self._launch.side_by_side
        threads = recipe.threads or max(1, all_cores() // sharers)
        os.environ.setdefault("RAYON_NUM_THREADS", str(threads))  # For `tokenizers`.
        progress = Bars() if err.is_terminal and sharers == 1 else Lines(self._prefix)
        cache = Cache.open(self._runtime.cache_limit) if self._runtime.cache else None
        return Resources(threads, recipe.memory_limit or default_limit() // sharers, progress, cache)

    @contextmanager
    def _tracked(self, store: Store) -> Iterator[None]:
        def end(status: str, reason: str) -> None:
            with suppress(SuperexpError):  # The fault to report is the first one.
                store.end_unfinished(self.record.experiment, self.record.tags["job"], status, reason)

        with on_stop(lambda: end("KILLED", "stopped by a signal")):
            try:
                self.record.run_id = store.start(self.record)
                yield
            except Exception as error:
                end("FAILED", explain(error) or f"{type(error).__name__}: {one_line(error)}")
                raise
            except BaseException:
                end("KILLED", "stopped by the launcher")
                raise

    def run(self) -> None:
        from superexp._experiment.run import Run  # It loads matplotlib, which a refused setting need not wait for.

        record, folder, location, hub = self.record, self._folder, self._runtime.location, self._settings.hub
        if not self._runtime.overwrite and holds_another_result(folder, self._config):
            raise SuperexpError(
                f"{folder} holds an earlier result; choose another hydra.run.dir, or set overwrite=true"
            )
        if hub.push_to_hub:
            publishing.check_login()
        store = Store(location)
        _clear_earlier_jobs()
        with warnings_shown(record.warnings, self._prefix), compiling.announced(say), self._tracked(store):
            sample = Run(self._settings, self._texts, self._resources(), record, folder).carry_out(self._config)
            try:
                store.finish(record, folder)
            except SuperexpError as error:
                later = f"python -m superexp.log {shlex.quote(shown_path(folder))}{location.arguments}"
                raise SuperexpError(f"{error}. The result is kept; log it afterwards with: {later}") from None
        if not self._launch.sweep:
            print_summary(record, sample, folder, location)
        if hub.push_to_hub:
            say(f"{self._prefix}Pushed to {publishing.push(hub, record, folder)}")
