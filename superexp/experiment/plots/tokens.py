"""Plots of what tokenizers hold and emit: the lengths of tokens and chunks, their counts, and compression by size."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes

from superexp.algorithms.training.chunks import ChunkLengths
from superexp.engine.jit import Array
from superexp.engine.strings import padded
from superexp.experiment.plots.frame import COLOURS, Look, Plot, count_along, plain

POPULATIONS = {"vocab": "in the vocabulary", "emitted": "emitted on the evaluation text"}
_LONGEST_TOKEN_SHOWN = 64


class Lengths(NamedTuple):
    """Some tokens, counted by their length in each unit, which is bytes or words."""

    label: str
    look: Look
    counts: Mapping[str, Sequence[int]]


def _usual_length(histograms: list[Array]) -> int:
    """One that 99% do not exceed. A few very long ones would squeeze the rest into a corner."""
    return max(4, *(int(np.searchsorted(np.cumsum(counts), 0.99 * counts.sum())) for counts in histograms))


def _shares_by_length(axes: Axes, length: str, share: str) -> None:
    axes.set(xlabel=length, ylabel=share)
    axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))


def token_lengths(title: str, lines: Sequence[Lengths]) -> Plot:
    """The share of tokens that has each length, in a panel for each unit."""
    plot, units = Plot(title), list(lines[0].counts)
    with plot.axes(len(units)) as panels:
        for axes, unit in zip(np.atleast_1d(panels), units, strict=True):
            histograms = [np.array(line.counts[unit] or [0]) for line in lines]
            last = min(_usual_length(histograms), _LONGEST_TOKEN_SHOWN)
            for line, counts in zip(lines, histograms, strict=True):
                shown = np.append(padded(counts, last)[:last], counts[last:].sum())
                axes.plot(shown / max(1, counts.sum()), label=plain(line.label), markersize=3, **line.look)
            _shares_by_length(axes, f"{unit} in a token (the last point: {last} or more)", "share of tokens")
    return plot


def chunk_lengths(name: str, lengths: ChunkLengths) -> Plot:
    """The lengths of random chunks, as configured and as drawn."""
    plot, longest = Plot(f"Chunk lengths: {name}"), _usual_length([lengths.configured, lengths.drawn]) + 2
    places = np.arange(longest + 1)
    with plot.axes() as axes:
        if total := int(lengths.drawn.sum()):
            drawn, edges = padded(lengths.drawn, longest + 1)[places] / total, np.arange(longest + 2) - 0.5
            axes.stairs(drawn, edges, fill=True, color=COLOURS[5], label=f"drawn ({total:,} chunks)")
        configured = padded(lengths.configured, longest + 1)[places]
        possible = configured > 0
        axes.plot(places[possible], configured[possible], "o", color="black", markersize=4, label="configured")
        if lengths.gaussian:
            (mean, std), fine = lengths.gaussian, np.linspace(0, longest, 400)
            density = np.exp(-(((fine - mean) / std) ** 2) / 2) / (std * np.sqrt(2 * np.pi))
            axes.plot(fine, density, color=COLOURS[1], label=f"Gaussian, mean {mean:g}, std {std:g}")
        axes.set_ylim(0, 1.3 * configured.max() or 1)
        _shares_by_length(axes, f"{lengths.unit} in a chunk", "share of chunks")
    return plot


def rank_frequency(name: str, counts: Array, superword: Array) -> Plot:
    """How often tokens were emitted, against their rank: all of them, and the superwords."""
    plot = Plot(f"Rank against frequency: {name}")
    with plot.axes() as axes:
        for colour, kind, some in ((COLOURS[0], "all tokens", counts), (COLOURS[1], "superwords", counts[superword])):
            seen = np.sort(some[some > 0])[::-1]
            if len(seen):
                label, marker = f"{kind} ({len(seen):,} of {len(some):,} seen)", "." if len(seen) < 50 else ""
                axes.plot(np.arange(1, len(seen) + 1), seen, color=colour, label=label, marker=marker)
        axes.set(xscale="log", yscale="log", xlabel="rank", ylabel="count in the evaluation text")
        count_along(axes.xaxis)
        count_along(axes.yaxis)
    return plot


def bytes_per_token(name: str, curve: list[tuple[int, float]], transition: int | None) -> Plot:
    """Compression when the tokenizer is cut down to its first tokens."""
    plot = Plot(f"Compression of this tokenizer, cut down: {name}")
    with plot.axes() as axes:
        size, last = curve[-1]
        axes.plot(*zip(*curve, strict=True), color=COLOURS[0], marker=".", label=f"{last:.3f} at {size:,} tokens")
        if transition is not None:
            axes.axvline(transition, color=COLOURS[1], linestyle="--", label=f"transition at {transition:,}")
        axes.set(xlabel="tokens kept (training to a smaller size may give more)", ylabel="bytes per token")
        count_along(axes.xaxis)
    return plot
