"""Arrays of other libraries, through DLPack. None of these libraries is imported before one of its arrays is seen."""

import abc
import functools
import importlib
from typing import Any

import numpy as np

from . import _native

_CUDA_DEVICES = (2, 13)
_DEFAULT_STREAM = 1
_NO_ORDER = -1


def _view(exported: object, array: Any) -> _native.View:
    view = _native.view(exported)
    if view is None:
        kind = f"{type(array).__name__} of {getattr(array, 'dtype', 'an unknown type')}"
        raise TypeError(
            f"RISE takes booleans, integers and floats of up to 64 bits, dense on a GPU, and not this {kind}"
        )
    return view


def _cuda_view(array: Any, stream: int | None) -> _native.View:
    return _view(array.__dlpack__(stream=_NO_ORDER if stream is None else stream or _DEFAULT_STREAM), array)


def host_input(value: Any) -> _native.View:
    """Of whatever NumPy makes an array of. It is copied unless it is dense and in the host's byte order."""
    if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):
        raise TypeError("RISE has no masked arrays: give the masked elements a value with filled()")
    array = np.asarray(value)
    dense = np.asarray(array, dtype=array.dtype.newbyteorder("="), order="C")
    return _view(dense, array)


class Framework:
    """Any library with DLPack. RISE cannot know its streams, so a call on its CUDA arrays waits for the device."""

    def is_on_cuda(self, array: Any) -> bool:
        return array.__dlpack_device__()[0] in _CUDA_DEVICES

    def input(self, array: Any, stream: int | None) -> _native.View:
        """`stream` is the call's, or None where that is this library's own."""
        if not self.is_on_cuda(array):
            return host_input(np.from_dlpack(array))
        return _cuda_view(array, stream)

    def output(self, array: Any, stream: int | None) -> _native.View:
        raise TypeError(f"out takes arrays of NumPy, PyTorch, CuPy and RISE, and not a {type(array).__name__}")

    def adopt(self, result: _native.Array) -> Any:
        return result


class Streamed(Framework, abc.ABC):
    """A library with a current CUDA stream. Calls run on that, and their results come from the library's allocator."""

    @abc.abstractmethod
    def stream(self, array: Any) -> tuple[int, object]:
        """Its handle, and what keeps that alive."""

    @abc.abstractmethod
    def empty(self, shape: tuple[int, ...], dtype: str, like: Any) -> Any: ...

    @abc.abstractmethod
    def address(self, array: Any) -> int: ...


class _Torch(Streamed):
    def __init__(self) -> None:
        self._torch: Any = importlib.import_module("torch")
        self._to_dlpack = self._torch.utils.dlpack.to_dlpack

    def is_on_cuda(self, array: Any) -> bool:
        return bool(array.is_cuda)

    def stream(self, array: Any) -> tuple[int, object]:
        # `torch.cuda.current_stream` takes longer than the launch. PyTorch never destroys a stream of its own.
        return self._torch._C._cuda_getCurrentRawStream(array.get_device()), None

    def _export(self, array: Any, stream: int | None) -> _native.View:
        if array.requires_grad and self._torch.is_grad_enabled():
            raise TypeError("RISE computes no gradients: pass tensor.detach(), or call under torch.no_grad()")
        if stream is not None and array.is_cuda:
            return _cuda_view(array.detach(), stream)
        return _view(self._to_dlpack(array), array)

    def input(self, array: Any, stream: int | None) -> _native.View:
        return self._export(array.resolve_neg().contiguous(), stream)

    def output(self, array: Any, stream: int | None) -> _native.View:
        if not array.is_contiguous() or array.is_neg():
            raise TypeError("a tensor in out must be contiguous")
        return self._export(array, stream)

    def empty(self, shape: tuple[int, ...], dtype: str, like: Any) -> Any:
        return like.new_empty(shape, dtype=getattr(self._torch, dtype))

    def address(self, array: Any) -> int:
        return int(array.data_ptr())

    def adopt(self, result: _native.Array) -> Any:
        return self._torch.from_dlpack(result)


class _Cupy(Streamed):
    def __init__(self) -> None:
        self._cupy: Any = importlib.import_module("cupy")

    def is_on_cuda(self, array: Any) -> bool:
        return True

    def stream(self, array: Any) -> tuple[int, object]:
        stream = self._cupy.cuda.get_current_stream(array.device.id)
        return stream.ptr, stream

    def input(self, array: Any, stream: int | None) -> _native.View:
        return self.output(array if array.flags.c_contiguous else array.copy(order="C"), stream)

    def output(self, array: Any, stream: int | None) -> _native.View:
        return _cuda_view(array, stream)

    def empty(self, shape: tuple[int, ...], dtype: str, like: Any) -> Any:
        if like.device.id == self._cupy.cuda.runtime.getDevice():
            return self._cupy.ndarray(shape, dtype)
        with like.device:
            return self._cupy.ndarray(shape, dtype)

    def address(self, array: Any) -> int:
        return int(array.data.ptr)


class _Jax(Framework):
    def adopt(self, result: _native.Array) -> Any:
        jax: Any = importlib.import_module("jax")
        if jax.dtypes.canonicalize_dtype(result.dtype) != result.dtype:
            raise TypeError(f"JAX would narrow a result of {result.dtype}: set jax_enable_x64, or pass on_device")
        return jax.dlpack.from_dlpack(result)


_KNOWN: dict[str, type[Framework]] = {"torch": _Torch, "cupy": _Cupy, "jax": _Jax, "jaxlib": _Jax}


@functools.cache
def _framework_named(library: str) -> Framework:
    return _KNOWN.get(library, Framework)()


class _FrameworksByType(dict[type, Framework | None]):
    """None for RISE's own arrays, and for what NumPy takes care of."""

    def __missing__(self, kind: type) -> Framework | None:
        framework = None
        if hasattr(kind, "__dlpack__") and not issubclass(kind, np.ndarray | np.generic | _native.Array):
            libraries = (base.__module__.partition(".")[0] for base in kind.__mro__)
            framework = _framework_named(next((library for library in libraries if library in _KNOWN), ""))
        return self.setdefault(kind, framework)


_frameworks = _FrameworksByType()


def dense_stand_in(place: Any) -> Any:
    """An output itself, or a new array to be assigned to it where it is NumPy's and not dense."""
    if not isinstance(place, np.ndarray):
        return place
    if not place.flags.writeable:
        raise ValueError("an array in out is read-only")
    return place if place.flags.c_contiguous else np.empty(place.shape, place.dtype)


class Placement:
    """Where one call runs and whose arrays it gives, as its arguments decide."""

    leader: Framework | None = None
    """The library of the first array on a GPU, or else of the first that is not NumPy's or RISE's."""
    model: Any = None
    is_on_cuda = False
    stream_owner: Streamed | None = None
    stream = 0
    keeper: object = None
    must_wait = False
    """Whether another library than the stream's could change or free an array while the call is queued."""

    def __init__(self, arguments: tuple[Any, ...]) -> None:
        for value in arguments:
            framework = _frameworks[type(value)]
            if framework is None or framework is self.stream_owner:
                continue
            is_on_cuda = framework.is_on_cuda(value)
            if self.leader is None or (is_on_cuda and not self.is_on_cuda):
                self.leader, self.model, self.is_on_cuda = framework, value, is_on_cuda
                if is_on_cuda and isinstance(framework, Streamed):
                    self.stream_owner = framework
                    self.stream, self.keeper = framework.stream(value)
                    continue
            self.must_wait |= is_on_cuda

    def input(self, value: Any) -> Any:
        framework = _frameworks[type(value)]
        if framework is not None:
            return framework.input(value, None if framework is self.stream_owner else self.stream)
        return value if type(value) in (_native.Array, float) else host_input(value)

    def output(self, value: Any) -> Any:
        if isinstance(value, _native.Array):
            return value
        if isinstance(value, np.ndarray):
            return _view(value, value)
        framework = _frameworks[type(value)] or Framework()
        return framework.output(value, None if framework is self.stream_owner else self.stream)
