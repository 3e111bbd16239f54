"""The programs in workloads/ and in the gallery: their sizes, their inputs, and the formulas that compute the same."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import formulas
import gallery
import numpy as np
from formulas import Array, Formula, Library

Sizes = dict[str, int]
Shapes = list[tuple[int, ...]]
Inputs = Callable[..., list[Array]]  # takes a random generator, then the sizes by name

PIPELINES = "pipelines"
BLOCKS = "blocks"
GALLERY = "gallery"


@dataclass(frozen=True)
class Workload:
    name: str
    group: str
    inputs: Inputs
    gpu_sizes: Sizes
    cpu_sizes: Sizes
    ways: tuple[Formula, ...]  # a peer tries each and counts its fastest; the first gives the answer
    # For all pairs of the first and the last input: the formula whose answer is worked out a few rows at a time.
    by_rows: Formula | None = None
    results: int = 1

    @property
    def path(self) -> Path:
        root = Path(__file__).resolve().parents[1]
        return root / ("examples" if self.group == GALLERY else "benchmarks/workloads") / f"{self.name}.rise"

    def answers(self, library: Library, inputs: list[Array]) -> list[list[Array]]:
        """Each result, in consecutive pieces along its first axis."""
        if self.by_rows is None:
            return [[result] for result in each_result(self.ways[0](library, *inputs))]
        first, last = inputs[0], inputs[-1]
        step = max(1, 2**24 // max(1, last.shape[0] * last.shape[1]))
        return [[self.by_rows(library, first[at : at + step], last) for at in range(0, max(1, len(first)), step)]]


def each_result(results: Array) -> tuple[Array, ...]:
    return results if isinstance(results, tuple) else (results,)


def uniform(shapes: Callable[..., Shapes], then: Callable[[Array], Array] = lambda array: array) -> Inputs:
    """Arrays of these shapes, from 0 to 1 before `then` is applied."""
    return lambda generator, **sizes: [then(generator.random(shape, dtype=np.float32)) for shape in shapes(**sizes)]


def centred(array: Array) -> Array:
    return array - 0.5


def example(name: str, inputs: Inputs, gpu: Sizes, cpu: Sizes, *ways: Formula, results: int = 1) -> Workload:
    return Workload(name, GALLERY, inputs, gpu, cpu, ways, results=results)


def image(name: str, planes: tuple[int, ...], halo: int, formula: Formula) -> Workload:
    return Workload(
        name,
        PIPELINES,
        uniform(lambda h, w: [(*planes, h + halo, w + halo)]),
        {"h": 8192, "w": 8192},
        {"h": 1536, "w": 2560},
        (formula,),
    )


def vectors(name: str, count: int, gpu: int, cpu: int, formula: Formula) -> Workload:
    return Workload(name, BLOCKS, uniform(lambda n: [(n,)] * count), {"n": gpu}, {"n": cpu}, (formula,))


def square(name: str, shapes: Callable[..., Shapes], cpu: int, formula: Formula) -> Workload:
    return Workload(name, BLOCKS, uniform(shapes), {"n": 16384, "m": 16384}, {"n": cpu, "m": cpu}, (formula,))


WORKLOADS = [
    image("blur", (), 6, formulas.blur),
    image("harris", (3,), 4, formulas.harris),
    image("unsharp", (3,), 6, formulas.unsharp),
    image("jacobi2d", (), 16, formulas.jacobi2d),
    Workload(
        "stencil27",
        PIPELINES,
        uniform(lambda d, h, w: [(d + 2, h + 2, w + 2)]),
        {"d": 512, "h": 512, "w": 512},
        {"d": 160, "h": 160, "w": 160},
        (formulas.stencil27,),
    ),
    Workload(
        "nbody",
        PIPELINES,
        uniform(lambda n: [(n, 4)]),
        {"n": 32768},
        {"n": 4096},
        (formulas.nbody,),
        by_rows=formulas.accelerations,
    ),
    Workload(
        "kmeans",
        PIPELINES,
        # Whole numbers, on which float32 is exact: rounding would change a choice.
        uniform(lambda n, k, d: [(n, d), (k, d)], lambda array: np.floor(16 * array)),
        {"n": 2**20, "k": 64, "d": 32},
        {"n": 2**16, "k": 64, "d": 32},
        (formulas.kmeans, formulas.kmeans_by_product),
        by_rows=formulas.kmeans,
    ),
    Workload(
        "mriq",
        PIPELINES,
        uniform(lambda n, k: [(n, 3), (k, 4)]),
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
        "softmax",
        BLOCKS,
        uniform(lambda n, m: [(n, m)]),
        {"n": 32768, "m": 4096},
        {"n": 1024, "m": 4096},
        (formulas.softmax,),
    ),
    Workload(
        "sgemm",
        BLOCKS,
        uniform(lambda n, m, k: [(n, k), (k, m)]),
        {"n": 4096, "m": 4096, "k": 4096},
        {"n": 1024, "m": 1024, "k": 1024},
        (formulas.product,),
    ),
    vectors("histogram", 1, 2**24, 2**22, formulas.histogram),
    example(
        "sobel",
        uniform(lambda h, w: [(h, w)]),
        {"h": 8192, "w": 8192},
        {"h": 1536, "w": 2560},
        gallery.sobel,
        gallery.sobel_by_concatenation,
    ),
    example(
        "taps17", uniform(lambda h, w: [(h, w), (17,)]), {"h": 8192, "w": 8192}, {"h": 1536, "w": 2560}, gallery.taps17
    ),
    example(
        "acoustic",
        uniform(lambda d, h, w: [(d, h, w)] * 2),
        {"d": 404, "h": 512, "w": 512},
        {"d": 128, "h": 160, "w": 160},
        gallery.acoustic,
    ),
    example("lennardJones", gallery.crystal, {"n": 2**19, "k": 128}, {"n": 2**14, "k": 128}, gallery.lennard_jones),
    example("nearest", uniform(lambda n: [(n, 2), (2,)]), {"n": 2**26}, {"n": 2**22}, gallery.nearest, results=2),
    example("asum", uniform(lambda n: [(n,)], centred), {"n": 2**27}, {"n": 2**23}, gallery.asum),
    example("blackScholes", gallery.options, {"n": 2**25}, {"n": 2**20}, gallery.black_scholes, results=2),
    example(
        "convLayer",
        uniform(lambda n, h, w, c, k: [(n, h + 2, w + 2, c), (3, 3, c, k), (k,)], centred),
        {"n": 16, "h": 80, "w": 100, "c": 128, "k": 128},
        {"n": 1, "h": 40, "w": 100, "c": 128, "k": 128},
        gallery.conv_layer,
    ),
    example("fft", uniform(lambda n: [(n, 1024, 2)], centred), {"n": 32768}, {"n": 1024}, gallery.fft),
    example("camera", gallery.sensor, {"h": 8192, "w": 8192}, {"h": 1920, "w": 2560}, gallery.camera),
    example(
        "localLaplacian",
        uniform(lambda h, w: [(3, h, w)]),
        {"h": 4096, "w": 4096},
        {"h": 768, "w": 1280},
        gallery.local_laplacian,
    ),
]
