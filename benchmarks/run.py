#!/usr/bin/env python3
"""Runs `rise` and its peers on the same inputs, checks every result in float64, and prints times and ratios."""

import argparse
import os
import sys
from pathlib import Path

# The libraries read these as they load. A forced core type would slow OpenBLAS, and JAX would take most of the GPU.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

import report
from catalogue import BLOCKS, PIPELINES, WORKLOADS
from measure import OURS, PEERS, Row, measure
from ours import Rise

DEFAULT_PEERS = {"gpu": ["eager", "compile", "jax"], "cpu": ["halide", "jax", "openblas"]}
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
    names = [PIPELINES, BLOCKS, *(workload.name for workload in WORKLOADS)]
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("device", choices=DEFAULT_PEERS)
    add("names", nargs="*", metavar="WORKLOAD", help=f"of {', '.join(names)}; all by default")
    add("--peers", type=peer_list, help=f"some of {','.join(PEERS)}, or none; by default those for the device")
    add("--peers-only", action="store_true", help="leave rise out")
    add("--size", type=size, action="append", default=[], metavar="NAME=N", help="replaces a size; repeatable")
    add("--strategy", help="passed on to rise")
    add("--import", dest="strategies", type=Path, metavar="FILE", help="a .rise file with strategies to use")
    add("--generic", action="store_true", help="passed on to rise")
    add("--rounds", type=positive, help="how often each contender is timed, in turn; 1 on a GPU, 5 on a CPU")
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


def main() -> int:
    options = parse()
    device = options.device
    flags = ["--device", device]
    flags += ["--strategy", options.strategy] if options.strategy else []
    flags += ["--generic"] if options.generic else []
    rise = None if options.peers_only else Rise(options.rise.resolve(), flags, options.strategies)
    peers = DEFAULT_PEERS[device] if options.peers is None else options.peers
    contenders = [OURS, *peers] if rise else peers

    print(report.heading(contenders), flush=True)
    rows = []
    for workload in options.workloads:
        defaults = workload.gpu_sizes if device == "gpu" else workload.cpu_sizes
        sizes = {name: dict(options.size).get(name, value) for name, value in defaults.items()}
        row = Row(workload.name, workload.group, sizes)
        with row.attempt("the float64 answer"):
            row = measure(workload, sizes, device, rise, peers, options.rounds or DEFAULT_ROUNDS[device])
        rows.append(row)
        print(report.row_line(row, contenders), flush=True)
        if options.json:
            report.write_json(options.json, device, flags, rows)
    print(report.summary(rows))
    return 1 if any(row.failures for row in rows) else 0


if __name__ == "__main__":
    sys.exit(main())
