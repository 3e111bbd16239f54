"""Programs and options as the native module takes them."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, TypedDict

from . import _native

Source = str | os.PathLike[str]
"""A program's text, or the path of its file."""

Target = Literal["opencl", "c", "cuda", "interp"]
Files = tuple[tuple[bytes, bytes], ...]


class Options(TypedDict, total=False):
    """Each means what the option of the `rise` command does."""

    entry: str
    sizes: Mapping[str, int]
    generic: bool
    fast_math: bool
    strict_fp: bool
    optimize_for: Literal["gpu", "cpu"] | None
    parameters: Mapping[str, int]
    tuning: str | os.PathLike[str] | None


def files_of(source: Source) -> Files:
    if isinstance(source, str):
        if source.endswith(".rise") and len(source.split()) == 1:
            raise TypeError(f"a string is a program's text: for the file, pass pathlib.Path({source!r})")
        return ((b"<source>", source.encode()),)
    return ((os.fsencode(source), Path(source).read_bytes()),)


def check_names(options: Mapping[str, object], known: type) -> None:
    if unknown := options.keys() - known.__annotations__.keys():
        raise TypeError(f"there is no option {min(unknown)!r}: the options are {', '.join(known.__annotations__)}")


def settled(source: Source, options: Options) -> Options:
    """A copy that pickles, with the default tuning file of a program that is in a file."""
    beside = None if isinstance(source, str) else os.fsdecode(_native.tuning_file_of(os.fsencode(source)))
    tuning = options.get("tuning", beside)
    return {
        **options,
        "sizes": dict(options.get("sizes", {})),
        "parameters": dict(options.get("parameters", {})),
        "tuning": os.path.abspath(tuning) if tuning else None,
    }


def native_options(strategy: str | None, options: Options) -> _native.Options:
    check_names(options, Options)
    if options.get("fast_math") and options.get("strict_fp"):
        raise ValueError("fast_math and strict_fp exclude each other")
    if options.get("optimize_for") not in ("gpu", "cpu", None):
        raise ValueError("optimize_for is 'gpu' or 'cpu'")
    made = _native.Options()
    made.strategy = strategy or ""
    made.entry = options.get("entry", "main")
    made.sizes = dict(options.get("sizes", {}))
    made.generic = bool(options.get("generic"))
    made.floats = _native.Floats[
        "fast" if options.get("fast_math") else "strict" if options.get("strict_fp") else "default"
    ]
    made.schedule = _native.Schedule[options.get("optimize_for") or "device"]
    made.parameters = dict(options.get("parameters", {}))
    made.tuning_file = os.fsencode(options.get("tuning") or "")
    return made
