"""NumPy: its products are OpenBLAS's."""

from collections.abc import Callable, Iterator

import formulas
import numpy as np
from contender import Contender, Job, timer
from formulas import Array, Library


def softmax(rows: Array) -> Array:
    weights = np.exp(rows - rows.max(1, keepdims=True))
    return weights / weights.sum(1, keepdims=True)


def convolve(images: Array, filters: Array) -> Array:
    windows = np.lib.stride_tricks.sliding_window_view(images, filters.shape[:2], (1, 2))
    return np.tensordot(windows, filters, ((4, 5, 3), (0, 1, 2)))


LIBRARY = Library(
    rsqrt=lambda x: 1 / np.sqrt(x),
    softmax=softmax,
    transposed=lambda a: np.ascontiguousarray(a.T),
    add_to_bins=lambda positions, values: np.bincount(positions.astype(np.int64), values, formulas.BINS),
    alike=np,
    cast=lambda array, element: array.astype(element),
    positions=lambda n, _: np.arange(n),
    zero_border=lambda array: np.pad(array, 1),
    edge_border=lambda array, *widths: np.pad(array, [(0, 0)] * (array.ndim - 2) + list(widths), "edge"),
    convolve=convolve,
    fourier=lambda pairs: np.fft.fft(pairs @ [1, 1j])[..., None].view(np.float64),
)


def widened(array: Array) -> Array:
    array = np.asarray(array)
    return array.astype(np.float64 if array.dtype.kind == "f" else np.int64)


def openblas(job: Job) -> Iterator[Callable[[], Contender]]:
    formula = job.workload.ways[0]
    if formula not in (formulas.product, formulas.transposed_product):
        return
    left, right = job.inputs if formula is formulas.product else job.inputs[::-1]

    def contender() -> Contender:
        output = np.asarray(left @ right)

        def launch() -> Array:
            return np.matmul(left, right, out=output)

        return Contender(launch, timer(job, launch, lambda _: None))

    yield contender
