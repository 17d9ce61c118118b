"""The stages that algorithms are built from, run within a job's threads, memory and cache."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np

from superexp._corpus.batches import rebatch
from superexp._corpus.text import Text
from superexp._kernels.boundaries import cut_at_boundaries
from superexp._kernels.interning import Interner, distinct
from superexp._kernels.jit import Array
from superexp._kernels.merge_list import MergeList
from superexp._kernels.merger import Merger, MergeRule, bytes_needed
from superexp._kernels.strings import Strings
from superexp._kernels.symbols import (
    SEPARATOR,
    Sequences,
    drop_lone_symbols,
    expand_pieces,
    last_pieces,
    weighted_sequences,
)
from superexp._runtime import memory as _memory
from superexp._runtime.cache import Cache, digest
from superexp._runtime.parallel import ordered_map
from superexp._runtime.progress import Progress
from superexp._runtime.spool import Spool
from superexp._text.pretokenizers import PreTokenizer
from superexp._text.segments import Segmenter
from superexp._text.token_text import from_byte_level

_Result = TypeVar("_Result")


class Stage(NamedTuple):
    """A stage's title, and the setting that samples its text."""

    title: str
    remedy: str = "corpus.max_bytes"


MERGING = Stage("Merging")


@dataclass(frozen=True)
class Cutting:
    """How a text becomes pieces."""

    text: Text
    segmenter: Segmenter
    pretokenizer: PreTokenizer
    by_line: bool = False
    seams: Array | None = None  # If given, each pretoken is a stretch of pieces; if not, each text is.

    def cut(self, documents: Strings) -> tuple[Strings, Strings]:
        """The pieces, and the stretches that they make up."""
        texts = self.segmenter.segment(documents).texts
        if self.by_line:
            texts = texts.cut_at(np.flatnonzero(texts.data == ord("\n")) + 1)
        pretokens = self.pretokenizer.cut(texts)
        return (pretokens, texts) if self.seams is None else (cut_at_boundaries(pretokens, self.seams), pretokens)

    @property
    def key(self) -> str | None:
        seams = None if self.seams is None else np.packbits(self.seams).tobytes()
        settings = self.segmenter.special_tokens, self.segmenter.normalizer, self.pretokenizer, self.by_line, seams
        return self.text.identity and digest(self.text.identity, settings)


class Scan:
    """A text as its distinct pieces and their counts, and optionally their order.

    The order of a batch is three arrays: the numbers of its own distinct pieces, a stream of places among those, and
    where in that stream the stretches end.
    """

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self.pieces, self.counts = Strings(spool[-3], spool[-2]), spool[-1]

    def spelled(self, spellings: Array, starts: Array, threads: int) -> Iterator[Array]:
        """The text a batch at a time, with each piece replaced as by `spell`, less the stretches of one symbol."""
        by_piece = Strings(spellings.view(np.uint8), 4 * starts)

        def spell_batch(batch: list[Array]) -> Array:
            numbers, stream, ends = batch
            own = by_piece.take(numbers)
            cells = expand_pieces(stream, ends, own.data.view(np.int32), own.offsets // 4)
            return cells[: drop_lone_symbols(cells)]

        batches = ([self._spool[first + k] for k in range(3)] for first in range(0, len(self._spool) - 4, 3))
        return ordered_map(spell_batch, batches, threads)

    @property
    def stretches(self) -> int:
        return int(self._spool[-4][0])


def reserved_tokens(segmenter: Segmenter) -> list[bytes]:
    """Bytes that must not be learned, for tokenizer.json would take them for a special token."""
    texts = segmenter.special_tokens
    return [token for text in texts for token in (text.encode(), from_byte_level(text)) if token]


@dataclass(frozen=True)
class Resources:
    threads: int
    memory_limit: int
    progress: Progress = field(default_factory=Progress)
    cache: Cache | None = None

    def read(self, text: Text, title: str, work: Callable[[int, Strings], _Result]) -> Iterator[_Result]:
        """Apply `work` on all threads to each batch and the number of its first document."""

        def numbered() -> Iterator[tuple[int, Strings]]:
            first = 0
            for batch in text:
                yield first, batch
                first += len(batch)
                advance(len(batch.data))

        with self.progress.step(title, text.size_hint, "bytes") as advance:
            yield from ordered_map(lambda item: work(*item), numbered(), self.threads)

    def _shared(self, key: Callable[[], str | None], fill: Callable[[Spool], None]) -> Spool:
        if self.cache and (name := key()):
            return self.cache.fetch(name, fill)
        fill(spool := Spool())
        return spool

    def require(self, more: int, stage: Stage) -> None:
        _memory.require(more, self.memory_limit, stage.title, stage.remedy)

    def scan(self, cutting: Cutting, stage: Stage, *, in_order: bool) -> Scan:
        def tally(_: int, documents: Strings) -> tuple[Interner, int, list[Array]]:
            pieces, stretches = cutting.cut(documents)
            interner, stream = distinct(pieces)
            if not in_order:
                return interner, len(stretches), []
            narrow = stream.astype(np.uint16) if len(interner) <= 1 << 16 else stream
            return interner, len(stretches), [narrow, last_pieces(pieces, stretches)]

        def fill(spool: Spool) -> None:
            everything, total = Interner(1 << 16), 0
            for interner, stretches, order in self.read(cutting.text, stage.title, tally):
                self.require(everything.growth(interner.strings), stage)
                numbers = everything.add(interner.strings, interner.counts)
                total += stretches
                for array in (numbers, *order) if in_order else ():
                    spool.append(array)
            for array in (np.array([total]), everything.strings.data, everything.strings.offsets, everything.counts):
                spool.append(array)

        return Scan(self._shared(lambda: cutting.key and digest("scan", cutting.key, in_order), fill))

    def spell_pieces(self, encode: Callable[[Strings], Array], pieces: Strings) -> Array:
        parts = ordered_map(encode, rebatch([pieces], 1 << 19), self.threads)
        return np.concatenate([np.zeros(0, np.int32), *parts])

    def gather(self, blocks: Iterable[Array], cells: int, size: int, rule: MergeRule, stage: Stage) -> Sequences:
        """Unweighted stretches out of blocks of at most so many `cells` in all."""
        self.require(bytes_needed(cells, size, rule), stage)
        gathered, end = np.empty(cells + 1, np.int32), 1
        gathered[0] = SEPARATOR
        for block in blocks:
            gathered[end : end + len(block)] = block
            end += len(block)
        _memory.release_unused()
        return Sequences(gathered[:end], np.ones(1, np.int64))

    def merge(
        self,
        text: Sequences,
        start: MergeList,
        size: int,
        rule: MergeRule,
        segmenter: Segmenter,
        stage: Stage = MERGING,
    ) -> MergeList:
        merger = Merger(text, start, size, rule, reserved_tokens(segmenter), self.threads)
        with self.progress.step(stage.title, size - start.size, "tokens") as advance:
            reached = start.size
            for _ in merger:
                advance(merger.size - reached)
                reached = merger.size
        return merger.history

    def bpe(self, cutting: Cutting, size: int, rule: MergeRule, scan: Scan | None = None) -> MergeList:
        """The merge step inside pretokens, from the bytes up."""

        def fill(spool: Spool) -> None:
            counted, start = scan or self.scan(cutting, Stage("Scanning"), in_order=False), MergeList.of_bytes()
            self.require(bytes_needed(len(counted.pieces.data) + len(counted.pieces), size, rule), MERGING)
            stretches = weighted_sequences(counted.pieces, counted.counts, start.byte_ids)
            del counted
            history = self.merge(stretches, start, size, rule, cutting.segmenter)
            tokens = Strings.of(history.tokens)
            for array in (tokens.data, tokens.offsets, history.steps):
                spool.append(array)

        data, offsets, steps = self._shared(lambda: cutting.key and digest("bpe", cutting.key, size, rule), fill)
        return MergeList(Strings(data, offsets).to_bytes(), steps.reshape(-1, 5).copy(), 256)
