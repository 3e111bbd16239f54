"""NumPy: its products are OpenBLAS's."""

from collections.abc import Callable, Iterator

import formulas
import numpy as np
from contender import Contender, Job, timer
from formulas import Array, Library


def softmax(rows: Array) -> Array:
    weights = np.exp(rows - rows.max(1, keepdims=True))
    return weights / weights.sum(1, keepdims=True)


LIBRARY = Library(
    stack=np.stack,
    cos=np.cos,
    sin=np.sin,
    rsqrt=lambda x: 1 / np.sqrt(x),
    softmax=softmax,
    transposed=lambda a: np.ascontiguousarray(a.T),
    add_to_bins=lambda positions, values: np.bincount(positions.astype(np.int64), values, formulas.BINS),
)


def widened(array: Array) -> Array:
    return np.asarray(array, dtype=np.float64)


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
