"""A job's threads, memory, progress display, cache and cluster. None of them changes a result."""

from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, Self, TypeVar

from superexp.corpus.cluster.client import Cluster
from superexp.corpus.slices import Slice
from superexp.corpus.text import Text
from superexp.engine.strings import Strings
from superexp.runtime import memory
from superexp.runtime.cache import Cache
from superexp.runtime.errors import SuperexpError
from superexp.runtime.parallel import all_cores, ordered_map
from superexp.runtime.progress import Progress
from superexp.runtime.spool import Spool

_Result = TypeVar("_Result")
_MOST_KEPT_BYTES = 1 << 27  # A run makes up to seven passes, and a text that stays in memory is parsed for only one.


class Stage(NamedTuple):
    """A stage's title, and the setting that samples its text."""

    title: str
    remedy: str = "corpus.max_bytes"


def _numbered(batches: Iterable[Strings], first: int = 0) -> Iterator[tuple[int, Strings]]:
    for batch in batches:
        yield first, batch
        first += len(batch)


def _read_slice(
    work: Callable[[int, Strings], _Result], add: Callable[[Iterable[_Result]], _Result], slice_: Slice
) -> _Result:
    return add(work(*item) for item in _numbered(slice_, slice_.first_document or 0))


@dataclass(frozen=True)
class Resources:
    """What a job may use."""

    threads: int
    memory_limit: int
    progress: Progress = field(default_factory=Progress)
    cache: Cache | None = None
    cluster: Cluster | None = None

    @classmethod
    def of(
        cls,
        threads: int | None = None,
        memory_limit: int | None = None,
        *,
        jobs: int = 1,
        progress_prefix: str | None = None,
        cache_limit: int | None = None,
        cluster: str | None = None,
    ) -> Self:
        """By default the whole machine, in silence, with no cache. With a `cluster`, use it in a `with` block.

        Args:
            threads: By default one for each core.
            memory_limit: In bytes; by default most of what is free.
            jobs: So many run side by side, and share those defaults.
            progress_prefix: If it is given, even empty, progress is shown, and any line of it starts so.
            cache_limit: If it is given, the cache is on, and holds so many bytes.
            cluster: A Dask scheduler's address, or "local".
        """
        threads, progress = threads or max(1, all_cores() // jobs), Progress()
        if progress_prefix is not None:
            from superexp.runtime.console import Bars, Lines, err  # A program need not wait for rich.

            progress = Bars() if err.is_terminal and jobs == 1 else Lines(progress_prefix)
        cache = Cache.open(cache_limit) if cache_limit else None
        workers = Cluster(cluster, threads) if cluster else None
        return cls(threads, memory_limit or memory.default_limit() // jobs, progress, cache, workers)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.cluster is not None:
            self.cluster.close()

    def read(
        self,
        text: Text,
        title: str,
        work: Callable[[int, Strings], _Result],
        add: Callable[[Iterable[_Result]], _Result] | None = None,
        *,
        numbered: bool = False,
    ) -> Generator[_Result, None, None]:
        """One pass over `text`: the results of `work`, in the text's order.

        Args:
            text: What to read.
            title: For the progress display.
            work: Takes the number of a batch's first document, and the batch.
            add: Makes one result out of those of any number of consecutive batches. If it is given, the pass runs on
                the cluster, if there is one, so `work`, `add` and the results must pickle. If not, it runs on threads.
            numbered: Whether `work` uses that number. On a cluster it costs a pass more.
        """

        def shown() -> Iterator[Strings]:
            for batch in text:
                yield batch
                advance(len(batch.data))

        with self.progress.step(title, text.size_hint, "bytes") as advance:
            if self.cluster is not None and add:
                yield from self.cluster.read(text, partial(_read_slice, work, add), advance, numbered=numbered)
            else:
                with text.parsed_on(self.threads, min(_MOST_KEPT_BYTES, self.memory_limit // 32)):
                    yield from ordered_map(lambda item: work(*item), _numbered(shown()), self.threads)

    def cached(self, key: Callable[[], str | None], fill: Callable[[Spool], None]) -> Spool:
        """What `fill` writes, from the cache if it is on and there is a key. Making a key may read the whole text."""
        if self.cache and (name := key()):
            return self.cache.fetch(name, fill)
        spool = Spool()
        fill(spool)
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
