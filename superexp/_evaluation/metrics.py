"""The figures that a run logs. docs/reference.md defines them. One that does not apply is left out."""

import numpy as np

from superexp._evaluation.bootstrap import ratio_interval
from superexp._evaluation.text_statistics import BYTES, CHARACTERS, TOKENS, WORDS, TextStatistics
from superexp._evaluation.vocabulary import Vocabulary
from superexp._kernels.jit import Array

Metrics = dict[str, float]
_RENYI_ALPHA = 2.5
_RATIOS = {
    "bytes_per_token": (BYTES, TOKENS),
    "chars_per_token": (CHARACTERS, TOKENS),
    "tokens_per_word": (TOKENS, WORDS),
}


def length_histograms(vocabulary: Vocabulary, population: str, weights: Array) -> dict[str, Array]:
    """Counts by length, of the tokens that are not special."""
    weights = weights * vocabulary.ordinary
    lengths = {"bytes": vocabulary.bytes, "words": vocabulary.words}
    return {
        f"{population}_token_{unit}": np.bincount(sizes, weights).astype(np.int64) for unit, sizes in lengths.items()
    }


def _length_metrics(vocabulary: Vocabulary, population: str, weights: Array) -> Metrics:
    metrics: Metrics = {}
    for name, counts in length_histograms(vocabulary, population, weights).items():
        if total := counts.sum():
            median, high = np.searchsorted(np.cumsum(counts), [0.5 * total, 0.95 * total]).tolist()
            mean = float(counts @ np.arange(len(counts)) / total)
            metrics |= {f"{name}_mean": mean, f"{name}_median": median, f"{name}_p95": high}
    return metrics | {f"{population}_superword_share": float(weights[vocabulary.superword].sum() / weights.sum())}


def vocabulary_metrics(vocabulary: Vocabulary) -> Metrics:
    """Those that need no text."""
    return {
        "vocab_size": len(vocabulary),
        **_length_metrics(vocabulary, "vocab", np.ones(len(vocabulary), np.int64)),
        "vocab_partial_superword_share": float(vocabulary.partial_superword.mean()),
    }


def _ratio(name: str, above: Array, below: Array) -> Metrics:
    if not below.sum():
        return {}
    interval = dict(zip((f"{name}_low", f"{name}_high"), ratio_interval(above, below) or (), strict=False))
    return {name: float(above.sum() / below.sum()), **interval}


def _use(uses: Array) -> Metrics:
    seen = np.sort(uses[uses > 0])[::-1]
    entropy = abs(float(np.log2(((seen / seen.sum()) ** _RENYI_ALPHA).sum()) / (1 - _RENYI_ALPHA)))
    sizes = {"renyi_efficiency": len(uses), "renyi_efficiency_seen": len(seen)}
    return {
        **{name: entropy / float(np.log2(size)) for name, size in sizes.items() if size > 1},
        "vocab_seen_share": len(seen) / len(uses),
        "seen_share_covering_99": int(1 + np.searchsorted(100 * np.cumsum(seen), 99 * seen.sum())) / len(seen),
    }


def text_metrics(vocabulary: Vocabulary, statistics: TextStatistics, *, approximate_export: bool) -> Metrics:
    """Those of one text."""
    tallies, size, tokens = statistics.tallies, statistics.total(BYTES), statistics.total(TOKENS)
    metrics: Metrics = {"eval_documents": statistics.documents, "eval_bytes": size, "eval_tokens": tokens}
    for name, (above, below) in _RATIOS.items():
        metrics |= _ratio(name, statistics.sizes[:, above], statistics.sizes[:, below])
    if statistics.bigram_bits is not None:
        metrics |= _ratio("bigram_bits_per_byte", statistics.bigram_bits, statistics.sizes[:, BYTES])
    if tokens:
        metrics |= _length_metrics(vocabulary, "emitted", statistics.uses) | _use(statistics.uses)
    if tokens and "partial_superwords" in tallies:
        metrics["emitted_partial_superword_share"] = tallies["partial_superwords"] / tokens
    if tallies["boundaries"]:
        metrics["hidden_boundary_share"] = 1 - tallies["visible_boundaries"] / tallies["boundaries"]
    if tallies["pretokens"]:
        metrics["bytes_per_pretoken"] = size / tallies["pretokens"]
    metrics["round_trip"] = tallies["round_trips"] / tallies["checked"]
    if tallies["export_checked"]:
        metrics["export_agreement"] = tallies["export_agreements"] / tallies["export_checked"]
    if approximate_export and tallies["export_tokens"]:
        metrics["export_bytes_per_token"] = tallies["export_bytes"] / tallies["export_tokens"]
    return metrics
