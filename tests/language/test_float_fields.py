import ml_dtypes
import numpy as np
import pytest

from harness import check, check_both
from reference import DTYPES, FLOATS, WIDE_FLOATS, awkward, bits, flushed, wide, width


def layout(name):
    info = ml_dtypes.finfo(DTYPES[name])
    return info.nmant, (1 << info.nexp) - 1, 1 - info.minexp


@pytest.mark.parametrize("name", WIDE_FLOATS)
def test_fclass(rng, name):
    a = awkward(rng, name)
    size = abs(wide(a))
    step = (size > 0).astype(int) + (size >= float(ml_dtypes.finfo(a.dtype).tiny)) + np.isinf(size)
    is_quiet = bits(a) >> (layout(name)[0] - 1) & 1
    position = np.where(
        np.isnan(size), 8 + is_quiet, np.where(bits(a) >> (width(name) - 1), 3 - step, 4 + step)
    )
    expected = (1 << position).astype(bits(a).dtype)
    check(f"v_u{width(name)}_mov_b(v_{name}_fclass_b(a))", expected, a=a)


@pytest.mark.parametrize("name", FLOATS)
def test_extract_exp(rng, name):
    a = awkward(rng, name)
    mantissa_bits, mask, bias = layout(name)
    biased = (bits(a) >> mantissa_bits & mask).astype(f"i{a.itemsize}")
    check_both(name, "extract_exp", "a, SW_BIASED", biased, a=a)
    check_both(name, "extract_exp", "a", biased - bias, a=a)


@pytest.mark.parametrize("name", FLOATS)
def test_form_fp_num(rng, name):
    a, b, c = (awkward(rng, name) for _ in range(3))
    mantissa_bits, mask, bias = layout(name)
    sign, mantissa = 1 << (width(name) - 1), bits(c) & ((1 << mantissa_bits) - 1)
    for form, switches, exponent, sign_bit in [
        ("", "0", bits(a) >> mantissa_bits, bits(b) & sign),
        ("", "SW_FORCE_SIGN1 | SW_EXP_IS_NUM", bits(a), sign),
        ("_ie", "SW_ADD_BIAS | SW_FORCE_SIGN0", bits(a) + bias, 0),
        ("_ie", "SW_SIGN_LSB", bits(a), bits(b) << (width(name) - 1)),
    ]:
        expected = sign_bit | (exponent & mask) << mantissa_bits | mantissa
        check(
            f"v_u{width(name)}_mov_b(v_{name}_form_fp_num{form}_b(a, b, c, {switches}))",
            expected,
            a=a,
            b=b,
            c=c,
        )


@pytest.mark.parametrize(
    ("switch", "function"),
    [
        ("RECIP", lambda x, y: 1 / x),
        ("RSQRT", lambda x, y: 1 / np.sqrt(x)),
        ("SQRT", lambda x, y: np.sqrt(x)),
        ("LOG", lambda x, y: np.log(x)),
        ("EXP", lambda x, y: np.exp(x)),
        ("TANH", lambda x, y: np.tanh(x)),
        ("DIV", np.divide),
    ],
)
@pytest.mark.parametrize("name", ["f32", "bf16"])
def test_calc_fp_special(rng, name, switch, function):
    a, b, income = (awkward(rng, name) for _ in range(3))
    x, y = flushed(a), flushed(b) if switch == "DIV" else 1.0
    is_ordinary = np.isfinite(x) & np.isfinite(y) & (x != 0) & (y != 0) & ~np.isnan(function(x, y))
    check(
        f"v_{name}_calc_fp_special_b(v_{name}_fclass_b(a), v_{name}_fclass_b(b), SW_{switch}, income)",
        np.where(is_ordinary, income, function(x, y).astype(a.dtype)),
        a=a,
        b=b,
        income=income,
    )
