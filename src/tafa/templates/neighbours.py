"""Exact nearest neighbours on a growing set of features.

The table is stored by column and sorted by the first feature, in blocks of 64 rows. A search walks
outwards from the case's own block and ends where that one column already puts rows too far away.
A block remembers how many features its running distances hold, so each is added at most once.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from tafa.core import Array, Features

BLOCK = 64
# The squared distance between an empty value and a number: that of two standardised draws.
EMPTY_PENALTY = 2.0
# Past this many rows a table is read from main memory, and is fetched some blocks in advance.
CACHED_ROWS, LOOK_AHEAD = 30_000, 4 * BLOCK
ROW_BITS = 32
ROW_MASK = 2**ROW_BITS - 1
FARTHEST = int(np.float32(np.inf).view(np.int32)) << ROW_BITS | ROW_MASK


class Index(NamedTuple):
    columns: Array  # (columns, padded rows) float32, in sorted order
    rows: Array  # (padded rows,) the row number at each position; -1 for padding
    low: Array  # (blocks,) the range of the sorted column in each block
    high: Array
    first_row: Array  # (blocks,) the lowest row number in each block
    starts: Array  # `Features.starts`
    anchor: int  # the feature sorted by, or -1


def build_index(features: Features, x: Array, anchor: int) -> Index:
    if anchor >= 0 and np.isnan(x[:, features.starts[anchor]]).any():
        anchor = -1
    key = x[:, features.starts[anchor]] if anchor >= 0 else np.zeros(len(x), np.float32)
    order = np.argsort(key, kind="stable")
    padded = np.pad(order, (0, -len(x) % BLOCK), mode="edge").reshape(-1, BLOCK)
    rows = padded.ravel().copy()
    columns = np.take(x.T, rows, axis=1)
    rows[len(x) :] = -1
    low, high = key[padded[:, 0]], key[padded[:, -1]]
    return Index(columns, rows, low, high, padded.min(axis=1), features.starts, anchor)


@njit(cache=True, nogil=True, inline="always")
def new_scratch(index: Index) -> tuple[Array, Array]:
    """Running distances, and how many features each block's hold: zero these for a new case."""
    return np.empty(len(index.rows), np.float32), np.zeros(len(index.low), np.int32)


@njit(cache=True, nogil=True)
def nearest(
    index: Index,
    row: Array,
    bought: Array,
    leave_out: int,
    scratch: tuple[Array, Array],
    found: Array,
) -> int:
    """Fill `found` with the rows nearest on `bought`. The lowest row number wins a tie.

    It returns the farthest one's entry, for `add_ties`.
    `row` is read at the bought features only, and is NaN where one came back empty.
    """
    distances, depth = scratch
    columns, rows, low, high, first_row, starts, anchor = index
    # A max-heap of (distance bits, row): the bits of floats that are not negative sort like them.
    found[:] = FARTHEST
    key = _key(row, bought, starts, anchor)
    right = 0 if np.isnan(key) else np.searchsorted(high, key)
    left = right - 1
    while left >= 0 or right < len(low):
        left_gap = key - high[left] if left >= 0 else np.float32(np.inf)
        if right == len(low):
            right_gap = np.float32(np.inf)
        else:
            right_gap = low[right] - key if low[right] > key else np.float32(0)
        if right < len(low) and right_gap <= left_gap:
            block, gap, right, ahead = right, right_gap, right + 1, LOOK_AHEAD
        else:
            block, gap, left, ahead = left, left_gap, left - 1, -LOOK_AHEAD
        limit, bound = found[0] >> ROW_BITS, _bits(gap * gap)
        if bound > limit:
            break
        if first_row[block] > found[0] & ROW_MASK:
            limit -= 1  # no row of this block can win a tie
        if bound > limit:
            continue

        start = block * BLOCK
        _catch_up(columns, starts, row, bought, distances, depth, block, ahead)
        hits = _at_most(distances, start, np.int32(limit))
        while hits:
            position = start + np.int64(trailing_zeros(hits))
            hits &= hits - np.uint64(1)
            entry = _bits(distances[position]) << ROW_BITS | rows[position]
            if 0 <= entry < found[0] and rows[position] != leave_out:
                _replace_top(found, entry)
    farthest = found[0]
    for i in range(len(found)):
        found[i] &= ROW_MASK
    return farthest


@njit(cache=True, nogil=True)
def add_ties(
    index: Index,
    row: Array,
    bought: Array,
    leave_out: int,
    scratch: tuple[Array, Array],
    farthest: int,
    found: Array,
) -> int:
    """Put in `found` the rows that `nearest` passed over for their number alone, and count them."""
    distances, depth = scratch
    columns, rows, low, high, _, starts, anchor = index
    key, limit, count = _key(row, bought, starts, anchor), farthest >> ROW_BITS, 0
    for block in range(len(low)):
        gap = max(low[block] - key, key - high[block])
        if gap > 0 and _bits(gap * gap) > limit:
            continue
        _catch_up(columns, starts, row, bought, distances, depth, block, LOOK_AHEAD)
        hits = _at_most(distances, block * BLOCK, np.int32(limit))
        while hits:
            position = block * BLOCK + np.int64(trailing_zeros(hits))
            hits &= hits - np.uint64(1)
            entry = _bits(distances[position]) << ROW_BITS | rows[position]
            if entry > farthest and rows[position] != leave_out:
                if count == len(found):
                    return count
                found[count] = rows[position]
                count += 1
    return count


@njit(inline="always")
def _key(row: Array, bought: Array, starts: Array, anchor: int) -> np.float32:
    """The case's value in the sorted column, or NaN if it has none."""
    key = np.float32(np.nan)
    for feature in bought:
        if feature == anchor:
            key = row[starts[anchor]]
    return key


@njit(inline="always")
def _catch_up(
    columns: Array,
    starts: Array,
    row: Array,
    bought: Array,
    distances: Array,
    depth: Array,
    block: int,
    ahead: int,
) -> None:
    """Add to a block's distances the features that they do not hold yet."""
    start, length = block * BLOCK, len(distances)
    if depth[block] == 0:
        _clear(distances, start)
    for step in range(depth[block], len(bought)):
        first, last = starts[bought[step]], starts[bought[step] + 1]
        for column in range(first, last):
            penalty = np.float32(EMPTY_PENALTY if column == first else 0)
            _add_squares(distances, start, columns, column * length, row[column], penalty)
            if length > CACHED_ROWS:
                _prefetch(columns, column * length + start + ahead)
    depth[block] = len(bought)


@njit(inline="always")
def _bits(value: Any) -> Any:
    return np.int64(np.float32(value).view(np.int32))


@njit(inline="always")
def _replace_top(heap: Array, entry: int) -> None:
    parent, child, last = np.uint64(0), np.uint64(1), np.uint64(len(heap) - 1)
    while child <= last:
        child += np.uint64(heap[min(child + np.uint64(1), last)] > heap[child])
        if heap[child] <= entry:
            break
        heap[parent] = heap[child]
        parent, child = child, child + child + np.uint64(1)
    heap[parent] = entry


# Operations on a whole block. They are written as LLVM vectors, which compile to any
# processor's SIMD, because the loop vectoriser cannot turn comparisons into a bit mask.

_FLOATS = ir.VectorType(ir.FloatType(), BLOCK)
_INTEGERS = ir.VectorType(ir.IntType(32), BLOCK)


def _block(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [start]), _FLOATS.as_pointer())


def _spread(builder: Any, vector: Any, value: Any) -> Any:
    one = builder.insert_element(vector(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(one, one, _INTEGERS(None))


@intrinsic
def _clear(typing: Any, distances: Any, start: Any) -> Any:
    """distances[start:][:BLOCK] = 0"""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        builder.store(_FLOATS(None), _block(context, builder, distances, *args), align=4)

    return types.void(distances, types.int64), generate


@intrinsic
def _prefetch(typing: Any, columns: Any, start: Any) -> Any:
    """Ask for a block's cache lines. It is only a hint, so an address out of range is harmless."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        bytes_, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        signature = ir.FunctionType(ir.VoidType(), [bytes_, word, word, word])
        hint = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        block = builder.bitcast(_block(context, builder, columns, *args), bytes_)
        for offset in range(0, 4 * BLOCK, 64):
            builder.call(hint, [builder.gep(block, [word(offset)]), word(0), word(3), word(1)])

    return types.void(columns, types.int64), generate


@intrinsic
def _add_squares(
    typing: Any, distances: Any, start: Any, columns: Any, offset: Any, value: Any, penalty: Any
) -> Any:
    """Add (column - value)² to a block: `penalty` where one side is NaN, 0 where both are."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        target = _block(context, builder, distances, args[0], args[1])
        source = _block(context, builder, columns, args[2], builder.add(args[1], args[3]))
        column = builder.load(source, align=4)
        values, penalties = (_spread(builder, _FLOATS, scalar) for scalar in args[4:])
        empty = builder.fcmp_unordered("uno", column, column)

        def add(terms: Any) -> None:
            builder.store(builder.fadd(builder.load(target, align=4), terms), target, align=4)

        with builder.if_else(builder.fcmp_unordered("uno", args[4], args[4])) as (blank, number):
            with blank:
                add(builder.select(empty, _FLOATS(None), penalties))
            with number:
                gaps = builder.fsub(column, values)
                add(builder.select(empty, penalties, builder.fmul(gaps, gaps)))

    scalars = types.int64, types.float32, types.float32
    return types.void(distances, types.int64, columns, *scalars), generate


@intrinsic
def _at_most(typing: Any, distances: Any, start: Any, limit: Any) -> Any:
    """A bit for each distance of a block whose own bits are at most `limit`."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        block = builder.load(_block(context, builder, distances, *args[:2]), align=4)
        limits = _spread(builder, _INTEGERS, args[2])
        within = builder.icmp_signed("<=", builder.bitcast(block, _INTEGERS), limits)
        return builder.bitcast(within, ir.IntType(BLOCK))

    return types.uint64(distances, types.int64, types.int32), generate
