"""Bitset instructions for kernels.

Bitsets are runs of int64 words in one array, a whole number of blocks long. Each block is one LLVM vector, which
becomes whatever the processor has; Numba's own loop vectoriser leaves short runs, the common case, scalar.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from entrule.compiled import inline

BLOCK = 8
_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, BLOCK)


def _call(builder: Any, name: str, result: Any, value: Any) -> Any:
    function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(result, [value.type]), name)
    return builder.call(function, [value])


def _blocks(context: Any, builder: Any, signature: Any, arguments: Any) -> tuple[list[Any], Any]:
    """For arguments (array, offsets..., words): a vector pointer for each offset, and the number of blocks."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    pointers = [builder.bitcast(builder.gep(data, [offset]), _VECTOR.as_pointer()) for offset in arguments[1:-1]]
    return pointers, builder.udiv(arguments[-1], _WORD(BLOCK))


def _count_both_code(typing_context: Any, bits: Any, first: Any, second: Any, shifts: Any, words: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointers, blocks = _blocks(context, builder, signature, arguments)
        total = cgutils.alloca_once_value(builder, _VECTOR(None))
        with cgutils.for_range(builder, blocks) as loop:
            a, b, shift = (builder.load(builder.gep(pointer, [loop.index]), align=8) for pointer in pointers)
            ones = _call(builder, f"llvm.ctpop.v{BLOCK}i64", _VECTOR, builder.and_(a, b))
            builder.store(builder.add(builder.load(total), builder.shl(ones, shift)), total)
        return _call(builder, f"llvm.vector.reduce.add.v{BLOCK}i64", _WORD, builder.load(total))

    return types.int64(bits, *[types.int64] * 4), generate


def _store_both_code(typing_context: Any, bits: Any, first: Any, second: Any, target: Any, words: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointers, blocks = _blocks(context, builder, signature, arguments)
        with cgutils.for_range(builder, blocks) as loop:
            a, b, result = (builder.gep(pointer, [loop.index]) for pointer in pointers)
            builder.store(builder.and_(builder.load(a, align=8), builder.load(b, align=8)), result, align=8)
        return context.get_dummy_value()

    return types.void(bits, *[types.int64] * 4), generate


def _lowest_bit_code(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate


def _prefetch_code(typing_context: Any, array: Any, position: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # to read, into the nearest cache, as data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(flag.type for flag in flags)])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *flags])
        return context.get_dummy_value()

    return types.void(array, types.int64), generate


prefetch: Any = intrinsic(_prefetch_code)
"""prefetch(array, position): start loading an element into the cache. It is harmless out of bounds."""
count_both: Any = intrinsic(_count_both_code)
"""count_both(bits, first, second, shifts, words): the bits set in both, each word's count shifted left by its shift."""
store_both: Any = intrinsic(_store_both_code)
"""store_both(bits, first, second, target, words): write the intersection."""
_lowest_bit: Any = intrinsic(_lowest_bit_code)


@inline
def lowest_bit(word: int) -> int:
    """The position of the lowest set bit. Importing it also ties a kernel's cache to this file."""
    position: int = _lowest_bit(word)
    return position
