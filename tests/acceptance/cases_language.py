"""What the language promises of high-level programs."""

import numpy as np
from data import f32, floats, i32, i64, ints, wide, windows
from harness import Case

CASES = []


def case(name, *arguments, **options):
    CASES.append(Case("language/" + name, *arguments, **options))


xs, ys, a = ints(37), ints(37), ints(6, 10)
u, v = floats(1003), floats(1003)

case(
    "saxpy",
    "def main(k: f32, x: n.f32, y: n.f32) = zip(x, y) |> map(fun (p, q) => k * p + q)",
    ["-2.5", u, v],
    f32(-2.5 * u + v),
)
case(
    "literal-inputs",
    "def main(a: n.m.i32, k: nat) = a |> map(take(k))",
    ["[[1, 2, 3], [4, 5, 6]]", "2"],
    i32([[1, 2], [4, 5]]),
)
case(
    "several-results",
    "def main(xs: n.i32) = (sum(xs), reverse(xs), maximum(xs) > 0)",
    [xs],
    (i32(xs.sum()), xs[::-1], np.bool_(True)),
)
case("array-of-tuples", "def main(xs: n.i32) = xs |> map(fun x => (x + 1, f32(x)))", [xs], (xs + 1, f32(xs)))
case("identity", "def main(a: n.m.i32) = a", [a], a)
case(
    "layout-chain",
    "def main(a: n.m.i32) = a |> transpose |> take(4) |> transpose |> join |> split(3) |> reverse",
    [a],
    a[:, :4].reshape(-1, 3)[::-1],
)
case("strided-slide", "def main(xs: n.i32) = xs |> slide(5, 4) |> map(sum)", [xs], i32(windows(xs, 5)[::4].sum(1)))
case(
    "pads",
    "def main(xs: n.i32) = concat(padClamp(2, 3, xs), padCst(1, 2, -7, xs))",
    [xs],
    np.concatenate([np.pad(xs, (2, 3), "edge"), np.pad(xs, (1, 2), constant_values=-7)]),
)
case(
    "clamped-stencil",
    "def main(a: n.m.i32) = a |> padClamp2D(2, 2) |> slide2D(5, 1) |> map2D(join >> sum)",
    [a],
    i32(windows(np.pad(a, 2, "edge"), (5, 5)).sum((2, 3))),
)
case("forty-pads", "def main(xs: n.i32) = xs |> iterate(40, padClamp(1, 1))", [xs], np.pad(xs, 40, "edge"))
case(
    "shared-stages",
    """
def smooth(xs) = zip(xs, reverse(xs)) |> map(fun (a, b) => a - 3 * b + 1)
def main(xs: n.i32) = xs |> iterate(30, smooth)""",
    [i32([0, 0, 0])],
    i32([(1 - (-2) ** 30) // 3] * 3),
)
case(
    "polymorphism",
    """
def twice(x) = x + x
def pairs(xs) = xs |> split(2) |> map(fun p => twice(p[0]) - p[1])
def main(a: n.i32, b: m.f32) = (pairs(a), pairs(b))""",
    [xs[:36], u[:8]],
    (2 * xs[:36:2] - xs[1:36:2], 2 * u[:8:2] - u[1:8:2]),
)
case(
    "equal-sizes",
    """
def main(xs: (4*n).i32) =
  zip(xs, xs |> split(4) |> join |> padClamp(1, 1) |> slide(3, 1) |> map(sum)) |> map(snd)""",
    [i32([1, 2, 3, 4])],
    i32([4, 6, 9, 11]),
)
case(
    "size-as-value",
    "def main(xs: n.f32) = let half = n / 2 in sum(take(half, xs)) / f32(half)",
    [u],
    f32(wide(u[:501]).mean()),
)
case("no-capture", "def main(p: i32, q: i32) = (fun y => (fun x => fun y => x - y)(y))(p)(q)", ["10", "3"], i32(7))
case(
    "target-keywords",
    """
def main(int: i32, kernel: i32, local: i32, half: i32, output: i32, i_0: i32, get_global_id: i32, NULL: i32) =
  let sum = int + kernel + local + half in sum + output + i_0 + get_global_id + NULL""",
    [str(i) for i in range(1, 9)],
    i32(36),
)
case(
    "import",
    'import "lib/tools.rise"\ndef main(xs: n.i32) = xs |> map(triple)',
    [xs],
    3 * xs,
    files={
        "lib/tools.rise": 'import "base.rise"\ndef triple(x) = double(x) + x',
        "lib/base.rise": "def double(x) = 2 * x",
    },
)

case(
    "init-counts-once",
    "def main(xs: n.i32) = xs |> reduce(add, 1000)",
    [big := ints(100003)],
    i32(big.sum() + 1000),
    large=True,
)
case("scan-init", "def main(xs: n.i32) = xs |> scan(add, 1000)", [big], i32(big.cumsum() + 1000), large=True)
case("row-scans", "def main(a: n.m.i32) = a |> map(scan(max, -10))", [a], np.maximum(np.maximum.accumulate(a, 1), -10))
state = (1, 0)
for x in big.tolist():
    state = (state[0] * 31 % 2**32, (state[1] * 31 + x) % 2**32)
case(
    "non-commutative",
    """
def main(xs: n.i32) =
  xs |> map(fun x => (31u32, u32(x))) |> reduce(fun (a, b) (c, d) => (a * c, b * c + d), (1, 0)) |> snd""",
    [big],
    np.uint32(state[1]),
    large=True,
)
case(
    "long-float-sum", "def main(k: nat) = replicate(k, 1.0) |> sum", ["40000000"], f32(4e7), tolerance=1e-6, large=True
)
case(
    "fold-swaps-state",
    "def main(xs: n.i32) = xs |> reduceSeq(fun (a, b) x => (b, a + b + x), (0, 1))",
    [i32([0] * 5)],
    (i32(5), i32(8)),
)
case(
    "fold-permutes-state",
    "def main(s: m.i32, xs: n.i32) = xs |> reduceSeq(fun acc x => acc |> reverse |> map(add(x)), s)",
    [i32([1, 2, 3]), i32([10, 100, 1000])],
    i32([1113, 1112, 1111]),
)
case(
    "scan-seq",
    "def main(xs: n.i32) = xs |> scanSeq(fun acc x => 2 * acc - x, 1)",
    [i32([1, 0, 3, 1])],
    i32([1, 2, 1, 1]),
)
case(
    "reduce-of-rows",
    "def main(a: n.m.i32) = a |> reduce(fun p q => zip(p, q) |> map(fun (x, y) => x + y), replicate(m, 1))",
    [a],
    i32(a.sum(0) + 1),
)
case(
    "row-uses-own-sum",
    "def main(a: n.m.i32) = a |> map(fun r => r |> map(fun x => x + sum(r)))",
    [a],
    i32(a + a.sum(1, keepdims=True)),
)
case(
    "whole-array-mean",
    "def main(xs: n.f32) = let mean = sum(xs) / f32(n) in xs |> map(fun x => x - mean)",
    [u],
    f32(u - wide(u).mean()),
)
bins = ints(500, low=-2, high=9)
case(
    "reduce-by-index",
    "def main(is: n.i32) = is |> map(fun i => (i, 1)) |> reduceByIndex(7, add, 100)",
    [bins],
    i32(np.bincount(bins[(bins >= 0) & (bins < 7)], minlength=7) + 100),
)
ring = xs
for _ in range(11):
    ring = np.roll(ring, 1) + ring
case(
    "iterate-run-time",
    """
def main(k: nat, xs: n.i32) = xs |> iterate(k, fun r => generate(n, fun i => r[(i + n - 1) % n] + r[i]))""",
    ["11", xs],
    ring,
)
case("gather", "def main(is: m.i32, xs: n.i32) = gather(is, xs)", [i32([36, 0, 5, 5]), xs], xs[[36, 0, 5, 5]])
case(
    "scatter",
    "def main(is: m.i32, vs: m.i32, xs: n.i32) = scatter(is, vs, xs)",
    [i32([3, 0, 3]), i32([60, 80, 70]), i32([1, 2, 3, 4, 5])],
    i32([80, 2, 3, 70, 5]),
)
case(
    "literal-by-index",
    "def main(is: n.i32, a: i32) = is |> map(fun i => [a, a + 1, a * a][i])",
    [i32([2, 0, 1]), "5"],
    i32([25, 5, 6]),
)
case(
    "guarded-index",
    "def main(is: m.i64, xs: n.i32) = is |> map(fun i => if i >= 0 && i < n then xs[i] else -1)",
    [i64([-5, 1, 10**12]), xs],
    i32([-1, xs[1], -1]),
)
case(
    "index-beyond-32-bits",
    "def main(i: i64) = (generate(65536, fun r => replicate(65536, r)) |> join)[i]",
    ["4294967295"],
    i64(65535),
    large=True,
)

case("empty-map", "def main(xs: n.f32) = xs |> map(neg)", [floats(0)], floats(0))
case("empty-reduce", "def main(xs: n.f32) = (reduce(add, 3.0, xs), maximum(xs))", [floats(0)], (f32(3), f32(-np.inf)))
case("empty-rows", "def main(a: n.m.i32) = a |> transpose |> map(sum)", [ints(0, 3)], i32([0, 0, 0]))

bytes_ = np.array([200, 255, 3, 0] * 9, np.uint8)
case(
    "narrow-wrap",
    "def main(xs: n.u8) = xs |> map(fun x => (x + 100) / 2)",
    [bytes_],
    (bytes_ + np.uint8(100)) // np.uint8(2),
)
case(
    "signed-wrap", "def main(xs: n.i32) = xs |> map(fun x => x + 1 > x)", [i32([2**31 - 1, 0])], np.array([False, True])
)
case(
    "division",
    "def main(a: n.i32, b: n.i32) = zip(a, b) |> map(fun (x, y) => (x / y, x % y))",
    [i32([-7, 7, 5, -(2**31)]), i32([2, -2, 0, -1])],
    (i32([-3, -3, 0, -(2**31)]), i32([-1, 1, 0, 0])),
)
case(
    "saturating-cast",
    "def main(xs: n.f32) = xs |> map(fun x => (u8(x), i32(x)))",
    [f32([-1.5, 3.9, 300, 1e20, np.nan])],
    (np.array([0, 3, 255, 255, 0], np.uint8), i32([-1, 3, 300, 2**31 - 1, 0])),
)
case(
    "float-literals",
    "def main(k: f32) = [k, 1e-7, 0.1, -0.0, 16777217.0, 3.4028235e38, inf, -inf, nan]",
    ["1"],
    f32([1, 1e-7, 0.1, -0.0, 16777216, 3.4028235e38, np.inf, -np.inf, np.nan]),
    tolerance=0,
    rewritten="def main",
)
case(
    "zero-times-infinity",
    "def main(xs: n.f32) = xs |> map(fun x => 0.0 * x + x / 0.0)",
    [f32([np.inf, -2])],
    f32([np.nan, -np.inf]),
)
case(
    "double",
    "def main(xs: n.f64) = xs |> map(fun x => sqrt(x) + 0.1)",
    [wide(u)],
    np.sqrt(wide(u)) + 0.1,
    tolerance=1e-14,
)
case(
    "half",
    "def main(xs: n.f16) = xs |> map(fun x => f16(f32(x) * 2))",
    [halves := u.astype(np.float16)],
    halves + halves,
)
case(
    "math",
    "def main(xs: n.f32) = xs |> map(fun x => exp(x) + log(x + 1) + pow(x, 1.5) + tanh(x) + floor(4 * x) + abs(-x))",
    [u],
    f32(np.exp(u) + np.log(u + 1) + u**1.5 + np.tanh(u) + np.floor(4 * u) + u),
)
