"""The texts of a run: the one that it trains on, and those that it is measured on."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
import xxhash

from superexp._corpus.batches import rebatch
from superexp._corpus.heldout import Split, text_hashes
from superexp._corpus.text import CorpusStatistics, Text
from superexp._experiment.settings import RunSettings
from superexp._kernels.strings import Strings

_AUDITED_BYTES = 20_000_000


class Texts:
    """Making one finds the files, and reads none."""

    def __init__(self, settings: RunSettings) -> None:
        source, choice, seed = settings.source, settings.evaluation, settings.recipe.seed

        def elsewhere(place: object, setting: str) -> Text:
            return Text.of_source(source.beside(place), Split(), 0, setting)  # No seed may change what is measured.

        split = Split() if choice.eval_path else Split(choice.heldout, choice.heldout_bytes, choice.heldout_window)
        self.training = Text.of_source(source, split, seed)
        self._instead = elsewhere(choice.eval_path, "corpus.eval_path") if choice.eval_path else None
        self.sets = {name: elsewhere(place, f"corpus.eval_sets.{name}") for name, place in choice.eval_sets.items()}

    @property
    def identities(self) -> list[str | None]:
        return [text.identity for text in (self.training, self._instead, *self.sets.values()) if text]

    def check_evaluation(self) -> None:
        """Read the start of each evaluation text, so that a wrong column is not found only after training."""
        for text in filter(None, (self._instead, *self.sets.values())):
            next(iter(text))

    @cached_property
    def evaluation(self) -> Iterable[Strings]:
        """It may be read many times, and is false if there is nothing to evaluate on."""
        return self._instead or list(rebatch([self.training.heldout()]))

    @property
    def evaluation_fingerprint(self) -> str:
        if self._instead:
            return self._instead.statistics.fingerprint
        return xxhash.xxh3_64_hexdigest(
            b"".join(text_hashes(batch).astype("<u8").tobytes() for batch in self.evaluation)
        )

    def training_sample(self) -> Iterator[Strings]:
        """Every so-many-th document, to keep an audit of a large corpus quick."""
        step, seen = 1 + self.training.statistics.bytes // _AUDITED_BYTES, 0
        for documents in self.training:
            yield documents.take(np.arange(-seen % step, len(documents), step))
            seen += len(documents)


def bytes_by_source(statistics: CorpusStatistics) -> dict[str, int]:
    """Files go by their place under the folder that they share."""
    paths = {source: Path(source).absolute() for source in statistics.bytes_by_source}
    shared = os.path.commonpath([path.parent for path in paths.values()])
    return {str(path.relative_to(shared)): statistics.bytes_by_source[source] for source, path in paths.items()}
