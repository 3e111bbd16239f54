"""A wrong program, strategy or input gets a message that names the place and the cause, and nothing is lost."""

from data import floats, i32, ints
from harness import Case

CASES = []


def case(name, source, inputs, *patterns, **options):
    CASES.append(Case("errors/" + name, source, inputs, error=patterns, **options))


def line(number):
    return rf"main\.rise:{number}:\d+: error"


xs = floats(10)

case(
    "unclosed",
    "def main(xs: n.f32) =\n  xs |> map(fun x => (x + 1)\ndef other = 1",
    [xs],
    r"main\.rise:[23]:\d+: error",
    r"\)",
)
case("misspelt", "def main(values: n.f32) =\n  valeus |> map(neg)", [xs], line(2), "valeus", "values")
case("size-for-function", "def main(xs: n.f32) =\n  xs |> map(4)", [xs], line(2), "function")
case("zip-lengths", "def main(a: 3.f32, b: 4.f32) =\n  zip(a, b) |> map(fst)", [floats(3), floats(4)], line(2))
case("mixed-types", "def main(x: f32, k: i32) =\n  x + k", ["1", "2"], line(2), "f32", "i32")
case("add-arrays", "def main(a: n.f32) =\n  a + a", [xs], line(2))
case("wrong-annotation", "def main(xs: n.f32): (n+1).f32 = xs", [xs], line(1))
case("literal-too-big", "def main(x: u8) =\n  x + 300", ["1"], line(2), "300", "u8")
case("recursion", "def main(x: f32) = main(x)", ["1"], line(1), "main")
case("no-entry", "def other(x: f32) = x", ["1"], "main", "other")
case("import-cycle", 'import "b.rise"\ndef main(x: f32) = x', ["1"], r"b\.rise", files={"b.rise": 'import "main.rise"'})
case("deep-nesting", "def main(x: f32) = " + "(" * 200000 + "x" + ")" * 200000, ["1"], "(?i)deep|nest|limit")
case("constant-index", "def main(p: 3.f32) =\n  p[3]", [floats(3)], line(2))
case(
    "run-time-index",
    "def main(is: m.i32, xs: n.f32) =\n  is |> map(fun i => xs[i])",
    [i32([0, 12]), xs],
    line(2),
    "12",
    "10",
)
case("negative-gather", "def main(is: m.i32, xs: n.f32) =\n  gather(is, xs)", [i32([0, -1]), xs], line(2), "-1")
case("split-remainder", "def main(xs: n.f32) =\n  xs |> split(4)", [xs], line(2), "10")
case("window-too-wide", "def main(xs: n.f32) =\n  xs |> slide(16, 1)", [xs], line(2), "10")
case("input-too-small", "def main(image: (h+4).f32): h.f32 = drop(4, image)", [floats(3)], "image", "3")
case("inputs-disagree", "def main(left: n.f32, right: n.f32) = dot(left, right)", [xs, floats(11)], "right", "10", "11")
case("input-rank", "def main(image: h.w.f32) = image", [xs], "image", "10")
case("out-of-memory", "def main(k: nat) = iota(k)", ["4000000000000000000"], "(?i)memory|large|limit")
case(
    "nested-same-dimension",
    "def main(a: n.m.k.i32) =\n  a |> mapWorkGroup(0, mapLocal(0, mapLocal(0, neg)))",
    [ints(2, 4, 4)],
    line(2),
    "mapLocal",
    strategy="id",
)
case(
    "local-without-group",
    "def main(xs: n.f32) =\n  xs |> mapLocal(0, neg)",
    [xs],
    line(2),
    "mapWorkGroup",
    strategy="id",
)
case(
    "strategy-does-not-apply", "def main(xs: n.f32) = xs |> map(neg)", [xs], "mapFusion", strategy="topDown(mapFusion)"
)
case(
    "strategy-misspelt",
    "def main(xs: n.f32) = xs |> map(neg)",
    [xs],
    "mapFuson",
    "mapFusion",
    strategy="topDown(mapFuson)",
)
case(
    "strategy-never-ends",
    "def main(xs: n.f32) = xs |> map(fun x => x + 1)\nrule swap: ?a + ?b ~> ?b + ?a",
    [xs],
    "swap",
    "(?i)limit|steps|cycle",
    strategy="normalize(swap)",
)
case(
    "no-window-to-buffer",
    "def main(xs: n.f32) = xs |> map(neg)",
    [xs],
    "circularBuffering",
    strategy="circularBuffering",
)
case(
    "ill-typed-rule",
    "def main(xs: n.f32) = xs |> map(neg)\nrule bad: map(?f) ~> map(?f) >> split(2)",
    [xs],
    line(2),
    strategy="topDown(bad)",
)
