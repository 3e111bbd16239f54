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
    target: str
    options: list[str]
    strategies: Path | None  # a file whose rules and strategies are brought into scope

    def call(self, *arguments: str | Path) -> str:
        done = subprocess.run(
            [self.program, *arguments, "--target", self.target, *self.options], capture_output=True, text=True
        )
        if done.returncode != 0:
            raise RuntimeError(f"rise {arguments[0]} ended with status {done.returncode}: {done.stderr.strip()}")
        return done.stdout

    def contender(self, job: Job, folder: Path, details: dict[str, Any]) -> Contender:
        """Its results are kept in `folder`, and what `rise bench` reports goes in `details`."""
        source = job.workload.path
        if self.strategies:
            imported = os.path.relpath(self.strategies.resolve(), folder.resolve())
            source = folder / source.name
            source.write_text(f'import "{imported}"\n{job.workload.path.read_text()}')
        outputs = [folder / f"{self.target}{position}.npy" for position in range(job.workload.results)]

        def result() -> Array:
            if not all(output.exists() for output in outputs):
                self.call("run", source, *job.files, *(word for output in outputs for word in ("-o", str(output))))
            return tuple(np.load(output) for output in outputs)

        def microseconds() -> float:
            details.update(json.loads(self.call("bench", source, *job.files, "--json")))
            return float(details["median_us"])

        return Contender(result, microseconds)
