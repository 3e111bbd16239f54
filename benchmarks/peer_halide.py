"""Halide, scheduled by hand for the CPU: parallel strips of rows, sliding line buffers, vectors along each row."""

from collections.abc import Callable, Iterator
from typing import Any

import halide as hl
import numpy as np
from contender import Contender, Job, timer
from formulas import TAPS, Array, total

Func = Any
STRIP_ROWS = 32

TARGET = hl.get_host_target()
LANES = TARGET.natural_vector_size(hl.Float(32))
x, y, row = hl.Var("x"), hl.Var("y"), hl.Var("row")


def stage(value: Any) -> Func:
    function = hl.Func()
    function[x, y] = value
    return function


def in_strips(output: Func, line_buffers: list[Func]) -> Func:
    output.split(y, y, row, STRIP_ROWS).parallel(y).vectorize(x, LANES)
    for buffered in line_buffers:
        buffered.store_at(output, y).compute_at(output, row).vectorize(x, LANES)
    return output


def blur(image: Func) -> Func:
    columns = stage(total([hl.f32(tap) * image[x, y + i] for i, tap in enumerate(TAPS)]))
    return in_strips(stage(total([hl.f32(tap) * columns[x + i, y] for i, tap in enumerate(TAPS)])), [columns])


def harris(rgb: Func) -> Func:
    gray = stage(total([hl.f32(weight) * rgb[x, y, plane] for plane, weight in enumerate((0.299, 0.587, 0.114))]))
    across = [gray[x + 2, y + i] - gray[x, y + i] for i in range(3)]
    down = [gray[x + i, y + 2] - gray[x + i, y] for i in range(3)]
    ix, iy = (stage((d[0] + 2 * d[1] + d[2]) * hl.f32(1 / 12)) for d in (across, down))
    a, b, c = (
        total([p[x + i, y + j] * q[x + i, y + j] for j in range(3) for i in range(3)])
        for p, q in ((ix, ix), (ix, iy), (iy, iy))
    )
    output = in_strips(stage(a * c - b * b - hl.f32(0.04) * (a + c) * (a + c)), [gray, ix, iy])
    ix.compute_with(iy, x)
    return output


# Each pipeline, and how much smaller its result is than its input.
PIPELINES = {"blur": (blur, 6), "harris": (harris, 4)}


def scheduled(job: Job) -> Iterator[Callable[[], Contender]]:
    def contender() -> Contender:
        pipeline, halo = PIPELINES[job.workload.name]
        (pixels,) = job.inputs
        result = np.empty([length - halo for length in pixels.shape[-2:]], np.float32)
        parameter = hl.ImageParam(hl.Float(32), pixels.ndim)
        output = pipeline(parameter)
        # The other contenders know the sizes too.
        output.bound(x, 0, result.shape[1]).bound(y, 0, result.shape[0])
        function = output.compile_to_callable([parameter], TARGET)
        buffers = hl.Buffer(pixels), hl.Buffer(result)

        def launch() -> Array:
            function(*buffers)
            return result

        return Contender(launch, timer(job, launch, lambda _: None))

    if job.workload.name in PIPELINES:
        yield contender
