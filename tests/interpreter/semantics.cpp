#include "interpreter/interpreter.hpp"
#include "support/catch.hpp"
#include "support/source.hpp"

namespace rise {
namespace {

std::vector<Tensor> resultsOf(const std::string& expression, FloatMode floatMode = FloatMode::Default) {
  return interpret(programOf("def main = " + expression), {}, {}, floatMode);
}

/// Each result's scalars in order, with a bar between results.
std::string flatText(const std::string& expression) {
  std::string text;
  for (const Tensor& result : resultsOf(expression)) {
    if (!text.empty()) text += " |";
    for (std::size_t at = 0; at < result.count(); ++at) text += (text.empty() ? "" : " ") + toString(result.at(at));
  }
  return text;
}

void checkAll(const std::vector<std::pair<std::string, std::string>>& examples) {
  for (const auto& [expression, expected] : examples) {
    INFO(expression);
    CHECK(flatText(expression) == expected);
  }
}

std::optional<Fault> faultOf(const std::string& expression) {
  try {
    resultsOf(expression);
  } catch (const Diagnostic& diagnostic) {
    return diagnostic.fault;
  }
  return std::nullopt;
}

TEST_CASE("High-level primitives have their meaning", "[interpreter][primitives]") {
  checkAll({
      {"iota(6) |> split(3) |> transpose |> join", "0 3 1 4 2 5"},
      {"iota(7) |> slide(3, 2) |> reverse", "4 5 6 2 3 4 0 1 2"},
      {"concat(take(2, iota(5)), drop(4, iota(5)))", "0 1 4"},
      {"([1, 2] |> padClamp(2, 1), [1, 2] |> padCst(1, 2, 9))", "1 1 1 2 2 | 9 1 2 9 9"},
      {"[(1, 2, 3), (4, 5, 6)] |> unzip |> fun (a, b, c) => zip(c, a)", "3 6 | 1 4"},
      {"iota(0) |> map(fun i => [i, i]) |> transpose |> map(reduce(add, 7))", "7 7"},
      {"gather([2u8, 0u8, 2u8], [5, 6, 7])", "7 5 7"},
      {"scatter([1, 0, 1], [7, 8, 9], [1, 2, 3])", "8 9 3"},
      {"([1, 2, 3] |> reduce(add, 100), [1, 2, 3] |> scan(add, 100))", "106 | 101 103 106"},
      {"[1, 2, 3] |> scanSeq(fun a x => 10 * a + x, 4)", "41 412 4123"},
      {"[1, 2, 3] |> reduceSeq(fun a x => a |> reverse |> map(add(x)), [0, 10])", "16 6"},
      {"[(1, 5), (-1, 6), (1, 7), (3, 8)] |> reduceByIndex(3, add, 100)", "100 112 100"},
      {"let minus = fun a b => a - b in let f = minus(10) in let g = minus(20) in (f(1), g(1))", "9 | 19"},
  });
}

TEST_CASE("Low-level primitives have their meaning", "[interpreter][primitives]") {
  checkAll({
      {"withLocalSize(2, 1, 1, [[1, 2]] |> mapWorkGroup(0, mapLocal(0, neg) >> toLocal >> mapSeq(add(5))))", "4 3"},
      {"iota(4) |> asVector(2) |> mapPar(fun v => v * v + vectorFromScalar(2, 1)) |> asScalar", "1 2 5 10"},
      {"zip(asVector(2, [1, 2]), asVector(2, [5, 7])) |> map(mapLanes(fun (a, b) => (a + b, a < 2)))"
       " |> unzip |> fun (sums, flags) => (asScalar(sums), asScalar(flags))",
       "6 9 | true false"},
      {"[1, 2, 3] |> reduce1(fun a b => b)", "3"},
      {"[(0, 5), (2, 1), (0, 9)] |> updateByIndex(max, [7, 8])", "9 8"},
      {"iota(4) |> circularBuffer(private, 3, mul(2)) |> mapStream(sum) |> iterateStream(neg)", "-6 -12"},
      {"iota(3) |> rotateValues(2, add(1))", "1 2 2 3"},
  });
}

TEST_CASE("Undefined elements fail no check, and must be cut off", "[interpreter][undefined]") {
  checkAll({
      {"[101, 100] |> padEmpty(2) |> map(fun i => [5, 6][i - 100]) |> take(2)", "6 5"},
      {"[1] |> padEmpty(1) |> map(fun i => if i > 1 then [5, 6][i + 1] else 3) |> take(1)", "3"},
      {"[[1, 2]] |> padEmpty(1) |> map(gather([1]) >> sum) |> take(1)", "2"},
      {"[1] |> padEmpty(1) |> map(fun _ => 7)", "7 7"},
      {"[-1, 0, 1] |> map(fun i => peek([4], i)) |> drop(1) |> take(1)", "4"},
      {"[[(0, 1)]] |> padEmpty(1) |> map(updateByIndex(add, [5])) |> take(1)", "6"},
  });
  CHECK_THROWS_WITH(resultsOf("[1] |> padEmpty(1) |> sum"), ContainsSubstring("undefined"));
  CHECK_THROWS_WITH(resultsOf("iota(40) |> map(fun i => peek(iota(39), i))"), ContainsSubstring("element 39"));
}

TEST_CASE("Every element is checked, but only the chosen side of an if", "[interpreter][checks]") {
  CHECK(flatText("[0, 5] |> map(fun i => if i < 1 then [7][i] else 0)") == "7 0");
  CHECK(flatText("[5] |> map(fun i => replicate(0, 1) |> map(fun x => x + [7][i]) |> sum)") == "0");
  CHECK_THROWS_WITH(resultsOf("[0, 12] |> map(fun i => [7][i]) |> take(1)"), ContainsSubstring("12"));
  CHECK_THROWS_WITH(resultsOf("gather([18446744073709551615u64], [7])"), ContainsSubstring("18446744073709551615"));
  CHECK_THROWS_WITH(resultsOf("scatter([-3], [1], [7])"), ContainsSubstring("-3"));
}

TEST_CASE("Long float folds are accurate, keep their order and count init once", "[interpreter][floats]") {
  // One at a time, an f16 sum of ones stops at 2048.
  const std::string ones = "replicate(8192, 1.0f16)";
  CHECK(resultsOf(ones + " |> reduce(add, 64)")[0].at(0).real() == 8256);
  CHECK(resultsOf(ones + " |> scan(add, 64)")[0].at(8191).real() == 8256);
  CHECK(resultsOf(ones + " |> map(fun x => (0, x)) |> reduceByIndex(1, add, 64)")[0].at(0).real() == 8256);
  CHECK(resultsOf(ones + " |> reduce(add, 64)", FloatMode::Strict)[0].at(0).real() == 2048);
  CHECK(resultsOf(ones + " |> reduceSeq(add, 64)")[0].at(0).real() == 2048);

  // Joining intervals gives (-1, end) only if each one meets its neighbour on the proper side.
  const std::string steps = "iota(1000) |> map(fun i => (f32(i), f32(i + 1)))";
  const std::string join = "(fun (a, b) (c, d) => (a, if b == c then d else nan), (-1.0, 0.0))";
  CHECK(flatText(steps + " |> reduce" + join) == "-1.0 | 1000.0");
  const auto ends = resultsOf(steps + " |> scan" + join)[1];
  for (std::size_t at = 0; at < 1000; ++at) REQUIRE(ends.at(at).real() == static_cast<double>(at + 1));
}

TEST_CASE("Layouts and invariants cost no more than they must", "[interpreter][scale]") {
  checkAll({
      {"(generate(65536, fun r => replicate(65536, r)) |> join)[4294967295i64]", "65535"},
      {"iota(20001) |> reduceSeq(fun xs _ => reverse(xs), [1, 2, 3])", "3 2 1"},
      {"iota(100) |> reduceSeq(fun xs _ => zip(xs, xs) |> unzip |> snd, [1, 2, 3])", "1 2 3"},
      {"let xs = iota(30000) in xs |> map(fun x => sum(xs) - x) |> maximum", "449985000"},
  });
}

TEST_CASE("Absurd sizes are refused", "[interpreter][limits]") {
  CHECK(faultOf("iota(4000000000000000000)") == Fault::Limit);
  CHECK(faultOf("iota(4000000000000000000) |> sum") == Fault::Limit);
  CHECK(faultOf("replicate(4000000000000000000, 1) |> sum") == Fault::Limit);
  CHECK(faultOf("generate(30000000, fun i => generate(30000, fun j => i + j)) |> join |> sum") == Fault::Limit);
}

}  // namespace
}  // namespace rise
