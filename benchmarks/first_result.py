#!/usr/bin/env python3
"""Times the way from source to a first result, with cold caches, beside Halide's JIT; and a warm `rise run`."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import peer_halide
from catalogue import WORKLOADS
from contender import Job

ROUNDS = 7


def median_milliseconds(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return 1e3 * (time.perf_counter() - start)

    return statistics.median(once() for _ in range(ROUNDS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rise", type=Path, default=Path(__file__).resolve().parents[1] / "build" / "rise")
    program = parser.parse_args().rise
    harris, dot = (next(workload for workload in WORKLOADS if workload.name == name) for name in ("harris", "dot"))

    with tempfile.TemporaryDirectory(prefix="rise-benchmark-") as scratch:
        folder = Path(scratch)

        def run(cache: str, *arguments: str | Path) -> None:
            environment = os.environ | {"RISE_CACHE_DIR": cache}
            subprocess.run([program, "run", *arguments], env=environment, check=True, capture_output=True)

        job = Job.in_folder(folder / "harris", harris, harris.cpu_sizes, "cpu")
        output = folder / "result.npy"
        ours = median_milliseconds(lambda: run("", harris.path, *job.files, "-o", output, "--target", "c"))
        halide = next(peer_halide.scheduled(job))
        theirs = median_milliseconds(lambda: halide().result())
        np.testing.assert_allclose(np.load(output), halide().result(), atol=1e-4)
        print(f"harris, first result: rise {ours:.0f} ms as a process with files, Halide {theirs:.0f} ms once loaded")

        for target in ("opencl", "c"):

            def small(target: str = target) -> None:
                run(str(folder / "cache"), dot.path, "[1, 2, 3]", "[4, 5, 6]", "--target", target)

            small()
            print(f"dot, a warm run on {target}: {median_milliseconds(small):.0f} ms")


if __name__ == "__main__":
    main()
