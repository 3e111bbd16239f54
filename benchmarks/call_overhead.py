#!/usr/bin/env python3
"""Measures a warm call on 16 floats from Python, beside a bare launch from C, and a warm `rise run`."""

import argparse
import importlib
import importlib.util
import statistics
import subprocess
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import rise

HERE = Path(__file__).resolve().parent
PROGRAM = HERE / "workloads" / "increment.rise"
# As in bare/launches.h.
LENGTH, CALLS, ROUNDS = 16, 500, 21


def microseconds(call: Callable[[], object], finish: Callable[[], object]) -> float:
    """The median round's time for one call."""
    return (
        statistics.median(timeit.timeit(call, number=CALLS) + timeit.timeit(finish, number=1) for _ in range(ROUNDS))
        * 1e6
        / CALLS
    )


def bare_launches(context: rise.Context) -> dict[str, float]:
    if context.target == "c":
        return {}
    cuda = ["nvcc", "-arch=native", str(HERE / "bare" / "cuda.cu")]
    opencl = ["cc", str(HERE / "bare" / "opencl.c"), "-lOpenCL"]
    with tempfile.TemporaryDirectory(prefix="rise-benchmark-") as folder:
        subprocess.run([*(cuda if context.target == "cuda" else opencl), "-O2", "-o", f"{folder}/bare"], check=True)
        lines = subprocess.check_output([f"{folder}/bare", context.device_name], text=True).splitlines()
    return {name: statistics.median(map(float, times)) for name, *times in map(str.split, lines)}


def other_libraries(target: str, values: Any) -> dict[str, tuple[Any, Callable[[], object]]]:
    """The array in each that is installed, and how to wait for it."""
    found: dict[str, tuple[Any, Callable[[], object]]] = {}
    if target != "opencl" and importlib.util.find_spec("torch"):
        torch = importlib.import_module("torch")
        on_cuda = target == "cuda"
        found["PyTorch"] = (
            torch.tensor(values, device="cuda" if on_cuda else "cpu"),
            torch.cuda.synchronize if on_cuda else tuple,
        )
    if target == "cuda" and importlib.util.find_spec("cupy"):
        cupy = importlib.import_module("cupy")
        found["CuPy"] = cupy.asarray(values), cupy.cuda.Device().synchronize
    if target != "opencl" and importlib.util.find_spec("jax"):
        jax = importlib.import_module("jax")
        found["JAX"] = jax.device_put(values, jax.devices("gpu" if target == "cuda" else "cpu")[0]), tuple
    return found


def measure(target: Any, device: str | None, command: Path) -> None:
    context = rise.Context(target, device)
    function = context.compile(PROGRAM)
    values = np.arange(LENGTH, dtype=np.float32)
    resident = context.to_device(values)
    bare = bare_launches(context)

    def report(
        name: str, array: Any, after: Callable[[], object] | None, finish: Callable[[], object], peer: str
    ) -> None:
        result = function(array)
        if not np.array_equal(result.tolist() if hasattr(result, "tolist") else result, values + 1):
            raise SystemExit(f"{name}: a wrong result")
        ours = microseconds((lambda: (function(array), after())) if after else lambda: function(array), finish)
        print(f"| {name} | {ours:.1f} | {f'{bare[peer]:.1f} ({peer})' if bare else ''} |", flush=True)

    print(f"\n| {target} on {context.device_name} | From Python, µs | Bare launch, µs |\n|---|---:|---:|")
    report("NumPy in and out", values, None, tuple, "copied")
    report("On the device, awaited", resident, context.wait, tuple, "awaited")
    report("On the device, queued", resident, None, context.wait, "queued")
    for name, (array, finish) in other_libraries(target, values).items():
        report(name, array, None, finish, "awaited" if name == "JAX" else "queued")

    words = [str(command), "run", str(PROGRAM), "--target", target, *(["--device", device] if device else []), "[1, 2]"]
    runs = timeit.repeat(lambda: subprocess.run(words, check=True, capture_output=True), number=1, repeat=6)
    print(f"\nA warm `rise run` takes {1e3 * statistics.median(runs[1:]):.0f} ms.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="+", choices=["c", "opencl", "cuda"])
    parser.add_argument("--device")
    parser.add_argument("--rise", type=Path, default=HERE.parent / "build" / "rise")
    options = parser.parse_args()
    for target in options.targets:
        measure(target, options.device, options.rise)


if __name__ == "__main__":
    main()
