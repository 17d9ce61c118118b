"""`python -m superexp`: hands the command line to Hydra, and takes care of how it ends."""

import atexit
import gc
import os
import sys
from pathlib import Path
from typing import Any

import hydra
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf

import superexp
from superexp._experiment.credentials import refuse_credentials
from superexp._experiment.hydra_errors import hydra_errors_explained
from superexp._experiment.launch import Launch, launch_id
from superexp._experiment.stopping import on_stop
from superexp._experiment.sweep import Sweep
from superexp._experiment.task import task
from superexp._runtime.console import command, err, explain, say
from superexp._runtime.errors import one_line
from superexp._runtime.memory import limit_heaps
from superexp._runtime.parallel import all_cores

_PACKAGE = Path(superexp.__file__).parent
# A wheel holds the configs inside the package, and a checkout beside it.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
_sweeps: list[Sweep] = []  # At most one. Hydra builds the callback itself, so it can be reached only through here.


class SweepStart(Callback):
    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        with command(), hydra_errors_explained():  # Hydra would turn an exception into a warning, and go on.
            _sweeps.append(Sweep(config))


def _stop() -> None:
    err.show_cursor()
    say("stopped", "red")
    for sweep in _sweeps:
        sweep.stop()


def _launch() -> None:
    try:
        with hydra_errors_explained(), on_stop(_stop):
            hydra.main(config_path=str(CONF), config_name="config", version_base="1.3")(task)()
    except Exception as error:
        if not _sweeps or explain(error):
            raise
        say(f"error: the launcher failed: {one_line(error)}", "red")


def _for_hydra(arguments: list[str]) -> list[str]:
    """Hydra takes -m only first or last, and its defaults list cannot see which launcher was chosen."""
    prepared = []
    for argument in sorted(arguments, key=lambda argument: argument not in ("-m", "--multirun")):
        key, _, value = argument.partition("=")
        prepared += [argument, f"launcher_preset={value}"] if key == "hydra/launcher" else [argument]
    return prepared


def carry_out(arguments: list[str], *, compare: bool = True) -> bool:
    """One run or one sweep. Return whether every job finished."""
    # A vocabulary is a great many small objects with no cycles. Searching them again and again took a fifth of a run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    limit_heaps(all_cores())
    os.environ["HYDRA_FULL_ERROR"] = "1"  # So that errors reach this module.
    for argument in arguments:
        refuse_credentials(argument.partition("=")[0], argument)
    sys.argv[1:] = _for_hydra(arguments)
    Launch().publish()
    OmegaConf.register_new_resolver("launch", launch_id, replace=True)
    _sweeps.clear()
    _launch()
    with on_stop(_stop):
        return all(sweep.finish(compare=compare) for sweep in _sweeps)


def main() -> None:
    with command():
        if not carry_out(sys.argv[1:]):
            sys.exit(1)
