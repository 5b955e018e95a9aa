import numpy as np
import pytest

from harness import check, evaluate, run
from reference import assert_same, awkward, bits


def test_table_130_holds_sinc_and_cos():
    x = np.linspace(0, 1, 64 * 512, endpoint=False, dtype=np.float32).reshape(-1, 64)
    for first_entry, exact in [
        (0, np.sinc(x.astype(np.float64) / np.pi)),
        (64, np.cos(x.astype(np.float64))),
    ]:
        value = evaluate(
            f"""({{ const uint64_float64_pair_t entry = v_f32_get_lut_entry_and_interval_start_b(x, 17,
                SW_LUT_SIN_COS);
                   const float64 t = x - entry.v2, c0 = v_f32_lookup_1c(entry.v1 + {first_entry},
                       e_fp32_sin_cos, SW_BV32);
                   const float128 rest = v_f32_lookup_2c(entry.v1 + {first_entry}, 130, SW_BV32);
                   v_f32_mac_b(v_f32_mac_b(rest.v2, t, rest.v1), t, c0); }})""",
            x,
            x=x,
        )
        assert abs(value - exact).max() < 1e-7


def test_the_default_interval_is_the_top_of_the_mantissa(rng):
    a = awkward(rng, "f32")
    check("v_f32_get_lut_entry_and_interval_start_b(a, 16).v1", bits(a) >> 16 & 127, a=a)
    check("v_f32_get_lut_entry_and_interval_start_b(a, 16).v2", (bits(a) >> 16 << 16).view(np.float32), a=a)


@pytest.mark.parametrize(("entries", "code"), [(32, 3), (64, 2), (128, 1), (256, 0)])
def test_user_tables(rng, entries, code):
    table = rng.normal(size=entries * 6).astype(np.float32)
    index = rng.integers(0, entries, 64, np.uint32)
    out = np.ones((5, 64), np.float32)
    run(
        f"""set_lut_{entries}(table);
        const uint64 i = v_u32_ld_tnsr_b((int5){{0}}, index);
        const float128 rest = v_f32_lookup_2c(i, 1 << 2 | {code}, SW_LUT_PTR);
        const float64 results[] = {{v_f32_lookup(i + {entries}, {code}, SW_LUT_PTR), v_f32_lookup_1c(i,
            1 << 2 | {code}, SW_LUT_PTR),
                                   rest.v1, rest.v2, v_f32_lookup(i, 9999 << 2 | {code}, SW_LUT_PTR)}};
        for (int k = 0; k < 5; k++) v_f32_st_tnsr((int5){{0, k}}, out, results[k]);""",
        table=table,
        index=index,
        out=out,
    )
    triple = 2 * entries + index // 10 * 32 + index % 10 * 3
    assert_same(
        out,
        np.stack(
            [table[index], table[triple], table[triple + 1], table[triple + 2], np.zeros(64, np.float32)]
        ),
    )
