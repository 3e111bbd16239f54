import ctypes
import os
import platform
import signal
import threading
from pathlib import Path

import numpy as np
import pytest

import rise

ROUNDS = "def main(k: nat, xs: n.i32) = xs |> iterate(k, reverse >> map(add(1)))"


def press_ctrl_c_soon():
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()


def test_ctrl_c_stops_a_long_call_and_leaves_the_function_usable(target):
    function = rise.compile(ROUNDS, target=target, generic=True)
    xs = np.arange(1000, dtype=np.int32)
    function(2, xs)
    for out in (None, np.empty_like(xs)):
        with pytest.raises(KeyboardInterrupt):
            press_ctrl_c_soon()
            function(10**9, xs, out=out)
    assert (function(2, xs) == xs + 2).all()


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6


def test_calls_leak_nothing(target):
    calls = int(os.environ.get("RISE_ROUNDS", "5000"))
    function = rise.compile("def main(is: m.i64, xs: n.f32) = (gather(is, xs), sum(xs))", target=target)
    xs, indices = np.ones(1000, np.float32), np.arange(1000)

    def work(count):
        for step in range(count):
            function(indices, xs, on_device=step % 2 == 0)
            if step % 20 == 0:
                with pytest.raises(rise.ProgramError):
                    function(indices + 1, xs)

    work(500)
    before = resident_megabytes(), len(os.listdir("/proc/self/fd"))
    work(calls)
    assert resident_megabytes() < before[0] + 1
    assert len(os.listdir("/proc/self/fd")) == before[1]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the layout of fenv_t is that of x86-64")
def test_denormals_are_kept_where_the_caller_flushes_them(cpu_target):
    library = ctypes.CDLL("libm.so.6")
    usual = (ctypes.c_uint32 * 8)()
    library.fegetenv(usual)
    flushing = (ctypes.c_uint32 * 8)(*usual[:7], usual[7] | 0x8040)
    bits = np.arange(1 << 18, dtype=np.uint32)
    library.fesetenv(flushing)
    try:
        function = rise.compile("def main(xs: n.f32) = xs |> map(add(1e-45 * 2))", target=cpu_target)
        results = [function(bits[:length].view(np.float32)) for length in (3, len(bits))]
    finally:
        library.fesetenv(usual)
    assert all((result.view(np.uint32) == bits[: len(result)] + 2).all() for result in results)


def test_inputs_may_overlap(target):
    xs = np.arange(100, dtype=np.float32) ** 2
    function = rise.compile("def main(a: n.f32, b: n.f32) = zip(a, b) |> map(fun (x, y) => x - y)", target=target)
    assert (function(xs[1:], xs[:-1]) == np.diff(xs)).all()
