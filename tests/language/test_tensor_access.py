import numpy as np
import pytest

from harness import check, run, value_of
from reference import DTYPES, FLOATS, NUMBERS, assert_same, awkward, flushed, fused, lanes, saturated, wide

INT_MAX = 2**31 - 1
READ_PLACE = "int5 at; for (int d = 0; d < 5; d++) at[d] = s_i32_ld_g(gen_addr((int5){d, row}, places));"


def ragged(rng, name, columns):
    """Three planes of two rows, as a view with room around it that no access may touch."""
    whole = np.resize(awkward(rng, name, 64), (5, 4, columns + 2 * lanes(name)))
    return whole, whole[1:4, 1:3, lanes(name) : -lanes(name)]


def places_around(name, columns):
    count = lanes(name)
    firsts = [
        -INT_MAX - 1,
        -count,
        -count + 1,
        -1,
        0,
        1,
        columns - count,
        columns - count + 1,
        columns - 1,
        columns,
        INT_MAX,
    ]
    rest = [(0, 0), (1, 2), (-1, 1), (2, 0), (0, 3), (INT_MAX, -INT_MAX)]
    # Coordinates past the rank are ignored.
    return np.array([(first, row, plane, 7, -9) for first in firsts for row, plane in rest], np.int32)


def covered(x, place, count):
    """The lanes of a vector that lie inside a tensor, and where."""
    first, row, plane = map(int, place[:3])
    columns = np.arange(first, first + count)
    inside = (columns >= 0) & (columns < x.shape[2]) & (0 <= row < x.shape[1]) & (0 <= plane < x.shape[0])
    return inside, (plane % x.shape[0], row % x.shape[1], columns[inside])


@pytest.mark.parametrize("columns", [1, 37, 300])
@pytest.mark.parametrize("name", NUMBERS)
def test_loads_read_the_pad_outside(rng, name, columns):
    _, x = ragged(rng, name, columns)
    places = places_around(name, columns)
    vectors, scalars = np.zeros((2, len(places), lanes(name)), x.dtype)
    run(
        f"""{READ_PLACE}
        v_{name}_st_tnsr((int5){{0, row}}, vectors, v_{name}_ld_tnsr_b(at, x));
        v_{name}_st_tnsr((int5){{0, row}}, scalars, v_{name}_ld_g(gen_addr(at, x)));""",
        len(places),
        pads={"x": 77},
        x=x,
        places=places,
        vectors=vectors,
        scalars=scalars,
    )
    expected = np.full_like(vectors, 77)
    for row, place in zip(expected, places, strict=True):
        inside, where = covered(x, place, lanes(name))
        row[inside] = x[where]
    assert_same(vectors, expected)
    assert_same(scalars, np.repeat(expected[:, :1], lanes(name), 1))


@pytest.mark.parametrize("columns", [1, 37, 300])
@pytest.mark.parametrize("name", ["f32", "bf16", "u8"])
@pytest.mark.parametrize("form", ["vector", "scalar"])
def test_stores_are_dropped_outside(rng, name, columns, form):
    whole, y = ragged(rng, name, columns)
    places = places_around(name, columns)
    values = awkward(rng, name, len(places))
    store = {
        "vector": f"v_{name}_st_tnsr(at, y, v_{name}_ld_tnsr_b((int5){{0, i}}, values))",
        "scalar": f"s_{name}_st_g(gen_addr(at, y), s_{name}_ld_g(gen_addr((int5){{0, i}}, values)))",
    }[form]
    start = whole.copy()
    for place, value in zip(places, values, strict=True):
        inside, where = covered(y, place, lanes(name) if form == "vector" else 1)
        y[where] = value[: len(inside)][inside]
    expected, whole[:] = whole.copy(), start
    run(
        f"for (int i = 0; i < {len(places)}; i++) {{ {READ_PLACE.replace('row', 'i')} {store}; }}",
        y=y,
        places=places,
        values=values,
    )
    assert_same(whole, expected)


@pytest.mark.parametrize("step", [1, 3, -1, -7, 64, -64, 2**30])
@pytest.mark.parametrize("axis", [0, 1])
def test_loops_that_run_through_a_tensor_and_out_of_it(rng, axis, step):
    x = rng.integers(0, 1000, (150, 200), np.int32)
    first, trips = -130 if step > 0 else 290, 500
    out = np.zeros((2, 64), np.int32)
    run(
        f"""int64 vectors = 0, scalars = 0;
        int5 at = {{5, 5}};
        for (int i = 0; i < {trips}; i++) {{
          at[{axis}] = {first} + i * {step};
          vectors = vectors * 3 + v_i32_ld_tnsr_b(at, x);
          scalars = scalars * 3 + v_i32_ld_g(gen_addr(at, x));
        }}
        v_i32_st_tnsr((int5){{0, 0}}, out, vectors);
        v_i32_st_tnsr((int5){{0, 1}}, out, scalars);""",
        pads={"x": -1},
        x=x,
        out=out,
    )
    expected = np.zeros(64, np.int32)
    for position in (first + np.arange(trips) * step).astype(np.int32):
        inside, where = covered(x[None], (position, 5, 0) if axis == 0 else (5, position, 0), 64)
        loaded = np.full(64, -1, np.int32)
        loaded[inside] = x[None][where]
        expected = expected * 3 + loaded
    assert_same(out, np.stack([expected, np.full(64, expected[0])]))


@pytest.mark.parametrize("name", ["f32", "bf16", "u8"])
def test_partial_and_half_accesses(rng, name):
    count = lanes(name)
    x, value = awkward(rng, name, 1)[0], awkward(rng, name, 1)[0]
    forms = [("_low", "", 0, count // 2), ("_high", "", count // 2, count // 2)]
    forms += [
        ("_partial", f", {size - 1}, {offset}", offset, size)
        for offset, size in [(0, 1), (3, 5), (0, count), (count - 2, 9)]
    ]
    for suffix, operands, offset, size in forms:
        for first in (2, count - 3):
            loaded, stored = np.zeros_like(x), x.copy()
            run(
                f"""const __auto_type v = v_{name}_ld_tnsr_b((int5){{0}}, value);
                v_{name}_st_tnsr((int5){{0}}, loaded, v_{name}_ld_tnsr{suffix}_b((int5){{first}},
                    x{operands}, 0, v));
                v_{name}_st_tnsr{suffix}((int5){{first}}, stored, v{operands});""",
                pads={"x": 9},
                x=x,
                value=value,
                loaded=loaded,
                stored=stored,
                first=first,
            )
            window = slice(offset, min(offset + size, count))
            length = window.stop - offset
            padded = np.concatenate([x, np.full_like(x, 9)])
            expected = value.copy()
            expected[window] = padded[first : first + length]
            assert_same(loaded, expected)
            padded[first : first + length] = value[window]
            assert_same(stored, padded[:count])


@pytest.mark.parametrize(("name", "narrow", "wide_bits"), [("u16", 16, 32), ("u8", 8, 16), ("u8", 8, 32)])
def test_unpacking_loads_and_packing_stores(rng, name, narrow, wide_bits):
    x = awkward(rng, name, 1)[0]
    ways = wide_bits // narrow
    unpacked, packed = np.zeros_like(x), np.zeros_like(x)
    run(
        f"""const int5 at = {{0}};
        v_{name}_st_tnsr(at, unpacked, v_{name}_ld_tnsr_b(at, x,
            SW_UNPACK | SW_UNPCK_{narrow}_TO_{wide_bits}));
        v_{name}_st_tnsr(at, packed, v_{name}_ld_tnsr_b(at, x), SW_PACK | SW_PCK_{wide_bits}_TO_{narrow});""",
        x=x,
        unpacked=unpacked,
        packed=packed,
    )
    assert_same(unpacked, x.reshape(ways, -1).T.ravel())
    assert_same(packed, x.reshape(-1, ways).T.ravel())


@pytest.mark.parametrize("operation", ["ADD", "SUB", "MIN", "MAX", "MAX_0_ADD"])
@pytest.mark.parametrize("name", [name for name in NUMBERS if name != "f8"])
def test_read_modify_write(rng, name, operation):
    y, value = awkward(rng, name)[:, :-3].copy(), awkward(rng, name)
    old, new = flushed(y), flushed(value[:, :-3])
    if operation in ("MIN", "MAX"):
        expected = np.where(old < new if operation == "MIN" else old > new, old, new).astype(y.dtype)
    else:
        new = -new if operation == "SUB" else new
        expected = fused(old, 1.0, new, name) if name in FLOATS else saturated(old + new, name)
        if operation == "MAX_0_ADD":
            expected[wide(expected) < 0] = 0
    code = {"f32": "FP32", "f16": "FP16", "bf16": "BF16", "h8": "FP8_152"}.get(
        name, DTYPES[name].name.upper()
    )
    run(
        f"""v_{name}_st_tnsr_rmw((int5){{0, row}}, y, v_{name}_ld_tnsr_b((int5){{0, row}}, value),
            RMW_SET | RMW_OP_{operation} | RMW_DT_{code});""",
        len(y),
        y=y,
        value=value,
    )
    assert_same(y, expected)


@pytest.mark.parametrize("arch", ["gaudi", "gaudi2"])
def test_overlapping_updates_from_all_cores_lose_nothing(arch):
    y = np.zeros(200, np.int32)
    run(
        """v_i32_st_tnsr_rmw((int5){row % 100}, y, 1, MkRMW(e_rmw_int32, e_rmw_add, e_rmw_atomic,
            e_tnsr_dt_srf));""",
        200_000,
        arch,
        y=y,
    )
    assert y.tolist() == [2000 * sum(first <= i < first + 64 for first in range(100)) for i in range(200)]


def test_addresses_use_the_element_size_of_the_tensor(rng):
    x = rng.integers(0, 2**16, 101, np.uint16)
    out = np.zeros((2, 64), np.uint32)
    run(
        """v_u32_st_tnsr((int5){0, 0}, out, v_u32_ld_tnsr_b((int5){3}, x));
        s_u32_st_g(gen_addr((int5){0, 1}, out), s_u32_ld_g(gen_addr((int5){99}, x)));
        s_u32_st_g(gen_addr((int5){1, 1}, out), s_u32_ld_g(gen_addr((int5){100}, x)));""",
        pads={"x": 5},
        x=x,
        out=out,
    )
    assert_same(out[0], np.concatenate([x[3:], np.full(30, 5, np.uint16)]).view(np.uint32))
    assert out[1, :2].tolist() == [x[99:].copy().view(np.uint32)[0], 0x00050005]


def test_tensor_numbers_can_be_computed(rng):
    a, b = awkward(rng, "u32", 1)[0], awkward(rng, "u8", 1)[0, :99]
    out = np.ones((4, 64), np.uint32)
    run(
        "v_u32_st_tnsr((int5){0, row}, 2, v_u32_ld_tnsr_b((int5){4}, row < 2 ? row : row * 9));",
        4,
        a=a,
        b=b,
        out=out,
    )
    assert_same(out[0], np.pad(a[4:], (0, 4)))
    assert_same(out[1], np.pad(b[4:], (0, 161)).view(np.uint32))
    assert not out[2:].any()


def test_descriptors():
    x = np.zeros((7, 5, 30), np.int16)[:, :3, :11]
    assert [value_of(f"get_dim_size(x, {d})", x=x) for d in range(5)] == [11, 3, 7, 1, 1]
    assert [value_of(f"get_dim_stride(x, {d})", x=x) for d in range(3)] == [1, 30, 150]
    assert value_of("get_pad_value_short(x)", x=x, pads={"x": -3}) == -3
    assert value_of("get_pad_value_uint(x)", "u32", "set_pad_value_uchar(x, 0xAB);", x=x) == 0xABABABAB
    assert value_of("s_i16_ld_g(gen_addr((int5){-1}, x))", "i32", "set_pad_value_short(x, 12);", x=x) == 12


def test_pointers_can_be_dereferenced_and_passed_around():
    x = np.arange(10, dtype=np.int32)
    prefix = "void advance(__global__ int** p, int i) { *p = gen_addr((int5){i}, 1); }"
    before = """__global__ int* p = 0; int sum = *p; for (int i = 3; i < 12; i += 2) { advance(&p, i);
        sum += *p; *p = -1; }"""
    assert value_of("sum", "i32", before, prefix=prefix, x=x) == 3 + 5 + 7 + 9
    assert x.tolist() == [0, 1, 2, -1, 4, -1, 6, -1, 8, -1]


def test_a_store_is_seen_through_another_tensor_on_the_same_memory():
    x = np.zeros(64, np.int32)
    run(
        "for (int i = 0; i < 100; i++) v_i32_st_tnsr((int5){0}, y, v_i32_ld_tnsr_b((int5){0}, x) + 1);",
        x=x,
        y=x,
    )
    assert (x == 100).all()


def test_predicated_accesses(rng):
    a = awkward(rng, "f32")
    odd = np.arange(len(a))[:, None] % 2 == 1
    check("v_f32_ld_tnsr_b((int5){0, row}, a_in, 0, 5, row & 1)", np.where(odd, a, np.float32(5)), a=a)
    y = a.copy()
    run("v_f32_st_tnsr((int5){0, row}, y, 5, 0, row & 1, 1);", len(y), y=y)
    assert_same(y, np.where(odd, a, np.float32(5)))


def test_partial_forms_of_half_loads_and_broadcasts():
    x = np.arange(100, 200, dtype=np.int32)
    for call, first, values in [
        ("v_i32_ld_tnsr_low_partial_b(at, x, 9, 28, 0, -1)", 28, x[5:9]),
        ("v_i32_ld_tnsr_high_partial_b(at, x, 2, 3, 0, -1)", 35, x[5:8]),
        ("v_i32_ld_g_partial_b(gen_addr(at, x), 2, 60, 0, -1)", 60, [x[5]] * 3),
    ]:
        out, expected = np.zeros(64, np.int32), np.full(64, -1)
        expected[first : first + len(values)] = values
        run(f"int5 at = {{5}}; v_i32_st_tnsr((int5){{0}}, out, {call});", x=x, out=out)
        assert list(out) == list(expected)


def test_a_scalar_is_stored_by_coordinates():
    out = np.ones(4, np.int16)
    add = "RMW_SET | RMW_OP_ADD | RMW_TNSR_DT"
    run(f"s_i16_st_tnsr_s((int5){{1}}, out, 7); s_i16_st_tnsr_s_rmw((int5){{2}}, out, 7, {add});", out=out)
    assert list(out) == [1, 7, 8, 1]
