"""Contexts and compiled functions."""

from __future__ import annotations

import functools
import os
import pickle
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._errors import DeviceError
from ._frameworks import Placement, dense_stand_in
from ._native import Array, Results
from ._options import Files, Options, Source, Target, files_of, native_options, settled
from ._search import Finding, SearchOptions, interruptibly, native_search_options

if TYPE_CHECKING:
    from typing_extensions import Unpack


class _Drivers:
    """OpenCL and CUDA hang or fail in a process that was forked after they were loaded."""

    def __init__(self) -> None:
        self.loaded: set[str] = set()
        self.inherited: set[str] = set()
        os.register_at_fork(after_in_child=lambda: self.inherited.update(self.loaded))

    def check(self, target: str) -> None:
        if target in self.inherited:
            raise DeviceError(
                f"the {target} target cannot be used in a process that was forked after its first use: "
                'start processes with multiprocessing.get_context("spawn")'
            )

    def load(self, target: str) -> None:
        self.check(target)
        if target in ("opencl", "cuda") and target not in self.loaded:
            _native.configure_drivers()
            self.loaded.add(target)
        if target == "c":
            # LLVM's and Intel's OpenMP abort on finding a second copy, as under conda. Ours serves only our kernels.
            os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")


drivers = _Drivers()


def _leave(context: _native.Context, streams: list[object]) -> None:
    """Waiting moves the context to the default stream, after which the caller's may be destroyed."""
    if streams and not drivers.inherited:
        context.wait()


class Context:
    """A device with one queue. Calls in one context take turns; calls in separate ones run side by side."""

    def __init__(self, target: Target = "opencl", device: str | None = None) -> None:
        drivers.load(target)
        self.target = target
        self.device = device
        self._native = _native.Context(target, device or "")
        # The runtime refers to the stream of the last call until the next, so that one must stay alive.
        self._streams: list[object] = []
        self._streams_lock = threading.Lock()
        weakref.finalize(self, _leave, self._native, self._streams)

    @property
    def device_name(self) -> str:
        return self._native.device_name()

    def compile(self, source: Source, strategy: str | None = None, **options: Unpack[Options]) -> Function:
        """As `rise.compile`, in this context."""
        return Function(self, files_of(source), strategy, settled(source, options), {})

    def to_device(self, array: Any) -> Array:
        """A copy of an array of the host, in the device's memory."""
        drivers.check(self.target)
        return self._native.upload((Placement((array,)).input(array),))

    def wait(self) -> None:
        """Waits for all calls so far."""
        drivers.check(self.target)
        self._native.wait()

    def _run(self, placement: Placement, call: Callable[..., Any], inputs: tuple[Any, ...], outputs: object) -> Any:
        if placement.keeper is None:
            results = call(inputs, outputs, placement.stream)
        else:
            with self._streams_lock:
                self._streams.append(placement.keeper)
                results = call(inputs, outputs, placement.stream)
                del self._streams[:-1]
        if placement.must_wait:
            self._native.wait()
        return results

    def __repr__(self) -> str:
        return f"<rise.Context {self.target} on {self.device_name}>"


_contexts: dict[tuple[str, str], Context] = {}


def default_context(target: Target = "opencl", device: str | None = None) -> Context:
    """The context that `rise.compile` uses for this target and device."""
    drivers.check(target)
    key = (target, device or "")
    return _contexts.get(key) or _contexts.setdefault(key, Context(target, device))


_LIKE_INPUTS = Results.like_inputs


def _results_for(on_device: bool | None) -> Results:
    return _LIKE_INPUTS if on_device is None else Results.on_device if on_device else Results.numpy


class Function:
    """A compiled entry. `rise.compile` makes one."""

    def __init__(
        self, context: Context, files: Files, strategy: str | None, options: Options, tuned: dict[str, int]
    ) -> None:
        drivers.check(context.target)
        made = native_options(strategy, options)
        made.tuned = tuned
        self.context = context
        self._native = context._native.compile(files, made)
        self._options = options
        self._settings = pickle.dumps((strategy, options, tuned))
        self.__name__ = options.get("entry", "main")

    def __call__(self, /, *inputs: Any, out: Any = None, on_device: bool | None = None, **named: Any) -> Any:
        """Runs it on one input for each parameter. Gives the result, or a tuple of several.

        The results are of the same library as the first input that is not NumPy's. `on_device=True` makes them
        `rise.Array`s and `on_device=False` NumPy's. `out` takes the arrays to write them to.
        """
        if drivers.inherited:
            drivers.check(self.context.target)
        if named:
            inputs = self._in_order(inputs, named)
        if out is not None:
            return self._call_into(inputs, out)
        results = self._native.call(inputs, _LIKE_INPUTS if on_device is None else _results_for(on_device), 0)
        return self._call_adapted(inputs, on_device) if results is None else results

    def result_types(self, *inputs: Any) -> list[tuple[tuple[int, ...], np.dtype[Any]]]:
        """The shape and the element type of each result for these inputs. It compiles and runs nothing."""
        views = tuple(Placement(inputs).input(value) for value in inputs)
        return [(shape, np.dtype(name)) for shape, name in self._native.result_types(views)]

    def tune(self, *inputs: Any, save: bool = False, **options: Unpack[SearchOptions]) -> Finding:
        """Searches the parameters of its strategy, or of `auto`. `save` adds the result to its tuning file."""
        made = native_search_options(options)
        made.saves = save
        return self._search(self._native.tune, inputs, made, options)

    def explore(
        self,
        *inputs: Any,
        rules: Sequence[str] = (),
        depth: int = 4,
        then: str | None = None,
        **options: Unpack[SearchOptions],
    ) -> Finding:
        """Searches the programs that up to `depth` of the rules lead to; by default, of the source's own."""
        made = native_search_options(options)
        made.moves, made.depth, made.then = rules, depth, then or ""
        return self._search(self._native.explore, inputs, made, options)

    def _search(
        self, search: Callable[..., _native.Finding], inputs: tuple[Any, ...], made: object, options: SearchOptions
    ) -> Finding:
        drivers.check(self.context.target)
        views = tuple(Placement(inputs).input(value) for value in inputs)
        found = interruptibly(functools.partial(search, views, made), options)
        untuned: Options = {**self._options, "tuning": None}
        function = Function(self.context, tuple(self._native.sources()), found.strategy, untuned, found.tuned)
        return Finding(function, found.strategy, found.tuned, found.microseconds, found.baseline_microseconds or None)

    def _in_order(self, inputs: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        rest = self._native.parameter_names()[len(inputs) :]
        if named.keys() != set(rest):
            raise TypeError(f"{self._native.signature()} has {rest} left to name, and was given {list(named)}")
        return (*inputs, *(named[name] for name in rest))

    def _call_adapted(self, inputs: tuple[Any, ...], on_device: bool | None) -> Any:
        placement = Placement(inputs)
        views = tuple(map(placement.input, inputs))
        leader, owner = placement.leader, placement.stream_owner
        if leader is None or on_device is not None:
            return self.context._run(placement, self._native.call, views, _results_for(on_device))
        if owner is not None:
            results = [owner.empty(shape, name, placement.model) for shape, name in self._native.result_types(views)]
            self.context._run(placement, self._native.call_at, views, list(map(owner.address, results)))
            return results[0] if len(results) == 1 else tuple(results)
        kind = Results.on_device if placement.is_on_cuda else Results.on_host
        own = self.context._run(placement, self._native.call, views, kind)
        return tuple(map(leader.adopt, own)) if isinstance(own, tuple) else leader.adopt(own)

    def _call_into(self, inputs: tuple[Any, ...], out: Any) -> Any:
        places = tuple(out) if isinstance(out, tuple | list) else (out,)
        placement = Placement(inputs + places)
        dense = list(map(dense_stand_in, places))
        views = tuple(map(placement.input, inputs))
        self.context._run(placement, self._native.call_into, views, tuple(map(placement.output, dense)))
        for place, written in zip(places, dense, strict=True):
            if written is not place:
                place[...] = written
        return out

    def __reduce__(self) -> tuple[Callable[..., Function], tuple[Any, ...]]:
        return _restore, (self.context.target, self.context.device, tuple(self._native.sources()), self._settings)

    def __repr__(self) -> str:
        return f"<rise.Function {self._native.signature()} on {self.context.target}>"


# A scheduler such as Dask's unpickles a function anew for each task.
@functools.lru_cache(maxsize=64)
def _restore(target: Target, device: str | None, files: Files, settings: bytes) -> Function:
    return Function(default_context(target, device), files, *pickle.loads(settings))
