"""Tuning and exploring."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypedDict

from . import _native
from ._options import check_names

if TYPE_CHECKING:
    from ._function import Function


class SearchOptions(TypedDict, total=False):
    """Each means what the option of `rise tune` does. `progress` is called with the share of the budget spent."""

    params: Mapping[str, Iterable[int]]
    constraints: Sequence[str]
    budget: int
    seconds: float
    seed: int
    timeout: float
    csv: str | os.PathLike[str]
    plot: str | os.PathLike[str]
    progress: Callable[[float], object]


@dataclass(frozen=True)
class Finding:
    """The fastest candidate of a search. After tuning that is the baseline, unless another clearly beat it."""

    function: Function
    strategy: str
    parameters: dict[str, int]
    microseconds: float
    baseline_microseconds: float | None


def native_search_options(options: SearchOptions) -> _native.SearchOptions:
    check_names(options, SearchOptions)
    made = _native.SearchOptions()
    made.ranges = {name: list(values) for name, values in options.get("params", {}).items()}
    made.csv = os.fspath(options.get("csv", ""))
    made.plot = os.fspath(options.get("plot", ""))
    for name in options.keys() & {"constraints", "budget", "seconds", "seed", "timeout"}:
        setattr(made, name, options.get(name))
    return made


def interruptibly(
    search: Callable[[Callable[[float], bool]], _native.Finding], options: SearchOptions
) -> _native.Finding:
    """Python handles Ctrl-C only between its own steps, so the search runs on another thread while this one waits."""
    is_stopped = threading.Event()
    failures: list[BaseException] = []

    def goes_on(share: float) -> bool:
        try:
            options.get("progress", float)(share)
        except BaseException as failure:
            failures.append(failure)
        return not failures and not is_stopped.is_set()

    with ThreadPoolExecutor(1) as pool:
        try:
            return pool.submit(search, goes_on).result()
        except Exception:
            if failures:
                raise failures[0] from None
            raise
        finally:
            is_stopped.set()
