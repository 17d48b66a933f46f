"""A row of integers that compiled code treats as one number.

Arithmetic, comparisons, `min` and `max` work lane by lane, and a plain integer stands for itself
in every lane. The left operand sets the width, and must be the wider. LLVM turns them into the
widest vector instructions that the machine has, which it does not manage by itself for loops as
short as ours.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 32


def lane_rows(rows: int, dtype: type) -> np.ndarray:
    """Room for `rows` rows of lanes, placed so that no load straddles two cache lines."""
    spare: np.ndarray = np.zeros((rows + 2) * LANES, dtype)
    skip = -spare.ctypes.data % 64 // spare.itemsize
    return spare[skip : skip + rows * LANES].reshape(rows, LANES)


class Lanes(types.Type):
    def __init__(self, bits: int) -> None:
        self.bits = bits
        super().__init__(f"Lanes({bits})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, _vector(lanes.bits))


def _vector(bits: int) -> Any:
    return ir.VectorType(ir.IntType(bits), LANES)


def _spread(builder: Any, value: Any, bits: int) -> Any:
    """Lanes widened to this many bits, or an integer copied into each."""
    if isinstance(value.type, ir.VectorType):
        return builder.sext(value, _vector(bits))
    resize = builder.trunc if value.type.width > bits else builder.sext
    first = builder.insert_element(
        _vector(bits)(None), resize(value, ir.IntType(bits)), ir.IntType(32)(0)
    )
    return builder.shuffle_vector(first, first, _vector(32)(None))


def _define(function: Any, build: Callable[..., Any], compares: bool = False) -> None:
    @type_callable(function)
    def result_type(_context: Any) -> Any:
        def typer(left: Any, right: Any) -> Lanes | None:
            if isinstance(left, Lanes) and isinstance(right, Lanes | types.Integer):
                return Lanes(1) if compares else left
            return None

        return typer

    @lower_builtin(function, Lanes, Lanes)
    @lower_builtin(function, Lanes, types.Integer)
    def lower(_context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return build(builder, values[0], _spread(builder, values[1], signature.args[0].bits))


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.icmp_signed(sign, left, right)


def _extreme(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.icmp_signed(sign, a, b), a, b)


for _function in (operator.add, operator.iadd):
    _define(_function, ir.IRBuilder.add)
_define(operator.sub, ir.IRBuilder.sub)
_define(operator.mul, ir.IRBuilder.mul)
_define(min, _extreme("<"))
_define(max, _extreme(">"))
for _function, _sign in ((operator.lt, "<"), (operator.gt, ">"), (operator.eq, "==")):
    _define(_function, _comparison(_sign), compares=True)


def _address(context: Any, builder: Any, rows_type: Any, rows: Any, row: Any) -> Any:
    data = context.make_array(rows_type)(context, builder, rows).data
    return builder.gep(builder.bitcast(data, _vector(rows_type.dtype.bitwidth).as_pointer()), [row])


@intrinsic
def _load(_typing: Any, rows: Any, _row: Any) -> Any:
    def lower(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, rows, *values), align=2)

    return Lanes(rows.dtype.bitwidth)(rows, types.intp), lower


@intrinsic
def _store(_typing: Any, rows: Any, _row: Any, lanes: Any) -> Any:
    def lower(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, rows, *values[:2]), align=2)
        return context.get_dummy_value()

    return types.void(rows, types.intp, lanes), lower


@intrinsic
def _filled(_typing: Any, rows: Any, _value: Any) -> Any:
    bits = rows.dtype.bitwidth
    return Lanes(bits)(rows, types.int64), lambda _c, builder, _s, v: _spread(builder, v[1], bits)


@intrinsic
def _where(_typing: Any, mask: Any, chosen: Any, other: Any) -> Any:
    return chosen(mask, chosen, other), lambda _c, builder, _s, values: builder.select(*values)


@intrinsic
def _everywhere(_typing: Any, mask: Any) -> Any:
    def lower(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        word = ir.IntType(LANES)
        return builder.icmp_signed("==", builder.bitcast(values[0], word), word(-1))

    return types.boolean(mask), lower


load: Callable[[np.ndarray, int], Any] = _load  # one row of a `lane_rows` array
store: Callable[[np.ndarray, int, Any], None] = _store
filled: Callable[[np.ndarray, int], Any] = _filled  # one number in lanes of an array's type
where: Callable[[Any, Any, Any], Any] = _where
everywhere: Callable[[Any], bool] = _everywhere
