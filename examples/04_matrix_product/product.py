"""A matrix product over a two-dimensional index space."""

import math
from pathlib import Path

import numpy as np

import trencadis

product = trencadis.kernel(Path(__file__).with_name("product.c"))

rows, depth, columns = 30, 50, 100
rng = np.random.default_rng(0)
a = rng.random((rows, depth), np.float32)
b = rng.random((depth, columns), np.float32)
c = np.empty((rows, columns), np.float32)
product(a, b, c, index_space=(math.ceil(columns / 64), rows))

np.testing.assert_allclose(c, a @ b, rtol=1e-5)
print(f"the {rows} x {columns} product matches NumPy's")
