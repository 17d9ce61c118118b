"""Batches on all cores, results in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

import psutil

from superexp.runtime import control_groups

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def all_cores() -> int:
    """The cores that this process may use, within its affinity and its container's quota."""
    process = psutil.Process()  # macOS has no affinity.
    allowed = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count()
    return min([allowed or 1, *control_groups.core_limits()])


def ordered_map(work: Callable[[_Item], _Result], items: Iterable[_Item], threads: int | None) -> Iterator[_Result]:
    """Like `map`, on so many threads or else on all cores. Only a few items are read ahead, so memory stays flat."""
    if threads != 1:
        rest = iter(items)
        first = deque(islice(rest, 2))
        threads = threads or all_cores() if len(first) > 1 else 1  # One item is not worth a thread.
        items = chain((first.popleft() for _ in range(len(first))), rest)
    if threads == 1:
        yield from map(work, items)
        return
    pending: deque[Future[_Result]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > threads + 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
