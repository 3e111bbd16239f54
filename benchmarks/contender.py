"""One way to run one workload, and how it is timed."""

import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from catalogue import Sizes, Workload
from formulas import Array

SAMPLING_SECONDS = 0.2
FEWEST_SAMPLES = 3
QUEUE_SECONDS = 0.05
LONGEST_QUEUE = 20


@dataclass(frozen=True)
class Contender:
    result: Callable[[], Array]  # computes it once, as an array of NumPy or PyTorch, or a tuple of them
    microseconds: Callable[[], float]  # the median of a burst of runs


@dataclass(frozen=True)
class Job:
    workload: Workload
    inputs: list[Array]  # of NumPy
    device: str  # "gpu" or "cpu"
    files: list[Path]  # that hold the inputs

    @staticmethod
    def in_folder(folder: Path, workload: Workload, sizes: Sizes, device: str) -> "Job":
        """Makes the inputs, unless they are in the folder already."""
        stored = folder / "inputs"
        if not stored.exists():
            unfinished = folder / "unfinished"
            unfinished.mkdir(parents=True, exist_ok=True)
            for position, array in enumerate(workload.inputs(np.random.default_rng(1), **sizes)):
                np.save(unfinished / f"{position}.npy", array)
            unfinished.rename(stored)
        files = sorted(stored.iterdir())
        return Job(workload, [np.load(file) for file in files], device, files)


# Yields a function that sets up a contender for each of its ways, so that each can fail alone; nothing if it has none.
Peer = Callable[[Job], Iterator[Callable[[], Contender]]]


def timer(job: Job, launch: Callable[[], Array], wait: Callable[[Array], object]) -> Callable[[], float]:
    """On a GPU, calls are queued back to back, so that the device never waits and its own time is what passes."""

    def sample(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls - 1):
            launch()
        wait(launch())
        return time.perf_counter() - start

    def per_call(queued: int) -> float:
        # The difference leaves out the first launch and the last wait, during which the device is idle.
        return sample(1) if job.device == "cpu" else (sample(queued + 2) - sample(2)) / queued

    def microseconds() -> float:
        sample(1)
        queued = min(LONGEST_QUEUE, 2 + int(QUEUE_SECONDS / sample(1)))
        samples: list[float] = []
        end = time.perf_counter() + SAMPLING_SECONDS
        while len(samples) < FEWEST_SAMPLES or time.perf_counter() < end:
            samples.append(per_call(queued))
        return 1e6 * statistics.median(samples)

    return microseconds
