"""Programs that say how to compute. Run these with --oclgrind too: a missing barrier often gives the right numbers."""

from data import i32, ints, windows
from harness import Case

CASES = []


def case(name, *arguments, **options):
    CASES.append(Case("lowlevel/" + name, *arguments, strategy="id", **options))


xs, a, cube = ints(160), ints(7, 13), ints(2, 3, 5)

case("map-global", "def main(a: n.m.i32) = a |> mapGlobal(1, mapGlobal(0, add(1)))", [a], a + 1)
case(
    "local-reverse",
    """
def main(a: n.m.i32) =
  withLocalSize(4, 1, 1, a |> mapWorkGroup(0, mapLocal(0, add(1)) >> toLocal >> reverse >> mapLocal(0, id)))""",
    [a],
    a[:, ::-1] + 1,
)
for width, height in [(4, 2), (8, 4)]:
    case(
        f"barrier-in-uneven-loop-{width}x{height}",
        f"""
def main(a: n.m.k.i32) =
  withLocalSize({width}, {height}, 1,
    a |> mapWorkGroup(0, mapLocal(1, mapLocal(0, add(1)) >> toLocal >> slide(2, 1) >> mapLocal(0, reduceSeq(add, 0)))))""",
        [cube],
        i32(windows(cube + 1, 2, axis=2).sum(3)),
    )
case(
    "buffer-refilled-in-loop",
    """
def main(a: n.m.k.i32) =
  withLocalSize(8, 1, 1, a |> mapWorkGroup(0, mapSeq(mapLocal(0, mul(2)) >> toLocal >> reverse >> mapLocal(0, id))))""",
    [cube],
    2 * cube[:, :, ::-1],
)
case(
    "global-between-work-items",
    """
def main(a: n.m.i32) =
  withLocalSize(4, 1, 1, a |> mapWorkGroup(0, mapLocal(0, mul(2)) >> toGlobal >> reverse >> mapLocal(0, id)))""",
    [a],
    2 * a[:, ::-1],
)
case(
    "private-per-work-item",
    """
def main(a: n.m.i32) =
  withLocalSize(8, 1, 1, a |> mapWorkGroup(0, mapLocal(0, mul(2)) >> toPrivate >> mapLocal(0, add(1))))""",
    [a],
    2 * a + 1,
)
case(
    "local-under-map-global",
    """
def main(a: n.m.i32) = withLocalSize(2, 1, 1, a |> mapGlobal(0, mapSeq(add(1)) >> toLocal >> reduceSeq(add, 0)))""",
    [a],
    i32((a + 1).sum(1)),
)
case(
    "one-writer-per-group",
    "def main(a: n.m.i32) = withLocalSize(4, 1, 1, a |> mapWorkGroup(0, mapSeq(add(1))))",
    [a],
    a + 1,
)
case(
    "two-kernels",
    "def main(xs: n.i32) = xs |> mapGlobal(0, mul(3)) |> toGlobal |> reverse |> mapGlobal(0, add(1))",
    [xs],
    3 * xs[::-1] + 1,
)
case(
    "large-temporary",
    "def main(k: nat) = replicate(k, 1) |> mapSeq(add(1)) |> toGlobal |> reduceSeq(add, 0)",
    ["16777216"],
    i32(2**25),
    large=True,
)
for lanes in (4, 5, 32):
    case(
        f"vectors-of-{lanes}",
        f"""
def main(xs: n.i32) = xs |> asVector({lanes}) |> mapPar(fun v => v * v + vectorFromScalar({lanes}, 1)) |> asScalar""",
        [xs],
        xs * xs + 1,
    )
case(
    "unaligned-vectors",
    "def main(xs: n.i32) = xs |> drop(1) |> take(152) |> asVector(8) |> mapPar(neg) |> asScalar",
    [xs],
    -xs[1:153],
)
case(
    "strided-vectors",
    "def main(a: n.m.i32) = a |> take(4) |> transpose |> mapPar(asVector(4) >> mapSeq(neg) >> asScalar)",
    [a],
    -a[:4].T,
)
case(
    "ring-chain",
    """
def total(w) = w |> reduceSeq(add, 0)
def main(xs: n.i32) =
  xs |> slide(4, 1) |> circularBuffer(private, 3, total) |> circularBuffer(private, 2, total) |> iterateStream(total)""",
    [xs],
    i32(windows(windows(windows(xs, 4).sum(1), 3).sum(1), 2).sum(1)),
)
case(
    "ring-of-lines",
    """
def main(a: n.m.i32) =
  a |> circularBuffer(global, 3, slide(3, 1) >> mapSeq(reduceSeq(add, 0)))
    |> iterateStream(transpose >> mapSeq(reduceSeq(add, 0)))""",
    [a],
    i32(windows(a, (3, 3)).sum((2, 3))),
)
case(
    "rotating-registers",
    "def main(a: n.m.i32) = a |> mapGlobal(0, rotateValues(3, mul(2)) >> iterateStream(fun w => w[0] - w[2]))",
    [a],
    2 * (a[:, :-2] - a[:, 2:]),
)
