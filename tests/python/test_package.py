"""Errors, threads, processes, and the compiler's other tools."""

import multiprocessing
import os
import pickle
import re
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import rise

DOUBLE = "def main(xs: n.f32) = xs |> map(mul(2))"


def test_an_error_carries_the_diagnostic_and_pickles():
    with pytest.raises(rise.ProgramError) as raised:
        rise.compile("def main(xs: n.f32) =\n  summ(xs)")
    for error in (raised.value, pickle.loads(pickle.dumps(raised.value))):
        assert (error.file, error.line, error.column) == ("<source>", 2, 3)
        assert str(error).startswith(f"<source>:2:3: error: {error.message}\n")
        assert "^~~~" in str(error) and "'sum'" in str(error)


@pytest.mark.parametrize(
    ("settings", "kind", "message"),
    [
        ({"strategy": "mapFuson"}, rise.ProgramError, "mapFusion"),
        ({"target": "metal"}, rise.ProgramError, "no target 'metal'"),
        ({"device": "no such device"}, rise.DeviceError, "no such device"),
        ({"entry": "other"}, rise.ProgramError, "no definition 'other'"),
        ({"sizes": {"m": 1}}, rise.ProgramError, "no size named 'm'"),
        ({"sizes": {"n": -1}}, rise.ProgramError, "natural number"),
        ({"fastmath": True}, TypeError, "no option 'fastmath'"),
    ],
)
def test_bad_settings_are_refused_at_once(settings, kind, message):
    with pytest.raises(kind, match=message):
        rise.compile(DOUBLE, **settings)


def test_a_result_past_any_memory_is_a_limit():
    with pytest.raises(rise.LimitError):
        rise.compile("def main(k: nat) = iota(k)")(2**50)


def test_other_threads_run_during_a_call(cpu_target):
    # With so long an interval, only a call that gives the GIL up lets the other thread in.
    function = rise.compile("def main(xs: n.f32) = xs |> map(exp) |> sum", target=cpu_target)
    xs = np.ones(1 << 22, np.float32)
    function(xs)
    woken, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(woken.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        woken.set()
        assert any(function(xs) and ran for _ in range(1000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_threads_share_a_function_or_have_their_own_contexts(target):
    shared = rise.compile(DOUBLE, target=target)

    def work(index):
        function = shared if index % 2 else rise.Context(target).compile(DOUBLE)
        xs = np.full(10 + index % 3, index, np.float32)
        return all((np.asarray(function(xs, on_device=step % 2)) == 2 * index).all() for step in range(200))

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(work, range(6)))


def test_a_pickle_holds_the_imports_and_the_options(target, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/scale.rise").write_text("def scale(x) = 3 * x")
    (tmp_path / "main.rise").write_text('import "parts/scale.rise"\ndef triple(xs: n.i32) = map(scale, xs)')
    function = rise.compile(
        tmp_path / "main.rise", "splitJoin(2) @ outermost(isMap)", target=target, entry="triple", sizes={"n": 2}
    )
    (tmp_path / "parts/scale.rise").unlink()
    (tmp_path / "main.rise").unlink()
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(function, ([1, 2],)).tolist() == [3, 6]
        with pytest.raises(rise.ProgramError, match="should be 2"):
            pool.apply(function, ([1, 2, 3],))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_process_works_or_says_why_not(cpu_target):
    function = rise.compile(DOUBLE, target=cpu_target)
    xs = np.ones(1 << 20, np.float32)
    function(xs)

    def child(queue):
        try:
            queue.put(float(function(xs).sum()))
        except rise.DeviceError as error:
            queue.put(str(error))

    forking = multiprocessing.get_context("fork")
    queue = forking.Queue()
    process = forking.Process(target=child, args=(queue,), daemon=True)
    process.start()
    answer = queue.get(timeout=60)
    process.join()
    assert answer == 2 * xs.size if cpu_target == "c" else "spawn" in answer


def test_a_rewritten_program_compiles_again():
    source = "def main(xs: n.f32) = xs |> map(add(1)) |> map(mul(2))"
    fused = rise.rewrite(source, "mapFusion @ outermost(isMap)", lower=False)
    assert fused.count("map(") == 1
    lowered = rise.rewrite(source, optimize_for="gpu")
    assert "map(" not in lowered
    for text in (fused, lowered):
        assert rise.compile(text)([1, 2]).tolist() == [4, 6]
    assert "__kernel" in rise.kernel_source(source)


def test_tuning_gives_a_function_for_any_sizes_and_can_save(cpu_target, tmp_path):
    program = tmp_path / "double.rise"
    program.write_text(DOUBLE)
    function = rise.compile(program, "splitJoin(block) @ outermost(isMap)", target=cpu_target)
    xs, shares = np.ones(1000, np.float32), []
    found = function.tune(xs, params={"block": (8, 64)}, save=True, progress=shares.append)
    assert found.parameters["block"] in (8, 64) and found.microseconds > 0 and shares
    assert pickle.loads(pickle.dumps(found.function))([1, 2, 3]).tolist() == [2, 4, 6]
    saved = rise.rewrite(program, "splitJoin(block) @ outermost(isMap)", target=cpu_target, sizes={"n": 1000})
    assert f"split({found.parameters['block']}" in saved


def test_exploring_finds_a_strategy_and_stops_when_told(cpu_target):
    function = rise.compile(DOUBLE + "\nrule twice: 2.0 * ?x ~> ?x + ?x", target=cpu_target)
    found = function.explore(np.ones(1000), depth=1, budget=2)
    assert found.function([1, 2]).tolist() == [2, 4] and found.baseline_microseconds > 0
    with pytest.raises(ZeroDivisionError):
        function.explore(np.ones(1000), progress=lambda share: 1 / 0)


def test_the_manual_runs(cpu_target):
    manual = (Path(__file__).parents[2] / "docs/python.md").read_text()
    code = "".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL))
    assert "assert" in code
    exec(code.replace('target="c"', f'target="{cpu_target}"'), {})


def test_the_c_target_stands_beside_another_copy_of_openmp(tmp_path):
    libraries = sorted(Path("/usr/lib").glob("llvm-*/lib/libomp.so.5"))
    if not libraries:
        pytest.skip("LLVM's OpenMP library is not installed")
    script = f"""
import ctypes, sys, numpy, rise
double = rise.compile({DOUBLE!r}, target="c", generic=True)
if sys.argv[2] == "after":
    double([1])
assert ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL).omp_get_max_threads() > 0
assert (double(numpy.ones(1 << 22, "f4")) == 2).all()"""
    copy = shutil.copy(libraries[-1], tmp_path / "libiomp5.so")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("KMP_")}
    for order in ("before", "after"):
        subprocess.run([sys.executable, "-c", script, copy, order], env=environment, check=True)
