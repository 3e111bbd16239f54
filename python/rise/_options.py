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


def files_of(source: Source) -> Files:
    if isinstance(source, str):
        if source.endswith(".rise") and len(source.split()) == 1:
            raise TypeError(f"a string is a program's text: for the file, pass pathlib.Path({source!r})")
        return ((b"<source>", source.encode()),)
    return ((os.fsencode(source), Path(source).read_bytes()),)


def native_options(strategy: str | None, options: Options) -> _native.Options:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"there is no option {min(unknown)!r}: the options are {', '.join(Options.__annotations__)}")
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
    return made
