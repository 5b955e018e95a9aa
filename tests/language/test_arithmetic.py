import numpy as np
import pytest

from harness import check, check_both, check_scalar
from reference import (
    DTYPES,
    FLOATS,
    INTEGERS,
    MODES,
    NUMBERS,
    WIDE_FLOATS,
    awkward,
    bits,
    flushed,
    fused,
    members,
    round_float,
    saturated,
    whole,
    wide,
    width,
)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", WIDE_FLOATS)
def test_floats_round_once_in_the_mode_of_the_register(rng, name, mode):
    a, b, c = (awkward(rng, name) for _ in range(3))
    x, y, z = flushed(a), flushed(b), flushed(c)
    before = "" if mode == "RHNE" else f"set_csr_value({MODES[mode]});"
    check_both(name, "add", "a, b", fused(x, 1.0, y, name, mode), before, a=a, b=b)
    check_both(name, "sub", "a, b", fused(x, 1.0, -y, name, mode), before, a=a, b=b)
    check_both(name, "mul", "a, b", fused(x, y, 0.0 if mode == "RD" else -0.0, name, mode), before, a=a, b=b)
    check_both(name, "mac", "a, b, c", fused(x, y, z, name, mode), before, a=a, b=b, c=c)
    check(f"v_{name}_madd_b(a, b, c, SW_NEG)", fused(-x, y, z, name, mode), before, a=a, b=b, c=c)


def test_bf16_mac_is_not_rounded_twice():
    # The product lies exactly between two bf16 values, and the addend is too small for an f32 sum to keep.
    a, b, c = (np.full((1, 128), value, DTYPES["bf16"]) for value in (1.0625, 1.0625, 2.0**-40))
    check("v_bf16_mac_b(a, b, c)", np.full_like(a, 1.1328125), a=a, b=b, c=c)
    check("v_bf16_mac_b(a, b, -c)", np.full_like(a, 1.125), a=a, b=b, c=c)


@pytest.mark.parametrize("name", WIDE_FLOATS)
def test_float_operators(rng, name):
    a, b = awkward(rng, name), awkward(rng, name)
    x, y = flushed(a), flushed(b)
    product = fused(x, y, -0.0, name)
    for form in (check, check_scalar):
        form("a - b", fused(x, 1.0, -y, name), a=a, b=b)
        form("a * b + a", fused(flushed(product), 1.0, x, name), a=a, b=b)
        form("a / b", fused(x / y, 1.0, -0.0, name), a=a, b=b)
        form("-a", -a, a=a)


@pytest.mark.parametrize(
    "expression",
    ["a * 1.0f", "a / 1.0f", "a - 0.0f", "a + -0.0f", "-(a * -1.0f)", "v_f32_mac_b(a, 1, -0.0f)"],
)
def test_identities_still_flush(rng, expression):
    a = awkward(rng, "f32")
    check(expression, flushed(a).astype(np.float32), a=a)


@pytest.mark.parametrize("name", INTEGERS)
def test_integers_wrap_or_saturate(rng, name):
    a, b = awkward(rng, name), awkward(rng, name)
    check_both(name, "add", "a, b", a + b, a=a, b=b)
    check_both(name, "sub", "a, b, SW_NEG", b - a, a=a, b=b)
    check_both(name, "add", "a, b, SW_SAT", saturated(wide(a) + wide(b), name), a=a, b=b)
    check_both(name, "sub", "a, b, SW_SAT", saturated(wide(a) - wide(b), name), a=a, b=b)


@pytest.mark.parametrize("name", [*FLOATS, "i32", "i16", "i8"])
def test_abs(rng, name):
    a = awkward(rng, name)
    check_both(name, "abs", "a", abs(a) if name in FLOATS else saturated(abs(wide(a)), name), a=a)
    if name not in FLOATS:
        check_both(name, "abs", "a, SW_NO_SAT", abs(a), a=a)


@pytest.mark.parametrize("name", NUMBERS)
def test_min_and_max_give_the_second_operand_unless_the_first_wins(rng, name):
    a, b = awkward(rng, name), awkward(rng, name)
    x, y = flushed(a), flushed(b)
    check_both(name, "min", "a, b", np.where(x < y, x, y).astype(a.dtype), a=a, b=b)
    check_both(name, "max", "a, b", np.where(x > y, x, y).astype(a.dtype), a=a, b=b)
    if name in FLOATS:
        check_both(
            name, "max", "a, b, SW_SUP_NAN", np.where((x > y) | np.isnan(y), x, y).astype(a.dtype), a=a, b=b
        )


@pytest.mark.parametrize(
    ("name", "suffix", "total"),
    [
        ("i16", "", "i32"),
        ("u16", "", "u32"),
        ("i8", "", "i32"),
        ("u8", "", "u32"),
        ("u16", "_acc32", "i32"),
        ("u8", "_acc32", "i32"),
        ("i8", "_acc16", "i16"),
        ("u8", "_acc16", "u16"),
    ],
)
def test_widening_integer_products(rng, name, suffix, total):
    count = width(total) // width(name)
    a, b = awkward(rng, name), awkward(rng, name)
    c = awkward(rng, total, count * len(a)).reshape(a.shape)
    product = wide(a) * wide(b)
    for switches, expected in [
        ("0", (wide(c) + product).astype(c.dtype)),
        ("SW_SAT", saturated(wide(c) + product, total)),
        ("SW_SAT | SW_NEG", saturated(wide(c) - product, total)),
    ]:
        check(
            f"v_{name}_mac{suffix}_b(a, b, c, {switches})",
            members(expected, count),
            a=a,
            b=b,
            c=members(c, count),
        )
        check_scalar(f"s_{name}_mac{suffix}(a, b, c, {switches})", expected, a=a, b=b, c=c)
    if not suffix:
        check(f"v_{name}_mul_b(a, b)", members(product.astype(c.dtype), count), a=a, b=b)


@pytest.mark.parametrize("name", ["bf16", "f16"])
def test_products_accumulated_in_f32(rng, name):
    a, b = awkward(rng, name), awkward(rng, name)
    c = awkward(rng, "f32", 2 * len(a)).reshape(a.shape)
    total = fused(flushed(a), flushed(b), flushed(c), "f32")
    check(f"v_{name}_mul_acc32_b(a, b)", members(fused(flushed(a), flushed(b), -0.0, "f32"), 2), a=a, b=b)
    check(f"v_{name}_mac_acc32_b(a, b, c)", members(total, 2), a=a, b=b, c=members(c, 2))
    # The predicate's lanes are the narrow operands'.
    mask = rng.integers(0, 2, a.shape).astype(np.int16)
    check(
        f"v_{name}_mac_acc32_vb(a, b, c, 0, v_i16_cmp_eq_b(mask, 1))",
        members(np.where(mask, total, c), 2),
        a=a,
        b=b,
        c=members(c, 2),
        mask=mask,
    )


@pytest.mark.parametrize("name", ["i32", "u32"])
def test_word_products(rng, name):
    a, b = awkward(rng, name), awkward(rng, name)
    product = a.astype(object) * b.astype(object)
    low, high = ((part & 0xFFFFFFFF).astype(np.uint32).view(a.dtype) for part in (product, product >> 32))
    check(f"v_{name}_mul_b(a, b)", np.stack([low, high], 1), a=a, b=b)
    check_scalar(f"s_{name}_mul(a, b)", low, a=a, b=b)
    check_scalar(f"s_{name}_mul(a, b, SW_UPPER32)", high, a=a, b=b)
    check(f"v_{name}_mul_round_b(a, b)", saturated((2 * product + 2**31) >> 32, name), a=a, b=b)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", FLOATS)
def test_nearbyint(rng, name, mode):
    a = awkward(rng, name)
    a[0, :2] = [0.49999997, -0.49999997]
    check_both(name, "nearbyint", f"a, SW_{mode}", round_float(whole(flushed(a), mode), name), a=a)


@pytest.mark.parametrize("name", ["i32", "u32"])
def test_integer_division_is_defined_everywhere(rng, name):
    a, b = awkward(rng, name), awkward(rng, name)
    x, y = wide(a), wide(b)
    quotient = abs(x) // np.maximum(abs(y), 1) * np.sign(x) * np.sign(y)
    for form in (check, check_scalar):
        form("a / b", quotient.astype(a.dtype), a=a, b=b)
        form("a % b", np.where(y == 0, 0, x - quotient * y).astype(a.dtype), a=a, b=b)


@pytest.mark.parametrize("polarity", [0, 1])
@pytest.mark.parametrize("name", NUMBERS)
def test_predicates_keep_the_income(rng, name, polarity):
    a, income = awkward(rng, name), awkward(rng, name)
    mask = bits(awkward(rng, name)) & 1
    expected = np.where(mask != polarity, a, income)
    truth = f"v_u{width(name)}_cmp_eq_b(mask, 1)"
    check(f"v_{name}_mov_vb(a, 0, income, {truth}, {polarity})", expected, a=a, income=income, mask=mask)
    check_scalar(f"s_{name}_mov(a, 0, income, mask, {polarity})", expected, a=a, income=income, mask=mask)
    odd_rows = np.arange(len(a))[:, None] % 2
    check(
        f"v_{name}_mov_b(a, 0, income, row & 1, {polarity})",
        np.where(odd_rows != polarity, a, income),
        a=a,
        income=income,
    )
