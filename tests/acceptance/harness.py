"""Runs cases through the `rise` command line and compares what comes out with NumPy's answer."""

import argparse
import os
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

OCLGRIND_ICD = "/usr/lib/oclgrind/liboclgrind-rt-icd.so"
SKIPPED = 77  # the exit status that CTest reports as a skipped test


@dataclass
class File:
    """An input given as these very bytes."""

    name: str
    content: bytes


@dataclass
class Case:
    name: str
    source: str
    inputs: list  # arrays (saved as .npy), strings (literals) and Files
    expect: object = None  # an array, or a tuple of arrays
    error: tuple = ()  # patterns that the message must all match; the exit status must be 1
    strategy: str = ""
    rewritten: str = ""  # a pattern in the printed program, which must also run to the same result
    tolerance: float = 1e-4  # of the largest expected magnitude; 0 asks for the same bits
    large: bool = False  # too slow for the interpreter and Oclgrind
    files: dict = field(default_factory=dict)


class Failure(Exception):
    pass


def compare(got, want, tolerance):
    want = np.asarray(want)
    if got.shape != want.shape or got.dtype != want.dtype:
        raise Failure(f"got {got.dtype}{list(got.shape)}, expected {want.dtype}{list(want.shape)}")
    if want.dtype.kind != "f":
        right = got == want
    elif tolerance == 0:
        right = ((got == want) & (np.signbit(got) == np.signbit(want))) | (np.isnan(got) & np.isnan(want))
    else:
        scale = float(np.abs(want[np.isfinite(want)]).max(initial=0))
        right = np.isclose(got, want, rtol=0, atol=tolerance * scale, equal_nan=True)
    if not np.all(right):
        at = tuple(int(i) for i in np.argwhere(np.atleast_1d(~right))[0])
        raise Failure(
            f"{np.size(right) - np.count_nonzero(right)} of {np.size(right)} wrong; at {at} "
            f"got {np.atleast_1d(got)[at]}, expected {np.atleast_1d(want)[at]}"
        )


class Trial:
    """One case on one target, in a folder of its own."""

    def __init__(self, case, target, options, folder):
        self.case, self.options, self.folder = case, options, folder
        self.flags = ["--target", target]
        if options.device:
            self.flags += ["--device", options.device]
        if options.optimize_for:
            self.flags += ["--optimize-for", options.optimize_for]
        self.generic = ["--generic"] if options.generic else []
        self.environment = dict(os.environ)
        if options.oclgrind:
            self.environment.pop("RISE_DEVICE", None)  # Oclgrind's device is the only one
            (folder / "oclgrind.icd").write_text(OCLGRIND_ICD + "\n")
            self.environment.update(
                OCL_ICD_VENDORS=str(folder), OCLGRIND_DATA_RACES="1", OCLGRIND_LOG=str(folder / "oclgrind.log")
            )
        for name, text in {"main.rise": case.source, **case.files}.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(text.encode())
        self.inputs = [self.argument(i, value) for i, value in enumerate(case.inputs)]

    def argument(self, position, value):
        if isinstance(value, str):
            return value
        if isinstance(value, File):
            (self.folder / value.name).write_bytes(value.content)
            return value.name
        np.save(self.folder / f"in{position}.npy", value)
        return f"in{position}.npy"

    def rise(self, *arguments, status=0):
        try:
            done = subprocess.run(
                [self.options.rise, *arguments, *self.flags],
                cwd=self.folder,
                env=self.environment,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=self.options.timeout,
            )
        except subprocess.TimeoutExpired:
            raise Failure(f"no answer in {self.options.timeout} s") from None
        if done.returncode != status:
            raise Failure(f"exit status {done.returncode}, expected {status}: {done.stderr.strip()[:300]}")
        log = self.folder / "oclgrind.log"
        if log.exists() and log.read_text().strip():
            raise Failure("Oclgrind: " + " ".join(log.read_text().split())[:300])
        return done

    def expect_results(self, program, strategy):
        wanted = self.case.expect if isinstance(self.case.expect, tuple) else (self.case.expect,)
        outputs = [self.folder / f"{program}.out{i}.npy" for i in range(len(wanted))]
        self.rise(
            "run",
            program,
            *self.inputs,
            *strategy,
            *self.generic,
            *(word for path in outputs for word in ("-o", path.name)),
        )
        for path, want in zip(outputs, wanted, strict=False):
            if not path.exists():
                raise Failure(f"{path.name} was not written")
            compare(np.load(path), want, self.case.tolerance)

    def expect_error(self, strategy):
        (self.folder / "out.npy").write_text("earlier result")
        message = self.rise(
            "run", "main.rise", *self.inputs, *strategy, *self.generic, "-o", "out.npy", status=1
        ).stderr
        for pattern in self.case.error:
            if not re.search(pattern, message):
                raise Failure(f"the message lacks /{pattern}/: {message.strip()[:300]}")
        if (self.folder / "out.npy").read_bytes() != b"earlier result":
            raise Failure("the failed run overwrote its output file")

    def run(self):
        strategy = ["--strategy", self.case.strategy] if self.case.strategy else []
        if self.case.error:
            return self.expect_error(strategy)
        self.expect_results("main.rise", strategy)
        if self.case.rewritten:
            printed = self.rise("rewrite", "main.rise", *strategy).stdout
            if not re.search(self.case.rewritten, printed):
                raise Failure(f"the rewritten program lacks /{self.case.rewritten}/")
            (self.folder / "rewritten.rise").write_text(printed)
            self.expect_results("rewritten.rise", ["--strategy", "id"])


def main(cases):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rise", default="build/rise", type=os.path.abspath)
    parser.add_argument("--target", action="append", help="repeatable; default opencl")
    parser.add_argument("--device")
    parser.add_argument("--optimize-for", choices=["gpu", "cpu"])
    parser.add_argument("--generic", action="store_true", help="do not specialise to the inputs' sizes")
    parser.add_argument("--oclgrind", action="store_true", help="also fail on a race or a bad access")
    parser.add_argument("--only", default="", help="a pattern on the cases' names")
    parser.add_argument("--timeout", type=int, default=60)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    if not os.access(options.rise, os.X_OK):
        raise SystemExit(f"no program at {options.rise}")
    if options.oclgrind and not os.path.exists(OCLGRIND_ICD):
        print(f"Oclgrind is not installed: there is no {OCLGRIND_ICD}")
        raise SystemExit(SKIPPED)

    def attempt(work):
        case, target = work
        with tempfile.TemporaryDirectory() as folder:
            try:
                Trial(case, target, options, Path(folder)).run()
                return True
            except Failure as failure:
                print(f"FAIL {case.name} [{target}]: {failure}", flush=True)
                return False

    work = [
        (case, target)
        for case in cases
        for target in options.target or ["opencl"]
        if re.search(options.only, case.name) and not (case.large and (options.oclgrind or target == "interp"))
    ]
    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(attempt, work))
    print(f"{sum(results)} passed, {len(results) - sum(results)} failed")
    raise SystemExit(0 if results and all(results) else 1)
