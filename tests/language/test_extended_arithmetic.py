"""The forms of the later generations: two at once, zero points, rescaling and division."""

from fractions import Fraction
from math import ceil, floor, trunc

import numpy as np
import pytest

from harness import check, check_scalar
from reference import DTYPES, FLOATS, awkward, convert, flushed, fused, members, saturated, whole, wide, width


def pair(rng, name="f32"):
    return np.stack([awkward(rng, name, 2), awkward(rng, name, 2)], 1)


def test_x2_forms_work_on_each_member(rng):
    a, c, factors = pair(rng), pair(rng), pair(rng)
    b, d = factors[:, 0].copy(), factors[:, 1].copy()
    x, y, z = flushed(a), flushed(factors), flushed(c)
    for call, operands in {
        "add_x2_b(a, b, d)": (x, 1.0, y),
        "sub_x2_b(a, b, d)": (x, 1.0, -y),
        "mul_x2_b(a, b, d)": (x, y, -0.0),
        "mul_x2_svv_b(3, b, d)": (3.0, y, -0.0),
        "mac_x2_b(a, b, d, c)": (x, y, z),
        "mac_x2_svv_b(3, b, d, c, SW_NEG)": (-3.0, y, z),
        "madd_x2_b(a, b, c, d)": (x, y, z),
        "madd_x2_svvv_b(3, b, c, d)": (3.0, y, z),
        "madd_x2_vvsv_b(a, b, 3, d)": (x, y, 3.0),
    }.items():
        check(f"v_f32_{call}", fused(*operands, "f32"), a=a, b=b, c=c, d=d)
    is_odd = np.arange(64) % 2 == 1
    predicate = "v_u32_cmp_eq_b(V_LANE_ID_32 & 1, 1)"
    check(f"v_f32_mov_x2_vb(a, 0, c, {predicate})", np.where(is_odd, a, c), a=a, c=c)


@pytest.mark.parametrize(
    ("switches", "sign", "zero_point_sign"),
    [("0", 1, 1), ("SW_NEG", -1, -1), ("SW_NEG_ZP", 1, -1), ("SW_NEG | SW_NEG_ZP", -1, 1)],
)
@pytest.mark.parametrize(
    ("name", "suffix", "total"), [("i8", "", "i32"), ("u8", "_acc16", "u16"), ("u8", "_acc32", "i32")]
)
def test_zero_points(rng, name, suffix, total, switches, sign, zero_point_sign):
    count = width(total) // 8
    inputs = {label: awkward(rng, name) for label in "abcdz"}
    a, b, c, d, z = (members(wide(value), count) for value in inputs.values())
    s = inputs["s"] = np.stack([awkward(rng, total) for _ in range(count)], 1)
    one, other = sign * a * b, sign * c * d
    for call, exact in {
        f"mac_zp{suffix}_b(a, b, z, s": one + zero_point_sign * a * z,
        f"madd_zp{suffix}_b(a, b, s, z": one + zero_point_sign * a * z,
        f"mac_x2{suffix}_b(a, b, c, d, s": one + other,
        f"mac_x2_zp{suffix}_b(a, b, c, d, z, s": one + other + zero_point_sign * (a + c) * z,
    }.items():
        check(f"v_{name}_{call}, {switches} | SW_SAT)", saturated(wide(s) + exact, total), **inputs)


ROUNDERS = {
    "RHNE": round,
    "RZ": trunc,
    "RU": ceil,
    "RD": floor,
    "RHAZ": lambda value: trunc(value + Fraction(1 if value > 0 else -1, 2)),
    "RHU": lambda value: floor(value + Fraction(1, 2)),
}


def scaled(values, counts, mode):
    def one(value, count):
        return max(-(2**50), min(2**50, ROUNDERS[mode](int(value) * Fraction(2) ** int(count))))

    return np.vectorize(one, otypes=[np.int64])(values, counts)


@pytest.mark.parametrize("mode", ["RHNE", "RZ", "RU", "RD", "RHAZ"])
@pytest.mark.parametrize(
    ("stem", "source", "result"), [("int32", "i32", "i8"), ("uint32", "u32", "u16"), ("int16", "i16", "i8")]
)
def test_narrowing_with_a_shift(rng, stem, source, result, mode):
    ways = width(source) // width(result)
    a = np.stack([awkward(rng, source, 2) for _ in range(ways)], 1)
    n = rng.integers(-50, 25, (2, 2048 // width(result))).astype(f"i{width(result) // 8}")
    in_turn = a.transpose(0, 2, 1).reshape(n.shape)
    expected = saturated(scaled(in_turn, n, mode), result)
    name = f"convert_{stem}_to_{result}"
    check(f"v_{name}_all_b(a, n, SW_{mode})", expected, a=a, n=n)
    check_scalar(f"s_{name}(a, n, SW_{mode})", expected, a=in_turn, n=n)
    one_lane = np.full_like(expected, 7)
    one_lane[:, 1::ways] = expected[:, ::ways]
    check(f"v_{name}_b(a.v1, n, 1, SW_{mode}, 7)", one_lane, a=a, n=n)


@pytest.mark.parametrize("mode", ["RD", "RHU"])
@pytest.mark.parametrize("name", ["i16", "u16", "i8", "u8"])
def test_msac(rng, name, mode):
    a, b, c = (awkward(rng, name, 2) for _ in range(3))
    m, n = (rng.integers(-12, 1, (2, 256)).astype(np.int8) for _ in range(2))
    first, second = (counts[:, :: a.itemsize] for counts in (m, n))
    product = wide(a) * wide(b)
    for which, total in {
        "AB": scaled(product, first, mode) + c,
        "C": product + scaled(c, first, mode),
    }.items():
        switches = f"SW_NORMALIZE_{which}" + (" | SW_RHU" if mode == "RHU" else "")
        expected = saturated(scaled(total, second, mode), name)
        check(f"v_{name}_msac_b(a, b, m, n, {switches}, c)", expected, a=a, b=b, c=c, m=m, n=n)


@pytest.mark.parametrize("name", ["u32", "u16", "u8"])
def test_udiv(rng, name):
    a, b = awkward(rng, name), awkward(rng, name)
    for mode, member, expected in [("DIV", "v1", a // b), ("MOD", "v2", a % b)]:
        check_scalar(f"{name}_udiv(a, b, SW_DIV_MODE_{mode}, 0)", expected, a=a, b=b)
        check_scalar(f"{name}_udiv_both(a, b, SW_DIV_MODE_BOTH).{member}", expected, a=a, b=b)


@pytest.mark.parametrize("name", FLOATS)
def test_nearbyint_with_its_integer(rng, name):
    a = awkward(rng, name)
    call = f"v_{name}_nearbyint_cnvrt_b(a, SW_RD)"
    check(f"{call}.v1", whole(flushed(a), "RD").astype(DTYPES[name]), a=a)
    check(f"{call}.v2", convert(a, f"i{width(name)}", "RD"), a=a)


@pytest.mark.parametrize("name", ["f8", "h8"])
def test_fp8_is_added_to_f32(rng, name):
    a, b = np.stack([awkward(rng, "f32", 2) for _ in range(4)], 1), awkward(rng, name, 2)
    x, y = flushed(a), members(wide(b), 4)
    check(f"v_{name}_add_b(a, b)", fused(x, 1.0, y, "f32"), a=a, b=b)
    check(f"v_{name}_sub_b(a, b, SW_NEG)", fused(x, -1.0, y, "f32"), a=a, b=b)
