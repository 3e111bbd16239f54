#!/usr/bin/env python3
"""Times each program of patterns.rise on square, odd, thin, wide and small shapes, against the device's floor."""

import argparse
import json
import math
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from catalogue import Sizes

SOURCE = Path(__file__).with_name("patterns.rise")
# The elements of a large array: several times the device's last cache.
ELEMENTS = {"gpu": 1 << 26, "cpu": 1 << 23}


def matrices(elements: int) -> list[Sizes]:
    side = 1 << (elements.bit_length() // 2)
    widths = (3, 16, 100, side - 1, side, elements // 512, elements // 4)
    return [{"n": elements // m, "m": m} for m in widths] + [{"n": 64, "m": 1000}]


def square(elements: int) -> list[Sizes]:
    return matrices(elements)[3:5]


def named(names: str, *shapes: tuple[int, ...]) -> Callable[[int], list[Sizes]]:
    """The shapes are a GPU's; the first size of each shrinks with the device."""

    def scaled(elements: int) -> list[Sizes]:
        return [
            dict(zip(names, (max(first * elements // ELEMENTS["gpu"], 1), *rest), strict=True))
            for first, *rest in shapes
        ]

    return scaled


@dataclass(frozen=True)
class Pattern:
    """The work that no schedule avoids, as sums of products of sizes: bytes in and out, and multiply-adds."""

    name: str
    traffic: str
    operations: str = "0"
    shapes: Callable[[int], list[Sizes]] = matrices


PAIRS = named("nmk", (16384, 4096, 3), (16384, 4096, 32), (8192, 4096, 200), (1 << 20, 10, 16), (64, 1 << 18, 64))
PATTERNS = (
    *(Pattern(name, "8 n m") for name in ("scale", "flip", "rowScans", "columnScans", "softmax", "batchNorm", "box")),
    Pattern("addRow", "8 n m + 4 m"),
    Pattern("outer", "4 n m + 4 n + 4 m"),
    Pattern("total", "4 n m"),
    Pattern("rowSums", "4 n m + 4 n"),
    Pattern("columnSums", "4 n m + 4 m"),
    Pattern("rowArgmins", "4 n m + 8 n"),
    Pattern("columnArgmins", "4 n m + 8 m"),
    Pattern("rowHistograms", "4 n m + 128 n", shapes=lambda elements: matrices(elements)[2:]),
    Pattern("recurrences", "12 n m"),
    Pattern("layerNorm", "8 n m + 8 m"),
    Pattern("crossEntropy", "4 n m + 4 n"),
    Pattern("maxPool", "20 c n m", shapes=named("cnm", (4096, 56, 56), (1 << 18, 7, 7), (16, 1024, 1024))),
    Pattern("embedding", "8 n m", shapes=named("nmk", (1 << 16, 768, 50000), (1 << 21, 16, 1 << 21))),
    Pattern(
        "products",
        "4 c n k + 4 c k m + 4 c n m",
        "c n m k",
        named(
            "cnmk",
            (1 << 21, 3, 3, 3),
            (1 << 18, 8, 8, 8),
            (1 << 14, 32, 32, 32),
            (512, 197, 197, 64),
            (1, 1024, 1024, 1024),
            (1, 256, 256, 256),
            (1, 8, 4096, 4096),
            (1, 1 << 18, 8, 64),
            (1, 32, 32, 1 << 19),
            (1, 4096, 4096, 8),
        ),
    ),
    Pattern("attention", "16 c n k", "2 c n n k", named("cnk", (64, 1024, 64), (2048, 128, 32))),
    Pattern("convolution", "4 c n m + 4 k n m", "9 c k n m", named("nmck", (512, 512, 64, 64), (1024, 1024, 3, 32))),
    Pattern("distances", "4 n m + 4 n k + 4 m k", "2 n m k", PAIRS),
    Pattern("nearest", "8 n + 4 n k + 4 m k", "2 n m k", PAIRS),
    Pattern("covariance", "4 n m + 4 m m", "n m m", named("nm", (1 << 16, 512), (1 << 22, 8))),
    Pattern("filter", "8 n", "n m", named("nm", (1 << 25, 9), (1 << 25, 64), (1 << 23, 500))),
    Pattern("life", "2 n m", shapes=square),
    Pattern("torus", "8 n m", shapes=square),
    Pattern("doubleSums", "8 n m", shapes=square),
    Pattern("doubleBox", "16 n m", shapes=square),
    Pattern("byteSums", "n m", shapes=square),
    Pattern("byteFlip", "2 n m", shapes=square),
    Pattern("byteGray", "4 n m", shapes=square),
    Pattern("halfSoftmax", "4 n m", shapes=square),
)


def amount(formula: str, sizes: Sizes) -> int:
    return sum(math.prod(sizes.get(factor) or int(factor) for factor in term.split()) for term in formula.split("+"))


def microseconds(rise: Path, device: str, name: str, sizes: Sizes, *options: str) -> float:
    fixed = [f"--size={size}={value}" for size, value in sizes.items()]
    command = [
        str(rise.resolve()),
        "bench",
        str(SOURCE),
        "--entry",
        name,
        "--device",
        device,
        "--json",
        *fixed,
        *options,
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise SystemExit(f"{name} {sizes}: {done.stderr}")
    return float(json.loads(done.stdout)["median_us"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=ELEMENTS)
    parser.add_argument("names", nargs="*", help="the entries to time (default: all)")
    parser.add_argument("--generic", action="store_true", help="hide the sizes from the compiler")
    parser.add_argument("--rise", type=Path, default=Path(__file__).resolve().parents[1] / "build" / "rise")
    options = parser.parse_args()
    if unknown := set(options.names) - {pattern.name for pattern in PATTERNS}:
        parser.error(f"nothing is called {', '.join(sorted(unknown))}")

    elements = ELEMENTS[options.device]
    side = 4096 if options.device == "gpu" else 1024
    launch = microseconds(options.rise, options.device, "scale", {"n": 1, "m": 1})
    per_byte = microseconds(options.rise, options.device, "scale", {"n": 1, "m": elements}) / (8 * elements)
    per_operation = microseconds(options.rise, options.device, "products", {"c": 1} | dict.fromkeys("nmk", side))
    per_operation /= side**3

    print("| Program | Sizes | us | Floor | Share |\n|---|---|--:|--:|--:|")
    for pattern in PATTERNS:
        for sizes in pattern.shapes(elements) if pattern.name in (options.names or [pattern.name]) else []:
            time = microseconds(options.rise, options.device, pattern.name, sizes, *["--generic"] * options.generic)
            floor = max(
                launch, per_byte * amount(pattern.traffic, sizes), per_operation * amount(pattern.operations, sizes)
            )
            shape = " ".join(f"{size}={value}" for size, value in sizes.items())
            print(f"| {pattern.name} | {shape} | {time:.1f} | {floor:.1f} | {floor / time:.0%} |", flush=True)


if __name__ == "__main__":
    main()
