"""The figures of a report. Curves on different evaluation texts never share one."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from superexp._evaluation.plot_style import COLOURS, Plot, count_along, plain, shares_along, whole_numbers_along
from superexp._evaluation.plots import POPULATIONS, longest_shown, shares_up_to
from superexp._reports.entries import Entry

_MARKERS = "osD^v"


class Picture(NamedTuple):
    caption: str
    png: bytes


def _look(number: int) -> dict[str, Any]:
    return {
        "color": COLOURS[number % len(COLOURS)],
        "marker": _MARKERS[number // len(COLOURS) % len(_MARKERS)],
        "markersize": 5,
    }


def series(entries: list[Entry], name: Callable[[Entry], str] = Entry.label) -> dict[str, list[Entry]]:
    """Entries by name, each list from the smallest to the largest."""
    named = defaultdict(list)
    for entry in entries:
        named[name(entry)].append(entry)
    return {label: sorted(members, key=lambda entry: entry.size) for label, members in named.items()}


def _draw(axes: Any, number: int, label: str, places: list[float], members: list[Entry]) -> None:
    scores = [entry.mean("bytes_per_token") or np.nan for entry in members]
    spreads = [entry.deviation("bytes_per_token") or 0 for entry in members]
    axes.errorbar(places, scores, spreads, label=plain(label), **_look(number))


def _finish(axes: Any, xlabel: str) -> None:
    axes.set(xlabel=xlabel, ylabel="bytes per token")
    count_along(axes.xaxis)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)


def _against_size(entries: list[Entry], suffix: str) -> Picture:
    plot = Plot()
    with plot.panels(f"Bytes per token against vocabulary size{suffix}", width=9.5, fitted=True) as axes:
        for number, (label, members) in enumerate(series(entries).items()):
            _draw(axes, number, label, [entry.size for entry in members], members)
            if len(members) == 1 and (curve := members[0].details.curve):
                shown = [point for point in curve if point[0] >= curve[-1][0] / 20]
                axes.plot(*zip(*shown, strict=True), color=_look(number)["color"], linewidth=1, linestyle=":")
        if max(sizes := [entry.size for entry in entries]) >= 4 * min(sizes):
            axes.set_xscale("log")
            axes.set_xticks([min(sizes) << power for power in range((max(sizes) // min(sizes)).bit_length())])
        _finish(axes, "vocabulary size reached")
    return Picture(
        "Each marker is a trained tokenizer. A dotted line is one tokenizer cut down to smaller sizes.", plot.png
    )


def _against_transition(entries: list[Entry], suffix: str) -> Iterator[Picture]:
    staged = [entry for entry in entries if entry.mean("transition")]
    groups = series(staged, lambda entry: f"{entry.label('algo.transition')} at {entry.size:,}")
    if swept := {label: members for label, members in groups.items() if len(members) > 1}:
        plot = Plot()
        with plot.panels(f"Bytes per token against transition{suffix}", width=9.5, fitted=True) as axes:
            for number, (label, members) in enumerate(swept.items()):
                members.sort(key=lambda entry: entry.mean("transition") or 0)
                _draw(axes, number, label, [entry.mean("transition") or 0 for entry in members], members)
            _finish(axes, "transition reached")
        yield Picture("The transition is the size at which tokens may begin to cross words.", plot.png)


def _lengths(entries: list[Entry], suffix: str) -> Picture:
    plot = Plot()
    with plot.panels(f"Token lengths{suffix}", 2, 2, fitted=True) as panels:
        for row, (population, where) in zip(panels, POPULATIONS.items(), strict=True):
            for axes, unit in zip(row, ("bytes", "words"), strict=True):
                histograms = [
                    np.array(entry.details.histograms.get(f"{population}_token_{unit}", [0])) for entry in entries
                ]
                longest = longest_shown(histograms)
                for number, (entry, counts) in enumerate(zip(entries, histograms, strict=True)):
                    look = _look(number) | {"markersize": 3}
                    axes.plot(shares_up_to(counts, longest), label=plain(f"{entry.label()} at {entry.size:,}"), **look)
                axes.set(xlabel=f"{unit} in a token", ylabel="share of tokens", title=where)
                whole_numbers_along(axes.xaxis)
                shares_along(axes.yaxis)
        axes.figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2, fontsize=8)
    return Picture("The last point of each line includes all longer tokens.", plot.png)


def pictures(entries: list[Entry], shown: list[Entry], suffix: str) -> Iterator[Picture]:
    """`entries` share an evaluation text. Distributions are drawn for those `shown`."""
    if entries[0].text:
        yield _against_size(entries, suffix)
        yield from _against_transition(entries, suffix)
    yield _lengths(shown, suffix)
