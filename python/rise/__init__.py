"""The RISE array compiler.

>>> import rise
>>> total = rise.compile("def main(xs: n.f32) = sum(xs)", target="c")
>>> float(total([1, 2, 3]))
6.0
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import CompilerError, DeviceError, Error, LimitError, ProgramError
from ._function import Context, Function, default_context, drivers
from ._native import Array
from ._options import Options, Source, Target, files_of, native_options, settled
from ._search import Finding, SearchOptions

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "Array",
    "CompilerError",
    "Context",
    "DeviceError",
    "Error",
    "Finding",
    "Function",
    "LimitError",
    "Options",
    "ProgramError",
    "SearchOptions",
    "compile",
    "default_context",
    "kernel_source",
    "prefix",
    "rewrite",
    "to_device",
]
__version__ = _native.version()


def compile(
    source: Source,
    strategy: str | None = None,
    *,
    target: Target = "opencl",
    device: str | None = None,
    **options: Unpack[Options],
) -> Function:
    """Checks a program, given as text or as a `Path`, and makes a function of its entry."""
    return default_context(target, device).compile(source, strategy, **options)


def to_device(array: Any, *, target: Target = "opencl", device: str | None = None) -> Array:
    """A copy of an array of the host, for the functions that `compile` makes for this target and device."""
    return default_context(target, device).to_device(array)


def _show(
    form: _native.Form, source: Source, strategy: str | None, target: Target, device: str | None, options: Options
) -> str:
    drivers.load(target)
    return _native.show(
        form, files_of(source), native_options(strategy, settled(source, options)), target, device or ""
    )


def rewrite(
    source: Source,
    strategy: str | None = None,
    *,
    lower: bool = True,
    target: Target = "opencl",
    device: str | None = None,
    **options: Unpack[Options],
) -> str:
    """The program after the strategy and, with `lower`, the plain lowering, as text that `compile` takes."""
    return _show(_native.Form.lowered if lower else _native.Form.rewritten, source, strategy, target, device, options)


def kernel_source(
    source: Source,
    strategy: str | None = None,
    *,
    target: Target = "opencl",
    device: str | None = None,
    **options: Unpack[Options],
) -> str:
    """The kernels in the target's language."""
    return _show(_native.Form.kernels, source, strategy, target, device, options)


def prefix() -> Path:
    """The folder with the headers, the libraries and the CMake files: an entry for CMAKE_PREFIX_PATH."""
    return Path(__file__).parent
