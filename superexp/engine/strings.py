"""Many byte strings in two arrays, as Arrow lays them out. Documents, pretokens and tokens all travel so."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Self

import numpy as np
import pyarrow as pa

from superexp.engine.jit import Array


def _read_only(array: Array) -> Array:
    # Numba compiles read-only and writable arrays apart, and Arrow's buffers are read-only.
    view = array.view()
    view.setflags(write=False)
    return view


def padded(array: Array, length: int) -> Array:
    """`array` with zeros after it, up to `length` rows."""
    if length <= len(array):
        return array
    longer = np.zeros((length, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


def cut_down(array: Array, length: int) -> Array:
    """The start of an array of which there is no view. The rest is freed, and nothing is copied."""
    array.resize(length, refcheck=False)
    return array


class Strings:
    """String k is `data[offsets[k]:offsets[k + 1]]`. The strings cover `data` exactly."""

    def __init__(self, data: Array, offsets: Array) -> None:
        self.data = _read_only(data)
        self.offsets = _read_only(offsets)

    @classmethod
    def of(cls, strings: Sequence[bytes]) -> Self:
        """Copy Python's byte strings."""
        offsets = np.fromiter(accumulate(map(len, strings), initial=0), np.int64, len(strings) + 1)
        return cls(np.frombuffer(b"".join(strings), np.uint8), offsets)

    @classmethod
    def from_arrow(cls, array: pa.Array) -> Self:
        """View an Arrow array of strings. A null becomes an empty string."""
        if array.type not in (pa.large_binary(), pa.large_string()):  # Arrow's first cast takes 0.1 s.
            array = array.cast(pa.large_binary())
        if not len(array):
            return cls.of([])
        if array.null_count:
            array = array.fill_null(b"")
        _, offsets, data = array.buffers()
        offsets = np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset)
        return cls(np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0])

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Array:
        """In bytes."""
        return self.offsets[1:] - self.offsets[:-1]

    def slice(self, start: int, stop: int) -> "Strings":
        """A view of strings `start` to `stop`."""
        offsets = self.offsets[start : stop + 1]
        return Strings(self.data[offsets[0] : offsets[-1]], offsets - offsets[0])

    def take(self, indices: Array) -> "Strings":
        """A copy of the strings at `indices`, in that order."""
        buffers = [None, pa.py_buffer(self.offsets), pa.py_buffer(self.data)]
        # Given a NumPy array, Arrow would first import pandas.
        places = pa.Array.from_buffers(
            pa.int64(), len(indices), [None, pa.py_buffer(np.ascontiguousarray(indices, np.int64))]
        )
        return Strings.from_arrow(pa.Array.from_buffers(pa.large_binary(), len(self), buffers).take(places))

    def where(self, keep: Array) -> "Strings":
        """The strings for which `keep` is true."""
        return self if keep.all() else self.take(np.flatnonzero(keep))

    def cut_at(self, positions: Array) -> "Strings":
        """The same bytes, cut at these `positions` of `data` too. Empty strings vanish."""
        return Strings(self.data, np.union1d(self.offsets, positions))

    def to_bytes(self) -> list[bytes]:
        """As Python's byte strings."""
        data = self.data.tobytes()
        return [data[start:end] for start, end in pairwise(self.offsets.tolist())]

    def to_texts(self) -> list[str]:
        """Decoded from UTF-8."""
        return [string.decode() for string in self.to_bytes()]
