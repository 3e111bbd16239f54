#!/usr/bin/env python3
"""Measures `rise compile`, from source to kernel text: on each workload, and on pipelines of more and more stages."""

import argparse
import os
import resource
import subprocess
import tempfile
from pathlib import Path

from catalogue import BLOCKS, PIPELINES, WORKLOADS, Sizes

DEVICES = ("gpu", "cpu")
RUNS = 3
STAGE_COUNTS = (5, 50, 500)
# One stage of each kind of pipeline, over `image: h.w.f32`.
STAGES = {
    "pointwise": "map2D(fun x => x * x + 0.5)",
    "stencils": "padClamp2D(1, 1) |> slide2D(3, 1) |> map2D(join >> sum)",
    "rows": "map(fun row => let total = sum(row) in row |> map(fun x => x / total))",
}


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cost(rise: Path, source: Path, device: str, sizes: Sizes, folder: Path) -> str:
    """The least processor time of the whole process, and its peak memory."""
    fixed = [f"--size={name}={value}" for name, value in sizes.items()]
    # A child of this process would count Python's memory as its own.
    command = ["time", "--format=%M", str(rise.resolve()), "compile", str(source), "--optimize-for", device, *fixed]
    # With no driver to find, none is loaded.
    environment = os.environ | {"OCL_ICD_VENDORS": str(folder)}
    seconds = []
    for _ in range(RUNS):
        before = processor_seconds()
        done = subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        seconds.append(processor_seconds() - before)
        if done.returncode != 0:
            raise SystemExit(done.stderr)
    return f"{1e3 * min(seconds):.0f} ms, {int(done.stderr.split()[-1]) / 1024:.0f} MiB"


def print_row(name: str, cells: list[str]) -> None:
    print("| " + " | ".join([name.ljust(14), *(cell.rjust(16) for cell in cells)]) + " |", flush=True)


def print_heading(name: str, columns: list[str]) -> None:
    print()
    print_row(name, [f"{device}, {column}" for device in DEVICES for column in columns])
    print_row("-" * 14, ["-" * 15 + ":"] * len(DEVICES) * len(columns))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", default=[PIPELINES, BLOCKS, *STAGES], help="workloads, groups or kinds of stage"
    )
    parser.add_argument("--rise", type=Path, default=Path(__file__).resolve().parents[1] / "build" / "rise")
    options = parser.parse_args()
    workloads = [workload for workload in WORKLOADS if {workload.name, workload.group} & set(options.names)]
    kinds = [kind for kind in STAGES if kind in options.names]
    if unknown := set(options.names) - {*STAGES, *(name for w in WORKLOADS for name in (w.name, w.group))}:
        parser.error(f"nothing is called {', '.join(sorted(unknown))}")

    with tempfile.TemporaryDirectory(prefix="rise-benchmark-") as scratch:
        folder = Path(scratch)
        if workloads:
            print_heading("workload", ["known", "odd", "generic"])
        for workload in workloads:
            cells = []
            for device, known in zip(DEVICES, (workload.gpu_sizes, workload.cpu_sizes), strict=True):
                odd = {name: value - 1 for name, value in known.items()}
                cells += [cost(options.rise, workload.path, device, sizes, folder) for sizes in (known, odd, {})]
            print_row(workload.name, cells)

        if kinds:
            print_heading("stages", [str(count) for count in STAGE_COUNTS])
        for kind in kinds:
            sources = [folder / f"{count}.rise" for count in STAGE_COUNTS]
            for source, count in zip(sources, STAGE_COUNTS, strict=True):
                source.write_text("def main(image: h.w.f32) = image" + f"\n  |> {STAGES[kind]}" * count)
            sizes = {"h": 2048, "w": 2048}
            print_row(
                kind, [cost(options.rise, source, device, sizes, folder) for device in DEVICES for source in sources]
            )


if __name__ == "__main__":
    main()
