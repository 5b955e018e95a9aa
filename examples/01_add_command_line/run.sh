#!/usr/bin/env bash
# Runs a kernel on .npy files and checks its result. Writes its files in the current folder.
set -euo pipefail
kernel=$(dirname "$0")/../add.c

python3 - << 'END'
import numpy as np
a, b = np.random.default_rng(0).random((2, 1000), np.float32)
np.save("a.npy", a), np.save("b.npy", b), np.save("expected.npy", a + b)
END

# 1000 elements are 16 vectors of 64, the last of them partly filled.
set -x
trencadis run "$kernel" --index-space 16 --in a=a.npy --in b=b.npy --out sum=sum.npy:f32:1000 \
  --expect sum=expected.npy
