"""PyTorch, eager and under torch.compile, in true float32."""

from collections.abc import Callable, Iterator
from functools import partial

import torch
from contender import Contender, Job, timer
from formulas import BINS, Array, Formula, Library

torch.set_float32_matmul_precision("highest")
torch.set_grad_enabled(False)

LIBRARY = Library(
    stack=torch.stack,
    cos=torch.cos,
    sin=torch.sin,
    rsqrt=torch.rsqrt,
    softmax=lambda rows: torch.softmax(rows, 1),
    transposed=lambda a: a.T.contiguous(),
    add_to_bins=lambda positions, values: torch.bincount(positions.int(), values, BINS),
)


def on_device(array: Array, device: str) -> Array:
    return torch.as_tensor(array, device="cuda" if device == "gpu" else "cpu")


def widened(array: Array, device: str) -> Array:
    return on_device(array, device).double()


def release_memory() -> None:
    """Hands what PyTorch has cached back to the device, for the other contenders."""
    torch.cuda.empty_cache()


def contender(job: Job, function: Callable[..., Array]) -> Contender:
    launch = partial(function, *(on_device(array, job.device) for array in job.inputs))
    wait = torch.cuda.synchronize if job.device == "gpu" else torch.cpu.synchronize
    return Contender(launch, timer(job, launch, lambda _: wait()))


def eager(job: Job) -> Iterator[Callable[[], Contender]]:
    for formula in job.workload.ways:
        yield partial(contender, job, partial(formula, LIBRARY))


def compiled(job: Job) -> Iterator[Callable[[], Contender]]:
    def build(formula: Formula) -> Contender:
        return contender(job, partial(torch.compile(formula, dynamic=False), LIBRARY))

    torch.compiler.reset()
    for formula in job.workload.ways:
        yield partial(build, formula)
