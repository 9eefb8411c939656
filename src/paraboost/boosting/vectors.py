"""One vector holds an example's weights for several classes; wider problems take several blocks of vectors."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

CACHE_LINE = 64

# numba compiles a kernel once for each length of a tuple, which is how the vector width becomes a constant.
Lanes = tuple[int, ...]


def lanes_for(outputs: int) -> Lanes:
    return (0,) * (4 if outputs <= 4 else 8)


def padded(outputs: int) -> int:
    """`outputs`, rounded up to whole vectors."""
    lanes = len(lanes_for(outputs))
    return -(-outputs // lanes) * lanes


def aligned_zeros(*shape: int) -> np.ndarray:
    """float32 zeros in which no vector straddles two cache lines."""
    size = int(np.prod(shape))
    spare = np.zeros(size + CACHE_LINE // 4, np.float32)
    start = -spare.ctypes.data % CACHE_LINE // 4
    return spare[start : start + size].reshape(shape)


@intrinsic
def width(_: Any, lanes: Any) -> Any:
    """The number of lanes, as a constant."""
    return types.literal(lanes.count)(lanes), lambda context, *_: context.get_constant(types.intp, lanes.count)


@intrinsic
def lane_sum(_: Any, vector: Any) -> Any:
    """The sum of a float vector's lanes, by halves."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        value, half = arguments[0], vector.lanes // 2
        while half:
            indices = ir.VectorType(cgutils.int32_t, half)
            halves = (builder.shuffle_vector(value, value, indices(list(range(at, at + half)))) for at in (0, half))
            value, half = builder.fadd(*halves), half // 2
        return builder.extract_element(value, cgutils.int32_t(0))

    return vector.dtype(vector), emit


@intrinsic
def at(_: Any, array: Any, index: Any) -> Any:
    """The integer at a flat `index` of a contiguous array, without the cost of allowing for a negative index."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        return context.cast(builder, builder.load(builder.gep(data, [arguments[1]])), array.dtype, types.intp)

    return types.intp(array, types.intp), emit


@intrinsic
def store_bytes(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write the low byte of each lane of an integer vector at a flat `index` of a contiguous uint8 array."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        narrow = builder.trunc(arguments[2], ir.VectorType(cgutils.int8_t, vector.lanes))
        builder.store(narrow, builder.bitcast(builder.gep(data, [arguments[1]]), narrow.type.as_pointer()), align=1)

    return types.void(array, types.intp, vector), emit


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start loading the cache line at a flat `index`. It is only a hint: no index can fault."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        address = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
        signature = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])

    return types.void(array, types.intp), emit
