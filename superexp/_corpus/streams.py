"""Documents that can be read any number of times."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from superexp._corpus.batches import Batch, batches_of
from superexp._corpus.files import Snapshot, read_file
from superexp._corpus.reading import COMPRESSIONS, Reading
from superexp._kernels.strings import Strings
from superexp._runtime.cache import digest
from superexp._runtime.spool import Spool


class Stream(ABC):
    size_hint: int | None = None  # In bytes, for progress bars.
    remote = False  # Too large, perhaps, ever to be read to its end.

    @abstractmethod
    def __iter__(self) -> Iterator[Batch]: ...

    @property
    def identity(self) -> str | None:
        """Equal only for equal documents. None if there is no telling."""
        return None


class FileStream(Stream):
    def __init__(self, files: list[Path], reading: Reading) -> None:
        self._snapshot, self._reading = Snapshot(files), reading
        if not any(file.suffix.lower() in (*COMPRESSIONS, ".parquet") for file in files):
            self.size_hint = sum(file.stat().st_size for file in files)

    def __iter__(self) -> Iterator[Batch]:
        for file in self._snapshot.files:
            for batch in read_file(file, self._reading):
                self._snapshot.check([file])
                yield batch
            self._snapshot.check([file])

    @property
    def identity(self) -> str:
        return digest(self._snapshot.digest, self._reading.model_dump(include=set(Reading.model_fields)))


class SpooledStream(Stream):
    """Reads its batches once, and keeps them in a temporary file for the next time."""

    remote = True

    def __init__(self, batches: Iterator[Strings], name: str, identify: Callable[[], str] | None = None) -> None:
        self._batches, self._name, self._identify = batches, name, identify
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

    def __iter__(self) -> Iterator[Batch]:
        number = 0
        while number < len(self._spool) or self._keep_another():
            yield Batch(Strings(self._spool[number], self._spool[number + 1]), self._name)
            number += 2

    @property
    def identity(self) -> str | None:
        return self._identify() if self._identify else None


class Listed(Stream):
    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = texts

    def __iter__(self) -> Iterator[Batch]:
        return (Batch(documents, "texts") for documents in batches_of(self._texts))
