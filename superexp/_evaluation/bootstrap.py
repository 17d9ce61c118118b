"""Seeded 95% intervals for ratios of sums over documents."""

import numpy as np

from superexp._kernels.jit import Array


def ratio_interval(numerators: Array, denominators: Array) -> tuple[float, float] | None:
    """Documents are resampled in pairs of both figures. None if there are too few to tell."""
    from scipy import stats  # Half a second that a run without evaluation need not wait.

    if len(numerators) < 2:
        return None
    low, high = stats.bootstrap(
        (numerators, denominators),
        lambda above, below, axis: above.sum(axis) / np.maximum(below.sum(axis), 1),
        paired=True,
        n_resamples=2000,
        batch=200,
        method="percentile",
        rng=np.random.default_rng(0),
    ).confidence_interval
    return float(low), float(high)
