"""Small kernels that the others call: prefetching, random bits and a counting sort."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from cmf.matrices.compiling import kernel

FLOATS_PER_LINE = 16  # of the CPU's cache


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Start fetching element `index` of a contiguous array. LLVM picks the instruction, on any CPU."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        int32 = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, int32, int32, int32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, int32(0), int32(3), int32(1)])  # to read, keep close, as data
        return context.get_dummy_value()

    return numba.void(array, numba.int64), generate


prefetch: Any = intrinsic(_prefetch)  # called as prefetch(array, index)


@kernel
def prefetch_row(table: np.ndarray, row: int) -> None:
    """Start fetching every cache line of a row, which seldom starts where a line does."""
    start, width = np.int64(row) * table.shape[1], table.shape[1]
    for k in range(0, width, FLOATS_PER_LINE):
        prefetch(table, start + k)
    prefetch(table, start + width - 1)


@kernel
def mix(key: np.uint64, value: int) -> np.uint64:
    """Return random bits that depend only on a key and a counter, by SplitMix64."""
    bits = key + (np.uint64(value) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def bucket_order(keys: np.ndarray, shift: int, buckets: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the order of a stable counting sort by `key >> shift`, and where each bucket starts.

    Keys that fall in no bucket are left out.
    """
    offsets = np.zeros(buckets + 1, np.int64)
    for key in keys:
        if 0 <= key >> shift < buckets:
            offsets[(key >> shift) + 1] += 1
    for bucket in range(buckets):
        offsets[bucket + 1] += offsets[bucket]
    order, free = np.empty(offsets[-1], np.int32), offsets.copy()
    for position in range(len(keys)):
        bucket = keys[position] >> shift
        if 0 <= bucket < buckets:
            order[free[bucket]] = position
            free[bucket] += 1
    return order, offsets
