import numpy as np
import pytest

from harness import check, evaluate, run, value_of
from reference import awkward, bits

AS_BYTES = "v_u8_mov_vb(1, 0, 0, {})"


def test_four_bits_of_each_word_become_a_predicate_and_back(rng):
    a = awkward(rng, "u32")
    expected = (a[:, :, None] >> np.arange(4) & 1).astype(np.uint8).reshape(-1, 256)
    check(AS_BYTES.format("v_i1_mov_u32_b(a)"), expected, a=a)
    check("v_u32_mov_i1_b(v_i1_mov_u32_b(a))", a & 15, a=a)


@pytest.mark.parametrize("flavor", [0, 5, 8])
def test_a_word_fills_sections_of_a_predicate(flavor):
    expected = np.ones((8, 32), np.uint8)
    expected[slice(None) if flavor == 8 else flavor] = 0x1234ABCD >> np.arange(32) & 1
    check(AS_BYTES.format(f"v_i1_mov_flavor_b(0x1234abcd, {flavor}, 0, 1)"), expected.reshape(1, 256))


def test_a_predicate_takes_32_bytes_of_a_tensor(rng):
    x = rng.integers(0, 2, 256, np.uint8)
    packed, back = np.full(64, 7, np.uint8), np.zeros_like(x)
    body = f"""int5 at = {{0}};
    v_i1_st_tnsr(at, packed, v_u8_cmp_eq_b(v_u8_ld_tnsr_b(at, x), 1));
    v_u8_st_tnsr(at, back, {AS_BYTES.format("v_i1_ld_tnsr_b(at, packed)")});"""
    run(body, x=x, packed=packed, back=back)
    assert list(packed) == [*np.packbits(x, bitorder="little"), *[7] * 32]
    assert (back == x).all()


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("mov_irf_dim(a, 3, 0)", 40),
        ("prmt_indx(a, 4 | 2 << 3, 0)[0] + prmt_indx(a, 4 | 2 << 3, 0)[1]", 80),
        ("i_i32_cmp_less(a, 35, 0b00111, 0)", 1),
        ("i_i32_cmp_less(a, 35, 0b01001, 0)", 0),
        ("(set_semaphore_value(9), get_semaphore_value())", 9),
    ],
)
def test_coordinates_and_the_semaphore(expression, expected):
    assert value_of(expression, before="int5 a = {10, 20, 30, 40, 50};") == expected


def test_unseeded_random_bits_are_even_and_differ_between_boxes():
    words = evaluate("(uint64)LFSR", np.zeros((512, 64), np.uint32))
    assert len(np.unique(words)) > 0.999 * words.size
    ones = (words[..., None] >> np.arange(32) & 1).mean((0, 1))
    assert abs(ones - 0.5).max() < 0.015


def test_a_seeded_generator_advances_only_when_it_is_read(rng):
    seed = bits(awkward(rng, "u32")) | 1
    following = seed ^ seed << 13
    following ^= following >> 17
    following ^= following << 5
    idle = "write_lfsr_b(v_u32_ld_tnsr_b((int5){0, row}, seed_in)); LFSR_NO_CHANGE; read_lfsr_b(0, 0, 0);"
    check("(uint64)LFSR", seed, idle, seed=seed)
    check("(uint64)LFSR", following, idle + "LFSR;", seed=seed)
    assert value_of("S_LFSR", before="write_lfsr_s(1); write_lfsr_s(2, 0); S_LFSR;") == 270369
