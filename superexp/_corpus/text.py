"""The text of a run: sources less the held-out documents, cut down to a byte budget."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import xxhash

from superexp._corpus.batches import Batch, rebatch
from superexp._corpus.heldout import Split
from superexp._corpus.parts import ALL_HELD_OUT, Part
from superexp._corpus.sampling import choose
from superexp._corpus.sources import Files, Mix, Source
from superexp._corpus.streams import Stream
from superexp._kernels.jit import Array
from superexp._kernels.strings import Strings
from superexp._runtime.cache import digest
from superexp._runtime.errors import SuperexpError


@dataclass
class CorpusStatistics:
    """What one pass over a text took."""

    documents: int = 0
    skipped: int = 0  # Null or empty.
    bytes_by_source: Counter[str] = field(default_factory=Counter)
    _digest: xxhash.xxh3_64 = field(default_factory=xxhash.xxh3_64)

    def add(self, batch: Batch, hashes: Array) -> None:
        self.documents += len(hashes)
        self.bytes_by_source[batch.source] += len(batch.documents.data)
        self._digest.update(hashes.astype("<u8").tobytes())

    @property
    def bytes(self) -> int:
        return sum(self.bytes_by_source.values())

    @property
    def fingerprint(self) -> str:
        """Of the documents and their order, however they were stored."""
        return self._digest.hexdigest()


def _parts_of_mix(mix: Mix, split: Split) -> list[Part]:
    sources, parts = mix.parts(), []
    total = sum(source.weight for source in sources.values())
    for name, source in sources.items():
        share = None if mix.max_bytes is None else int(mix.max_bytes * source.weight / total)
        max_bytes = min((size for size in (share, source.max_bytes) if size is not None), default=None)
        sample = "head" if mix.sample == "head" else source.sample
        stream = source.open(f"corpus.sources.{name}.path")
        parts.append(Part(stream, split, max_bytes, sample, name, source.weight / total))
    return parts


def _parts_of(source: Source, split: Split, setting: str, *, may_waive_split: bool) -> list[Part]:
    if isinstance(source, Mix):
        return _parts_of_mix(source, split)
    return [Part(source.open(setting), split, source.max_bytes, source.sample, may_waive_split=may_waive_split)]


class Text:
    """Batches of non-empty documents, the same on every pass."""

    def __init__(
        self, parts: list[Part], seed: int, setting: str, source: Source | None, subsample: int | None = None
    ) -> None:
        self._parts, self._seed, self._source = parts, seed, source
        self._subsample = subsample  # In bytes: a uniform sample of what the parts' own budgets leave.
        self._balanced = isinstance(source, Mix) and source.max_bytes is None
        self.setting = setting
        self._statistics: CorpusStatistics | None = None

    @classmethod
    def of_stream(cls, stream: Stream, seed: int) -> "Text":
        return cls([Part(stream)], seed, "texts", None)

    @classmethod
    def of_source(cls, source: Source, split: Split, seed: int, setting: str = "corpus.path") -> "Text":
        parts = _parts_of(source, split, setting, may_waive_split=True)
        return cls(parts, seed, "corpus.sources" if isinstance(source, Mix) else setting, source)

    def variant(self, other: object, budget: int | None, setting: str) -> "Text":
        """Other text under the same held-out split, or a uniform sample of this one, or both."""
        if other is None:
            return self if budget is None else Text(self._parts, self._seed, setting, self._source, budget)
        source = (self._source or Files(path=".")).beside(other)
        parts = _parts_of(source, self._parts[0].split, setting, may_waive_split=False)
        return Text(parts, self._seed, setting, source, budget)

    def __iter__(self) -> Iterator[Strings]:
        return rebatch(self._taken())

    @property
    def statistics(self) -> CorpusStatistics:
        if self._statistics is None:
            for _ in self._taken():
                pass
        assert self._statistics is not None
        return self._statistics

    def heldout(self) -> Strings:
        """The documents to evaluate on. A mix's sources share the bytes by their weights."""
        return Strings.of([document for part in self._parts for document in part.heldout().to_bytes()])

    @property
    def size_hint(self) -> int | None:
        sizes = [size for part in self._parts if (size := part.size_hint) is not None]
        if len(sizes) < len(self._parts):
            return self._subsample
        return min(sum(sizes), self._subsample or sum(sizes))

    @cached_property
    def identity(self) -> str | None:
        """Equal only for equal text. None if there is no telling without reading it."""
        streams = [part.stream.identity for part in self._parts]
        shares = [(p.weight, p.max_bytes, p.sample, p.split.fraction, p.may_waive_split) for p in self._parts]
        sampling = (self._seed, self._balanced, self._subsample) if self._is_sampled else None
        return digest(streams, shares, sampling) if all(streams) else None

    @property
    def _is_sampled(self) -> bool:
        """Whether the documents must be listed before any is taken, unlike all of a source or its head."""
        part = self._parts[0]
        return bool(self._subsample or part.name or (part.max_bytes and part.sample == "uniform"))

    @cached_property
    def _choices(self) -> list[Array]:
        return choose(self._parts, self._seed, balanced=self._balanced, subsample=self._subsample)

    def _taken(self) -> Iterator[Strings]:
        statistics = CorpusStatistics()
        for number, part in enumerate(self._parts):
            choice = self._choices[number] if self._is_sampled else None
            for (documents, source), hashes, training, in_reach in part.sift():
                taken = training & in_reach
                if choice is not None:
                    taken[training], choice = np.split(choice, [np.count_nonzero(training)])
                statistics.skipped += int(np.count_nonzero(in_reach & (documents.lengths == 0)))
                statistics.add(batch := Batch(documents.where(taken), source), hashes[taken])
                yield batch.documents
        if not statistics.documents:
            raise SuperexpError(f"{self._place}: {self._why_empty(statistics)}")
        self._statistics = statistics

    @property
    def _place(self) -> str:
        path = getattr(self._source, "path", None)
        return f"{self.setting}={path!r}" if path and self._subsample is None else self.setting

    def _why_empty(self, statistics: CorpusStatistics) -> str:
        if any(len(part.lengths()) for part in self._parts):
            budget = "it" if self._subsample else "corpus.max_bytes"
            return f"no document fits the byte budget; raise {budget}, or set a smaller corpus.unit"
        if self._parts[0].is_all_held_out():
            return ALL_HELD_OUT
        hint = "; check the files, and corpus.column if they have columns" if self._source else ""
        return f"the corpus is empty ({statistics.skipped} null or empty texts){hint}"
