"""Checks the gallery's programs against their formulas in NumPy. Takes the `rise` program, a target and options."""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benchmarks"))

from catalogue import GALLERY, WORKLOADS
from contender import Job
from measure import Answer
from ours import Rise

SIZES = {
    "sobel": {"h": 67, "w": 131},
    "taps17": {"h": 67, "w": 131},
    "acoustic": {"d": 7, "h": 19, "w": 37},
    "lennardJones": {"n": 301, "k": 37},
    "nearest": {"n": 70001},
    "asum": {"n": 70001},
    "blackScholes": {"n": 1003},
    "convLayer": {"n": 2, "h": 7, "w": 11, "c": 9, "k": 21},
    "fft": {"n": 3},
    "camera": {"h": 37, "w": 70},
    "localLaplacian": {"h": 45, "w": 70},
}

rise = Rise(Path(sys.argv[1]), sys.argv[2], sys.argv[3:], None)
for workload in WORKLOADS:
    if workload.group == GALLERY:
        print(workload.name, end=": ", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            job = Job.in_folder(Path(folder), workload, SIZES[workload.name], "cpu")
            print(f"off by {Answer(job).error_of(rise.contender(job, Path(folder), {}).result()):.1e}")
