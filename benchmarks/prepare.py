"""The slow steps that are not timed, for many workloads at once: making inputs, and filling the compilers' caches."""

import importlib
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

from catalogue import WORKLOADS, Sizes
from contender import Job
from measure import PEERS, release_memory, ways_of
from ours import Rise

CACHING_PEERS = ("compile", "jax")


def share_machine() -> None:
    os.environ["XLA_PYTHON_CLIENT_ALLOCATOR"] = "platform"  # frees memory for the other processes
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "4"


def prepare_one(name: str, sizes: Sizes, device: str, folder: Path, ours: list[Rise], peers: list[str]) -> None:
    """Whatever fails here is tried again, and reported, when the workload is measured."""
    job = Job.in_folder(folder, next(workload for workload in WORKLOADS if workload.name == name), sizes, device)
    for peer in peers:
        with suppress(Exception):
            for set_up in ways_of(peer, job):
                set_up().result()
        release_memory()
    for rise in ours:
        rise.contender(job, folder, {}).result()


def prepare(
    sizes: dict[str, Sizes], device: str, folder: Path, ours: list[Rise], peers: dict[str, list[str]], processes: int
) -> None:
    """Each workload that `sizes` names gets a folder of its name. Returns once all processes have left the device."""
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(folder / "jax"))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), share_machine) as pool:
        # The longest programs come last in the catalogue.
        for name in reversed(sizes):
            caching = [peer for peer in peers[name] if peer in CACHING_PEERS]
            pool.submit(prepare_one, name, sizes[name], device, folder / name, ours, caching)
        # Importing takes seconds, which are free now.
        for peer in {peer for some in peers.values() for peer in some}:
            with suppress(ImportError):
                importlib.import_module(PEERS[peer][0])
