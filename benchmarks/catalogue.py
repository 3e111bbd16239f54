"""The programs in workloads/: their sizes, their inputs, and the formulas that compute the same."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import formulas
import numpy as np
from formulas import Array, Formula, Library

Sizes = dict[str, int]
Shapes = list[tuple[int, ...]]

PIPELINES = "pipelines"
BLOCKS = "blocks"


@dataclass(frozen=True)
class Workload:
    name: str
    group: str
    shapes: Callable[..., Shapes]  # of the inputs, given the sizes by name
    gpu_sizes: Sizes
    cpu_sizes: Sizes
    ways: tuple[Formula, ...]  # a peer tries each and counts its fastest; the first gives the answer
    # For all pairs of the first and the last input: the formula whose answer is worked out a few rows at a time.
    by_rows: Formula | None = None
    whole_numbers: bool = False  # inputs on which float32 is exact, where rounding would change a choice

    @property
    def path(self) -> Path:
        return Path(__file__).resolve().parent / "workloads" / f"{self.name}.rise"

    def inputs(self, sizes: Sizes) -> list[Array]:
        generator = np.random.default_rng(1)
        arrays = [generator.random(shape, dtype=np.float32) for shape in self.shapes(**sizes)]
        return [np.floor(16 * array) for array in arrays] if self.whole_numbers else arrays

    def answer(self, library: Library, inputs: list[Array]) -> list[Array]:
        """In consecutive pieces along the first axis."""
        if self.by_rows is None:
            return [self.ways[0](library, *inputs)]
        first, last = inputs[0], inputs[-1]
        step = max(1, 2**24 // max(1, last.shape[0] * last.shape[1]))
        return [self.by_rows(library, first[at : at + step], last) for at in range(0, max(1, len(first)), step)]


def image(name: str, planes: tuple[int, ...], halo: int, formula: Formula) -> Workload:
    return Workload(
        name,
        PIPELINES,
        lambda h, w: [(*planes, h + halo, w + halo)],
        {"h": 8192, "w": 8192},
        {"h": 1536, "w": 2560},
        (formula,),
    )


def vectors(name: str, count: int, gpu: int, cpu: int, formula: Formula) -> Workload:
    return Workload(name, BLOCKS, lambda n: [(n,)] * count, {"n": gpu}, {"n": cpu}, (formula,))


def square(name: str, shapes: Callable[..., Shapes], cpu: int, formula: Formula) -> Workload:
    return Workload(name, BLOCKS, shapes, {"n": 16384, "m": 16384}, {"n": cpu, "m": cpu}, (formula,))


WORKLOADS = [
    image("blur", (), 6, formulas.blur),
    image("harris", (3,), 4, formulas.harris),
    image("unsharp", (3,), 6, formulas.unsharp),
    image("jacobi2d", (), 16, formulas.jacobi2d),
    Workload(
        "stencil27",
        PIPELINES,
        lambda d, h, w: [(d + 2, h + 2, w + 2)],
        {"d": 512, "h": 512, "w": 512},
        {"d": 160, "h": 160, "w": 160},
        (formulas.stencil27,),
    ),
    Workload(
        "nbody",
        PIPELINES,
        lambda n: [(n, 4)],
        {"n": 32768},
        {"n": 4096},
        (formulas.nbody,),
        by_rows=formulas.accelerations,
    ),
    Workload(
        "kmeans",
        PIPELINES,
        lambda n, k, d: [(n, d), (k, d)],
        {"n": 2**20, "k": 64, "d": 32},
        {"n": 2**16, "k": 64, "d": 32},
        (formulas.kmeans, formulas.kmeans_by_product),
        by_rows=formulas.kmeans,
        whole_numbers=True,
    ),
    Workload(
        "mriq",
        PIPELINES,
        lambda n, k: [(n, 3), (k, 4)],
        {"n": 262144, "k": 2048},
        {"n": 4096, "k": 1024},
        (formulas.mriq,),
        by_rows=formulas.mriq,
    ),
    vectors("increment", 1, 2**28, 2**23, formulas.increment),
    vectors("dot", 2, 2**27, 2**23, formulas.product),
    vectors("scan", 1, 2**27, 2**22, formulas.scan),
    square("transpose", lambda n, m: [(n, m)], 2048, formulas.transpose),
    square("gemv", lambda n, m: [(n, m), (m,)], 4096, formulas.product),
    square("gemvT", lambda n, m: [(n, m), (n,)], 4096, formulas.transposed_product),
    Workload(
        "softmax", BLOCKS, lambda n, m: [(n, m)], {"n": 32768, "m": 4096}, {"n": 1024, "m": 4096}, (formulas.softmax,)
    ),
    Workload(
        "sgemm",
        BLOCKS,
        lambda n, m, k: [(n, k), (k, m)],
        {"n": 4096, "m": 4096, "k": 4096},
        {"n": 1024, "m": 1024, "k": 1024},
        (formulas.product,),
    ),
    vectors("histogram", 1, 2**24, 2**22, formulas.histogram),
]
