"""A vector of sixteen floats that kernels can use like a number.

Everything here is portable LLVM: one instruction with AVX-512, two with AVX2, four with SSE or
NEON. No operation may be reordered, so a running sum of weights never falls, and it stays
exactly level across a weight of zero. The draws rely on that.
"""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from stickbreak.arrays import Singles
from stickbreak.kernels.compiler import kernel
from stickbreak.memory import CACHE_LINE

LANES = 16

_INT = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(_INT, LANES)
_POINTER = ir.PointerType()
_ZEROS = ir.Constant(_FLOATS, [0.0] * LANES)

_Emitter = Callable[..., Any]


def padded(n: int) -> int:
    """Round up to a whole number of vectors."""
    return -(-n // LANES) * LANES


@kernel
def aligned_floats(n: int) -> Singles:
    """Return zeros that start on a cache line, for a kernel's scratch space."""
    buffer = np.zeros(n + LANES, np.float32)
    start = -np.int64(buffer.ctypes.data) % CACHE_LINE // buffer.itemsize
    return buffer[start : start + n]


_Vector = type("Vector", (types.Type,), {})
_vector = _Vector("Vector")
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


class _Cells(NamedTuple):
    """An array's data. LLVM's pointers are opaque, so the type of a cell travels beside one."""

    data: Any
    type: Any

    def address(self, builder: Any, index: Any) -> Any:
        address = builder.gep(self.data, [index], source_etype=self.type)
        address.type = _POINTER  # Numba may still hand over a typed one.
        return address

    def cell(self, builder: Any, index: Any) -> Any:
        return builder.load(self.address(builder, index), typ=self.type)


def _operation(result: Any, *parameters: Any) -> Callable[[_Emitter], _Emitter]:
    """Make a Numba intrinsic of a function that emits LLVM. An array arrives as `_Cells`."""

    def decorate(emit: _Emitter) -> _Emitter:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            arguments = (
                _Cells(
                    context.make_array(kind)(context, builder, value).data,
                    context.get_data_type(kind.dtype),
                )
                if isinstance(kind, types.Array)
                else value
                for kind, value in zip(signature.args, values, strict=True)
            )
            return emit(builder, *arguments)

        def typed(*given: Any) -> Any:
            pairs = zip(parameters, given, strict=True)
            return result(*(kind if want is types.Array else want for want, kind in pairs)), lower

        by_arity: list[_Emitter] = [
            lambda _, a: typed(a),
            lambda _, a, b: typed(a, b),
            lambda _, a, b, c: typed(a, b, c),
        ]
        operation: _Emitter = intrinsic(by_arity[len(parameters) - 1])
        return operation

    return decorate


def _splat(builder: Any, value: Any) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, LANES), ir.Undefined)
    first = builder.insert_element(empty, value, _INT(0))
    return builder.shuffle_vector(first, first, ir.Constant(_INTS, [0] * LANES))


@_operation(_vector, types.float32)
def broadcast(builder: Any, value: Any) -> Any:
    """broadcast(x): x in every lane."""
    return _splat(builder, value)


@_operation(_vector, types.Array, types.int64)
def load(builder: Any, data: _Cells, start: Any) -> Any:
    """load(array, start): sixteen float32, int32 or uint16 cells from a flat index on."""
    lanes = ir.VectorType(data.type, LANES)
    cells = builder.load(data.address(builder, start), align=1, typ=lanes)
    return cells if lanes == _FLOATS else builder.sitofp(builder.zext(cells, _INTS), _FLOATS)


@_operation(_vector, types.Array, types.Array, types.int64)
def gather(builder: Any, data: _Cells, indices: _Cells, start: Any) -> Any:
    """gather(array, indices, start): the floats at sixteen uint16 indices from `start` on."""
    vector = _ZEROS
    for place in range(LANES):
        index = indices.cell(builder, builder.add(start, start.type(place)))
        cell = data.cell(builder, builder.zext(index, start.type))
        vector = builder.insert_element(vector, cell, _INT(place))
    return vector


@_operation(types.void, types.Array, types.int64, _vector)
def store(builder: Any, data: _Cells, start: Any, vector: Any) -> None:
    """store(array, start, vector): the reverse of `load`, for float32."""
    builder.store(vector, data.address(builder, start), align=1)


@_operation(_vector, _vector, _vector, _vector)
def multiply_add(builder: Any, left: Any, right: Any, addend: Any) -> Any:
    """multiply_add(left, right, addend): left * right + addend, fused where the processor can."""
    signature = ir.FunctionType(_FLOATS, [_FLOATS] * 3)
    name = f"llvm.fmuladd.v{LANES}f32"
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, [left, right, addend])


@_operation(_vector, _vector)
def positive(builder: Any, vector: Any) -> Any:
    """positive(vector): the same, with zero in place of each negative lane."""
    return builder.select(builder.fcmp_ordered(">", vector, _ZEROS), vector, _ZEROS)


@_operation(types.float32, _vector)
def total(builder: Any, vector: Any) -> Any:
    """total(vector): the sum of its lanes."""
    for half in (8, 4, 2, 1):
        low, high = (
            builder.shuffle_vector(vector, vector, ir.VectorType(_INT, half)(list(lanes)))
            for lanes in (range(half), range(half, 2 * half))
        )
        vector = builder.fadd(low, high)
    return builder.extract_element(vector, _INT(0))


@_operation(_vector, _vector)
def cumulative(builder: Any, vector: Any) -> Any:
    """cumulative(vector): the sum of each lane and those before it, up to rounding."""
    for step in (1, 2, 4, 8):
        shifted = [LANES if lane < step else lane - step for lane in range(LANES)]
        vector = builder.fadd(
            vector, builder.shuffle_vector(vector, _ZEROS, ir.Constant(_INTS, shifted))
        )
    return vector


@_operation(types.float32, _vector, types.int64)
def lane(builder: Any, vector: Any, index: Any) -> Any:
    """lane(vector, index): one of its floats."""
    return builder.extract_element(vector, index)


@_operation(types.int64, _vector, _vector)
def lanes_above(builder: Any, left: Any, right: Any) -> Any:
    """lanes_above(left, right): one bit for each lane where left > right."""
    bits = builder.bitcast(builder.fcmp_ordered(">", left, right), ir.IntType(LANES))
    return builder.zext(bits, ir.IntType(64))


@_operation(_vector, _vector, _vector)
def equal(builder: Any, left: Any, right: Any) -> Any:
    """equal(left, right): 1 in each lane where they are, and otherwise 0."""
    return builder.uitofp(builder.fcmp_ordered("==", left, right), _FLOATS)


@_operation(_vector, _vector, _vector, _vector)
def count_at_most(builder: Any, tally: Any, left: Any, right: Any) -> Any:
    """count_at_most(tally, left, right): the tally, plus 1 in each lane where left <= right."""
    raised = builder.fadd(tally, ir.Constant(_FLOATS, [1.0] * LANES))
    return builder.select(builder.fcmp_ordered("<=", left, right), raised, tally)


@_operation(types.int64, types.int64)
def lowest_bit(builder: Any, bits: Any) -> Any:
    """lowest_bit(bits): the position of the lowest bit that is set."""
    return builder.cttz(bits, ir.IntType(1)(0))


@_operation(types.void, types.Array, types.int64)
def prefetch(builder: Any, data: _Cells, index: Any) -> None:
    """prefetch(array, index): start loading the cache line that holds a cell."""
    signature = ir.FunctionType(ir.VoidType(), [_POINTER, _INT, _INT, _INT])
    function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    builder.call(function, [data.address(builder, index), _INT(0), _INT(3), _INT(1)])


def _define(symbol: Callable[[Any, Any], Any], instruction: str) -> None:
    apply = _operation(_vector, _vector, _vector)(
        lambda builder, left, right: getattr(builder, instruction)(left, right)
    )
    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == _vector else None)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
