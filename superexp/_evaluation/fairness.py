"""What the same content costs in each language. Bytes per token would flatter scripts with long characters."""

from collections.abc import Mapping

import numpy as np

from superexp._runtime.errors import SuperexpError, warn


def check_parallel(documents: Mapping[str, int], reference: str) -> None:
    """Warn of evaluation sets, given with their numbers of documents, that cannot be translations of the reference."""
    if odd := [f"{name} has {count:,}" for name, count in documents.items() if count != documents[reference]]:
        warn(
            f"relative_tokens holds only for parallel texts, but {reference} has {documents[reference]:,} documents "
            f"and {', '.join(odd)}"
        )


def fairness_metrics(tokens: Mapping[str, float], reference: str) -> dict[str, float]:
    """From the tokens of each parallel text: each one's multiple of the reference's, and their Gini coefficient.

    The coefficient is half the mean difference between two languages drawn at random, over the mean. It is 0 if all
    cost the same.
    """
    if not tokens[reference]:
        raise SuperexpError(f"corpus.reference_language={reference!r}: that text encodes to no tokens")
    costs = np.array(list(tokens.values())) / tokens[reference]
    metrics = {f"{name}/relative_tokens": cost for name, cost in zip(tokens, costs.tolist(), strict=True)}
    return metrics | {"relative_tokens_gini": float(np.abs(costs[:, None] - costs).mean() / (2 * costs.mean()))}
