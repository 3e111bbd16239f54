"""The programs of benchmarks/workloads, at sizes that no tile divides."""

from pathlib import Path

import numpy as np
from data import f32, floats, i64, wide, windows
from harness import Case

TAPS = np.array([1, 6, 15, 20, 15, 6, 1]) / 64


def source(name):
    return (Path(__file__).resolve().parents[2] / "benchmarks" / "workloads" / f"{name}.rise").read_text()


def convolve(image, weights):
    return np.tensordot(windows(image, weights.shape), weights, weights.ndim)


def gray(rgb):
    return np.tensordot([0.299, 0.587, 0.114], rgb, 1)


def blur(image):
    return convolve(image, np.outer(TAPS, TAPS))


def harris(rgb):
    sobel = np.outer([1, 2, 1], [-1, 0, 1]) / 12
    ix, iy = convolve(gray(rgb), sobel), convolve(gray(rgb), sobel.T)
    a, b, c = (convolve(p, np.ones((3, 3))) for p in (ix * ix, ix * iy, iy * iy))
    return a * c - b * b - 0.04 * (a + c) ** 2


def unsharp(rgb):
    centre = gray(rgb)[3:-3, 3:-3]
    return rgb[:, 3:-3, 3:-3] * (2 * centre - blur(gray(rgb))) / (centre + 0.01)


def jacobi2d(grid):
    for _ in range(8):
        grid = convolve(grid, 0.2 * np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]]))
    return grid


def stencil27(grid):
    return convolve(grid, np.array([0.2, 0.06, 0.025, 0.0175])[np.abs(np.indices((3, 3, 3)) - 1).sum(0)])


def nbody(bodies):
    d = bodies[None, :, :3] - bodies[:, None, :3]
    return (d * (bodies[None, :, 3] * ((d * d).sum(2) + 0.01) ** -1.5)[:, :, None]).sum(1)


def mriq(voxels, samples):
    phase = 6.2831853 * voxels @ samples[:, :3].T
    return np.stack([np.cos(phase) @ samples[:, 3], np.sin(phase) @ samples[:, 3]], 1)


# name: (reference, small shapes, large shapes)
WORKLOADS = {
    "increment": (lambda x: x + 1, [(1001,)], [(1000003,)]),
    "dot": (np.dot, [(1001,)] * 2, [(1000003,)] * 2),
    "scan": (np.cumsum, [(1001,)], [(1000003,)]),
    "transpose": (np.transpose, [(37, 45)], [(1021, 1531)]),
    "gemv": (lambda a, x: a @ x, [(19, 67), (67,)], [(1021, 1531), (1531,)]),
    "gemvT": (lambda a, x: x @ a, [(19, 67), (19,)], [(1021, 1531), (1021,)]),
    "softmax": (lambda a: np.exp(a) / np.exp(a).sum(1, keepdims=True), [(5, 67)], [(131, 20011)]),
    "sgemm": (np.matmul, [(9, 11), (11, 13)], [(263, 389), (389, 521)]),
    "histogram": (lambda x: np.bincount((x * 256).astype(int), x, 256), [(1001,)], [(1000003,)]),
    "blur": (blur, [(17, 25)], [(523, 1037)]),
    "harris": (harris, [(3, 13, 23)], [(3, 523, 1037)]),
    "unsharp": (unsharp, [(3, 15, 23)], [(3, 523, 1037)]),
    "jacobi2d": (jacobi2d, [(19, 23)], [(523, 1037)]),
    "stencil27": (stencil27, [(5, 7, 9)], [(67, 45, 131)]),
    "nbody": (nbody, [(37, 4)], [(1031, 4)]),
    "kmeans": (lambda p, c: ((p[:, None] - c[None]) ** 2).sum(2).argmin(1), [(37, 5), (7, 5)], [(3001, 34), (19, 34)]),
    "mriq": (mriq, [(19, 3), (23, 4)], [(3001, 3), (517, 4)]),
}

CASES = []
for name, (reference, small, large) in WORKLOADS.items():
    for size, shapes in (("small", small), ("large", large)):
        inputs = [floats(*shape) for shape in shapes]
        if name == "kmeans":  # whole numbers: the distances are exact, and ties really happen
            inputs = [np.floor(4 * x) for x in inputs]
        result = reference(*map(wide, inputs))
        CASES.append(
            Case(
                f"workloads/{name}-{size}",
                source(name),
                inputs,
                i64(result) if name == "kmeans" else f32(result),
                large=size == "large",
                rewritten="def main" if size == "small" else "",
            )
        )
