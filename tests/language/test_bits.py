import numpy as np
import pytest

from harness import check, check_both, check_scalar, run
from reference import INTEGERS, NUMBERS, awkward, bits, saturated, wide, width


def each(function, *arrays):
    return np.vectorize(function, otypes=[object])(*(array.astype(object) for array in arrays))


@pytest.mark.parametrize("name", NUMBERS)
def test_logic(rng, name):
    a, b = awkward(rng, name), awkward(rng, name)
    for operation, expected in [
        ("and", bits(a) & bits(b)),
        ("or", bits(a) | bits(b)),
        ("xor", bits(a) ^ bits(b)),
    ]:
        check_both(name, operation, "a, b", expected.view(a.dtype), a=a, b=b)
    check_both(name, "not", "a", (~bits(a)).view(a.dtype), a=a)
    check(f"v_{name}_and_b(a, b, SW_ANDN)", (bits(a) & ~bits(b)).view(a.dtype), a=a, b=b)


@pytest.mark.parametrize("name", NUMBERS)
def test_logical_shifts(rng, name):
    a = awkward(rng, name)
    b = rng.integers(-2, 40, a.shape).astype(f"i{a.itemsize}")
    in_range = (b >= 0) & (b < width(name))
    for operation, shift in [("shl", np.left_shift), ("shr", np.right_shift)]:
        check_both(
            name, operation, "a, b", np.where(in_range, shift(bits(a), bits(b)), 0).view(a.dtype), a=a, b=b
        )


def test_shift_operators_are_defined_for_any_count(rng):
    a = awkward(rng, "i32")
    b = rng.integers(-2, 40, a.shape).astype(np.int32)
    count = np.where(b < 0, 32, np.minimum(b, 32))
    for form in (check, check_scalar):
        form("a >> b", (wide(a) >> count).astype(np.int32), a=a, b=b)
        form("a << b", (wide(a) << count).astype(np.int32), a=a, b=b)


@pytest.mark.parametrize("rounds", [False, True])
@pytest.mark.parametrize("name", INTEGERS)
def test_ash_multiplies_by_a_power_of_two(rng, name, rounds):
    a = awkward(rng, name)
    b = rng.choice([*range(-36, 36), -128, 127], a.shape).astype(f"i{a.itemsize}")
    exact = each(lambda x, n: x << n if n >= 0 else (x + rounds * (1 << (-n - 1))) >> -n, a, b)
    check_both(name, "ash", f"a, b, {'SW_RHU' if rounds else 0}", saturated(exact, name), a=a, b=b)


@pytest.mark.parametrize("name", NUMBERS)
def test_counting_and_reversing(rng, name):
    a = awkward(rng, name)
    size = width(name)
    digits = each(lambda value: format(value, f"0{size}b")[::-1], bits(a))  # Bit 0 first.
    for operation, operands, count in [
        ("popcnt", "a, SW_COUNT_ONES", lambda text: text.count("1")),
        ("popcnt", "a, SW_COUNT_ZEROS", lambda text: text.count("0")),
        ("find_first", "a, SW_FIND_ONE | SW_LSB", lambda text: text.find("1") % (size + 1)),
        ("find_first", "a, SW_FIND_ZERO | SW_MSB", lambda text: text.rfind("0") % (size + 1)),
    ]:
        expected = each(count, digits).astype(bits(a).dtype)
        check(f"v_{name}_{operation}_b({operands})", expected.view(np.uint8), a=a)
        check_scalar(f"s_{name}_{operation}({operands})", expected.astype(np.uint8), a=a)
    reversed_bits = each(lambda text: int(text, 2), digits).astype(bits(a).dtype)
    check_both(name, "brev", "a", reversed_bits.view(a.dtype) if name in INTEGERS else reversed_bits, a=a)


def test_operations_on_coordinates_follow_their_mask():
    out = np.zeros((4, 5), np.int32)
    run(
        """
        const int5 a = {1, -2, 3, -4, 5}, b = {10, 20, 30, 40, 50}, kept = 7;
        const int5 results[] = {i_i32_add(a, b, 0b00101, 0, kept), i_i32_abs(a, 0b11110, 0, kept, 1, 0),
                                i_i32_mul(a, b, 0b11111, 0, kept, 0, 0), set_indx(9, a, 0b10010, 0)};
        for (int i = 0; i < 4; i++)
          for (int d = 0; d < 5; d++) s_i32_st_g(gen_addr((int5){d, i}, out), results[i][d]);
        """,
        out=out,
    )
    assert out.tolist() == [[11, 7, 33, 7, 7], [7, 2, 3, 4, 5], [7, 7, 7, 7, 7], [1, 9, 3, -4, 9]]
