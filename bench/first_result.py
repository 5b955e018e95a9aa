"""NAME trencadis|torch: prints the seconds from source to first result. Imports are not timed."""

import sys
import time
from pathlib import Path

import torch
import torch._inductor.compile_fx

import trencadis
from cases import cases


def main(name: str, side: str) -> None:
    case = next(case for case in cases("cache") if case.name == name)
    start = time.perf_counter()
    if side == "trencadis":
        kernel = trencadis.kernel(Path(__file__).parent / "kernels" / f"{name}.c")
        kernel(*case.inputs, case.output, *case.scalars, index_space=case.index_space)
    else:
        torch.compile(case.reference, dynamic=False)(*case.inputs)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
