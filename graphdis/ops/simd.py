"""SIMD vectors for numba kernels that work on nodes of K components.

numba does not vectorise loops as short as one component, so the kernels say it themselves. A node
is a few registers whose lanes cycle through the components: with K = 5, a register of 16 lanes
holds three coordinates of each component and one lane of padding. A value for each component, such
as a cosine, is one register in the same order, so it scales a node with no broadcast.

Everything here is generic LLVM vector code, which LLVM splits to fit the CPU at hand. A kernel
learns the layout from its arrays' dtype, and so is compiled once for each layout.
"""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_CACHE_LINE = 64
_FUSE = ("contract",)  # fused multiply-adds, and no other liberty: NaN must stay NaN


@dataclass(frozen=True)
class Layout:
    """Where each coordinate of each component sits in a node's registers."""

    components: int
    width: int

    @property
    def lanes(self) -> int:
        return max(16, 1 << (self.components - 1).bit_length())

    @property
    def groups(self) -> int:
        """Coordinates of one component in one register."""
        return self.lanes // self.components

    @property
    def registers(self) -> int:
        return -(-self.width // self.groups)

    @cached_property
    def positions(self) -> np.ndarray:
        """The packed position of each entry of a flattened [components, width] node."""
        component, coordinate = np.indices((self.components, self.width)).reshape(2, -1)
        register, group = np.divmod(coordinate, self.groups)
        return (register * self.lanes + group * self.components + component).astype(np.uint32)

    def nodes(self, *shape: int) -> np.ndarray:
        """An uninitialised array of nodes."""
        return self._empty(shape, self.registers)

    def scalars(self, *shape: int) -> np.ndarray:
        """An uninitialised array of values for each component."""
        return self._empty(shape, 1)

    def _empty(self, shape: tuple[int, ...], registers: int) -> np.ndarray:
        dtype = np.dtype([(f"k{self.components}", np.float32, (registers, self.lanes))])
        size = math.prod(shape) * dtype.itemsize
        memory = np.empty(size + _CACHE_LINE, np.uint8)  # numpy asks for huge pages; torch does not
        start = -memory.ctypes.data % _CACHE_LINE
        return memory[start : start + size].view(dtype).reshape(shape)


def floats(packed: np.ndarray) -> np.ndarray:
    """The same memory, with each element's registers as a last axis of floats."""
    return packed[..., None].view(np.float32)


class Vector(types.Type):
    """The numba type of a node, or (with one register) of a value for each component."""

    def __init__(self, components: int, registers: int, lanes: int) -> None:
        self.components, self.registers, self.lanes = components, registers, lanes
        self.groups = lanes // components
        super().__init__(f"Vector({components}, {registers}, {lanes})")

    @classmethod
    def held_by(cls, array: Any) -> "Vector":
        ((name, field),) = array.dtype.members
        return cls(int(name[1:]), *field.shape)

    @property
    def scalar(self) -> "Vector":
        return Vector(self.components, 1, self.lanes)

    @property
    def register(self) -> ir.VectorType:
        return ir.VectorType(_FLOAT, self.lanes)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.ArrayType(vector.register, vector.registers))


def _repeat(builder: Any, value: Any, lanes: int) -> Any:
    empty = ir.VectorType(value.type, lanes)(ir.Undefined)
    return _shuffle(builder, builder.insert_element(empty, value, _INT(0)), [0] * lanes)


def _shuffle(builder: Any, register: Any, order: Sequence[int]) -> Any:
    return builder.shuffle_vector(register, register, ir.VectorType(_INT, len(order))(order))


def _split(context: Any, builder: Any, value: Any, given: Any, wanted: Vector) -> list[Any]:
    """The registers of `value`, with a number or a single register repeated to fit."""
    if not isinstance(given, Vector):
        number = context.cast(builder, value, given, types.float32)
        return [_repeat(builder, number, wanted.lanes)] * wanted.registers
    return cgutils.unpack_tuple(builder, value) * (wanted.registers // given.registers)


def _lanewise(emit: Callable[..., Any], *given: Any) -> Any:
    """An intrinsic's signature and code, from what it emits for one register of each operand."""
    result = max((t for t in given if isinstance(t, Vector)), key=lambda t: t.registers)

    def codegen(context: Any, builder: Any, _: Any, args: Any) -> Any:
        columns = [
            _split(context, builder, *pair, result) for pair in zip(args, given, strict=True)
        ]
        return cgutils.pack_array(builder, [emit(builder, *r) for r in zip(*columns, strict=True)])

    return result(*given), codegen


def _define_operator(instruction: str, *operators: Any) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return _lanewise(lambda ir_, x, y: getattr(ir_, instruction)(x, y, flags=_FUSE), a, b)

    def choose(a, b):  # type: ignore[no-untyped-def]  # numba wants the lambda's very signature
        if isinstance(a, Vector) or isinstance(b, Vector):
            return lambda a, b: apply(a, b)
        return None

    for op in operators:
        overload(op, jit_options={"forceinline": True})(choose)


_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fsub", operator.sub)
_define_operator("fmul", operator.mul, operator.imul)
_define_operator("fdiv", operator.truediv)


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    vector = Vector.held_by(array_type)
    data = context.make_array(array_type)(context, builder, array).data
    start = builder.bitcast(data, context.get_value_type(vector).as_pointer())
    return [builder.gep(start, [index, _INT(r)]) for r in range(vector.registers)]


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """`array[index]`, unchecked."""

    def codegen(context: Any, builder: Any, _: Any, args: Any) -> Any:
        places = _address(context, builder, array, *args)
        return cgutils.pack_array(builder, [builder.load(place, align=4) for place in places])

    return Vector.held_by(array)(array, types.intp), codegen


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """`array[index] = value`, unchecked. A number fills every lane."""

    def codegen(context: Any, builder: Any, _: Any, args: Any) -> None:
        registers = _split(context, builder, args[2], value, Vector.held_by(array))
        places = _address(context, builder, array, *args[:2])
        for register, place in zip(registers, places, strict=True):
            builder.store(register, place, align=4)

    return types.void(array, types.intp, value), codegen


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring `array[index]` into the cache."""

    def codegen(context: Any, builder: Any, _: Any, args: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for place in _address(context, builder, array, *args):
            builder.call(hint, [builder.bitcast(place, kind.args[0]), _INT(0), _INT(3), _INT(1)])

    return types.void(array, types.intp), codegen


@intrinsic
def full(_: Any, array: Any, number: Any) -> Any:
    """An element like those of `array`, with `number` in every lane."""
    result = Vector.held_by(array)

    def codegen(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return cgutils.pack_array(builder, _split(context, builder, args[1], number, result))

    return result(array, number), codegen


def _ring_sum(builder: Any, register: Any, size: int, step: Callable[[int, int], int]) -> Any:
    """Give each lane the sum of its ring of `size` lanes. `step(lane, n)` is n places further."""

    def turned(value: Any, places: int) -> Any:
        return _shuffle(builder, value, [step(lane, places) for lane in range(value.type.count)])

    total, summed = register, 1
    for bit in f"{size:b}"[1:]:
        total, summed = builder.fadd(total, turned(total, summed)), 2 * summed
        if bit == "1":
            total, summed = builder.fadd(total, turned(register, summed)), summed + 1
    return total


@intrinsic
def dot(_: Any, a: Vector, b: Vector) -> Any:
    """The dot product of two nodes in each component."""
    used = a.groups * a.components

    def step(lane: int, places: int) -> int:
        return (lane + places * a.components) % used if lane < used else lane

    def codegen(context: Any, builder: Any, _: Any, args: Any) -> Any:
        pairs = zip(*(cgutils.unpack_tuple(builder, arg) for arg in args), strict=True)
        terms = [builder.fmul(x, y, flags=_FUSE) for x, y in pairs]
        sums = terms[:3]  # three chains, so that one need not wait for the last multiply-add
        for r, term in enumerate(terms[3:]):
            sums[r % 3] = builder.fadd(term, sums[r % 3], flags=_FUSE)
        while len(sums) > 1:
            sums.append(builder.fadd(sums.pop(), sums.pop()))
        return cgutils.pack_array(builder, [_ring_sum(builder, sums[0], a.groups, step)])

    return a.scalar(a, b), codegen


@intrinsic
def over_components(_: Any, a: Vector) -> Any:
    """The sum of a value over the K components, given to each of them."""
    k = a.components

    def step(lane: int, places: int) -> int:
        return lane - lane % k + (lane + places) % k if lane < a.groups * k else lane

    return _lanewise(lambda builder, x: _ring_sum(builder, x, k, step), a)


@intrinsic
def first(_: Any, a: Vector) -> Any:
    """The first lane, as a number."""

    def codegen(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.extract_element(builder.extract_value(args[0], 0), _INT(0))

    return types.float32(a), codegen


@intrinsic
def sqrt(_: Any, a: Vector) -> Any:
    def emit(builder: Any, x: Any) -> Any:
        kind = ir.FunctionType(x.type, [x.type])
        root = cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{a.lanes}f32")
        return builder.call(root, [x])

    return _lanewise(emit, a)


@intrinsic
def where_above(_: Any, test: Any, floor: Any, value: Any) -> Any:
    """`value`, but zero in the lanes where `test <= floor`."""

    def emit(builder: Any, x: Any, limit: Any, kept: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<=", x, limit), kept.type(None), kept)

    return _lanewise(emit, test, floor, value)


@intrinsic
def any_above(_: Any, a: Vector, b: Vector) -> Any:
    """Whether any lane of one register exceeds the same lane of another."""

    def codegen(context: Any, builder: Any, _: Any, args: Any) -> Any:
        above = builder.fcmp_ordered(">", *(builder.extract_value(arg, 0) for arg in args))
        bits = builder.bitcast(above, ir.IntType(a.lanes))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(a, b), codegen


@intrinsic
def noise(_: Any, array: Any, index: Any, seed: Any) -> Any:
    """Uniform numbers in (0, 1] for `array[index]`: a hash of the seed and each lane's position."""
    result = Vector.held_by(array)
    lanes = result.lanes
    words = ir.VectorType(_INT, lanes)

    def codegen(context: Any, builder: Any, _: Any, args: Any) -> Any:
        def scramble(x: Any) -> Any:  # MurmurHash3's finaliser
            for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
                x = builder.mul(builder.xor(x, builder.lshr(x, words(shift))), words(factor))
            return x

        node, key = (_repeat(builder, builder.trunc(arg, _INT), lanes) for arg in args[1:])
        start = builder.add(scramble(builder.add(scramble(node), key)), key)
        registers = []
        for r in range(result.registers):
            bits = scramble(builder.add(start, words(list(range(r * lanes, (r + 1) * lanes)))))
            whole = builder.add(builder.lshr(bits, words(8)), words(1))
            scale = result.register(2.0**-24)
            registers.append(builder.fmul(builder.sitofp(whole, result.register), scale))
        return cgutils.pack_array(builder, registers)

    return result(array, types.intp, types.int64), codegen
