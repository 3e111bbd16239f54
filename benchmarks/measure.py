"""Checks and times every contender on one workload."""

import importlib
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import peer_numpy
from catalogue import Sizes, each_result
from contender import Contender, Job, Peer
from formulas import Array
from ours import Rise

OURS = "rise"
# The other target for each kind of device. It is timed beside OpenCL, and is no peer.
OTHER_TARGETS = {"gpu": "cuda", "cpu": "c"}
# The module and the function of each peer. A module is imported only when its peer is asked for.
PEERS = {
    "eager": ("peer_torch", "eager"),
    "compile": ("peer_torch", "compiled"),
    "jax": ("peer_jax", "jitted"),
    "halide": ("peer_halide", "scheduled"),
    "openblas": ("peer_numpy", "openblas"),
}
TOLERANCE = 1e-4  # of the answer's largest magnitude
PAUSE_SECONDS = 0.15  # for the last contender's threads to stop spinning


@dataclass
class Row:
    workload: str
    group: str
    sizes: Sizes
    microseconds: dict[str, float] = field(default_factory=dict)  # only of contenders whose result is right
    errors: dict[str, float] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)

    def ratio(self) -> float | None:
        """The best peer's time over ours."""
        peers = [taken for name, taken in self.microseconds.items() if name in PEERS]
        return min(peers) / self.microseconds[OURS] if peers and OURS in self.microseconds else None

    @contextmanager
    def attempt(self, name: str) -> Iterator[None]:
        """One contender's failure is recorded, and loses nothing of the others."""
        try:
            yield
        except Exception as error:
            self.failures[name] = f"{type(error).__name__}: {error}"[:2000]
            print(f"{self.workload}, {name}: {self.failures[name]}", file=sys.stderr, flush=True)


class Answer:
    """The workload's formula in float64: by PyTorch where there is a GPU to use, else by NumPy."""

    def __init__(self, job: Job) -> None:
        self.widened: Callable[[Array], Array] = peer_numpy.widened
        library = peer_numpy.LIBRARY
        if job.device == "gpu":
            import peer_torch

            self.widened, library = partial(peer_torch.widened, device=job.device), peer_torch.LIBRARY
        self.answers = job.workload.answers(library, [self.widened(array) for array in job.inputs])

    def error_of(self, results: Array) -> float:
        """The largest difference, over the answer's largest magnitude. Raises where it is too large."""
        pairs = zip(each_result(results), self.answers, strict=True)
        return max(self.error_of_one(result, pieces) for result, pieces in pairs)

    def error_of_one(self, result: Array, pieces: list[Array]) -> float:
        got, first = self.widened(result), pieces[0]
        shape = (sum(len(piece) for piece in pieces), *first.shape[1:]) if first.shape else ()
        if tuple(got.shape) != shape:
            raise ValueError(f"the result has the shape {tuple(got.shape)}, not {shape}")
        scale = max(float(abs(piece).max()) for piece in pieces) or 1.0
        errors = []
        for position, piece in enumerate(pieces):
            part = got[position * len(first) : (position + 1) * len(first)] if shape else got
            errors.append(float(abs(part - piece).max()) / scale)
            if not errors[-1] <= TOLERANCE:  # so that NaN fails
                raise ValueError(f"the result is wrong by {errors[-1]:.3g} of the largest magnitude")
        return max(errors)


def release_memory() -> None:
    if "peer_torch" in sys.modules:
        sys.modules["peer_torch"].release_memory()


def ways_of(name: str, job: Job) -> Iterator[Callable[[], Contender]]:
    module, function = PEERS[name]
    peer: Peer = getattr(importlib.import_module(module), function)
    return peer(job)


def measure(job: Job, sizes: Sizes, folder: Path, ours: dict[str, Rise], peers: list[str], rounds: int) -> Row:
    """Each round times each contender in turn, so that a slow spell of the machine falls on all of them."""
    row = Row(job.workload.name, job.workload.group, sizes)
    answer = Answer(job)
    entries: list[tuple[str, Contender, list[float]]] = []

    def enter(name: str, set_up: Callable[[], Contender]) -> None:
        release_memory()
        with row.attempt(name):
            contender = set_up()
            row.errors[name] = max(row.errors.get(name, 0.0), answer.error_of(contender.result()))
            entries.append((name, contender, []))

    for name, rise in ours.items():
        enter(name, partial(rise.contender, job, folder, row.details if name == OURS else {}))
    for name in peers:
        with row.attempt(name):
            for set_up in ways_of(name, job):
                enter(name, set_up)
    for _ in range(rounds):
        for name, contender, times in entries:
            release_memory()
            time.sleep(PAUSE_SECONDS if job.device == "cpu" else 0)
            with row.attempt(name):
                times.append(contender.microseconds())

    for name, _contender, times in entries:
        if times:
            row.microseconds[name] = min(statistics.median(times), row.microseconds.get(name, float("inf")))
    return row
