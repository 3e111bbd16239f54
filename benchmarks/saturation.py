#!/usr/bin/env python3
"""Measures the guided strategies of examples/matmul.rise: time, memory, and the e-nodes and steps of each search."""

import argparse
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VERSIONS = ("Blocking", "Vectorization", "LoopPermutation", "ArrayPacking", "CacheBlocks", "Multicore")
RUNS = 3
SEARCH = re.compile(r"and (\d+) steps?, with (\d+) e-nodes?")


def measure(rise: Path, strategy: str, sizes: list[str], folder: str) -> tuple[str, list[tuple[str, str]]]:
    """The least time of the whole process with its peak memory, and each search's steps and e-nodes."""
    source = ROOT / "examples" / "matmul.rise"
    # A child of this process would count Python's memory as its own.
    command = ["time", "--format=%M", str(rise), "rewrite", str(source), "--no-lower", "--strategy", strategy, *sizes]
    # With no driver to find, none is loaded.
    environment = os.environ | {"OCL_ICD_VENDORS": folder, "RISE_LOG_LEVEL": "info"}
    seconds = []
    for _ in range(RUNS):
        start = time.perf_counter()
        done = subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        seconds.append(time.perf_counter() - start)
        if done.returncode != 0:
            raise SystemExit(done.stderr)
    return f"{1e3 * min(seconds):.0f} ms, {int(done.stderr.split()[-1]) / 1024:.0f} MiB", SEARCH.findall(done.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rise", type=Path, default=ROOT / "build" / "rise")
    rise = parser.parse_args().rise
    print("| Strategy | 1024 cubed | Any size | E-nodes of each search | Steps of each search |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory(prefix="rise-benchmark-") as folder:
        for version in VERSIONS:
            strategy = "guided" + version
            known, searches = measure(rise, strategy, [f"--size={name}=1024" for name in "nkm"], folder)
            generic, _ = measure(rise, strategy, [], folder)
            steps, nodes = (", ".join(counts) for counts in zip(*searches, strict=True))
            print(f"| `{strategy}` | {known} | {generic} | {nodes} | {steps} |", flush=True)


if __name__ == "__main__":
    main()
