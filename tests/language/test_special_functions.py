import numpy as np
import pytest

from accuracy import FUNCTIONS, worst_error
from harness import check
from reference import DTYPES, FLOATS, awkward, flushed, fused


@pytest.mark.parametrize("function", FUNCTIONS)
def test_f32_across_its_range(rng, function):
    sweep = (
        np.arange(0, 2**32, 4099, np.uint64)[: 64 * 16000].astype(np.uint32).view(np.float32).reshape(-1, 64)
    )
    x = np.concatenate([sweep, awkward(rng, "f32"), rng.uniform(-100, 100, (2000, 64)).astype(np.float32)])
    assert worst_error(function, x) <= FUNCTIONS[function][1]


@pytest.mark.parametrize("name", ["bf16", "f16"])
@pytest.mark.parametrize("function", FUNCTIONS)
def test_every_16_bit_value(function, name):
    x = np.arange(2**16).astype(np.uint16).view(DTYPES[name]).reshape(-1, 128)
    assert worst_error(function, x) <= 0.501


@pytest.mark.parametrize(
    "spelling", ["exp_f32", "v_exp_fast_f32", "v_exp_cephes_f32", "v_exp_cephes_fast_f32"]
)
def test_the_other_names_are_as_precise(rng, spelling):
    assert worst_error("exp", awkward(rng, "f32"), spelling) <= FUNCTIONS["exp"][1]


@pytest.mark.parametrize("name", FLOATS)
def test_division(rng, name):
    a, b = awkward(rng, name), awkward(rng, name)
    check(f"v_div_{name}(a, b)", fused(flushed(a) / flushed(b), 1.0, -0.0, name), a=a, b=b)
