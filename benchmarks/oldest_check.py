"""Install the oldest versions that pyproject.toml allows in a scratch environment, and test superexp on them."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import tomllib
import venv
from pathlib import Path

_ROOT = Path(__file__).parents[1]
_EXTRAS = ("slurm",)
_TEST_TOOLS = ("pytest", "hypothesis", "regex", "cryptography")
# Between them these use every dependency: each algorithm, reader and launcher, the store, the UI and the reports.
_TESTS = (
    "tests/test_released.py::test_a_stored_tokenizer_encodes_as_it_did_and_survives_saving",
    "tests/test_released.py::test_the_same_settings_train_the_same_tokenizer",
    "tests/test_released.py::test_the_run_folder_is_logged_to_a_new_store",
    "tests/test_settings.py",
    "tests/test_readers.py",
    "tests/test_hub.py",
    "tests/test_sweeps.py::test_a_sweep_is_grouped_and_ends_with_one_comparison",
    "tests/test_sweeps.py::test_parallel_jobs_on_a_new_store_all_finish",
    "tests/test_jobs.py::test_a_second_run_into_a_folder_in_use_is_refused",
    "tests/test_store.py::test_runs_gives_a_typed_column_for_each_setting_and_metric",
    "tests/test_publishing.py::test_a_public_repository_is_refused_before_training_and_again_at_the_push",
    "tests/test_faults.py::test_the_ui_serves_and_a_run_outlives_it",
)


def oldest_requirements() -> list[str]:
    """Each declared dependency, pinned to its lower bound."""
    project = tomllib.loads((_ROOT / "pyproject.toml").read_text())["project"]
    extras = [line for extra in _EXTRAS for line in project["optional-dependencies"][extra]]
    pins = []
    for line in [*project["dependencies"], *extras]:
        if not (bound := re.match(r"([\w.\[\]-]+)[>=]=([\d.]+)", line)):
            sys.exit(f"error: {line} has no lower bound in pyproject.toml")
        pins.append(f"{bound[1]}=={bound[2]}")
    return pins


def main() -> None:
    """Exit with the status of the installation, or else of the tests."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", nargs="*", default=_TESTS, help="(default: a selection that takes a few minutes)")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="make the environment here, and keep it")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (asked.keep or Path(scratch)).absolute()
        venv.create(folder, with_pip=True)
        python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "kernels")}  # Those of the checkout stay valid.
        print("Installing", *(pins := oldest_requirements()), flush=True)
        install = ["pip", "install", "--quiet", "--only-binary", "numpy,scipy,pandas,pyarrow", *pins, *_TEST_TOOLS]
        for arguments in ([*install, "--editable", "."], ["pytest", "--quiet", *asked.tests]):
            if status := subprocess.run([python, "-m", *arguments], cwd=_ROOT, env=environment, check=False).returncode:
                sys.exit(status)


if __name__ == "__main__":
    main()
