"""One way to run one workload, and how it is timed."""

import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from catalogue import Workload
from formulas import Array

SAMPLING_SECONDS = 0.2
FEWEST_SAMPLES = 3


@dataclass(frozen=True)
class Contender:
    result: Callable[[], Array]  # computes it once, as an array of NumPy or PyTorch
    microseconds: Callable[[], float]  # the median of a burst of runs


@dataclass(frozen=True)
class Job:
    workload: Workload
    inputs: list[Array]  # of NumPy
    device: str  # "gpu" or "cpu"


# Yields a function that sets up a contender for each of its ways, so that each can fail alone; nothing if it has none.
Peer = Callable[[Job], Iterator[Callable[[], Contender]]]


def timer(job: Job, launch: Callable[[], Array], wait: Callable[[Array], object]) -> Callable[[], float]:
    """On a GPU, calls are queued back to back, so that the device never waits and its own time is what passes."""
    queued = 20 if job.device == "gpu" else 1

    def sample(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls - 1):
            launch()
        wait(launch())
        return time.perf_counter() - start

    def per_call() -> float:
        # The difference leaves out the first launch and the last wait, during which the device is idle.
        return sample(1) if queued == 1 else (sample(queued + 2) - sample(2)) / queued

    def microseconds() -> float:
        sample(2)
        samples: list[float] = []
        end = time.perf_counter() + SAMPLING_SECONDS
        while len(samples) < FEWEST_SAMPLES or time.perf_counter() < end:
            samples.append(per_call())
        return 1e6 * statistics.median(samples)

    return microseconds
