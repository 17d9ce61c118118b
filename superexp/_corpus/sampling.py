"""Which documents fit a byte budget. A choice has one flag for each of a part's training documents."""

from collections.abc import Sequence

import numpy as np

from superexp._corpus.parts import ALL_HELD_OUT, Part
from superexp._kernels.jit import Array
from superexp._runtime.errors import SuperexpError, warn
from superexp._runtime.memory import format_bytes


def _uniform(lengths: Array, budget: int, seed: list[int]) -> Array:
    """The first documents of a random order that fit, passing over any that would not fit alone."""
    order = np.argsort(np.random.PCG64(seed).random_raw(len(lengths)), kind="stable")
    order = order[lengths[order] <= budget]
    chosen = np.zeros(len(lengths), bool)
    chosen[order[np.cumsum(lengths[order]) <= budget]] = True
    return chosen


def _budgets(parts: Sequence[Part], supplies: list[int], balanced: bool) -> list[int]:
    budgets = [
        supply if part.max_bytes is None else part.max_bytes for part, supply in zip(parts, supplies, strict=True)
    ]
    if not balanced:
        return budgets
    # The largest mix that keeps the weights and repeats nothing.
    total = min(min(*sizes) / part.weight for part, *sizes in zip(parts, supplies, budgets, strict=True))
    return [round(total * part.weight) for part in parts]


def _nothing_to_mix(part: Part) -> SuperexpError:
    cause = ALL_HELD_OUT if part.is_all_held_out() else "has no text to train on; check its path and column"
    return SuperexpError(f"corpus.sources.{part.name}: {cause}")


def _check_share(part: Part, supply: int, budget: int, choice: Array) -> None:
    has, share = format_bytes(supply), format_bytes(budget)
    if supply < budget:
        warn(f"source {part.name!r} has {has}, less than its share of {share}; it is used once, whole")
    elif not choice.any():
        warn(f"no document of source {part.name!r} fits its share of {share}; set a smaller corpus.unit")


def choose(parts: Sequence[Part], seed: int, *, balanced: bool, subsample: int | None) -> list[Array]:
    """Each part's choice under its own budget, thinned to `subsample` bytes in all. It costs a pass over the text."""
    lengths = [part.lengths() for part in parts]
    supplies = [int(sizes.sum()) for sizes in lengths]
    for part, supply in zip(parts, supplies, strict=True):
        if part.name and not supply:
            raise _nothing_to_mix(part)
    choices = []
    for number, budget in enumerate(_budgets(parts, supplies, balanced)):
        part, sizes = parts[number], lengths[number]
        choices.append(np.cumsum(sizes) <= budget if part.sample == "head" else _uniform(sizes, budget, [seed, number]))
        if part.name and subsample is None:
            _check_share(part, supplies[number], budget, choices[-1])
    if subsample is None:
        return choices
    taken = np.concatenate(choices)
    taken[np.flatnonzero(taken)] = _uniform(np.concatenate(lengths)[taken], subsample, [seed, len(parts)])
    return np.split(taken, np.cumsum([len(choice) for choice in choices])[:-1])
