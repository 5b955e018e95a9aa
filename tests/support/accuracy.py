"""The special functions, their exact values, and the error that the docs promise for each."""

import ml_dtypes
import numpy as np

from harness import evaluate
from reference import flushed, name_of, round_float, wide

FUNCTIONS = {
    "exp": (np.exp, 1.1),
    "log": (np.log, 1.0),
    "tanh": (np.tanh, 1.5),
    "sigmoid": (lambda x: 1 / (1 + np.exp(-x)), 2.5),
    "sqrt": (np.sqrt, 0.5),
    "rsqrt": (lambda x: 1 / np.sqrt(x), 1.5),
    "reciprocal": (lambda x: 1 / x, 0.5),
    "pow2": (np.exp2, 1.1),
    "expm1": (np.expm1, 1.6),
    "log2": (np.log2, 1.1),
    "sin": (np.sin, 2.0),
    "cos": (np.cos, 2.0),
    "tan": (np.tan, 3.0),
    "asin": (np.arcsin, 2.5),
    "acos": (np.arccos, 1.5),
    "atan": (np.arctan, 2.0),
    "sinh": (np.sinh, 2.0),
    "cosh": (np.cosh, 2.0),
    "asinh": (np.arcsinh, 2.5),
    "acosh": (np.arccosh, 2.5),
    "atanh": (np.arctanh, 2.5),
}


def worst_error(function, x, spelling="v_{function}_{name}"):
    actual = evaluate(spelling.format(function=function, name=name_of(x)) + "(x)", x, x=x)
    return error_of(actual, FUNCTIONS[function][0](flushed(x)))


def error_of(actual, exact):
    """The worst, in units in the last place of the exact result. Special values must be right outright."""
    name = name_of(actual)
    info = ml_dtypes.finfo(actual.dtype)
    actual = wide(actual)
    nearest = wide(round_float(exact, name))
    assert (np.isnan(actual) == np.isnan(exact)).all()
    assert (np.signbit(actual) == np.signbit(exact))[~np.isnan(exact)].all()
    assert (actual == nearest)[np.isinf(nearest) | (exact == 0)].all()
    is_flushed = (actual == 0) & (abs(exact) < 2.0**-126 * (1 + 2.0**-21))
    step = np.exp2(np.maximum(np.frexp(exact)[1] - 1, info.minexp) - float(info.nmant))
    return np.max(abs(actual - exact) / step, where=np.isfinite(nearest) & ~is_flushed, initial=0)
