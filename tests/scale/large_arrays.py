"""Runs large_arrays.rise on a matrix of more than 2^31 bytes, and compares the results with NumPy's.

Each job at a time takes 9 GB of memory and 2 GB in the temporary folder. Options that this script does not know, such
as --target, --optimize-for and --generic, go to `rise run`.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np


def expectations(table, kinds):
    """For each entry, element i of its result. The matrix is table[kinds], which keeps the answers cheap."""
    side = len(kinds)
    counts = np.bincount(kinds, minlength=len(table))
    sums = table.sum(axis=1, dtype=np.int64)[kinds]
    before = np.cumsum(sums) - sums
    columns = counts @ table
    bins = counts @ np.array([np.bincount(row, minlength=256) for row in table])

    def row(i):
        return table[kinds[min(max(i, 0), side - 1)]]

    def stencil(i):
        column = np.pad(row(i - 1) + row(i) + row(i + 1), 1, mode="edge")
        return column[:-2] + column[1:-1] + column[2:]

    return {
        "pointwise": lambda i: 3 * row(side - 1 - i)[::-1] + 1,
        "total": lambda i: sums.sum(),
        "rowSums": lambda i: sums[i],
        "columnSums": lambda i: columns[i],
        "transposed": lambda i: table[kinds, i],
        "stencil": stencil,
        "prefixSums": lambda i: (before[i] + np.cumsum(row(i), dtype=np.int64)) % 256,
        "histogram": lambda i: bins[i],
        "lookUp": lambda i: row(i)[row(i)[0]],
        "products": lambda i: table[kinds, :4] @ row(i)[:4],
        "narrow": lambda i: (int(row(i // side)[i % side]) + 1) % 256,
        "workItems": lambda i: row(i) + 1,
    }


def first_wrong(result, expected):
    """Tries 500 elements throughout, and the last 100."""
    length = len(result)
    tried = [*range(0, length, max(length // 500, 1)), *range(max(length - 100, 0), length)]
    return next((i for i in tried if not np.array_equal(result[i], expected(i))), None)


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("rise", help="the rise program")
    parser.add_argument("--side", type=int, default=46351, help="of the matrix; 65539 gives more than 2^32 elements")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--only", action="append", help="an entry; repeatable")
    asked, options = parser.parse_known_args()
    random = np.random.default_rng(0)
    table = random.integers(0, 256, (61, asked.side), dtype=np.uint8)
    kinds = random.integers(0, len(table), asked.side)
    expected = expectations(table, kinds)

    with tempfile.TemporaryDirectory() as folder:
        matrix = Path(folder, "matrix.npy")
        np.save(matrix, table[kinds])

        def passes(entry):
            start, output = time.monotonic(), Path(folder, f"{entry}.npy")
            command = [asked.rise, "run", Path(__file__).with_suffix(".rise"), matrix, "--entry", entry, "-o", output]
            done = subprocess.run([*command, *options], capture_output=True, text=True, check=False)
            trouble = f"status {done.returncode}: {done.stderr}"
            if done.returncode == 0:
                wrong = first_wrong(np.load(output, mmap_mode="r"), expected[entry])
                trouble = "" if wrong is None else f"WRONG at {wrong}"
                output.unlink()
            print(f"{entry:<12}{time.monotonic() - start:6.1f} s  {trouble or 'ok'}", flush=True)
            return not trouble

        with ThreadPoolExecutor(asked.jobs) as pool:
            return 0 if all(list(pool.map(passes, asked.only or expected))) else 1


if __name__ == "__main__":
    sys.exit(main())
