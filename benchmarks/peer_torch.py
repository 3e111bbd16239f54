"""PyTorch, eager and under torch.compile, in true float32."""

from collections.abc import Callable, Iterator
from functools import partial

import torch
from contender import Contender, Job, timer
from formulas import BINS, Array, Formula, Library

torch.set_float32_matmul_precision("highest")
torch.backends.cudnn.allow_tf32 = False
torch.set_grad_enabled(False)


def convolve(images: Array, filters: Array) -> Array:
    return torch.nn.functional.conv2d(images.permute(0, 3, 1, 2), filters.permute(3, 2, 0, 1)).permute(0, 2, 3, 1)


LIBRARY = Library(
    rsqrt=torch.rsqrt,
    softmax=lambda rows: torch.softmax(rows, 1),
    transposed=lambda a: a.T.contiguous(),
    add_to_bins=lambda positions, values: torch.bincount(positions.int(), values, BINS),
    alike=torch,
    cast=lambda array, element: array.to(element),
    positions=lambda n, like: torch.arange(n, device=like.device),
    zero_border=lambda array: torch.nn.functional.pad(array, (1, 1) * array.ndim),
    edge_border=lambda array, rows, columns: torch.nn.functional.pad(array[None], (*columns, *rows), "replicate")[0],
    convolve=convolve,
    fourier=lambda pairs: torch.view_as_real(torch.fft.fft(torch.view_as_complex(pairs))),
)


def on_device(array: Array, device: str) -> Array:
    return torch.as_tensor(array, device="cuda" if device == "gpu" else "cpu")


def widened(array: Array, device: str) -> Array:
    tensor = on_device(array, device)
    return tensor.double() if tensor.is_floating_point() else tensor.long()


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
        # Kernels may have been compiled while the device was busy, so no earlier choice among them is kept.
        function = torch.compile(formula, dynamic=False, options={"autotune_local_cache": False})
        return contender(job, partial(function, LIBRARY))

    torch.compiler.reset()
    for formula in job.workload.ways:
        yield partial(build, formula)
