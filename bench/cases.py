"""The benchmark kernels, each with the same work written for PyTorch."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

# Rows and columns of float32: 32 KiB, 1 MiB and 64 MiB. A bf16 tensor has twice the rows.
SIZES = {"small": (8, 1024), "cache": (256, 1024), "memory": (4096, 4096)}
MATRIX_SIZES = {"small": 96, "cache": 512, "memory": 4096}


@dataclass
class Case:
    """The kernel's arguments are `inputs`, `updated`, `output` if there is one, and `scalars`."""

    name: str
    kind: str  # "streaming" is bound by memory, "compound" is several steps fused, or "matmul".
    index_space: tuple[int, ...]
    inputs: list[Tensor]
    output: Tensor | None
    # Takes the inputs and the updated tensors. It is run eagerly and through torch.compile.
    reference: Callable[..., Any]
    # Further eager forms, such as those that write to `output` and so allocate nothing.
    alternatives: list[Callable[[], Any]] = field(default_factory=list)
    updated: list[Tensor] = field(default_factory=list)
    scalars: list[float] = field(default_factory=list)


def blocks(tensor: Tensor, lanes: int = 64, rows: int = 4) -> tuple[int, int]:
    return math.ceil(tensor.shape[1] / lanes), math.ceil(tensor.shape[0] / rows)


def laplacian(x: Tensor) -> Tensor:
    p = functional.pad(x, (1, 1, 1, 1))
    return (p[1:-1, :-2] + p[1:-1, 2:]) + (p[:-2, 1:-1] + p[2:, 1:-1]) - 4 * x


def adam(gradient: Tensor, weight: Tensor, mean: Tensor, variance: Tensor) -> None:
    mean.lerp_(gradient, 0.1)
    variance.mul_(0.999).addcmul_(gradient, gradient, value=0.001)
    weight.addcdiv_(mean, variance.sqrt().add_(1e-8), value=-1e-3)


def fused_adam(gradient: Tensor, weight: Tensor, mean: Tensor, variance: Tensor) -> Callable[[], Any]:
    steps = [torch.tensor(1e6)]  # So late that the bias correction is 1.
    settings: dict[str, Any] = {"lr": 1e-3, "beta1": 0.9, "beta2": 0.999, "weight_decay": 0.0, "eps": 1e-8}
    return lambda: torch._fused_adam_(
        [weight], [gradient], [mean], [variance], [], steps, amsgrad=False, maximize=False, **settings
    )


def streaming_cases(rows: int, columns: int) -> Iterator[Case]:
    a, b, y = (torch.randn(rows, columns) for _ in range(3))
    a16, b16, y16 = (torch.randn(2 * rows, columns).bfloat16() for _ in range(3))
    narrow = a.bfloat16()
    sums = torch.empty(rows)
    indices = torch.randperm(rows, dtype=torch.int32)
    taps = torch.tensor([[[[0.0, 1, 0], [1, -4, 1], [0, 1, 0]]]])

    def case(
        name: str,
        space: tuple[int, ...],
        inputs: list[Tensor],
        output: Tensor,
        reference: Callable[..., Any],
        alternative: Callable[[], Any],
        *scalars: float,
    ) -> Case:
        return Case(name, "streaming", space, inputs, output, reference, [alternative], scalars=list(scalars))

    yield case("scale", blocks(a), [a], y, lambda x: x * 0.5, lambda: torch.mul(a, 0.5, out=y), 0.5)
    yield case("add", blocks(a), [a, b], y, lambda p, q: p + q, lambda: torch.add(a, b, out=y))
    yield case(
        "add_bf16",
        blocks(a16, 128),
        [a16, b16],
        y16,
        lambda p, q: p + q,
        lambda: torch.add(a16, b16, out=y16),
    )
    yield case(
        "leaky_relu",
        blocks(a),
        [a],
        y,
        lambda x: functional.leaky_relu(x, 0.1),
        lambda: torch._C._nn.leaky_relu(a, 0.1, out=y),
        0.1,
    )
    yield case("cast_to_bf16", blocks(a, 128), [b], narrow, lambda x: x.bfloat16(), lambda: narrow.copy_(b))
    yield case("cast_to_f32", blocks(a, 128), [narrow], y, lambda x: x.float(), lambda: y.copy_(narrow))
    yield case("row_sum", (rows,), [a], sums, lambda x: x.sum(-1), lambda: torch.sum(a, -1, out=sums))
    yield case(
        "stencil", blocks(a), [a], y, laplacian, lambda: functional.conv2d(a[None, None], taps, padding=1)
    )
    yield case(
        "gather",
        blocks(a),
        [a, indices],
        y,
        lambda table, index: table.index_select(0, index),
        lambda: torch.index_select(a, 0, indices, out=y),
    )


def compound_cases(rows: int, columns: int) -> Iterator[Case]:
    a, b, y = (torch.randn(rows, columns) for _ in range(3))
    a16, b16, y16 = (torch.randn(2 * rows, columns).bfloat16() for _ in range(3))
    weight, bias = torch.randn(columns), torch.randn(columns)

    def swiglu(gate: Tensor, up: Tensor) -> Tensor:
        return functional.silu(gate).mul_(up)

    yield Case("swiglu", "compound", blocks(a), [a, b], y, swiglu)
    yield Case("swiglu_bf16", "compound", blocks(a16, 128), [a16, b16], y16, swiglu)
    yield Case(
        "bias_gelu",
        "compound",
        blocks(a),
        [a, bias],
        y,
        lambda x, s: functional.gelu(x + s, approximate="tanh"),
    )
    yield Case(
        "softmax", "compound", (rows,), [a], y, lambda x: x.softmax(-1), [lambda: torch.softmax(a, -1, out=y)]
    )
    yield Case(
        "add_rms_norm",
        "compound",
        (rows,),
        [a, b, weight],
        y,
        lambda x, r, w: functional.rms_norm(x + r, (columns,), w, 1e-5),
    )
    yield Case(
        "layer_norm",
        "compound",
        (rows,),
        [a, weight, bias],
        y,
        lambda x, w, s: functional.layer_norm(x, (columns,), w, s),
    )
    state = [b, torch.randn(rows, columns), torch.rand(rows, columns) + 0.5]
    yield Case("adam", "compound", blocks(a), [a], None, adam, [fused_adam(a, *state)], state, [1e-3])


def cases(size: str, shape: tuple[int, int] | None = None) -> Iterator[Case]:
    torch.manual_seed(0)
    rows, columns = shape or SIZES[size]
    yield from streaming_cases(rows, columns)
    yield from compound_cases(rows, columns)
    order = math.isqrt(rows * columns) if shape else MATRIX_SIZES[size]
    a, b, c = (torch.randn(order, order) for _ in range(3))
    yield Case(
        "matmul", "matmul", blocks(c, 64, 6), [a, b], c, lambda p, q: p @ q, [lambda: torch.mm(a, b, out=c)]
    )
