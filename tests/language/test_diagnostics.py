import re

import numpy as np
import pytest

import trencadis
from harness import run


@pytest.mark.parametrize(
    ("statement", "column", "message"),
    [
        ("int a = 1 +;", 12, "expected expression"),
        ("v_f32_ad_b(1, 2);", 1, "did you mean 'v_f32_add_b'"),
        ("float64 a = v_f32_ld_tensr_b((int5){0}, x);", 13, "did you mean 'v_f32_ld_tnsr_b'"),
        (
            "v_f32_add_b(1);",
            1,
            "too few arguments: 1 given to float64 v_f32_add_b(float64 a, float64 b, int switches = 0",
        ),
        ("get_dim_size(x, 0, 1);", 1, "too many arguments"),
        ("v_f32_add_b((int5){0}, 1);", 13, "incompatible type 'float64'"),
        ("float64 v = {1};", 13, "braces may hold only zeros"),
        ("int64 v[2] = {{0, 0}, {0, x + 1}};", 23, "braces may hold only zeros"),
        ("minifloat a = 1; a = a + 1;", 24, "operators on fp8 values are not supported"),
        ("minihalf256 a = 1; a = -a;", 24, "operators on fp8 values are not supported"),
        ("v_f32_ld_tnsr_direct_b(0);", 1, "'v_f32_ld_tnsr_direct_b' is not supported: tensors here have no"),
        ("double d;", 8, "no type 'double'"),
        ("long long d;", 11, "no type 'long long'"),
        ("int a[x + 1];", 6, "variable length"),
        ("__global__ int* p[2];", 17, "cannot be part of an array"),
        ("int f(void); f();", 14, "'f' is called but never defined"),
        ("main(x);", 1, "recursion"),
        ('__asm__("nop");', 1, "inline assembly"),
        ("int n = (int)gen_addr((int5){0}, x);", 9, "cannot become a number"),
        ("v_convert_f32_to_bf16_all_b((float128){0}, SW_SR);", 1, "stochastic rounding is not supported"),
        ("v_f32_lookup_1c(0, 77, 0);", 1, "built-in table 77 is not supported"),
        ("s_u32_ld_l(0x123, SW_MMIO);", 1, "register at 0x123"),
    ],
)
def test_errors_give_the_file_line_and_column(statement, column, message):
    with pytest.raises(trencadis.InputError) as caught:
        trencadis.kernel_from_source(
            f"void main(tensor x) {{\n\n{statement}\n}}", name="my kernel.c", flags=["-w"]
        )
    assert re.search(rf"^my kernel.c:3:{column}: error: ", str(caught.value), re.MULTILINE), caught.value
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "no entry point"),
        ("int main(tensor x) { return 0; }", "must return void"),
        ("void main(float64 v) {}", "must be a tensor or a scalar"),
        ("void main(" + ", ".join(f"tensor t{i}" for i in range(17)) + ") {}", "at most 16 tensors"),
        ('#include "absent.h"', "'absent.h' file not found"),
        ("void main() { int a = " + "(" * 1000 + "1" + ")" * 1000 + "; }", "nesting level exceeded"),
        (
            "void f0() {}"
            + "".join(f"void f{i + 1}() {{ f{i}(); f{i}(); }}" for i in range(40))
            + "void main() { f40(); }",
            "more than 200000 operations",
        ),
        (" " * (17 << 20), "limit of 16 MiB"),
    ],
    ids=lambda value: value[:24],
)
def test_whole_kernel_errors(source, message):
    with pytest.raises(trencadis.InputError, match=message):
        trencadis.kernel_from_source(source)


def test_a_name_from_a_later_generation():
    with pytest.raises(trencadis.InputError, match="'v_f32_madd_b' needs gaudi2 or later"):
        trencadis.kernel_from_source("void main() { v_f32_madd_b(1, 2, 3); }", arch="gaudi")


def test_warnings_reach_the_user():
    with pytest.warns(trencadis.CompileWarning, match="kernel.c:1:19: warning: unused variable 'idle'"):
        trencadis.kernel_from_source("void main() { int idle; }", flags=["-Wall"])
    with pytest.raises(trencadis.InputError, match="unused variable"):
        trencadis.kernel_from_source("void main() { int idle; }", flags=["-Wall", "-Werror"])


def test_an_unsupported_switch_that_is_computed_fails_the_launch_that_reaches_it():
    body = "s_i32_st_g(gen_addr((int5){0}, out), s_convert_f32_to_i32(2.5f, mode << 16));"
    out = np.zeros(1, np.int32)
    run(body, out=out, mode=2)
    assert out[0] == 3
    with pytest.raises(trencadis.Error, match="stochastic rounding is not supported"):
        run(body, out=out, mode=4)
