"""Frames side by side: each lane of a vector holds one of a group of consecutive frames."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from paraboost.kernels.jit import inlined
from paraboost.kernels.simd import Vector, call_llvm

LANES = 8
ZERO = np.float32(0)
_MANTISSA_BITS = 23
_ROOT_HALF_BITS = 0x3F3504F3
_LN2 = math.log(2)


def padded(frames: int) -> int:
    """Room for whole groups."""
    return -(-frames // LANES) * LANES


@intrinsic
def any_lane(_: Any, mask: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        bits = ir.IntType(mask.lanes)
        return builder.icmp_unsigned("!=", builder.bitcast(arguments[0], bits), bits(0))

    return types.boolean(mask), emit


@intrinsic
def strided(_: Any, array: Any, start: Any, step: Any) -> Any:
    """Every `step`th value of a contiguous array that is not empty; lanes past its end repeat the last value."""
    result = Vector(array.dtype, LANES)

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        fields, index = context.make_array(array)(context, builder, arguments[0]), arguments[1]
        vector, last = context.get_value_type(result)(ir.Undefined), builder.sub(fields.nitems, index.type(1))
        for lane in range(LANES):
            inside = builder.select(builder.icmp_unsigned("<", index, last), index, last)
            vector = builder.insert_element(vector, builder.load(builder.gep(fields.data, [inside])), index.type(lane))
            index = builder.add(index, arguments[2])
        return vector

    return result(array, types.intp, types.intp), emit


@intrinsic
def even_lanes(_: Any, vector: Any) -> Any:
    result = Vector(vector.dtype, vector.lanes // 2)
    picks = ir.VectorType(ir.IntType(32), result.lanes)(list(range(0, vector.lanes, 2)))
    return result(vector), lambda context, builder, _, values: builder.shuffle_vector(values[0], values[0], picks)


@intrinsic
def truncated(_: Any, vector: Any) -> Any:
    """Rounded toward zero."""
    return vector(vector), lambda context, builder, _, values: call_llvm(builder, "trunc", values[0])


@intrinsic
def wide(_: Any, vector: Any) -> Any:
    """float32 lanes as float64."""
    result = Vector(types.float64, vector.lanes)
    return result(vector), lambda context, builder, _, values: builder.fpext(values[0], context.get_value_type(result))


@intrinsic
def narrow(_: Any, vector: Any) -> Any:
    """float64 lanes as float32."""
    result = Vector(types.float32, vector.lanes)
    return result(vector), lambda context, builder, _, values: builder.fptrunc(
        values[0], context.get_value_type(result)
    )


@intrinsic
def _split(_: Any, vector: Any) -> Any:
    """Positive float32 values as a power of two and a factor between sqrt(1/2) and sqrt(2)."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        integers, floats = ir.VectorType(ir.IntType(32), vector.lanes), arguments[0].type
        bits, shift = builder.bitcast(arguments[0], integers), integers([_MANTISSA_BITS] * vector.lanes)
        exponent = builder.ashr(builder.sub(bits, integers([_ROOT_HALF_BITS] * vector.lanes)), shift)
        factor = builder.bitcast(builder.sub(bits, builder.shl(exponent, shift)), floats)
        return context.make_tuple(builder, signature.return_type, (builder.sitofp(exponent, floats), factor))

    return types.UniTuple(vector, 2)(vector), emit


@inlined
def log(vector: Any) -> Any:
    """The natural logarithm of positive, normal float32 values; LLVM's own would call libm once a lane."""
    exponent, factor = _split(vector)
    ratio = (factor - 1) / (factor + 1)
    square = ratio * ratio
    return exponent * _LN2 + ratio * (2 + square * (2 / 3 + square * (2 / 5 + square * (2 / 7 + square * (2 / 9)))))
