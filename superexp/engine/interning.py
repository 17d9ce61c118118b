"""Gives each distinct byte string a number, in order of first appearance, and counts it.

Strings are looked up in groups. A first sweep makes their keys and starts to fetch their slots, and a second takes the
numbers from those. Neither has a branch. The few strings that are new, long or in a later slot are then taken in turn.
"""

from typing import NamedTuple

import numpy as np

from superexp.engine.jit import Array, i64, inline, kernel, load_word, prefetch, unsigned
from superexp.engine.strings import Strings, padded
from superexp.engine.vectors import COPIED_BYTES, copy_wide, hash_of, two_words
from superexp.runtime.parallel import ordered_map

_SHORT = 11  # A string of up to so many bytes fits its slot, and 49 in 50 English pretokens do.
_LENGTH_SHIFT, _NUMBER_SHIFT = 24, 28
_TAG = (1 << _NUMBER_SHIFT) - 1
_LENGTHS = np.arange(_SHORT + 2)[:, None]
# By length: which bits of two words are a short string's, and what its tag adds. No slot has the last row's tag.
_KEY_BITS = np.where(np.arange(32) < _LENGTHS % (_SHORT + 1), 0xFF, 0).astype(np.uint8).view(np.int64)
_KEY_BITS[:, 2:] = _LENGTHS + 1 << _LENGTH_SHIFT
_GROUP = 256
_KEYS, _TAGS, _HOMES, _MISSES = range(0, 4 * _GROUP, _GROUP)  # Where these start in the scratch of a group.
_LOOK_UPS_PER_THREAD = 1 << 14  # Fewer take no longer than a thread takes to start.
MOST_SHARES = 8


class StringTable(NamedTuple):
    """An open-addressing hash table, at most half full.

    A slot is two elements: a key and `(number + 1) << 28 | tag`, or zeros. A short string's key is its first eight
    bytes, and its tag is its length and the other three. A longer one's key is a hash, and its bytes are compared.
    """

    slots: Array
    data: Array
    offsets: Array
    counts: Array
    size: Array  # One element.


@inline
def _short_key(words: tuple[int, int], length: int) -> tuple[int, int]:
    row = unsigned(min(length, _SHORT + 1))
    return words[0] & int(_KEY_BITS[row, 0]), words[1] & int(_KEY_BITS[row, 1]) | int(_KEY_BITS[row, 2])


@inline
def hash_of_bytes(data: Array, start: int, end: int) -> int:
    """Of eight bytes or more. Four words that may overlap cover up to 32, so most strings need no branch."""
    key = hash_of(load_word(data, start) ^ int(end - start), load_word(data, min(start + 8, end - 8)))
    for position in range(start + 16, end - 16, 8):
        key = hash_of(key, load_word(data, position))
    return hash_of(hash_of(key, load_word(data, max(start, end - 16))), load_word(data, end - 8))


@inline
def _home(slots: Array, key: int, tag: int) -> int:
    return hash_of(key, tag) & len(slots) - 2


@inline
def same_bytes(data: Array, start: int, other: Array, other_start: int, length: int) -> bool:
    """Whether so many bytes from the two starts on are equal."""
    last = max(0, length - 8)
    difference = load_word(data, start + last) ^ load_word(other, other_start + last)
    for place in range(0, last, 8):
        difference |= load_word(data, start + place) ^ load_word(other, other_start + place)
    return not difference & int(_KEY_BITS[unsigned(min(length, 8)), 0])


@inline
def _holds(table: StringTable, number: int, data: Array, start: int, end: int) -> bool:
    first, last = table.offsets[unsigned(number)], table.offsets[unsigned(number + 1)]
    return bool(last - first == end - start) and same_bytes(data, start, table.data, first, end - start)


@inline
def has_room(table: StringTable, strings: int, length: int) -> bool:
    """Whether so many more strings fit, of this length in all."""
    size, free = table.size[0], len(table.data) - COPIED_BYTES - table.offsets[unsigned(table.size[0])]
    return bool(size + strings <= len(table.counts) and length <= free)


@inline
def _has_key(slots: Array, slot: int, key: int, tag: int) -> bool:
    return bool(((slots[unsigned(slot)] ^ key) | (slots[unsigned(slot + 1)] ^ tag) & _TAG) == 0)


@inline
def _number_in(slots: Array, slot: int) -> int:
    return (i64(slots[unsigned(slot + 1)]) >> _NUMBER_SHIFT) - 1


@inline
def _key(data: Array, start: int, end: int) -> tuple[int, int]:
    if end - start > _SHORT:
        return hash_of_bytes(data, start, end), _TAG
    return _short_key((load_word(data, start), load_word(data, start + 8)), end - start)


@inline
def _number(table: StringTable, data: Array, start: int, end: int, key: int, tag: int, slot: int) -> int:
    slots = table.slots
    while slots[unsigned(slot + 1)]:
        number = _number_in(slots, slot)
        if _has_key(slots, slot, key, tag) and (tag != _TAG or _holds(table, number, data, start, end)):
            return number
        slot = slot + 2 & len(slots) - 1
    if not has_room(table, 1, end - start):
        return -1
    number = i64(table.size[0])
    offset = table.offsets[unsigned(number)]
    if end - start <= COPIED_BYTES <= len(data) - start:
        copy_wide(table.data, offset, data, start)
    else:
        for k in range(end - start):
            table.data[unsigned(offset + k)] = data[unsigned(start + k)]
    table.offsets[unsigned(number + 1)], table.size[0] = offset + end - start, number + 1
    slots[unsigned(slot)], slots[unsigned(slot + 1)] = key, (number + 1) << _NUMBER_SHIFT | tag
    return number


@inline
def intern(table: StringTable, data: Array, start: int, end: int) -> int:
    """The number of `data[start:end]`, which is added if it is new; -1 if there is no room for that."""
    key, tag = _key(data, start, end)
    return _number(table, data, start, end, key, tag, _home(table.slots, key, tag))


def new_group() -> Array:
    """Scratch for `intern_all`."""
    return np.empty(4 * _GROUP, np.int64)


@inline
def _ask(slots: Array, group: Array, k: int, key_and_tag: tuple[int, int]) -> None:
    group[unsigned(_KEYS + k)], group[unsigned(_TAGS + k)] = key, tag = key_and_tag
    group[unsigned(_HOMES + k)] = home = _home(slots, key, tag)
    prefetch(slots, home)


@kernel
def intern_all(table: StringTable, data: Array, offsets: Array, numbers: Array, group: Array) -> int:
    """Intern the strings, and return how far the room went. `group` is scratch.

    A table with no `counts` is only read, and gives -1 for each string that it lacks.
    """
    slots = table.slots
    for base in range(0, len(numbers), _GROUP):
        found, bounds, misses = numbers[base : base + _GROUP], offsets[base:], 0
        quick = len(found) if bounds[len(found)] + 16 <= len(data) else 0  # At the data's end, all go in turn.
        for k in range(quick):
            _ask(slots, group, k, _short_key(two_words(data, bounds[k]), bounds[k + 1] - bounds[k]))
        for k in range(quick):
            home = group[_HOMES + k]
            is_missed = not _has_key(slots, home, group[_KEYS + k], group[_TAGS + k])
            found[k], group[unsigned(_MISSES + misses)], misses = _number_in(slots, home), k, misses + is_missed
        for k in range(quick, len(found)):
            group[unsigned(_MISSES + misses)], misses = k, misses + 1
        for miss in range(misses):
            k = group[_MISSES + miss]
            _ask(slots, group, miss, _key(data, bounds[unsigned(k)], bounds[unsigned(k + 1)]))
        for miss in range(misses):
            k, key, tag, home = group[_MISSES + miss], group[_KEYS + miss], group[_TAGS + miss], group[_HOMES + miss]
            found[unsigned(k)] = _number(table, data, bounds[unsigned(k)], bounds[unsigned(k + 1)], key, tag, home)
            if found[unsigned(k)] < 0 and len(table.counts):
                return i64(base + k)
    return len(numbers)


@kernel
def _count(counts: Array, numbers: Array, weights: Array) -> None:
    """No weights means all ones."""
    for k in range(len(numbers)):
        counts[unsigned(numbers[k])] += weights[k] if len(weights) else 1


@kernel
def _rehash(old: Array, new: Array) -> None:
    for k in range(0, len(old), 2):
        if old[k + 1]:
            slot = _home(new, i64(old[k]), i64(old[k + 1]) & _TAG)
            while new[unsigned(slot + 1)]:
                slot = slot + 2 & len(new) - 1
            new[unsigned(slot)], new[unsigned(slot + 1)] = old[k], old[k + 1]


_UNWEIGHTED = np.zeros(0, np.int64)


class Interner:
    """A `StringTable` that grows."""

    def __init__(self, strings: int = 1) -> None:
        none = np.zeros(0, np.int64)
        self.table = StringTable(none, np.zeros(0, np.uint8), np.zeros(1, np.int64), none, np.zeros(1, np.int64))
        self.reserve(max(strings, 1), 16 * strings)

    def __len__(self) -> int:
        return int(self.table.size[0])

    @property
    def strings(self) -> Strings:
        """A view of the distinct strings, by number."""
        return Strings(self.table.data[: self.length], self.table.offsets[: len(self) + 1])

    @property
    def length(self) -> int:
        """Of all the distinct strings together, in bytes."""
        return int(self.table.offsets[len(self)])

    def strings_from(self, number: int) -> Strings:
        """A view of the strings from this number on."""
        offsets = self.table.offsets[number : len(self) + 1]
        return Strings(self.table.data[offsets[0] : offsets[-1]], offsets - offsets[0])

    @property
    def counts(self) -> Array:
        """How often each string was added, by number."""
        return self.table.counts[: len(self)]

    def growth(self, strings: Strings) -> int:
        """At most how many more bytes the table takes while `strings` are added."""
        slots, data, offsets, counts, _ = self.table
        more_slots = len(self) + len(strings) > len(counts)
        more_data = offsets[len(self)] + len(strings.data) > len(data)
        return int(more_slots * 2 * (slots.nbytes + 2 * counts.nbytes) + more_data * data.nbytes + len(strings.data))

    def reserve(self, strings: int, length: int) -> None:
        """Make room for so many more strings, of this length in all."""
        slots, data, offsets, counts, size = self.table
        if len(self) + strings > len(counts):
            capacity = 1 << (len(self) + strings - 1).bit_length()
            slots = np.zeros(4 * capacity, np.int64)
            _rehash(self.table.slots, slots)
            offsets, counts = padded(offsets, capacity + 1), padded(counts, capacity)
        if (needed := int(offsets[len(self)]) + length + COPIED_BYTES) > len(data):
            data = padded(data, 2 * needed)
        self.table = StringTable(slots, data, offsets, counts, size)

    def number(self, strings: Strings) -> Array:
        """The number of each of `strings`. New ones are added, and none is counted."""
        numbers, done, group = np.empty(len(strings), np.int32), 0, new_group()
        while True:
            done += intern_all(self.table, strings.data, strings.offsets[done:], numbers[done:], group)
            if done == len(strings):
                return numbers
            self.reserve(1, int(strings.offsets[done + 1] - strings.offsets[done]))

    def add(self, strings: Strings, weights: Array = _UNWEIGHTED) -> Array:
        """Count `strings`, and return the number of each."""
        numbers = self.number(strings)
        _count(self.table.counts, numbers, weights)
        return numbers

    def add_distinct(self, strings: Strings, weights: Array, threads: int) -> Array:
        """As `add`, for `strings` that all differ. Threads count those that are known, and leave the new ones."""
        shares = shares_of(len(strings), threads)
        if shares == 1:
            return self.add(strings, weights)
        numbers, read_only = np.empty(len(strings), np.int32), self.table._replace(counts=self.table.counts[:0])

        def count_known(share: int) -> tuple[Array, Strings]:
            start, stop = share * len(strings) // shares, (share + 1) * len(strings) // shares
            found = numbers[start:stop]
            intern_all(read_only, strings.data, strings.offsets[start:], found, new_group())
            _count(self.table.counts, found[found >= 0], weights[start:stop][found >= 0])
            new = start + np.flatnonzero(found < 0)
            return new, strings.take(new)

        for places, new in list(ordered_map(count_known, range(shares), shares)):
            numbers[places] = self.add(new, weights[places])
        return numbers


def shares_of(look_ups: int, threads: int) -> int:
    """Among how many of the `threads` it pays to share out so many look-ups in a large table: a power of two."""
    most = max(1, min(threads, MOST_SHARES, look_ups // _LOOK_UPS_PER_THREAD))
    return 1 << most.bit_length() - 1


def distinct(strings: Strings) -> tuple[Interner, Array]:
    """The distinct strings of one batch, and the number of each string among them."""
    interner = Interner(min(len(strings), 1 << 17))
    return interner, interner.add(strings)
