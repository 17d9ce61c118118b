"""An evaluation as files for people. Importing this imports matplotlib."""

from collections.abc import Iterator

from superexp._evaluation import plots
from superexp._evaluation.audit import audit_text
from superexp._evaluation.evaluation import Evaluation


def files_of(evaluation: Evaluation, name: str, transition: int | None = None) -> Iterator[tuple[str, bytes]]:
    """The readable vocabulary, a sample, the audit and the plots, by their places in the folder of the run `name`."""
    vocabulary, details = evaluation.vocabulary, evaluation.details
    yield "vocabulary.txt", vocabulary.listing(evaluation.uses).encode()
    yield "sample.txt", "".join("|".join(tokens) + "\n\n" for tokens in details.passages).encode()
    yield "audit.txt", audit_text(evaluation.variants, evaluation.normalizer_loss).encode()
    for unit in ("bytes", "words"):
        yield f"plots/token_{unit}.png", plots.token_lengths(name, unit, details.histograms)
    if evaluation.uses.any():
        yield "plots/rank_frequency.png", plots.rank_frequency(name, evaluation.uses, vocabulary.superword)
    if details.curve:
        yield "plots/bytes_per_token.png", plots.bytes_per_token(name, details.curve, transition)
