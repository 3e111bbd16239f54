"""Compiles large programs, and programs past each limit, under a cap on memory and on processor time.

A large program must compile, and is measured beside one of a quarter its size. One past a limit must be refused.
"""

import argparse
import os
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

MAIN = "def main(xs: m.f32, x: f32) ="


def each(pattern, count, separator="\n"):
    return separator.join(pattern.format(i=i, last=i - 1) for i in range(1, count + 1))


def lets(first, step, count):
    return f"{MAIN} let a0 = {first} in\n" + each("let a{i} = " + step + " in", count) + f"\na{count}"


def definitions(first, step, count):
    return f"def f0(x) = {first}\n" + each("def f{i}(x) = " + step, count) + f"\n{MAIN} f{count}(x)"


def stages(stage, count):
    return f"{MAIN} xs " + each("|> " + stage, count)


def pairs(stage, count):
    return lets("xs", "zip(a{last}, " + stage + ") |> map(fun (p, q) => p * q)", count)


# Each has its size, and its text for any size.
LARGE = {
    "unused definitions": (10000, lambda n: each("def f{i}(xs) = xs |> map(add({i})) |> sum", n) + f"\n{MAIN} f1(xs)"),
    "chain of definitions": (10000, lambda n: definitions("x", "f{last}(x * x) + {i}", n)),
    "chain of lets": (10000, lambda n: lets("x", "a{last} * x + {i}", n)),
    "chain of operators": (10000, lambda n: f"{MAIN} xs |> map(fun y => " + each("y * {i}", n, " + ") + ")"),
    "live variables": (5000, lambda n: MAIN + each(" let a{i} = sin(x + {i}) in", n) + each(" a{i} * a{i}", n, " +")),
    "branches on values": (1000, lambda n: MAIN + each(" if x < {i} then x * {i} else", n) + " 0"),
    "branches on sizes": (1000, lambda n: MAIN + each(" if m == {i} then x * {i} else", n) + " 0"),
    "pipeline of maps": (500, lambda n: stages("map(fun y => y * x + {i})", n)),
    "pipeline of scans": (500, lambda n: stages("scan(add, {i})", n)),
    "pipeline of layouts": (500, lambda n: stages("reverse |> padClamp(1, 0) |> take(m)", n)),
    "splits and joins": (500, lambda n: stages("split({i} % 7 + 2) |> map(reverse) |> join", n)),
    "arrays read twice": (40, lambda n: pairs("reverse(a{last})", n)),
    "pairs half read": (40, lambda n: lets("xs", "zip(a{last}, reverse(a{last})) |> map(fst)", n)),
    "layouts read twice": (40, lambda n: lets("xs", "concat(drop(1, a{last}), take(1, a{last}))", n)),
    "literal": (100000, lambda n: f"{MAIN} [" + each("{i}.5", n, ", ") + "] |> map(mul(x))"),
    "literal of rows": (10000, lambda n: f"{MAIN} [" + each("[{i}.5, 1, 2]", n, ", ") + "] |> map2D(mul(x))"),
    "array of expressions": (5000, lambda n: f"{MAIN} [" + each("x * {i}", n, ", ") + "]"),
}

DEEP = 100000
# Each has a pattern for its message, its text and its strategy.
PAST_LIMITS = {
    "brackets": ("1,?000", MAIN + "(" * DEEP + "x" + ")" * DEEP, "auto"),
    "functions": ("1,?000", MAIN + " fun y =>" * DEEP + " x", "auto"),
    "branches": ("1,?000", MAIN + " if true then" * DEEP + " x" + " else x" * DEEP, "auto"),
    "signs": ("1,?000|20,?000", MAIN + " -" * DEEP + " x", "auto"),
    "dimensions": ("1,?000|20,?000", "def main(xs: " + "1." * DEEP + "f32) = xs", "auto"),
    "operators": ("20,?000", MAIN + " x" + " + x" * DEEP, "auto"),
    "lets": ("20,?000", lets("x", "a{last}", 20001), "auto"),
    "else ifs": ("20,?000", MAIN + " if true then x else" * 20001 + " x", "auto"),
    "copies": ("20,?000", f"{MAIN} xs |> iterate(1000000000, padClamp(1, 1))", "auto"),
    "parts of a type": ("10,?000", lets("x", "(a{last}, a{last})", 60), "auto"),
    "expansion": ("1,?000,?000", definitions("x + 1", "f{last}(f{last}(x))", 60), "auto"),
    "a size": ("i64|too large", f"{MAIN} iota(4000000000 * 4000000000 * m)", "auto"),
    "a strategy's steps": ("splitJoin", stages("map(neg)", 1), "normalize(splitJoin(1))"),
    "a strategy's depth": ("again", "strategy again = again\n" + stages("map(neg)", 1), "again"),
}


def compiled(asked, text, strategy):
    """Gives the exit status, the message, the processor's seconds and the most megabytes."""

    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (asked.seconds, asked.seconds))
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.rise").write_text(text)
        command = [asked.rise, "compile", Path(folder, "main.rise"), "--target", "c", "--strategy", strategy]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, preexec_fn=cap) as process:
            message = process.stderr.read().decode().partition("\n")[0].partition("error: ")[2]
            _, status, usage = os.wait4(process.pid, 0)
    return os.waitstatus_to_exitcode(status), message, usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024


def compiles(asked, name, strategy):
    size, text_of = LARGE[name]
    runs = [compiled(asked, text_of(count), strategy) for count in (size // 4, size)]
    figures = "".join(f"{seconds:7.2f} s {megabytes:5} MB" for _, _, seconds, megabytes in runs)
    trouble = next((f"FAILED with status {status}: {message}" for status, message, _, _ in runs if status != 0), "")
    print(f"{name:<22}{size:7} {strategy:<5}{figures}  {trouble}", flush=True)
    return not trouble


def is_refused(asked, name):
    pattern, text, strategy = PAST_LIMITS[name]
    status, message, seconds, megabytes = compiled(asked, text, strategy)
    trouble = "" if status == 1 and re.search(pattern, message) else f"FAILED with status {status}: "
    print(f"{name:<22}{seconds:7.2f} s {megabytes:5} MB  {trouble}{message[:200]}", flush=True)
    return not trouble


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rise", help="the rise program")
    parser.add_argument("kind", choices=["large", "limits"])
    parser.add_argument("--only", default="", help="a pattern for the names")
    parser.add_argument("--seconds", type=int, default=60, help="the cap for each")
    asked = parser.parse_args()
    names = [name for name in (LARGE if asked.kind == "large" else PAST_LIMITS) if re.search(asked.only, name)]
    if asked.kind == "large":
        passed = [compiles(asked, name, strategy) for name in names for strategy in ("auto", "id")]
    else:
        passed = [is_refused(asked, name) for name in names]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
