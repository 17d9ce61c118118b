"""The text of a run: its sources, less what is held out or evaluated on, cut down to a byte budget."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import add
from pathlib import Path
from typing import NamedTuple

import numpy as np

from superexp.corpus.batches import batches_of, rebatch
from superexp.corpus.extents import cut_up
from superexp.corpus.heldout import Exclusion, HeldOut, Split
from superexp.corpus.sampling import CorpusStatistics, Part, choose
from superexp.corpus.slices import FlaggedBatch, Slice, SliceSummary, eligible_lengths
from superexp.corpus.sources import Files, Mix, Source
from superexp.corpus.streams import FileStream, ListStream, SpooledStream
from superexp.engine.jit import Array
from superexp.engine.strings import Strings
from superexp.runtime.cache import digest
from superexp.runtime.errors import SuperexpError

# Applies a function to slices and gives the results in order, as the built-in `map` does.
MapSlices = Callable[[Callable[[Slice], Array], list[Slice]], Iterable[Array]]
# Large slices repeat fewer pieces in their counts, but even a small text must spread over a cluster's workers.
_SMALLEST_SLICE, LARGEST_SLICE, _FEWEST_SLICES = 1 << 16, 1 << 26, 16


class Weights(NamedTuple):
    """How many times each training document counts. Those of one source count alike."""

    ends: tuple[int, ...] = ()  # The number of the first document after each source.
    by_source: tuple[int, ...] = (1,)
    mean: float = 1  # What an average byte counts.

    @property
    def least(self) -> int:
        """What one occurrence counts in the source that counts least."""
        return min(self.by_source)

    def at(self, document: int) -> int:
        """The weight of the document with this number."""
        return self.by_source[bisect_right(self.ends[:-1], document)]


def _parts_of(source: Source, split: Split, setting: str, *, may_waive_split: bool) -> list[Part]:
    if not isinstance(source, Mix):
        return [Part(source.open(setting), split, source.max_bytes, source.sample, may_waive_split=may_waive_split)]
    members, parts = source.parts(), []
    total = sum(member.weight for member in members.values())
    for name, member in members.items():
        stream, share = member.open(f"corpus.sources.{name}.path"), source.max_bytes
        if share and (source.has_weights or stream.remote):  # No more than its share of a dataset is downloaded.
            share = int(share * member.weight / total)
        max_bytes = min((size for size in (share, member.max_bytes) if size is not None), default=None)
        sample = "head" if source.sample == "head" else member.sample
        parts.append(Part(stream, split, max_bytes, sample, name, member.weight / total))
    return parts


def _training_documents(batches: Iterable[FlaggedBatch]) -> Iterator[Strings]:
    return rebatch(batch.documents.where(batch.training) for batch in batches)


@dataclass(eq=False, repr=False)
class Text:
    """Iterating it gives the training documents in batches: none empty, and the same on every pass."""

    source: Source | None  # None for a program's own texts.
    setting: str  # What messages call it.
    _parts: list[Part]
    _seed: int
    _subsample: int | None = None  # In bytes: a uniform sample of what the parts' own budgets leave.
    _weights: Mapping[str, int] = field(default_factory=dict)
    _choices: list[Array] | None = None
    _statistics: CorpusStatistics | None = None

    @classmethod
    def of_texts(cls, texts: Iterable[str], seed: int = 0, setting: str = "texts") -> "Text":
        """All of a program's own texts. Only a list or a tuple is trusted to give the same ones twice."""
        stream = ListStream(texts) if isinstance(texts, list | tuple) else SpooledStream(batches_of(texts), "texts")
        return cls(None, setting, [Part(stream)], seed)

    @classmethod
    def of_source(cls, source: Source, split: Split, seed: int, setting: str = "corpus.path") -> "Text":
        """Find the source's files, and read none yet. `seed` draws samples, and messages call the source `setting`."""
        parts = _parts_of(source, split, setting, may_waive_split=True)
        return cls(source, "corpus.sources" if isinstance(source, Mix) else setting, parts, seed)

    def as_texts(self, seed: int) -> "Text":
        """What `of_texts` makes of its documents. All of some uncompressed files is read again, instead of copied."""
        part, split = self._parts[0], self._parts[0].split
        leaves_out = split.fraction or (split.exclusion and split.exclusion.texts())
        is_all = not (self._is_sampled or part.max_bytes or leaves_out)
        stream = part.stream if is_all and part.stream.size_hint else SpooledStream(iter(self), "texts")
        return Text(None, "texts", [Part(stream)], seed)

    @contextmanager
    def parsed_on(self, threads: int, room: int) -> Iterator[None]:
        """Let a pass use so many threads, and keep a text that fits the `room` in memory for the next.

        Threads read ahead, so none are used where the pass ends with a source's head.
        """
        streams = [part.stream for part in self._parts if part.head_bytes == math.inf]
        try:
            for stream in streams:
                stream.threads, stream.room = threads, room // len(streams)
            yield
        finally:
            for stream in streams:
                stream.threads, stream.room = 1, 0

    def variant(self, other: object, budget: int | None, setting: str) -> "Text":
        """Other text under the same held-out split, or a uniform sample of this one, or both."""
        if other is None:
            return Text(self.source, setting, self._parts, self._seed, budget, self._weights) if budget else self
        source, split = self._beside(other), self._parts[0].split
        if (ours := split.exclusion) and split.fraction:  # It may hold near copies of the documents held out of this.
            exclusion = Exclusion(
                lambda: [*ours.texts(), self.heldout().by_source.values()],
                lambda: [self.identity, self._parts[0].split.max_bytes, self._parts[0].split.window or 0],
            )
            split = replace(split, exclusion=exclusion)
        parts = _parts_of(source, split, setting, may_waive_split=False)
        return Text(source, setting, parts, self._seed, budget).weighted(self._weights)

    def _beside(self, other: object) -> Source:
        return (self.source or Files(path=".")).beside(other)

    def elsewhere(self, place: object, setting: str) -> "Text":
        """All the text at another place, read as this one is."""
        return Text.of_source(self._beside(place), Split(), 0, setting)

    @property
    def sources(self) -> list[str]:
        """The names of a mix's sources. Empty if this is no mix."""
        return [part.name for part in self._parts if part.name]

    def weighted(self, weights: Mapping[str, int]) -> "Text":
        """The same text, in which each source counts so many times. Only a mix of these sources takes them."""
        return replace(self, _weights=weights) if self.sources and weights.keys() >= set(self.sources) else self

    @property
    def weights(self) -> Weights:
        """Of the documents, in the order that they are read."""
        if not self._weights:
            return Weights()
        ends = np.cumsum([np.count_nonzero(np.asarray(choice)) for choice in self._sample()])
        sizes = self.statistics.bytes_by_source
        mean = sum(self._weights[name] * size for name, size in sizes.items()) / sizes.total()
        return Weights(tuple(ends.tolist()), tuple(self._weights[name] for name in self.sources), mean)

    def __iter__(self) -> Iterator[Strings]:
        if self._weights:  # Then no batch holds two sources.
            return (batch for name in self.sources for batch in self.of_one_source(name))
        return _training_documents(self._pass())

    def of_one_source(self, name: str) -> Iterator[Strings]:
        """The training documents of one source of a mix."""
        number = self.sources.index(name)
        return _training_documents(self._parts[number].batches(choice=self._sample()[number]))

    def unsampled(self) -> Iterator[Strings]:
        """The training documents before any budget, as far as a pass for both sides of the split reads them."""
        return rebatch(batch.documents.where(batch.eligible) for part in self._parts for batch in part.batches("both"))

    @property
    def statistics(self) -> CorpusStatistics:
        """The training documents, counted. It costs a pass, unless one has been made."""
        if self._statistics is None:
            for _ in self._pass():
                pass
        assert self._statistics is not None
        return self._statistics

    def heldout(self) -> HeldOut:
        """The held-out documents to evaluate on."""
        found = {part.name: part.heldout() for part in self._parts}
        by_size = not (self._keeps_weights or any(part.max_bytes for part in self._parts))
        weights = None if by_size else [part.weight for part in self._parts]
        by_source = {name: lowest.documents() for name, lowest in found.items()}
        return HeldOut(by_source, weights, min(lowest.ceiling for lowest in found.values()))

    def slices(self, map_slices: MapSlices = map, *, numbered: bool = False, size: int | None = None) -> list[Slice]:
        """Slices whose documents in order are this text's. Files are cut to about `size` bytes; a dataset stays whole.

        A budget or a mix needs the length of every document first, and so does `numbered`, which asks for each slice's
        `first_document`. `map_slices` makes that pass, on other machines if it likes.
        """
        size = size or min(max((self.bytes_on_disk or 0) // _FEWEST_SLICES, _SMALLEST_SLICE), LARGEST_SLICE)
        slices = [
            part.slice(stream, number)
            for number, part in enumerate(self._parts)
            for stream in (cut_up(part.stream, size) if isinstance(part.stream, FileStream) else [part.stream])
        ]
        for number, slice_ in enumerate(slices):
            slice_.number, slice_.total = number, len(slices)
        if numbered or self._is_sampled or (self._parts[0].max_bytes and len(slices) > 1):
            self._share_out(slices, list(map_slices(Slice.lengths, slices)))
        return slices

    def _share_out(self, slices: list[Slice], lengths: list[Array]) -> None:
        """Give each slice its share of the budget, from the lengths of all slices' documents."""
        by_part = [[s.number for s in slices if s.part == number] for number in range(len(self._parts))]
        choices = self._choose(lambda: [np.concatenate([lengths[n] for n in numbers]) for numbers in by_part])
        documents = 0
        for part, numbers, choice in zip(self._parts, by_part, choices, strict=True):
            head_bytes = part.head_bytes
            for number in numbers:
                slice_, sizes = slices[number], lengths[number]
                slice_.head_bytes, slice_.first_document = head_bytes, documents
                if choice is not None:
                    slice_.choice, choice = np.split(choice, [len(sizes)])
                documents += int(np.sum(np.cumsum(sizes) <= head_bytes if slice_.choice is None else slice_.choice))
                head_bytes -= int(sizes.sum())

    def adopt(self, summaries: Iterable[SliceSummary]) -> None:
        """Take the summaries of all slices, in order, in place of a pass: `statistics` and `heldout` then cost none."""
        statistics = CorpusStatistics()

        def counted(summary: SliceSummary) -> SliceSummary:
            rest = replace(summary)
            statistics.take_from(rest)
            return rest

        whole = reduce(add, map(counted, summaries))
        if whole.numbers != range(whole.total):
            raise ValueError("a text needs the summaries of all its slices")
        for number, part in enumerate(self._parts):
            part.adopt(whole.left_out[number], whole.evaluated[number])
        self._keep(statistics)

    @property
    def bytes_on_disk(self) -> int | None:
        """The size of all its files, whatever the budget. None unless it is all files."""
        all_files = all(isinstance(part.stream, FileStream) for part in self._parts)
        return sum(file.stat().st_size for file in self.files) if all_files else None

    @property
    def files(self) -> list[Path]:
        """Those that it is read from, without a streamed dataset's."""
        streams = [part.stream for part in self._parts if isinstance(part.stream, FileStream)]
        return [file for stream in streams for file in stream.snapshot.files]

    @property
    def size_hint(self) -> int | None:
        """About how many bytes a pass gives, for progress bars."""
        sizes = [part.size_hint for part in self._parts]
        whole = None if None in sizes else sum(filter(None, sizes))
        return min(filter(None, [whole, self._subsample, self._budget_of_mix]), default=None)

    @cached_property
    def identity(self) -> str | None:
        """Equal only for equal text. None if there is no telling without reading it."""
        exclusion = self._parts[0].split.exclusion
        read = [*(part.stream.identity for part in self._parts), *(exclusion.identify() if exclusion else ())]
        shares = [(p.weight, p.max_bytes, p.sample, p.split.fraction, p.may_waive_split) for p in self._parts]
        sampling = (self._seed, self._keeps_weights, self._budget_of_mix, self._subsample) if self._is_sampled else None
        weights = [self._weights[name] for name in self.sources] if self._weights else []
        return None if None in read else digest(read, shares, sampling, *weights)

    @property
    def _keeps_weights(self) -> bool:
        return isinstance(self.source, Mix) and self.source.has_weights

    @property
    def _budget_of_mix(self) -> int | None:
        return self.source.max_bytes if isinstance(self.source, Mix) else None

    @property
    def _is_sampled(self) -> bool:
        """Whether the documents must be listed before any is taken, unlike all of a source or its head."""
        part = self._parts[0]
        return bool(self._subsample or part.name or (part.max_bytes and part.sample == "uniform"))

    def _choose(self, lengths: Callable[[], list[Array]]) -> list[Array] | list[None]:
        """For each part, which of its eligible documents the sample takes; or None, to take all of its head."""
        if not self._is_sampled:
            return [None] * len(self._parts)
        if self._choices is None:
            self._choices = choose(
                self._parts,
                lengths(),
                self._seed,
                self._budget_of_mix,
                keep_weights=self._keeps_weights,
                subsample=self._subsample,
            )
        return self._choices

    def _sample(self) -> list[Array] | list[None]:
        return self._choose(lambda: [eligible_lengths(part.batches()) for part in self._parts])

    def _pass(self) -> Iterator[FlaggedBatch]:
        statistics = CorpusStatistics()
        for part, choice in zip(self._parts, self._sample(), strict=True):
            yield from part.batches("training", choice, statistics)
        self._keep(statistics)

    def _keep(self, statistics: CorpusStatistics) -> None:
        if not statistics.documents:
            path = None if self._subsample else getattr(self.source, "path", None)
            budget = "it" if self._subsample else "corpus.max_bytes"
            cause = self._parts[0].why_empty()
            cause = cause or f"no document fits the byte budget; raise {budget}, or set a smaller corpus.unit"
            raise SuperexpError(f"{self.setting}={path!r}: {cause}" if path else f"{self.setting}: {cause}")
        self._statistics = statistics
