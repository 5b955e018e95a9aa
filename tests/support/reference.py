"""TPC-C's numbers in plain NumPy and exact fractions. It shares no code with the compiler."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np

DTYPES = {
    "f32": np.dtype(np.float32),
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "f16": np.dtype(np.float16),
    "f8": np.dtype(ml_dtypes.float8_e4m3),
    "h8": np.dtype(ml_dtypes.float8_e5m2),
    "i32": np.dtype(np.int32),
    "u32": np.dtype(np.uint32),
    "i16": np.dtype(np.int16),
    "u16": np.dtype(np.uint16),
    "i8": np.dtype(np.int8),
    "u8": np.dtype(np.uint8),
}
NUMBERS = list(DTYPES)
FLOATS = NUMBERS[:5]
WIDE_FLOATS = NUMBERS[:3]
INTEGERS = NUMBERS[5:]
MODES = {"RHNE": 0, "RZ": 1, "RU": 2, "RD": 3, "RHAZ": 6}


def name_of(array):
    return next(name for name, dtype in DTYPES.items() if dtype == array.dtype)


def width(name):
    return 8 * DTYPES[name].itemsize


def lanes(name):
    return 2048 // width(name)


def bits(array):
    return array.view(f"u{array.itemsize}")


def wide(array):
    """Exact values, as float64 or int64."""
    return array.astype(np.float64 if name_of(array) in FLOATS else np.int64)


def awkward(rng, name, rows=8):
    """Vectors of special values, random bit patterns and small numbers, mixed."""
    dtype, shape = DTYPES[name], (rows, lanes(name))
    if name in FLOATS:
        info = ml_dtypes.finfo(dtype)
        sizes = [0, 0.5, 1, 1.5, 2.5, 127.5, 255.5, 32767.5, 2.0**31, 2.0**32, math.inf, math.nan]
        sizes += [float(info.max), float(info.tiny), float(info.tiny) / 2, float(info.smallest_subnormal)]
        special, small = np.array(sizes + [-size for size in sizes]), rng.normal(0, 4, shape)
    else:
        info = np.iinfo(dtype)
        special = np.array([0, 1, -1, 2, info.min, info.max, info.min + 1, info.max - 1, info.max // 2 + 1])
        small = rng.integers(-40, 40, shape)
    patterns = rng.integers(0, 256, (rows, 256), np.uint8).view(dtype)
    choice = rng.integers(0, 3, shape)
    return np.where(
        choice == 0,
        rng.choice(special, shape).astype(dtype),
        np.where(choice == 1, patterns, small.astype(dtype)),
    )


def flushed(array):
    """What arithmetic reads. An f16 denormal is a normal f32, and survives."""
    values = wide(array)
    return (
        np.where(abs(values) < 2.0**-126, np.copysign(0, values), values)
        if name_of(array) in FLOATS
        else values
    )


def whole(values, mode):
    if mode == "RHAZ":
        return np.copysign(np.floor(abs(values)) + (abs(values) % 1 >= 0.5), values)
    return {"RHNE": np.rint, "RZ": np.trunc, "RU": np.ceil, "RD": np.floor}[mode](values)


def round_float(values, name, mode="RHNE", clip=False):
    info = ml_dtypes.finfo(DTYPES[name])
    step = np.exp2(np.maximum(np.frexp(values)[1] - 1, info.minexp) - float(info.nmant))
    rounded = whole(values / step, mode) * step
    inward = {"RZ": True, "RU": values < 0, "RD": values > 0}.get(mode, False) & np.isfinite(values)
    limit = np.where(inward | clip, float(info.max), np.inf)
    return np.where(abs(rounded) > float(info.max), np.copysign(limit, values), rounded).astype(DTYPES[name])


def saturated(values, name):
    info = np.iinfo(DTYPES[name])
    return np.clip(values, info.min, info.max).astype(np.int64).astype(DTYPES[name])


def convert(array, name, mode="RHNE", clip=False):
    if name in FLOATS:
        return round_float(wide(array).astype(np.float64), name, mode, clip)
    return saturated(
        np.nan_to_num(whole(flushed(array), mode)) if name_of(array) in FLOATS else wide(array), name
    )


def fused(a, b, c, name, mode="RHNE"):
    """a * b + c on float64 values, rounded once to `name`, with a tiny result flushed."""

    def to_odd_double(x, y, z):
        if not all(map(math.isfinite, (x, y, z))):
            return x * y + z
        exact = Fraction(x) * Fraction(y) + Fraction(z)
        if exact == 0:
            return -(-x * y - z) if mode == "RD" else x * y + z
        near = float(exact)
        if near == exact or np.float64(near).view(np.int64) & 1:
            return near
        return math.nextafter(near, math.inf if exact > near else -math.inf)

    values = np.vectorize(to_odd_double, otypes=[np.float64])(a, b, c)
    is_tiny = abs(wide(round_float(values * 2.0**64, "f32", mode))) < 2.0**-62
    return round_float(np.where(is_tiny & (name != "f16"), np.copysign(0, values), values), name, mode)


def members(array, count):
    """The lanes of each vector dealt out in turn to the members of a wide type."""
    return array if count == 1 else array.reshape(len(array), -1, count).transpose(0, 2, 1).copy()


def assert_same(actual, expected, *inputs):
    """Equal to the bit, except that any NaN equals any NaN."""
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    differs = bits(actual) != bits(expected)
    if name_of(actual) in FLOATS:
        differs &= ~(np.isnan(actual) & np.isnan(expected))
    if differs.any():
        at = tuple(np.argwhere(differs)[0])
        given = [array[at] for array in inputs if array.shape == actual.shape]
        raise AssertionError(
            f"{differs.sum()} differ; at {at}, {given} gave {actual[at]}, not {expected[at]}"
        )
