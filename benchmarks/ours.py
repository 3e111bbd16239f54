"""The `rise` program as a contender."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from contender import Contender, Job
from formulas import Array


@dataclass(frozen=True)
class Rise:
    program: Path
    options: list[str]
    strategies: Path | None  # a file whose rules and strategies are brought into scope

    def call(self, *arguments: str | Path) -> str:
        done = subprocess.run([self.program, *arguments, *self.options], capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(f"rise {arguments[0]} ended with status {done.returncode}: {done.stderr.strip()}")
        return done.stdout

    def contender(self, job: Job, folder: Path, details: dict[str, Any]) -> Contender:
        """Its files go in `folder`, and what `rise bench` reports goes in `details`."""
        source = job.workload.path
        if self.strategies:
            imported = os.path.relpath(self.strategies.resolve(), folder.resolve())
            source = folder / source.name
            source.write_text(f'import "{imported}"\n{job.workload.path.read_text()}')
        inputs = [folder / f"input{position}.npy" for position in range(len(job.inputs))]
        for path, array in zip(inputs, job.inputs, strict=True):
            np.save(path, array)

        def result() -> Array:
            self.call("run", source, *inputs, "-o", folder / "result.npy")
            return np.load(folder / "result.npy")

        def microseconds() -> float:
            details.update(json.loads(self.call("bench", source, *inputs, "--json")))
            return float(details["median_us"])

        return Contender(result, microseconds)
