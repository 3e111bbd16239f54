"""The workloads as whole-array programs, written once for NumPy, PyTorch and JAX.

In float32 they are the peers; in float64 they give the answers that every result is checked against.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Array = Any  # of NumPy, PyTorch or JAX

TAPS = (0.015625, 0.09375, 0.234375, 0.3125, 0.234375, 0.09375, 0.015625)
BINS = 256


@dataclass(frozen=True)
class Library:
    """What the three libraries spell differently."""

    rsqrt: Callable[[Array], Array]
    softmax: Callable[[Array], Array]  # of each row
    transposed: Callable[[Array], Array]  # stored row by row, not a view
    add_to_bins: Callable[[Array, Array], Array]  # the values, summed by their positions rounded down
    alike: Any  # the module, for what they spell the same
    cast: Callable[[Array, Any], Array]
    positions: Callable[[int, Array], Array]  # 0 to n-1, on the array's device
    zero_border: Callable[[Array], Array]  # one element wide, on every side
    edge_border: Callable[[Array, tuple[int, int], tuple[int, int]], Array]  # above and below, left and right
    convolve: Callable[[Array, Array], Array]  # images n.h.w.c with filters y.x.c.k, where the filter fits
    fourier: Callable[[Array], Array]  # of each row of (real, imaginary) pairs


Formula = Callable[..., Array]  # takes a Library, then the inputs; gives a tuple where there are several results


def total(terms: list[Array]) -> Array:
    return sum(terms[1:], terms[0])


def shifted(image: Array, y: int, x: int) -> Array:
    """Element (y, x) of each 3 by 3 window."""
    return image[y : image.shape[0] - 2 + y, x : image.shape[1] - 2 + x]


def gray(rgb: Array) -> Array:
    return 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2]


def blur(_: Library, image: Array) -> Array:
    height, width = image.shape[0] - 6, image.shape[1] - 6
    columns = total([tap * image[i : i + height] for i, tap in enumerate(TAPS)])
    return total([tap * columns[:, i : i + width] for i, tap in enumerate(TAPS)])


def harris(_: Library, rgb: Array) -> Array:
    g = gray(rgb)
    across = [shifted(g, i, 2) - shifted(g, i, 0) for i in range(3)]
    down = [shifted(g, 2, i) - shifted(g, 0, i) for i in range(3)]
    ix, iy = [(d[0] + 2 * d[1] + d[2]) * (1 / 12) for d in (across, down)]
    a, b, c = [total([shifted(p, y, x) for y in range(3) for x in range(3)]) for p in (ix * ix, ix * iy, iy * iy)]
    return a * c - b * b - 0.04 * (a + c) * (a + c)


def unsharp(library: Library, rgb: Array) -> Array:
    g = gray(rgb)
    centre = g[3:-3, 3:-3]
    return rgb[:, 3:-3, 3:-3] * ((2 * centre - blur(library, g)) / (centre + 0.01))


def jacobi2d(_: Library, grid: Array) -> Array:
    for _sweep in range(8):
        grid = 0.2 * total([shifted(grid, y, x) for y, x in ((1, 1), (0, 1), (2, 1), (1, 0), (1, 2))])
    return grid


def stencil27(_: Library, grid: Array) -> Array:
    weights = (0.2, 0.06, 0.025, 0.0175)  # by the number of steps from the centre
    d, h, w = [length - 2 for length in grid.shape]
    return total(
        [
            weights[abs(z - 1) + abs(y - 1) + abs(x - 1)] * grid[z : z + d, y : y + h, x : x + w]
            for z in range(3)
            for y in range(3)
            for x in range(3)
        ]
    )


def accelerations(library: Library, pulled: Array, bodies: Array) -> Array:
    dx, dy, dz = [bodies[None, :, axis] - pulled[:, None, axis] for axis in range(3)]
    r = library.rsqrt(0.01 + dx * dx + dy * dy + dz * dz)
    s = bodies[None, :, 3] * r * r * r
    return library.alike.stack([(s * d).sum(1) for d in (dx, dy, dz)], 1)


def nbody(library: Library, bodies: Array) -> Array:
    return accelerations(library, bodies, bodies)


def kmeans(_: Library, points: Array, centres: Array) -> Array:
    differences = points[:, None] - centres[None]
    return (differences * differences).sum(2).argmin(1)


def kmeans_by_product(_: Library, points: Array, centres: Array) -> Array:
    return ((centres * centres).sum(1) - 2 * (points @ centres.T)).argmin(1)


def mriq(library: Library, voxels: Array, samples: Array) -> Array:
    phases = 6.2831853 * total([voxels[:, None, axis] * samples[None, :, axis] for axis in range(3)])
    waves = library.alike.cos(phases), library.alike.sin(phases)
    return library.alike.stack([(samples[None, :, 3] * wave).sum(1) for wave in waves], 1)


def increment(_: Library, xs: Array) -> Array:
    return xs + 1


def product(_: Library, a: Array, b: Array) -> Array:
    return a @ b


def transposed_product(_: Library, a: Array, x: Array) -> Array:
    return x @ a


def scan(_: Library, xs: Array) -> Array:
    return xs.cumsum(0)


def transpose(library: Library, a: Array) -> Array:
    return library.transposed(a)


def softmax(library: Library, rows: Array) -> Array:
    return library.softmax(rows)


def histogram(library: Library, xs: Array) -> Array:
    return library.add_to_bins(xs * BINS, xs)
