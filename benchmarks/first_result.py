#!/usr/bin/env python3
"""Times the way from Harris's source to its result on the C target, with no cache, beside Halide's JIT."""

import multiprocessing
import os
import statistics
import tempfile
import timeit
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import peer_halide
from catalogue import WORKLOADS
from contender import Job
from formulas import Array

import rise

PROCESSES = 5
HARRIS = next(workload for workload in WORKLOADS if workload.name == "harris")


def twice(compiler: str, folder: Path) -> tuple[list[float], Array]:
    """The seconds that a process takes over its first compilation and call, and over its second; and the result."""
    job = Job.in_folder(folder, HARRIS, HARRIS.cpu_sizes, "cpu")
    pixels = np.array(job.inputs[0])

    def result() -> Array:
        if compiler == "rise":
            return rise.compile(HARRIS.path, target="c")(pixels)
        return next(peer_halide.scheduled(job))().result()

    return timeit.repeat(result, number=1, repeat=2), result()


def main() -> None:
    os.environ["RISE_CACHE_DIR"] = ""
    results = []
    with (
        tempfile.TemporaryDirectory(prefix="rise-benchmark-") as scratch,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        for compiler in ("rise", "Halide"):
            runs = [pool.submit(twice, compiler, Path(scratch, "harris")).result() for _ in range(PROCESSES)]
            first, second = (1e3 * statistics.median(seconds[turn] for seconds, _ in runs) for turn in range(2))
            print(f"{compiler}: {first:.0f} ms the first time in a process, {second:.0f} ms the second")
            results.append(runs[0][1])
    np.testing.assert_allclose(results[0], results[1], atol=1e-4)


if __name__ == "__main__":
    main()
