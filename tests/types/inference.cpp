#include "support/catch.hpp"
#include "support/folder.hpp"
#include "support/source.hpp"
#include "syntax/printer.hpp"

using namespace rise;

TEST_CASE("An entry's result has the type that follows from its parameters'", "[types][inference]") {
  const auto [text, type] = GENERATE(table<std::string, std::string>({
      {"def main = (1, 2.5, 1 + 2.5, 200u8, 1 < 2, pi)", "(i32, f32, f32, u8, bool, f32)"},
      {"def twice(x) = 2 * x def main(a: i8, b: f64) = (twice(a), twice(b), twice(1))", "(i8, f64, i32)"},
      {"def main(a: u8) = let twice = fun x => x + x in (twice(a), twice(1.5))", "(u8, f32)"},
      {"def main(xs: n.f32) = let i = 0 in (i, xs[i])", "(i32, f32)"},
      {"def main(a: n.m.i32, k: nat) = a |> map(take(k))", "n.k.i32"},
      {"def first(k, xs) = take(k, xs) def main(xs: n.f32) = first(2, xs)", "2.f32"},
      {"def width = 4 def main(xs: n.width.f32) = xs", "n.4.f32"},
      {"def main(w: 3.f32, image: h.w.f32): h.w.f32 = image |> map2D(mul(w[0]))", "h.w.f32"},
      {"def main(xs: (2*n).f32) = let half = n in xs |> split(2) |> take(half)", "n.2.f32"},
      {"def inner(xs: (n+2).t) = iota(n) def main(xs: 9.f32) = inner(xs)", "7.i64"},
      {"def rows(k: nat, xs: (k*m).t) = iota(m) def main(xs: 12.f32) = rows(3, xs)", "4.i64"},
      {"def after(f: n.t -> m.t, xs: n.t) = iota(m) def main(xs: 9.f32) = after(drop(1), xs)", "8.i64"},
      {"def main(xs: 1.i32) = xs |> iterate(40, padClamp(1, 1))", "81.i32"},
      {"def stage(level, xs) = split(shl(1, level), xs) def main(xs: 32.f32) = stage(3, xs)", "4.8.f32"},
      {"def twice(f, x) = f(f(x)) def main(xs: 9.i32) = xs |> twice(drop(2))", "5.i32"},
      {"def columns(xs) = unzip(xs) def main(a: n.i8) = columns(zip3(a, a, a))", "(n.i8, n.i8, n.i8)"},
      {"def main(c: bool, x: f32) = let (f, g) = (if c then sin else cos, neg) in g(f(x))", "f32"},
      {"def main(xs: n.f32) = if n % 4 == 0 then xs |> split(4) |> join else xs", "n.f32"},
      {"def main(xs: 8.f32) = xs |> asVector(4) |> map(fun v => 2 * v + 1 > v) |> asScalar", "8.bool"},
      {"def main(xs: 8.f32) = [xs |> asVector(4) |> reduceSeq(add, 0)] |> asScalar", "4.f32"},
      {"def main(xs: 8.f32) = xs |> asVector(4) |> map(fun v => mapLanes(fun (a, b) => (i8(a), b), (v, v)) |> fst)"
       "|> asScalar",
       "8.i8"},
      {"def main(a: 5.6.7.f32) = slide3D(3, 1, a)", "3.4.5.3.3.3.f32"},
      {"def sum(xs) = 1.5 def main(xs: n.i32) = (sum(xs), dot(xs, xs))", "(f32, i32)"},
  }));
  CHECK(toString(programOf(text).body.type()) == type);
}

TEST_CASE("A wrong program is refused at its place, in the user's names", "[types][inference][errors]") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"def main(values: n.f32) =\n  valeus", "2:3: error: unknown name 'valeus'"},
      {"def main(values: n.f32) = valeus", "did you mean 'values'?"},
      {"def main(xs: n.f32) = xs |> map(4)", "1:33: error: 'map' expects a function"},
      {"def main(x: f32, k: i32) = x + k", "1:32: error: '+' expects f32, but this is i32"},
      {"def main(a: n.f32) = a + a", "expects a number, but this is an array of f32"},
      {"def main(xs: n.i32) = xs |> map(fun x => x * 0.5)", "1:46: error: '*' expects i32, but this is a float"},
      {"def main(xs: n.f32) = sum(xs, 1)", "'sum' takes 1 argument, but gets 2"},
      {"def main(xs: n.f32) = xs |> map(add)", "a function where data is needed"},
      {"def main(a: 3.f32, b: 4.f32) =\n  zip(a, b)", "2:3: error: zip needs equal sizes in 3.f32 and 4.f32"},
      {"def main(a: 3.f32, b: 4.f32) =\n  dot(a, b)", "main.rise:2:3: error: zip in 'dot' needs equal sizes"},
      {"def main(xs: n.f32): (n+1).f32 = xs", "main.rise:1:"},
      {"def main(xs: 10.f32) = split(4, xs)", "split(4) needs a length that 4 divides (it is 10)"},
      {"def main(xs: n.f32) = split(0, xs)", "split(0) needs k >= 1"},
      {"def main(xs: n.f32) = padClamp(-1, 0, xs)", "sizes that are not negative"},
      {"def main = [[1, 2], [3]]", "the elements of this array need equal sizes"},
      {"def f(xs: (n+4).t) = n def main(xs: 3.f32) = f(xs)", "1:46: error"},
      {"def f(xs: (n*m).t) = n def main(xs: 6.f32) = f(xs)", "cannot be found from 6.f32"},
      {"def main(xs: n.f32, k: i64) = take(k, xs)", "1:36: error: a size is needed here"},
      {"def main(x: i32) = require(x > 0, x)", "must compare sizes"},
      {"def main(x: u8) = x + 300", "1:23: error: 300 does not fit in u8"},
      {"def bump(x) = x + 300 def main(x: u8) = bump(x)", "300 does not fit in u8"},
      {"def main = 3000000000", "does not fit in i32"},
      {"def main(p: 3.f32) =\n  p[3]", "main.rise:2:3: error"},
      {"def main(xs: n.f32) = xs[n]", "main.rise:1:23: error"},
      {"def main(x: f32) = main(x)", "'main' cannot use itself"},
      {"def main(x: f32) = f(x) def f(x) = x", "'f' is defined further down"},
      {"def f = 1 def f = 2", "'f' is declared twice"},
      {"def main(x: f32, x: f32) = x", "'x' is bound twice"},
      {"def f(x) = x(x)", "error"},
      {"def other(x: f32) = x", "the file defines other"},
      {"def main(x) = x", "needs a name and a type"},
      {"def main(xs: n.t) = xs", "type variable 't'"},
      {"def main(xs: n.float) = xs", "unknown type 'float'"},
      {"def main(xs: n.(f32, f32)) = xs", "only scalars and arrays of them"},
      {"def main(xs: n.f32) = asVector(4, xs)", "asScalar"},
      {"def main = ?x", "only a rule"},
  }));
  const std::string error = errorOf([source = text] { programOf(source); });
  CHECK(error != "no error");
  CHECK_THAT(error, ContainsSubstring(message));
}

TEST_CASE("An index that may never be reached is left to the running program", "[types][inference]") {
  CHECK_NOTHROW(programOf("def main(c: bool, p: 3.f32) = if c then p[3] else 0"));
  CHECK_NOTHROW(programOf("def main(xs: n.f32) = xs |> map(fun x => xs[n])"));
}

TEST_CASE("Expansion keeps sharing, and moves no work into a loop", "[types][expansion]") {
  const auto [text, body] = GENERATE(table<std::string, std::string>({
      {"def twice(y) = y + y def main(x: f32) = twice(exp(x))", "let y = exp(x) in\ny + y"},
      {"def main(x: f32) = id(exp(x))", "exp(x)"},
      {"def main(x: f32) = let gray = exp(x) in gray", "let gray = exp(x) in\ngray"},
      {"def main(xs: n.f32, k: f32) = xs |> map(add(exp(k)))", "let value = exp(k) in\nxs |> map(fun x => value + x)"},
      {"def main(a: n.m.f32) = a |> mapPar(reduceSeq(add, toPrivate(0)))",
       "a |> mapPar(fun row => row |> reduceSeq(add, toPrivate(0.0)))"},
      {"def main(p: i32, q: i32) = (fun y => (fun x => fun y => x - y)(y))(p)(q)", "p - q"},
      {"def main(xs: n.f32, k: nat) = xs |> iterate(1000, reverse)", "xs |> iterate(1000, reverse)"},
      {"def main(xs: n.f32) = xs |> iterate(99, split(2) >> join >> split(3) >> join)",
       "xs |> iterate(99, split(2) >> join >> split(3) >> join)"},
  }));
  CHECK(toString(programOf(text).body) == body);
}

TEST_CASE("Terms grow with the source, and a program that would not is refused", "[types][expansion][limits]") {
  const std::string stages =
      "def grow(xs) = zip(xs, reverse(xs)) |> map(fst) |> padClamp(1, 0)\n"
      "def main(xs: n.i32) = xs |> iterate(100, grow)";
  CHECK(programOf(stages).body.nodeCount() < 5000);
  CHECK(programOf("def main(xs: n.f32) = xs" + repeated(" |> drop(1)", 500)).requirements.size() == 1);
  CHECK(toString(programOf("def main = [" + repeated("1, ", 100000) + "2.5]").body.type()) == "100001.f32");

  const auto doubling = [](const std::string& first) {
    std::string text = "def f0(x) = " + first;
    for (int level = 0; level < 40; ++level) {
      const std::string previous = "f" + std::to_string(level);
      text += " def f" + std::to_string(level + 1) + "(x) = " + previous + "(" + previous + "(x))";
    }
    return errorOf([&] { programOf(text + " def main(x: f32) = f40(x)"); });
  };
  CHECK_THAT(doubling("x"), ContainsSubstring("limit of 1000000 steps"));
  CHECK_THAT(doubling("(x, x)"), ContainsSubstring("limit of 10000 parts"));
}

TEST_CASE("Each definition is described with its sizes and requirements", "[types][check]") {
  const auto summaries = moduleOf(R"(
    def blur(row: (n+2).f32): n.f32 = row |> slide(3, 1) |> map(sum)
    def pairs(a, b) = zip(a, b)
    def chunks(k, xs) = split(k, xs)
    def each(f, xs: n.e) = map(f, xs)
    def flip = map(reverse))")
                             .check();
  REQUIRE(summaries.size() == 5);
  CHECK(summaries[0].signature == "blur(row: (n+2).f32): n.f32");
  CHECK(summaries[0].requirements == std::vector<std::string>{"n >= 1"});
  CHECK(summaries[1].signature == "pairs(a: n.t, b: n.s): n.(t, s)");
  CHECK(summaries[2].signature == "chunks(k: nat, xs: n.t): (n/k).k.t");
  CHECK(summaries[2].requirements == std::vector<std::string>{"k >= 1", "n % k == 0"});
  CHECK(summaries[3].signature == "each(f: e -> t, xs: n.e): n.t");
  CHECK(summaries[4].signature == "flip: n.m.t -> n.m.t");
  CHECK(moduleOf("def twice(x) = x + x").check()[0].signature == "twice(x: t): t where t is a number");
  CHECK(moduleOf("def shrink(k, xs) = iterate(k, drop(1), xs)").check()[0].signature == "shrink(k: nat, xs: n.t): m.t");
  CHECK_NOTHROW(moduleOf("def halves(level, xs) = split(shl(1, level), xs)").check());
  CHECK_THROWS_AS(moduleOf("def unused(xs: n.i64) = take(xs[0], xs)").check(), Diagnostic);
  CHECK_THROWS_AS(moduleOf("def unused(xs: 3.t) = take(4, xs)").check(), Diagnostic);
}

TEST_CASE("Imports are relative, transitive and read once", "[types][import]") {
  const Folder folder;
  std::filesystem::create_directory(folder.path() / "lib");
  folder.write("lib/base.rise", "def double(x) = 2 * x def sum(xs) = 7i8 def main = 0 strategy s = id");
  folder.write("lib/left.rise", "import \"base.rise\" def triple(x) = double(x) + x");
  folder.write("right.rise", "import \"lib/../lib/base.rise\"");
  folder.write("plain.rise", "def one = 1");
  const Module module = Module::load(folder.write("main.rise", R"(
    import "lib/left.rise" import "right.rise" import "plain.rise"
    def main(x: f32) = (triple(double(x)), sum([x])))"));
  CHECK(toString(module.entry("main").body.type()) == "(f32, i8)");
  CHECK(module.rewrites().size() == 1);

  folder.write("override.rise", "import \"lib/base.rise\" def double(x) = true");
  const auto late = folder.write("late.rise", R"(
    def sum(x) = 1u8 import "override.rise" import "right.rise" def main = (sum(0), double(0)))");
  CHECK(toString(Module::load(late).entry("main").body.type()) == "(u8, bool)");

  const auto errorIn = [&](const std::string& text) {
    return errorOf([&] { Module::load(folder.write("a.rise", text)); });
  };
  folder.write("b.rise", "import \"a.rise\"");
  CHECK_THAT(errorIn("import \"b.rise\""), ContainsSubstring("b.rise:1:8: error: these files import each other"));
  CHECK_THAT(errorIn("import \"none.rise\""), ContainsSubstring("a.rise:1:8: error: cannot read"));
  CHECK_THAT(errorIn("import \"lib\""), ContainsSubstring("it is a folder"));
}

TEST_CASE("Describing a definition does not expand the earlier ones again", "[types][check][limits]") {
  // Expanded, the last would be 2^40 stages.
  std::string text = "def f0(xs: (n+1).t) = drop(1, xs)";
  for (int level = 0; level < 40; ++level) {
    const std::string previous = "f" + std::to_string(level);
    text += " def f" + std::to_string(level + 1) + "(xs) = " + previous + "(" + previous + "(xs))";
  }
  const DefinitionSummary last = moduleOf(text).check().back();
  CHECK(last.signature == "f40(xs: n.t): (n-1099511627776).t");
  CHECK(last.requirements == std::vector<std::string>{"n >= 1099511627776"});
  CHECK_THAT(errorOf([] { moduleOf("def f(xs) = take(4, xs)\ndef g(xs: 3.t) = f(xs)").check(); }),
             ContainsSubstring("2:18: error: this function requires n >= 4"));
}
