#!/usr/bin/env python3
"""Runs `rise` and its peers on the same inputs, checks every result in float64, and prints times and ratios."""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

# The libraries read these as they load. A forced core type would slow OpenBLAS, and JAX would take most of the GPU.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

import report
from catalogue import BLOCKS, GALLERY, PIPELINES, WORKLOADS, Sizes, Workload
from contender import Job
from measure import OTHER_TARGETS, OURS, PEERS, Row, measure
from ours import Rise
from prepare import prepare

DEFAULT_PEERS = {"gpu": ["eager", "compile", "jax"], "cpu": ["halide", "jax", "openblas"]}
GALLERY_PEERS = {"gpu": ["compile"], "cpu": ["jax"]}
DEFAULT_ROUNDS = {"gpu": 1, "cpu": 5}


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def size(text: str) -> tuple[str, int]:
    name, _, value = text.partition("=")
    return name, positive(value)


def peer_list(text: str) -> list[str]:
    names = [] if text == "none" else text.split(",")
    if not set(names) <= set(PEERS):
        raise argparse.ArgumentTypeError(f"the peers are {', '.join(PEERS)}")
    return names


def parse() -> argparse.Namespace:
    names = [PIPELINES, BLOCKS, GALLERY, *(workload.name for workload in WORKLOADS)]
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("device", choices=DEFAULT_PEERS)
    add("names", nargs="*", metavar="WORKLOAD", help=f"of {', '.join(names)}; all by default")
    add("--peers", type=peer_list, help=f"some of {','.join(PEERS)}, or none; by default those for the device")
    add("--peers-only", action="store_true", help="leave rise out")
    add("--opencl-only", action="store_true", help="leave out the CUDA or C target")
    add("--size", type=size, action="append", default=[], metavar="NAME=N", help="replaces a size; repeatable")
    add("--strategy", help="passed on to rise")
    add("--import", dest="strategies", type=Path, metavar="FILE", help="a .rise file with strategies to use")
    add("--generic", action="store_true", help="passed on to rise")
    add("--rounds", type=positive, help="how often each contender is timed, in turn; 1 on a GPU, 5 on a CPU")
    add("--jobs", type=positive, help="processes that compile before the timing; one a core on a GPU, 1 on a CPU")
    add("--rise", type=Path, default=Path(__file__).resolve().parents[1] / "build" / "rise", metavar="PROGRAM")
    add("--json", type=Path, metavar="FILE", help="written again after each workload")
    options = parser.parse_intermixed_args()

    if unknown := set(options.names) - set(names):
        parser.error(f"no workload is called {', '.join(sorted(unknown))}; there are {', '.join(names)}")
    options.workloads = [w for w in WORKLOADS if not options.names or {w.name, w.group} & set(options.names)]
    if unknown := dict(options.size).keys() - {name for workload in options.workloads for name in workload.gpu_sizes}:
        parser.error(f"none of these workloads has a size called {', '.join(sorted(unknown))}")
    if not options.peers_only and not os.access(options.rise, os.X_OK):
        parser.error(f"there is no program at {options.rise}: build it, or name one with --rise")
    return options


def sizes_of(workload: Workload, options: argparse.Namespace) -> Sizes:
    defaults = workload.gpu_sizes if options.device == "gpu" else workload.cpu_sizes
    return {name: dict(options.size).get(name, value) for name, value in defaults.items()}


def peers_of(workload: Workload, options: argparse.Namespace) -> list[str]:
    defaults = GALLERY_PEERS if workload.group == GALLERY else DEFAULT_PEERS
    return defaults[options.device] if options.peers is None else list(options.peers)


def main() -> int:
    options = parse()
    device = options.device
    flags = ["--device", device]
    flags += ["--strategy", options.strategy] if options.strategy else []
    flags += ["--generic"] if options.generic else []
    targets = {OURS: "opencl"} | (
        {} if options.opencl_only else {f"{OURS} {OTHER_TARGETS[device]}": OTHER_TARGETS[device]}
    )
    ours = {name: Rise(options.rise.resolve(), target, flags, options.strategies) for name, target in targets.items()}
    if options.peers_only:
        ours.clear()
    peers = {workload.name: peers_of(workload, options) for workload in options.workloads}
    contenders = list(ours) + [name for name in PEERS if any(name in some for some in peers.values())]
    sizes = {workload.name: sizes_of(workload, options) for workload in options.workloads}
    rounds = options.rounds or DEFAULT_ROUNDS[device]
    jobs = min(len(sizes), options.jobs or (len(os.sched_getaffinity(0)) if device == "gpu" else 1))

    rows = []
    with tempfile.TemporaryDirectory(prefix="rise-benchmark-") as scratch:
        if jobs > 1:
            prepare(sizes, device, Path(scratch), list(ours.values()), peers, jobs)
        print(report.heading(contenders), flush=True)
        for workload in options.workloads:
            folder = Path(scratch, workload.name)
            row = Row(workload.name, workload.group, sizes[workload.name])
            with row.attempt("the float64 answer"):
                job = Job.in_folder(folder, workload, row.sizes, device)
                row = measure(job, row.sizes, folder, ours, peers[workload.name], rounds)
            shutil.rmtree(folder, ignore_errors=True)
            rows.append(row)
            print(report.row_line(row, contenders), flush=True)
            if options.json:
                report.write_json(options.json, device, flags, rows)
    print(report.summary(rows))
    return 1 if any(row.failures for row in rows) else 0


if __name__ == "__main__":
    sys.exit(main())
