#include "rewrite/finish/finish.hpp"

#include "core/support.hpp"
#include "interpreter/interpreter.hpp"
#include "support/catch.hpp"
#include "support/source.hpp"
#include "syntax/printer.hpp"
#include "types/requirements.hpp"

namespace rise {
namespace {

using enum Primitive;

int countOf(Primitive primitive, const Term& term) {
  int count = term.is(TermKind::Primitive) && term.primitive() == primitive ? 1 : 0;
  for (const Term& child : term.children()) count += countOf(primitive, child);
  return count;
}

/// On inputs of small whole numbers, whose sums are exact in any order, with every size variable at `size`.
std::vector<std::vector<std::byte>> resultsOf(const Program& program, std::int64_t size) {
  SizeValues sizes;
  for (const Symbol& variable : program.sizes) sizes[variable] = size;
  std::vector<Tensor> inputs;
  for (const Parameter& parameter : program.parameters) {
    const Leaf leaf = leavesOf(parameter.type).front();
    Tensor& input = inputs.emplace_back(
        Tensor::zeros(leaf.type, mapped(leaf.shape, [&](const Size& length) { return evaluate(length, sizes); })));
    for (std::size_t at = 0; at < input.count(); ++at) {
      input.set(at, Scalar::ofInteger(leaf.type, static_cast<std::int64_t>((at * at + 3 * inputs.size()) % 7)));
    }
  }
  return mapped(interpret(program, sizes, inputs), [](const Tensor& result) { return result.bytes; });
}

struct Example {
  std::string source;
  std::map<Primitive, int> counts;
  std::vector<std::int64_t> sizes = {0, 1, 5};
};

/// Lowering has these primitives so often, keeps the meaning and the requirements, and changes nothing the second time.
void checkAll(const std::vector<Example>& examples, const Target& target = {}) {
  for (const Example& example : examples) {
    INFO(example.source);
    const Program source = programOf(example.source);
    const Program lowered = finish(source, target);
    const std::string text = print(lowered);
    INFO(text);
    for (const auto& [primitive, count] : example.counts) {
      INFO(infoOf(primitive).name);
      CHECK(countOf(primitive, lowered.body) == count);
    }
    CHECK(!lowered.body.contains(Reduce));
    CHECK(!lowered.body.contains(Scan));
    CHECK(requirementsOf(lowered.body, source.facts()).empty());
    for (const std::int64_t size : example.sizes) CHECK(resultsOf(lowered, size) == resultsOf(source, size));
    CHECK(finish(lowered, target).body == lowered.body);
    const Program reread = finish(programOf(text), target);
    for (const PrimitiveInfo& info : primitives()) {
      if (info.level != Level::Low) continue;
      INFO(info.name << " in\n" << print(reread));
      CHECK(countOf(info.primitive, reread.body) == countOf(info.primitive, lowered.body));
    }
  }
}

const std::string vector = "def main(xs: n.i32) = ";
const std::string padded = "def main(xs: (n+4).i32) = ";
const std::string matrix = "def main(a: n.m.i32) = ";
const std::string floats = "def main(xs: n.f32) = ";

TEST_CASE("The outermost map of each kernel becomes parallel", "[finish][kernels]") {
  checkAll({
      {vector + "xs |> map(neg) |> map(add(1))", {{MapPar, 1}, {Map, 1}, {ToGlobal, 0}}},
      {matrix + "a |> map2D(neg) |> transpose |> map(reverse) |> join", {{MapPar, 1}, {MapSeq, 1}, {Map, 1}}},
      {matrix + "transpose(a)", {{MapPar, 1}, {MapSeq, 0}}},
      {vector + "(xs, generate(n, fun i => i * i), sum(xs))", {{MapPar, 2}, {ReduceSeq, 1}}},
      {vector + "concat(map(neg, xs), xs)", {{MapPar, 2}, {ToGlobal, 0}}},
      {vector + "xs |> mapSeq(neg) |> reverse", {{MapPar, 0}, {MapSeq, 1}}},
      {matrix + "a |> map(mapGlobal(0, neg))", {{MapPar, 0}, {MapSeq, 1}, {MapGlobal, 1}}},
      {vector + "xs |> iterate(n, map(add(1)))", {{MapPar, 2}}},
      {vector + "[1, 2] |> iterate(n, map(add(1)))", {{MapPar, 0}, {MapSeq, 1}}},
      {vector + "if n > 3 then map(neg, xs) else map(add(1), xs)", {{MapPar, 2}}},
      {padded + "xs |> rotateValues(3, neg) |> map(sum)", {{MapPar, 0}, {MapSeq, 1}, {ToGlobal, 0}}},
  });
}

TEST_CASE("A computed array is stored if it is read more than once", "[finish][stores]") {
  checkAll({
      {vector + "let ys = map(neg, xs) in zip(ys, reverse(ys))", {{ToGlobal, 1}, {MapPar, 2}}},
      {vector + "let ys = map(neg, xs) in xs |> map(fun x => dot(ys, replicate(n, x)))", {{ToGlobal, 1}}},
      {padded + "xs |> map(neg) |> padClamp(1, 1) |> slide(3, 1) |> map(sum)", {{ToGlobal, 1}}},
      {vector + "xs |> map(neg) |> replicate(3)", {{ToGlobal, 1}}},
      {padded + "xs |> map(neg) |> gather([0, 1, 1])", {{ToGlobal, 1}}},
      {vector + "let (a, b) = xs |> map(fun x => (x + 1, x * x)) |> unzip in dot(a, b)", {{ToGlobal, 1}}},
      {"def main(a: (n+3).(m+3).i32) = a |> map2D(neg) |> slide2D(3, 1) |> map2D(join >> sum)",
       {{ToGlobal, 1}, {ToPrivate, 0}}},
      {matrix + "a |> map(map(neg) >> fun r => dot(r, r))", {{ToGlobal, 0}, {ToPrivate, 1}}},
      {matrix + "a |> map2D(neg) |> map(fun r => dot(r, r))", {{ToGlobal, 0}, {ToPrivate, 1}}},
      {matrix + "a |> map(fun r => map(add(sum(r)), r)) |> transpose |> map(sum)", {{ToGlobal, 1}}},
      {"def main(a: n.32.i32) = a |> mapWorkGroup(0, map(neg) >> slide(2, 1) >> mapLocal(0, sum))",
       {{ToLocal, 1}, {MapLocal, 2}}},
      {"def main(a: n.(m+2).i32) = a |> mapWorkGroup(0, map(neg) >> slide(2, 1) >> mapLocal(0, sum))",
       {{ToLocal, 0}, {ToGlobal, 1}, {MapLocal, 2}}},
  });
}

TEST_CASE("Views, streams and arrays that are read once are not stored", "[finish][stores]") {
  const std::map<Primitive, int> none = {{ToGlobal, 0}, {ToPrivate, 0}};
  checkAll({
      {matrix + "let t = a |> map(reverse) |> transpose in zip(t, t)", none},
      {vector + "let is = iota(n) in let zs = replicate(n, 1) in (zip(is, is), zip(zs, zs))", none},
      {vector + "let ys = generate(n, fun i => if i > 0 then xs[i - 1] else 0) in dot(ys, ys)", none},
      {"def main(xs: (2*n+2).i32) = xs |> map(neg) |> slide(2, 2) |> map(sum)", none},
      {padded + "let ys = map(neg, xs) in sum(take(3, ys)) + sum(drop(3, ys))", none},
      {"def main(a: n.3.i32) = a |> map2D(neg) |> map(fun p => p[0] + p[1] * p[2])", none},
      {matrix + "a |> map2D(neg) |> transpose |> map(sum)", none},
      {padded + "let s = xs |> rotateValues(2, neg) |> map(sum) in zip(take(n+2, s), drop(1, s)) |> mapSeq(fst)", none},
      {vector + "let ys = xs |> mapPar(neg) in dot(ys, ys)", none},
  });
}

TEST_CASE("Stages that each use the last one twice stay linear", "[finish][scale]") {
  checkAll({
      {vector + "xs |> iterate(30, fun ys => padCst(0, 1, 0, zip(ys, reverse(ys)) |> map(fun (a, b) => a - 3 * b)))",
       {{ToGlobal, 29}}},
      {padded + "xs |> iterate(30, fun ys => concat(drop(1, ys), padCst(0, 1, 0, take(1, ys))))", {{ToGlobal, 2}}},
      {"def main(xs: (4096*n).i32) = xs |> iterate(12, split(2) >> map(fun p => p[0] + p[1]))", {{ToGlobal, 1}}, {1}},
  });
}

TEST_CASE("Invariants leave their loops, and no check is added", "[finish][hoisting]") {
  const auto isOutside = [](const std::string& source) {
    Term body = finish(programOf(source), {}).body;
    while (body.is(TermKind::Let)) body = Term(body.body());
    return body.contains(MapPar) && !body.contains(ReduceSeq);
  };
  CHECK(isOutside(vector + "xs |> map(fun x => x - sum(xs))"));
  CHECK(isOutside(matrix + "a |> map2D(fun x => let all = join(a) in if x > 0 then dot(all, all) else 0)"));
  CHECK(!isOutside(vector + "xs |> map(fun x => if x > 9 then sum(map(fun i => xs[i], xs)) else 0)"));

  const std::string failing = "sum(generate(20, fun i => xs[i]))";
  checkAll({
      {vector + "xs |> map(fun x => dot(map(neg, xs), replicate(n, x)))", {{ToGlobal, 1}, {MapPar, 2}}},
      {vector + "xs |> map(fun x => x + " + failing + ")", {}, {0, 20}},
      {vector + "xs |> map(fun x => if x > 9 then " + failing + " else 0)", {}},
      {vector + "xs |> map(fun x => if n >= 20 then x + sum(take(20, xs)) else x)", {}, {0, 5, 20}},
      {matrix + "a |> mapPar(fun r => r |> reduceSeq(fun s x => map(add(x), s), toGlobal(replicate(2, 0))))",
       {{MapPar, 1}}},
  });
}

TEST_CASE("A choice between costly arrays keeps its kernels parallel", "[finish][branches]") {
  checkAll({
      {"def main(k: i32, xs: n.i32) = if k > 0 then map(add(sum(xs)), xs) else xs", {{ToGlobal, 1}, {MapPar, 2}}},
      {"def main(k: i32, xs: n.i32) = if k > 9 then generate(n, fun i => xs[i + 1] + 1) else xs", {{ToGlobal, 1}}},
      {"def main(k: i32, xs: n.i32) = if k > 9 then scatter(xs, xs, xs) else map(neg, xs)", {{MapPar, 0}}},
  });
}

TEST_CASE("Long float folds go block by block, unless floats are strict", "[finish][floats]") {
  const std::vector<std::int64_t> sizes = {0, 1, 256, 700};
  checkAll({
      {floats + "xs |> map(neg) |> reduce(add, 9)", {{Reduce1, 2}, {ToGlobal, 2}}, {0, 1, 256, 700, 66000}},
      {floats + "xs |> scan(add, 9)", {{Reduce1, 2}}, {0, 1, 256, 700, 66000}},
      {"def main(a: 2.n.f32) = a |> map(map(neg) >> sum)", {{Reduce1, 1}, {ToGlobal, 0}, {ToPrivate, 0}}, sizes},
      {"def main(xs: 1000.f32) = sum(xs)", {{Reduce1, 0}}, {0}},
      {floats + "maximum(xs)", {{Reduce1, 0}}, sizes},
      {vector + "sum(xs)", {{Reduce1, 0}}, sizes},
  });
  checkAll({{floats + "(sum(xs), scan(add, 0, xs))", {{Reduce1, 0}, {ReduceSeq, 1}, {ScanSeq, 1}}, sizes}},
           {.floatMode = FloatMode::Strict});

  // One at a time, an f16 sum of ones stops at 2048.
  const Program ones =
      finish(programOf("def main = let xs = replicate(8192, 1.0f16) in (sum(xs), scan(add, 0, xs))"), {});
  const auto results = interpret(ones, {}, {}, FloatMode::Strict);
  CHECK(results[0].at(0).real() == 8192);
  CHECK(results[1].at(8191).real() == Approx(8192).margin(32));
}

}  // namespace
}  // namespace rise
