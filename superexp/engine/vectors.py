"""The vector instructions that kernels use. They are written in LLVM's language, so they run on any processor.

A *block* is 64 bytes of text, and a *mask* is an integer whose bit k says something about the block's byte k.
Each primitive has a twin in plain Python, which says what it means and serves under `NUMBA_DISABLE_JIT`.
"""

from collections.abc import Callable
from functools import partial, partialmethod, reduce
from itertools import groupby
from operator import or_
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from superexp.engine.jit import Array, address_of, compiled_as, inline, load_word, unsigned

BLOCK_BYTES, COPIED_BYTES = 64, 16
LANES, PLACES_AT_ONCE = 8, 16
_CASE_BIT = 0x20
_SEEDS = 0x243F6A8885A308D3, 0x452821E638D01377  # Digits of pi.
_BYTES, _MASK = ir.VectorType(ir.IntType(8), BLOCK_BYTES), ir.IntType(BLOCK_BYTES)
Masks = tuple[int, ...]


def _counting(count: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda _, mask: (types.int64(types.int64), lambda _, builder, __, arguments: count(builder, arguments[0]))


@compiled_as(_counting(lambda builder, mask: builder.ctpop(mask)))
def count_bits(mask: int) -> int:
    """How many bits are set."""
    return mask.bit_count()


@compiled_as(_counting(lambda builder, mask: builder.cttz(mask, ir.IntType(1)(False))))
def lowest_bit(mask: int) -> int:
    """The place of the lowest set bit, or 64 if there is none."""
    return (mask & -mask).bit_length() - 1 if mask else BLOCK_BYTES


@compiled_as(_counting(lambda builder, mask: builder.sub(_MASK(63), builder.ctlz(mask, ir.IntType(1)(False)))))
def highest_bit(mask: int) -> int:
    """The place of the highest set bit, or -1 if there is none."""
    return mask.bit_length() - 1


@inline
def write_places(mask: int, position: int, places: Array, size: int) -> int:
    """Add the place of each set bit, counted from `position`, to the `size` in `places`. Return their new number.

    It writes 16 at a time, whatever their number, which spares a branch.
    """
    written, size = size, size + count_bits(mask)
    while written < size:
        for k in range(PLACES_AT_ONCE):
            places[unsigned(written + k)] = position + lowest_bit(mask)
            mask &= mask - 1
        written += PLACES_AT_ONCE
    return size


def _in_every_lane(builder: Any, lanes: Any, value: Any) -> Any:
    vector = builder.insert_element(lanes(None), value, cgutils.int32_t(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(cgutils.int32_t, lanes.count)(None))


def _define_least(_: Any, array: Any, start: Any, count: Any, ceiling: Any, flipped: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = ir.VectorType(_MASK, LANES)
        in_every_lane = partial(_in_every_lane, builder, lanes)

        def take(first: Any) -> None:
            address = address_of(context, builder, array, arguments[0], builder.add(arguments[1], first))
            numbers = builder.xor(builder.load(builder.bitcast(address, lanes.as_pointer()), align=8), flips)
            counts = builder.icmp_signed(
                "<", lanes(list(range(LANES))), in_every_lane(builder.sub(arguments[2], first))
            )
            is_less = builder.and_(counts, builder.icmp_signed("<", numbers, builder.load(least)))
            builder.store(builder.select(is_less, numbers, builder.load(least)), least)

        least, flips = cgutils.alloca_once_value(builder, in_every_lane(arguments[3])), in_every_lane(arguments[4])
        take(_MASK(0))
        take(_MASK(LANES))  # Most words need no more, and so no branch.
        with cgutils.for_range_slice(builder, _MASK(2 * LANES), arguments[2], _MASK(LANES)) as (first, _):
            take(first)
        name, shape = f"llvm.vector.reduce.smin.v{LANES}i64", ir.FunctionType(_MASK, [lanes])
        return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), [builder.load(least)])

    return types.int64(array, *[types.int64] * 4), generate


@compiled_as(_define_least)
def least_of(array: Array, start: int, count: int, ceiling: int, flipped: int) -> int:
    """The least of `ceiling` and of so many 64-bit numbers, with some bits `flipped`. It reads up to 15 more."""
    assert start + count + 2 * LANES - 1 <= len(array), "the array must go on"
    return min([int(ceiling), *(int(number) ^ int(flipped) for number in array[start : start + count])])


def _define_hash(_: Any, low: Any, high: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide = ir.IntType(128)
        factors = [builder.zext(builder.xor(*pair), wide) for pair in zip(arguments, map(_MASK, _SEEDS), strict=True)]
        product = builder.mul(*factors)
        return builder.trunc(builder.xor(product, builder.lshr(product, wide(64))), _MASK)

    return types.int64(types.int64, types.int64), generate


@compiled_as(_define_hash)
def hash_of(low: int, high: int) -> int:
    """A hash of 16 bytes, in one multiplication. Only its low 63 bits are of use."""
    product = (int(low) ^ _SEEDS[0]) % 2**64 * ((int(high) ^ _SEEDS[1]) % 2**64)
    return (product ^ product >> 64) % 2**63


def _define_copy(_: Any, target: Any, place: Any, source: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        wide = ir.VectorType(ir.IntType(8), COPIED_BYTES).as_pointer()
        to, of = (address_of(context, builder, signature.args[k], *arguments[k : k + 2]) for k in (0, 2))
        builder.store(builder.load(builder.bitcast(of, wide), align=1), builder.bitcast(to, wide), align=1)

    return types.void(target, types.int64, source, types.int64), generate


@compiled_as(_define_copy)
def copy_wide(target: Array, place: int, source: Array, start: int) -> None:
    """Copy as many elements as fill COPIED_BYTES. Both arrays must have that many left."""
    size = COPIED_BYTES // source.itemsize
    assert start + size <= len(source) and place + size <= len(target), "the arrays must go on"
    target[place : place + size] = source[start : start + size]


def _define_differences(_: Any, array: Any, start: Any, other: Any, other_start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = ir.VectorType(ir.IntType(array.dtype.bitwidth), LANES)
        addresses = [address_of(context, builder, signature.args[k], *arguments[k : k + 2]) for k in (0, 2)]
        first, second = (builder.load(builder.bitcast(address, lanes.as_pointer()), align=1) for address in addresses)
        return builder.zext(builder.bitcast(builder.icmp_unsigned("!=", first, second), ir.IntType(LANES)), _MASK)

    return types.int64(array, types.int64, other, types.int64), generate


@compiled_as(_define_differences)
def _differences(array: Array, start: int, other: Array, other_start: int) -> int:
    assert start + LANES <= len(array) and other_start + LANES <= len(other), "the arrays must go on"
    return sum(int(array[start + k] != other[other_start + k]) << k for k in range(LANES))


@inline
def same_elements(array: Array, start: int, other: Array, other_start: int, length: int) -> bool:
    """Whether so many elements from the two starts on are equal. It reads up to 7 more than the first that differs."""
    found = _differences(array, start, other, other_start)
    while (length > LANES) & (found == 0):
        start, other_start, length = start + LANES, other_start + LANES, length - LANES
        found = _differences(array, start, other, other_start)
    return lowest_bit(found) >= min(length, BLOCK_BYTES)


def _define_places(_: Any, data: Any, start: Any, byte: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(address_of(context, builder, data, *arguments[:2]), _BYTES.as_pointer())
        wanted = _in_every_lane(builder, _BYTES, arguments[2])
        return builder.bitcast(builder.icmp_unsigned("==", builder.load(address, align=1), wanted), _MASK)

    return types.int64(data, types.int64, types.uint8), generate


@compiled_as(_define_places)
def places_of(data: Array, start: int, byte: int) -> int:
    """The mask of a `byte` in the block from `start` on, which must lie inside `data`."""
    assert start + BLOCK_BYTES <= len(data), "the block must lie inside the data"
    return Block(data[start : start + BLOCK_BYTES].tobytes()).among(bytes([byte]))


def _define_two_words(_: Any, data: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.bitcast(address_of(context, builder, data, *arguments), _MASK.as_pointer())
        words = [builder.load(builder.gep(first, [_MASK(k)]), align=1) for k in range(2)]
        return context.make_tuple(builder, signature.return_type, words)

    return types.UniTuple(types.int64, 2)(data, types.int64), generate


@compiled_as(_define_two_words)
def two_words(data: Array, start: int) -> tuple[int, int]:
    """The 16 bytes from `start` on, which must lie inside `data`, as little-endian integers."""
    assert start + 16 <= len(data), "the data must go on"
    return load_word(data, start), load_word(data, start + 8)


class Block:
    """Compares all its bytes at once."""

    def __init__(self, data: bytes) -> None:
        self._data = data

    def among(self, members: bytes, *, any_case: bool = False) -> int:
        """The mask of the bytes that are one of `members`, which must be small letters if `any_case` is set."""
        return sum(1 << k for k, byte in enumerate(self._data.lower() if any_case else self._data) if byte in members)


class _CompiledMask:
    """Stands in for a mask while a rule is compiled. Each operation on it emits one instruction."""

    def __init__(self, builder: Any, value: Any) -> None:
        self._builder, self.value = builder, value

    def _emit(self, instruction: str, other: "_CompiledMask | int") -> "_CompiledMask":
        operand = _MASK(other) if isinstance(other, int) else other.value
        return _CompiledMask(self._builder, getattr(self._builder, instruction)(self.value, operand))

    __and__ = __rand__ = partialmethod(_emit, "and_")
    __or__ = __ror__ = partialmethod(_emit, "or_")
    __xor__, __invert__ = partialmethod(_emit, "xor"), partialmethod(_emit, "xor", -1)
    __lshift__, __rshift__ = partialmethod(_emit, "shl"), partialmethod(_emit, "ashr")
    __add__ = partialmethod(_emit, "add")

    def __bool__(self) -> bool:
        raise TypeError("a rule cannot branch on a mask")


class _CompiledBlock:
    def __init__(self, builder: Any, vector: Any) -> None:
        self._builder, self._vector = builder, vector

    def among(self, members: bytes, *, any_case: bool = False) -> _CompiledMask:
        """One comparison for each range of consecutive members."""
        builder, masks = self._builder, []
        vector = builder.or_(self._vector, _BYTES(_CASE_BIT)) if any_case else self._vector
        for _, group in groupby(enumerate(sorted(members)), lambda item: item[1] - item[0]):
            consecutive = [member for _, member in group]
            above_first = builder.sub(vector, _BYTES(consecutive[0]))
            inside = builder.icmp_unsigned("<", above_first, _BYTES(len(consecutive)))
            masks.append(_CompiledMask(builder, builder.bitcast(inside, _MASK)))
        return reduce(or_, masks)


def on_block(rule: Callable[..., Masks]) -> Callable[[Array, int, Masks], Masks]:
    """Turns `rule(block, *masks)`, which returns masks, into `rule(data, position, masks)` for kernels to call.

    The block starts at `position`, and must lie inside `data`. The rule is ordinary Python that combines masks by
    `& | ^ ~ + << >>`. It runs once, when its caller is compiled, so the functions that it calls cost nothing.
    """

    def define(_: Any, data: Any, position: Any, masks: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            address = builder.bitcast(address_of(context, builder, data, *arguments[:2]), _BYTES.as_pointer())
            given = [_CompiledMask(builder, builder.extract_value(arguments[2], k)) for k in range(len(masks))]
            found: Any = rule(_CompiledBlock(builder, builder.load(address, align=1)), *given)
            return context.make_tuple(builder, signature.return_type, [mask.value for mask in found])

        results = types.UniTuple(types.int64, len(rule(Block(b""), *(0 for _ in masks))))
        return results(data, types.int64, types.UniTuple(types.int64, len(masks))), generate

    @compiled_as(define)
    def twin(data: Array, position: int, masks: Masks) -> Masks:
        assert position + BLOCK_BYTES <= len(data), "the block must lie inside the data"
        return rule(Block(data[position : position + BLOCK_BYTES].tobytes()), *map(int, masks))

    return twin
