"""Seeded random kernels against an interpreter, for the passes that reorder a kernel's work.

A member owns 64 columns of a few rows of each written tensor, so any order of members gives one result.
"""

import math

import numpy as np
import pytest

import trencadis
from reference import assert_same

MARGIN = 200
OPERATORS = {"+": np.add, "-": np.subtract, "*": np.multiply, "^": np.bitwise_xor}


class Program:
    """Writes TPC-C statements, and does the same to NumPy arrays for all members at once."""

    def __init__(self, rng, tensors, pads, space, rows):
        self.rng, self.space, self.rows = rng, space, rows
        self.shapes = {name: array.shape for name, array in tensors.items()}
        self.memory = {
            name: np.pad(array, MARGIN, constant_values=pads[name]) for name, array in tensors.items()
        }
        self.pads, self.values = pads, {}

    def window(self, name, row, column):
        first_row, first_column = MARGIN + row, MARGIN + column
        rows = slice(first_row, first_row + self.rows * self.space[1], self.rows)
        return self.memory[name][rows, first_column : first_column + 64 * self.space[0]]

    def result(self, name):
        rows, columns = self.shapes[name]
        return self.memory[name][MARGIN : MARGIN + rows, MARGIN : MARGIN + columns]

    def step(self, kind, target, *operands, turn=0):
        if kind == "load":
            name, row, column = operands
            self.values[target] = self.window(name, row + turn, column).copy()
        elif kind == "store":
            name, row = operands
            self.window(name, row + turn, 0)[:] = self.values[target]
            self.memory[name][:] = np.pad(self.result(name), MARGIN, constant_values=self.pads[name])
        else:
            self.values[target] = OPERATORS[kind](*(self.values[operand] for operand in operands))

    def random_steps(self, count, own_rows, names):
        """`names` grows by the values that the steps define."""
        for _ in range(count):
            pick, fresh = self.rng.choice, f"v{len(names)}"
            kind = (
                pick(["load", "own", "store", *OPERATORS], p=[0.2, 0.15, 0.25, 0.1, 0.1, 0.1, 0.1])
                if names
                else "load"
            )
            if kind == "load":
                yield (
                    "load",
                    fresh,
                    pick(["a", "b"]),
                    int(self.rng.integers(-2, 6)),
                    int(pick([0, 0, 0, -1, 3, 64, -70])),
                )
            elif kind == "own":
                yield "load", fresh, pick(["y", "z"]), int(pick(own_rows)), 0
            elif kind == "store":
                yield "store", pick(names[-3:]), pick(["y", "z"]), int(pick(own_rows))
            else:
                yield kind, fresh, pick(names[-3:]), pick(names[-4:])
            names += [] if kind == "store" else [fresh]


def statement(kind, target, *operands):
    if kind == "load":
        return "int64 {0} = v_i32_ld_tnsr_b((int5){{column + {3}, row + turn + {2}}}, {1});".format(
            target, *operands
        )
    if kind == "store":
        return "v_i32_st_tnsr((int5){{column, row + turn + {2}}}, {1}, {0});".format(target, *operands)
    return f"int64 {target} = {operands[0]} {kind} {operands[1]};"


def member_body(program, style):
    names, rows = [], program.rows
    if style == "straight":
        steps = list(program.random_steps(30, range(rows), names))
        for step in steps:
            program.step(*step)
        return "".join(statement(*step) for step in steps)

    before = list(program.random_steps(2, [0], names))
    if style == "loop over rows":
        inside = list(program.random_steps(int(program.rng.choice([6, 70])), [0], names))
        for turn, steps in [(0, before), *((turn, inside) for turn in range(rows))]:
            for step in steps:
                program.step(*step, turn=turn)
        return "{}for (turn = 0; turn < {}; turn++) {{ {} }}".format(
            "".join(statement(*step) for step in before), rows, "".join(statement(*step) for step in inside)
        )

    # Many sums over a long column of `a`, which every member of those columns shares.
    for step in before:
        program.step(*step)
    sums, trips = (
        [f"s{index}" for index in range(int(program.rng.integers(2, 12)))],
        int(program.rng.integers(30, 90)),
    )
    column = program.memory["a"][MARGIN - 3 : MARGIN - 3 + trips, MARGIN : MARGIN + 64 * program.space[0]]
    text = "".join(statement(*step) for step in before) + "".join(f"int64 {name} = v0;" for name in sums)
    text += (
        f"for (int k = -3; k < {trips} - 3; k++) {{ const int64 x = v_i32_ld_tnsr_b((int5){{column, k}}, a);"
    )
    text += "".join(f"{name} = {name} * {2 * index + 3} + x;" for index, name in enumerate(sums)) + "}"
    for index, name in enumerate(sums):
        program.values[name] = program.values["v0"]
        for x in column:
            program.values[name] = program.values[name] * (2 * index + 3) + x
        step = ("store", name, "yz"[index // rows % 2], index % rows)
        program.step(*step)
        text += statement(*step)
    return text


def check_random_kernel(seed):
    rng = np.random.default_rng(seed)
    style = ["straight", "loop over rows", "sums"][seed % 3]
    rows = int(rng.choice([1, 2, 4, 5]))
    shape = (int(rng.integers(1, 70)), int(rng.choice([5, 100, 640, 777, 1024])))
    space = (math.ceil(shape[1] / 64) + int(rng.integers(0, 2)), math.ceil(shape[0] / rows))
    tensors = {name: rng.integers(-99, 99, shape, np.int32) for name in "abyz"}
    pads = {name: int(rng.choice([0, 7])) for name in tensors}
    program = Program(rng, tensors, pads, space, rows)
    if seed % 4 == 0:
        tensors["z"], program.memory["z"], pads["z"] = tensors["y"], program.memory["y"], pads["y"]

    source = f"""void main(tensor a, tensor b, tensor y, tensor z) {{
      const int5 start = get_index_space_offset(), end = start + get_index_space_size();
      for (int column = start[0] * 64; column < end[0] * 64; column += 64)
        for (int row = start[1] * {rows}; row < end[1] * {rows}; row += {rows}) {{ int turn = 0;
            {member_body(program, style)} }}
    }}"""
    kernel = trencadis.kernel_from_source(source)
    if seed % 10 == 9:  # Use up the specialised versions.
        for columns in range(1, 9):
            kernel(*np.zeros((4, 1, columns), np.int32), index_space=1)
    kernel(**tensors, index_space=space, pads=pads)
    for name in "yz":
        assert_same(tensors[name], program.result(name))


@pytest.mark.parametrize("seed", range(60))
def test_random_kernels(seed):
    check_random_kernel(seed)


@pytest.mark.long
@pytest.mark.parametrize("first_seed", range(100, 1000, 100))
def test_many_more_random_kernels(first_seed):
    for seed in range(first_seed, first_seed + 100):
        check_random_kernel(seed)
