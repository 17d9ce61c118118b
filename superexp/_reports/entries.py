"""Runs become entries: one for all seeds of the same settings, named by what sets it apart from the others."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import NamedTuple

import numpy as np

from superexp._evaluation.bootstrap import ratio_interval
from superexp._evaluation.details import Details
from superexp._tracking.record import Record


class Gain(NamedTuple):
    """In bytes per token, as a share of another entry's, with its 95% interval."""

    share: float
    low: float | None
    high: float | None


@dataclass(frozen=True, eq=False)
class Entry:
    records: list[Record]
    variant: dict[str, str]  # The settings in which it differs from other entries.
    text: str  # Equal for equal evaluation text, and empty for none.

    @property
    def params(self) -> dict[str, str]:
        return self.records[0].params

    @property
    def details(self) -> Details:
        return self.records[0].details

    @property
    def size(self) -> int:
        return int(self.records[0].metrics["vocab_size"])

    @property
    def stopped_short(self) -> bool:
        return self.size < int(self.params.get("vocab", 0))

    def label(self, without: str = "") -> str:
        shown = {key: value for key, value in self.variant.items() if key != without and value != "null"}
        return " ".join(
            [self.params["algo"], *(f"{key.split('.', 1)[-1]}={_clipped(value)}" for key, value in shown.items())]
        )

    def _values(self, metric: str) -> list[float]:
        return [record.metrics[metric] for record in self.records if metric in record.metrics]

    def mean(self, metric: str) -> float | None:
        return fmean(values) if (values := self._values(metric)) else None

    def deviation(self, metric: str) -> float | None:
        return stdev(values) if len(values := self._values(metric)) > 1 else None

    def tag(self, name: str) -> set[str]:
        return {record.tags[name] for record in self.records if name in record.tags}

    def alike(self, other: "Entry") -> bool:
        return bool(self.text) and (self.text, self.size) == (other.text, other.size)

    def gain_over(self, other: "Entry | None") -> Gain | None:
        """Documents are resampled in pairs. A document's tokens are their mean over the seeds."""
        if other is None or other is self or not self.alike(other):
            return None
        if not (ours := self.mean("eval_tokens")) or not (theirs := other.mean("eval_tokens")):
            return None
        tokens = [[record.details.document_tokens for record in entry.records] for entry in (other, self)]
        interval = ratio_interval(*(np.mean(rows, axis=0) for rows in tokens)) if all(map(all, tokens)) else None
        return Gain(theirs / ours - 1, *((interval[0] - 1, interval[1] - 1) if interval else (None, None)))


def _clipped(value: str) -> str:
    return value if len(value) <= 40 else f"{value[:16]}…{value[-23:]}"


def _variants(records: Sequence[Record]) -> list[dict[str, str]]:
    """A group's own settings are compared only among the runs that chose the same option from it."""

    def scope(record: Record, key: str) -> tuple[str, str | None]:
        return key, record.params.get(key.partition(".")[0]) if "." in key else None

    values = defaultdict(set)
    for record in records:
        for key, value in record.params.items():
            values[scope(record, key)].add(value)
    return [
        {
            key: value
            for key, value in sorted(record.params.items())
            if key == "algo.name" or (key not in ("algo", "vocab", "seed") and len(values[scope(record, key)]) > 1)
        }
        for record in records
    ]


def entries_of(records: Sequence[Record]) -> list[Entry]:
    """In the order of their first runs. TextStatistics texts are called A, B and so on."""
    fingerprints = dict.fromkeys(filter(None, (record.tags.get("eval_fingerprint") for record in records)))
    letters = {fingerprint: chr(ord("A") + k % 26) * (1 + k // 26) for k, fingerprint in enumerate(fingerprints)}
    entries: list[Entry] = []
    newest: dict[object, Entry] = {}
    for record, variant in zip(records, _variants(records), strict=True):
        text = letters.get(record.tags.get("eval_fingerprint", ""), "")
        key = tuple(sorted((record.params | {"seed": ""}).items())), text, record.metrics["vocab_size"]
        if key not in newest or any(
            other.params.get("seed") == record.params.get("seed") for other in newest[key].records
        ):
            entries.append(Entry([], variant, text))
            newest[key] = entries[-1]
        newest[key].records.append(record)
    return entries
