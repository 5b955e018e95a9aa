"""Calls a kernel on NumPy arrays. PyTorch tensors work the same way, and neither is copied."""

import math
from pathlib import Path

import numpy as np

import trencadis

add = trencadis.kernel(Path(__file__).parents[1] / "add.c")

a = np.arange(1000, dtype=np.float32)
total = np.empty_like(a)
add(a, a, total, index_space=math.ceil(a.size / 64))

np.testing.assert_array_equal(total, a + a)
print(f"999 + 999 = {total[-1]:g}")
