import enum
from collections.abc import Callable, Sequence
from typing import Any, final

import numpy as np
from numpy.typing import DTypeLike, NDArray

_Files = Sequence[tuple[bytes, bytes]]

@final
class Array:
    """An array in the memory of a context's device."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    def numpy(self) -> NDArray[Any]:
        """Waits for it. A view on a CPU, and otherwise a copy."""

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]: ...
    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...

class View: ...

def view(array: object, /) -> View | None: ...

class Floats(enum.Enum):
    default = 0
    fast = 1
    strict = 2

class Schedule(enum.Enum):
    device = 0
    gpu = 1
    cpu = 2

class Options:
    entry: str
    strategy: str
    sizes: dict[str, int]
    generic: bool
    floats: Floats
    schedule: Schedule
    parameters: dict[str, int]
    tuned: dict[str, int]
    tuning_file: bytes

class SearchOptions:
    ranges: dict[str, list[int]]
    constraints: Sequence[str]
    budget: int
    seconds: float
    seed: int
    timeout: float
    csv: str
    plot: str
    saves: bool
    moves: Sequence[str]
    depth: int
    then: str

class Finding:
    strategy: str
    tuned: dict[str, int]
    microseconds: float
    baseline_microseconds: float

class Results(enum.Enum):
    numpy = 0
    on_host = 1
    on_device = 2
    like_inputs = 3

class Function:
    def call(self, inputs: tuple[Any, ...], results: Results, stream: int, /) -> Any: ...
    def call_into(self, inputs: tuple[Any, ...], outputs: tuple[Any, ...], stream: int, /) -> None: ...
    def call_at(self, inputs: tuple[Any, ...], addresses: list[int], stream: int, /) -> None:
        """Into CUDA memory that was allocated for `result_types`."""

    def result_types(self, inputs: tuple[Any, ...], /) -> list[tuple[tuple[int, ...], str]]: ...
    def tune(self, inputs: tuple[Any, ...], options: SearchOptions, goes_on: Callable[[float], bool], /) -> Finding: ...
    def explore(
        self, inputs: tuple[Any, ...], options: SearchOptions, goes_on: Callable[[float], bool], /
    ) -> Finding: ...
    def parameter_names(self) -> list[str]: ...
    def signature(self) -> str: ...
    def sources(self) -> list[tuple[bytes, bytes]]: ...

class Context:
    def __init__(self, target: str, device: str, /) -> None: ...
    def compile(self, files: _Files, options: Options, /) -> Function: ...
    def upload(self, inputs: tuple[Any], /) -> Array: ...
    def wait(self) -> None: ...
    def device_name(self) -> str: ...

class Form(enum.Enum):
    rewritten = 0
    lowered = 1
    kernels = 2

def show(form: Form, files: _Files, options: Options, target: str, device: str, /) -> str: ...
def tuning_file_of(path: bytes, /) -> bytes: ...
def configure_drivers() -> None: ...
def version() -> str: ...
