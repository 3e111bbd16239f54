"""Rewrites keep a program's meaning at every size, and leave a program that can be read back."""

import numpy as np
from cases_workloads import blur, harris, jacobi2d, source, unsharp
from data import f32, floats, i32, ints, wide, windows
from harness import Case

CASES = []
RING = "circularBuffer|rotateValues"


def case(name, *arguments, **options):
    CASES.append(Case("strategies/" + name, *arguments, **options))


xs = ints(37)
TWO_MAPS = "def main(xs: n.i32) = xs |> map(add(1)) |> map(mul(3))"

for spelling, program in [
    ("piped", TWO_MAPS),
    ("nested", "def main(xs: n.i32) = map(mul(3), map(add(1), xs))"),
    ("composed", "def main(xs: n.i32) = (map(add(1)) >> map(mul(3)))(xs)"),
]:
    case(
        f"own-rule-{spelling}",
        program + "\nrule fuse: map(?f) >> map(?g) ~> map(?f >> ?g)",
        [xs],
        3 * (xs + 1),
        strategy="topDown(fuse)",
    )
case(
    "own-rule-is-applied",
    "def main(xs: n.i32) = xs |> map(fun x => x + x)\nrule twice: ?x + ?x ~> 2 * ?x",
    [xs],
    2 * xs,
    strategy="twice @ everywhere",
    rewritten=r"2(i32)? \* |mul\(2",
)
case(
    "own-strategy",
    TWO_MAPS + "\nstrategy chunks(k: nat) = normalize(mapFusion) ; splitJoin(k) @ outermost(isMap)",
    [xs],
    3 * (xs + 1),
    strategy="fail <+ chunks(8)",
    rewritten=r"split\(8",
)
case("fission", "def main(xs: n.i32) = xs |> map(add(1) >> mul(3))", [xs], 3 * (xs + 1), strategy="topDown(mapFission)")
case(
    "fused-reduce-keeps-order",
    "def main(xs: n.i32) = xs |> map(fun x => x * x) |> reduce(add, 5)",
    [big := ints(20011)],
    i32((big * big).sum() + 5),
    strategy="topDown(fuseReduceMap) ; auto",
    large=True,
)
case(
    "named-place",
    "def main(xs: n.i32) = let bumped = xs |> map(add(1)) in bumped |> reverse |> map(mul(3))",
    [xs],
    3 * (xs + 1)[::-1],
    strategy='splitJoin(5) @ named("bumped")',
    rewritten=r"split\(5",
)
for n in (1, 3, 7, 12):
    case(
        f"tail-of-tail-{n}",
        "def main(xs: n.i32) = xs |> map(add(1))",
        [xs[:n]],
        xs[:n] + 1,
        strategy="splitJoin(3) @ outermost(isMap) ; splitJoin(4) @ innermost(isMap)",
    )
case(
    "tail-fails-no-check",
    "def main(is: m.i32, t: n.i32) = is |> map(fun i => t[i - 100])",
    [i32([100, 102, 101]), xs],
    xs[[0, 2, 1]],
    strategy="splitJoin(8) @ outermost(isMap)",
)
case(
    "vectorized-select",
    "def main(xs: n.i16) = xs |> map(fun x => if x < 0 then 0 else x / 2)",
    [xs.astype(np.int16)],
    (np.maximum(xs, 0) // 2).astype(np.int16),
    strategy="vectorize(4) @ innermost(isMap)",
    rewritten=r"asVector\(4",
)
for n, k, m in [(32, 8, 64), (33, 5, 7), (0, 3, 5)]:
    a, b = floats(n, k), floats(k, m)
    case(
        f"tiled-matmul-{n}x{k}x{m}",
        source("sgemm"),
        [a, b],
        f32(wide(a) @ b),
        strategy="tile(32, 32) @ outermost(mapNest(2))",
        rewritten=r"split\(32",
    )
case(
    "tile-3d",
    "def main(a: n.m.k.i32) = a |> map3D(add(1))",
    [cube := ints(5, 6, 7)],
    cube + 1,
    strategy="tile(2, 4, 3) @ outermost(mapNest(3))",
    rewritten=r"split\(4",
)

case(
    "ring-chain",
    "def main(xs: n.i32) = xs |> slide(4, 1) |> map(sum) |> slide(3, 1) |> map(sum) |> slide(2, 1) |> map(sum)",
    [xs],
    i32(windows(windows(windows(xs, 4).sum(1), 3).sum(1), 2).sum(1)),
    strategy="circularBuffering",
    rewritten=RING,
)
stage = windows(xs, 3).sum(1)
case(
    "ring-two-consumers",
    """
def main(xs: (n+5).i32): 2.n.i32 =
  let stage = xs |> slide(3, 1) |> map(sum) in
  [stage |> slide(2, 1) |> map(sum) |> drop(1) |> dropLast(1), stage |> slide(4, 1) |> map(sum)]""",
    [xs],
    i32([windows(stage, 2).sum(1)[1:-1], windows(stage, 4).sum(1)]),
    strategy="circularBuffering",
    rewritten=RING,
)
for name, reference, shape in [
    ("harris", harris, (3, 15, 21)),
    ("harris", harris, (3, 5, 5)),
    ("blur", blur, (16, 19)),
    ("unsharp", unsharp, (3, 14, 17)),
    ("jacobi2d", jacobi2d, (20, 21)),
]:
    image = floats(*shape)
    case(
        f"ring-{name}-{shape[-2]}x{shape[-1]}",
        source(name),
        [image],
        f32(reference(wide(image))),
        strategy="circularBuffering",
        rewritten=RING,
    )
