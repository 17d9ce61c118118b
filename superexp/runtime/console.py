"""The terminal: progress, warnings and errors. They go to standard error, and results to standard output."""

import errno
import os
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.text import Text
from typing_extensions import override

from superexp.runtime.errors import SuperexpError, SuperexpWarning, one_line
from superexp.runtime.memory import format_bytes
from superexp.runtime.printable import printable
from superexp.runtime.progress import Advance, Progress, Unit

out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)
_SECONDS_BETWEEN_LINES = 10
_TOKEN_STYLES = ["black on #BFE0F5", "black on #FFE0B3", "black on #C8EBCB", "black on #F3D1E6"]


def say(message: str, style: str = "") -> None:
    """Print one line to standard error."""
    err.print(printable(message), style=style)


def how_to_run(subcommand: str) -> str:
    """A subcommand as the user would type it. Whoever came by `python -m` may not have the program on the PATH."""
    by_name = Path(getattr(sys.modules["__main__"], "__file__", "")).stem == "superexp"
    return f"superexp {subcommand}" if by_name else f"python -m superexp {subcommand}"


def tokens_in_colour(tokens: list[str]) -> Text:
    """Where there are no colours, bars mark the cuts."""
    if out.no_color or out.color_system is None:
        return Text("|".join(tokens))
    return Text.assemble(*((token, _TOKEN_STYLES[place % len(_TOKEN_STYLES)]) for place, token in enumerate(tokens)))


def _amount(done: int, unit: Unit) -> str:
    return "" if not done else format_bytes(done) if unit == "bytes" else f"{done:,} {unit}"


class Bars(Progress):
    """For a terminal that one job has to itself."""

    @contextmanager
    @override
    def step(self, title: str, total: int | None, unit: Unit) -> Iterator[Advance]:
        from rich import progress  # A command without bars need not wait for it.

        columns = progress.BarColumn(), "{task.fields[amount]}", progress.TimeElapsedColumn()
        with progress.Progress(f"{title:<21}", *columns, console=err) as bar:
            task, done = bar.add_task(title, total=total, amount=""), 0

            def advance(more: int) -> None:
                nonlocal done
                done += more
                bar.update(task, completed=done, amount=_amount(done, unit))

            yield advance
            bar.update(task, total=1, completed=1)


class Lines(Progress):
    """For a log file, or for a terminal that parallel jobs share."""

    def __init__(self, prefix: str = "") -> None:
        self._prefix = prefix

    @contextmanager
    @override
    def step(self, title: str, total: int | None, unit: Unit) -> Iterator[Advance]:
        say(f"{self._prefix}{title}...")
        done, said = 0, time.monotonic()

        def advance(more: int) -> None:
            nonlocal done, said
            done += more
            if time.monotonic() - said > _SECONDS_BETWEEN_LINES:
                said = time.monotonic()
                say(
                    f"{self._prefix}{title}: {_amount(done, unit)}"
                    + (f" of about {_amount(total, unit)}" if total else "")
                )

        yield advance


@contextmanager
def warnings_shown(shown: list[str], prefix: str = "", *, printed: bool = True) -> Iterator[None]:
    """Print each of superexp's warnings once, in one line, and keep it in `shown`."""
    with warnings.catch_warnings():
        warnings.simplefilter("always", SuperexpWarning)
        others = warnings.showwarning

        def show(message: Warning | str, category: type[Warning], *place: Any, **options: Any) -> None:
            if not issubclass(category, SuperexpWarning):
                others(message, category, *place, **options)
            elif str(message) not in shown:
                shown.append(str(message))
                if printed:
                    say(f"{prefix}warning: {message}", "yellow")

        warnings.showwarning = show
        yield


def explain(error: BaseException, moved: str = "runs_dir") -> str | None:
    """One line for a fault that the user can mend. None for a fault in the code, which deserves its traceback.

    `moved` is the setting that says where the command writes.
    """
    if isinstance(error, SuperexpError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory; set corpus.max_bytes to train on a uniform sample"
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        place = f" at {error.filename}" if error.filename else ""
        return f"the disk is full{place} ({error.strerror}); free some space, or move {moved}, XDG_CACHE_HOME or TMPDIR"
    return one_line(error) if isinstance(error, OSError) else None


@contextmanager
def command(moved: str = "runs_dir") -> Iterator[None]:
    """The body of a command: warnings take one line, and so does an error, with exit status 1."""
    try:
        with warnings_shown([]):
            yield
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        os._exit(141)
    except Exception as error:
        if (message := explain(error, moved)) is None:
            raise
        say(f"error: {message}", "red")
        sys.exit(1)
