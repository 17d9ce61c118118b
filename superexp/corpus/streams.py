"""Documents that can be read any number of times."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from typing_extensions import override

from superexp.corpus.batches import Batch, batches_of
from superexp.corpus.files import Found, Snapshot
from superexp.corpus.readers.containers import File, compression_of, naming_faults
from superexp.corpus.readers.formats import read_file
from superexp.corpus.readers.reading import Reading
from superexp.corpus.readers.skipped import LeftOut
from superexp.engine.strings import Strings
from superexp.runtime.cache import digest
from superexp.runtime.spool import Spool

_BYTES_A_BATCH = 1000  # Of Python's own objects.


class Stream(ABC):
    """All the documents of one source, the same on every pass."""

    name = "texts"  # As warnings call it.
    reading: Reading | None = None  # None for a program's own texts.
    notices: tuple[str, ...] = ()  # About files that are known to be left out before any is read.
    size_hint: int | None = None  # In bytes, for progress bars.
    remote = False  # Too large, perhaps, ever to be read to its end.
    threads = 1  # So many may parse it.
    room = 0  # If its text takes no more bytes, a pass may keep it in memory.

    @abstractmethod
    def read(self) -> tuple[Iterator[Batch], LeftOut]:
        """Begin a pass. What it leaves out is noted as the batches are taken."""

    def __iter__(self) -> Iterator[Batch]:
        return self.read()[0]

    @property
    def identity(self) -> str | None:
        """Equal only for equal documents. None if there is no telling."""
        return None


class FileStream(Stream):
    """Files on disk, which are read again on each pass until one has `room` to keep their text."""

    reading: Reading

    def __init__(self, name: str, found: Found, reading: Reading) -> None:
        self.name, self.reading, self.notices = name, reading, found.notices
        self.snapshot = Snapshot(found.files)
        self._kept: tuple[list[Batch], LeftOut] | None = None
        if not any(compression_of(file) or reading.kind_of(file) in (".parquet", ".zip") for file in found.files):
            self.size_hint = sum(file.stat().st_size for file in found.files)

    @override
    def read(self) -> tuple[Iterator[Batch], LeftOut]:
        if self._kept:
            self.snapshot.check(self.snapshot.files)
            return iter(self._kept[0]), self._kept[1]
        left_out = LeftOut()
        return self._read_all(left_out), left_out

    def _read_all(self, left_out: LeftOut) -> Iterator[Batch]:
        batches: list[Batch] = []
        room = self.room if self.room > (self.size_hint or 0) else -1
        for path in self.snapshot.files:
            for batch in self.read_one(path, left_out):
                room -= batch.documents.data.nbytes + batch.documents.offsets.nbytes + _BYTES_A_BATCH
                if room < 0:
                    batches.clear()
                elif self.size_hint:
                    batches.append(batch)
                else:  # It may be a view of a whole unpacked table, whose other columns have no bound.
                    data, offsets = batch.documents.data.copy(), batch.documents.offsets.copy()
                    batches.append(Batch(Strings(data, offsets), batch.source))
                yield batch
        if room >= 0:
            self._kept = batches, left_out

    def read_one(self, path: Path, left_out: LeftOut) -> Iterator[Batch]:
        """The batches of one of the files."""
        with naming_faults(path), path.open("rb") as stream:
            file = File(str(path), stream, can_seek=True, threads=self.threads)
            for documents in read_file(file, self.reading, left_out):
                self.snapshot.check([path])
                yield Batch(documents, str(path))
        self.snapshot.check([path])

    @property
    @override
    def identity(self) -> str:
        return digest(self.snapshot.digest, self.reading.model_dump(include=set(Reading.model_fields)))


class SpooledStream(Stream):
    """Reads its batches once, and keeps them in a temporary file for the next time."""

    remote = True

    def __init__(
        self,
        batches: Iterator[Strings],
        name: str,
        identify: Callable[[], str | None] = lambda: None,
        left_out: LeftOut | None = None,
    ) -> None:
        self._batches, self.name, self._identify = batches, name, identify
        self._left_out = left_out or LeftOut()
        self._spool = Spool()
        self._fault: BaseException | None = None

    def _keep_another(self) -> bool:
        # A generator that has raised looks finished, and a later pass would take part of the text for all of it.
        if self._fault:
            raise self._fault
        try:
            if (documents := next(self._batches, None)) is not None:
                self._spool.append(documents.data)
                self._spool.append(documents.offsets)
        except BaseException as fault:
            self._fault = fault
            raise
        return documents is not None

    def _from_the_start(self) -> Iterator[Batch]:
        number = 0
        while number < len(self._spool) or self._keep_another():
            yield Batch(Strings(self._spool[number], self._spool[number + 1]), self.name)
            number += 2

    @override
    def read(self) -> tuple[Iterator[Batch], LeftOut]:
        return self._from_the_start(), self._left_out

    @property
    @override
    def identity(self) -> str | None:
        return self._identify()


class ListStream(Stream):
    """A program's list of texts."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = texts

    @override
    def read(self) -> tuple[Iterator[Batch], LeftOut]:
        return (Batch(documents, self.name) for documents in batches_of(self._texts)), LeftOut()
