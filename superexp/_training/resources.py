"""A job's threads, memory, progress display and cache. None of them changes a result."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from superexp._corpus.text import Text
from superexp._kernels.strings import Strings
from superexp._runtime import memory
from superexp._runtime.cache import Cache
from superexp._runtime.errors import SuperexpError
from superexp._runtime.parallel import ordered_map
from superexp._runtime.progress import Progress
from superexp._runtime.spool import Spool

_Result = TypeVar("_Result")


class Stage(NamedTuple):
    """A stage's title, and the setting that samples its text."""

    title: str
    remedy: str = "corpus.max_bytes"


@dataclass(frozen=True)
class Resources:
    """What a job may use."""

    threads: int
    memory_limit: int
    progress: Progress = field(default_factory=Progress)
    cache: Cache | None = None

    def read(self, text: Text, title: str, work: Callable[[int, Strings], _Result]) -> Iterator[_Result]:
        """Apply `work` on all threads to the number of each batch's first document, and the batch."""

        def numbered() -> Iterator[tuple[int, Strings]]:
            first = 0
            for batch in text:
                yield first, batch
                first += len(batch)
                advance(len(batch.data))

        with self.progress.step(title, text.size_hint, "bytes") as advance:
            yield from ordered_map(lambda item: work(*item), numbered(), self.threads)

    def cached(self, key: Callable[[], str | None], fill: Callable[[Spool], None]) -> Spool:
        """What `fill` writes, from the cache if it is on and there is a key. Making a key may read the whole text."""
        if self.cache and (name := key()):
            return self.cache.fetch(name, fill)
        fill(spool := Spool())
        return spool

    def has_room(self, more: int) -> bool:
        """Whether `more` bytes than are in use now would keep within the limit."""
        return memory.resident() + more <= self.memory_limit

    def require_for_measuring(self, more: int) -> None:
        """As `require`, for work on one batch of a text that is measured."""
        if not self.has_room(more):
            needed, limit = map(memory.format_bytes, (memory.resident() + more, self.memory_limit))
            raise SuperexpError(
                f"measuring needs about {needed}, and memory_limit is {limit}: raise it, or break the longest "
                "documents into shorter ones"
            )

    def require(self, more: int, stage: Stage) -> None:
        """Refuse a stage that needs `more` bytes than are in use now, if that would pass the limit."""
        memory.require(more, self.memory_limit, stage.title, stage.remedy)
