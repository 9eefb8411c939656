"""Fixed-width vectors for kernels, as LLVM's portable vector type: AVX on x86, NEON on Arm, scalars elsewhere.

Vectors take `+ - * /`, comparisons, `& | ^ ~`, `abs` and `vector[lane]`; a scalar on either side is broadcast.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(name=f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), vector.lanes))


def broadcast(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    """Emit `value` as `vector`, repeating it if it is a scalar."""
    if isinstance(kind, Vector):
        return value
    empty = context.get_value_type(vector)(ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, kind, vector.dtype), cgutils.int32_t(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(cgutils.int32_t, vector.lanes)(None))


def call_llvm(builder: Any, name: str, *values: Any) -> Any:
    """Emit a lane-wise LLVM intrinsic such as `sqrt`."""
    kind = values[0].type
    element = f"f{32 if kind.element == ir.FloatType() else 64}" if _holds_floats(kind) else str(kind.element)
    signature = ir.FunctionType(kind, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{kind.count}{element}")
    return builder.call(function, values)


def _holds_floats(kind: Any) -> bool:
    return not isinstance(kind.element, ir.IntType)


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any, vector: Vector) -> Any:
    fields = context.make_array(array_type)(context, builder, array)
    if context.enable_boundscheck:
        for end in (index, builder.add(index, index.type(vector.lanes - 1))):
            with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", end, fields.nitems)):
                context.call_conv.return_user_exc(builder, IndexError, ("a vector is out of bounds",))
    return builder.bitcast(builder.gep(fields.data, [index]), context.get_value_type(vector).as_pointer())


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`lanes` (a constant) values from a flat `index` of a contiguous array. Only NUMBA_BOUNDSCHECK checks it."""
    if not isinstance(lanes, types.IntegerLiteral) or array.layout != "C":
        return None
    vector = Vector(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, arguments[0], arguments[1], vector), align=1)

    return vector(array, types.intp, lanes), emit


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write a vector at a flat `index` of a contiguous array. Only NUMBA_BOUNDSCHECK checks it."""
    if array.dtype != vector.dtype or array.layout != "C":
        return None

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, array, arguments[0], arguments[1], vector), align=1)

    return types.void(array, types.intp, vector), emit


@intrinsic(prefer_literal=True)
def splat(_: Any, value: Any, lanes: Any) -> Any:
    """A vector of `value`'s type with `value` in every lane."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    vector = Vector(types.unliteral(value), lanes.literal_value)
    return vector(value, lanes), lambda context, builder, _, args: broadcast(context, builder, args[0], value, vector)


@intrinsic
def where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """Lane by lane, `chosen` where `mask` holds and `other` elsewhere. One of the two may be a scalar."""
    vector = chosen if isinstance(chosen, Vector) else other

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        first = broadcast(context, builder, arguments[1], chosen, vector)
        return builder.select(arguments[0], first, broadcast(context, builder, arguments[2], other, vector))

    return vector(mask, chosen, other), emit


@intrinsic
def sqrt(_: Any, vector: Any) -> Any:
    return vector(vector), lambda context, builder, _, arguments: call_llvm(builder, "sqrt", arguments[0])


def maximum(first: Any, second: Any) -> Any:
    """Lane-wise maximum, inside kernels."""


def minimum(first: Any, second: Any) -> Any:
    """Lane-wise minimum, inside kernels."""


def _define_binary(function: Any, emit: Callable[[Any, Any, Any, Any], Any], *, gives_mask: bool = False) -> None:
    def result_type(left: Any, right: Any) -> Vector | None:
        vectors = {kind for kind in (left, right) if isinstance(kind, Vector)}
        if len(vectors) != 1:
            return None
        vector = vectors.pop()
        return Vector(types.boolean, vector.lanes) if gives_mask else vector

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = next(kind for kind in signature.args if isinstance(kind, Vector))
        pairs = zip(arguments, signature.args, strict=True)
        return emit(builder, vector.dtype, *(broadcast(context, builder, *pair, vector) for pair in pairs))

    type_callable(function)(lambda _: result_type)
    for operands in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(function, *operands)(lower)


def _arithmetic(on_floats: str, on_integers: str) -> Callable[[Any, Any, Any, Any], Any]:
    return lambda builder, _, a, b: getattr(builder, on_floats if _holds_floats(a.type) else on_integers)(a, b)


def _comparison(symbol: str) -> Callable[[Any, Any, Any, Any], Any]:
    def emit(builder: Any, dtype: Any, a: Any, b: Any) -> Any:
        if _holds_floats(a.type):
            return (builder.fcmp_unordered if symbol == "!=" else builder.fcmp_ordered)(symbol, a, b)
        return (builder.icmp_signed if getattr(dtype, "signed", False) else builder.icmp_unsigned)(symbol, a, b)

    return emit


def _extreme(symbol: str) -> Callable[[Any, Any, Any, Any], Any]:
    return lambda builder, dtype, a, b: builder.select(_comparison(symbol)(builder, dtype, a, b), a, b)


def _define_unary(function: Any, emit: Callable[[Any, Any], Any]) -> None:
    type_callable(function)(lambda _: lambda vector: vector if isinstance(vector, Vector) else None)
    lower_builtin(function, Vector)(lambda context, builder, _, arguments: emit(builder, arguments[0]))


for _name, _on_floats, _on_integers in (
    ("add", "fadd", "add"),
    ("sub", "fsub", "sub"),
    ("mul", "fmul", "mul"),
    ("truediv", "fdiv", ""),
    ("and", "", "and_"),
    ("or", "", "or_"),
    ("xor", "", "xor"),
):
    _define_binary(getattr(operator, f"__{_name}__"), _arithmetic(_on_floats, _on_integers))
    _define_binary(getattr(operator, f"__i{_name}__"), _arithmetic(_on_floats, _on_integers))
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define_binary(getattr(operator, _name), _comparison(_symbol), gives_mask=True)
_define_binary(maximum, _extreme(">"))
_define_binary(minimum, _extreme("<"))
_define_unary(abs, lambda builder, vector: call_llvm(builder, "fabs", vector))
_define_unary(operator.neg, lambda builder, vector: builder.fneg(vector))
_define_unary(operator.invert, lambda builder, vector: builder.not_(vector))
type_callable(operator.getitem)(lambda _: lambda vector, lane: vector.dtype if isinstance(vector, Vector) else None)
lower_builtin(operator.getitem, Vector, types.Integer)(lambda context, builder, _, args: builder.extract_element(*args))
