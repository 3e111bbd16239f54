// `auto`, `tileOverlapped` and `circularBuffering` keep a program's meaning, and give it the expected shape.
#include "rewriting.hpp"
#include "support/catch.hpp"
#include "syntax/printer.hpp"

namespace rise::test {
namespace {

const std::vector<std::string> planarStencils = {
    "a |> wide2 |> skew |> box",
    "a |> wide2 |> map2D(f) |> skew |> map2D(f) |> skew",
    "a |> padClamp2D(2, 2) |> box |> skew",
    "a |> padClamp2D(1, 1) |> skew |> padClamp2D(1, 1) |> box |> padClamp2D(2, 0) |> skew",
    "a |> padCst2D(1, 1, 3) |> skew |> padCst2D(1, 1, -2) |> box",
    "let s = skew(wide2(a)) in plus2(plus2(crop(s), box(s)), a)",
    "let s = skew(wide2(a)) in (box(s), crop(s))",
    "let s = skew(wide2(a)) in [box(s), skew(s), a]",
    "let s = skew(wide2(a)) in zip2D(box(s), crop(s)) |> map2D(fun (p, q) => [p + q, p * q])",
    "let s = skew(wide2(a)) in (box(s), s)",
    "a |> wide2 |> skew |> transpose |> skew",
    "a |> wide2 |> skew |> reverse |> map(reverse) |> skew",
    "a |> wide2 |> map(diff) |> transpose |> map(diff) |> transpose",
    "a |> map(wide >> diff >> diff)",
    "c |> map(wide2 >> skew >> box)",
    "c |> padClamp(2, 2) |> map(wide2) |> cube |> cube",
    "a |> iterate(3, padClamp2D(1, 1) >> skew)",
    "a |> iterate(k, padClamp2D(1, 1) >> skew)",
    "let s = skew(wide2(a)) in generate(n, fun y => generate(m, fun x => s[y][x + 2] - s[y + 2][x] * s[y + 1][x + 1]))",
    R"(let s = skew(wide2(a)) in generate(n / 2, fun y => generate(m / 2, fun x =>
         s[2 * y][2 * x] - s[2 * y + 3][2 * x + 1] + s[2 * y + 1][2 * x + 2] + s[2 * y + 2][2 * x])))",
    "a |> wide2 |> map2D(fun v => [4, 5, 6][abs(v) % 3]) |> skew |> box",
    "a |> wide2 |> map2D(fun v => v + sum(xs)) |> skew |> box",
    "if n > 3 then a |> wide2 |> skew |> box else a",
};

const std::vector<std::string> linearStencils = {
    "xs |> wide |> diff |> diff",
    "xs |> padClamp(1, 1) |> diff |> padClamp(3, 3) |> slide(7, 1) |> map(sum)",
    "let s = diff(wide(xs)) in plus(diff(s), plus(ys, s |> drop(2)))",
    "xs |> padCst(20, 20, 1) |> slide(41, 1) |> map(maximum) |> wide |> diff",
};

const std::vector<std::string> others = {
    "xs",
    "(a, xs, 3)",
    "c |> transpose |> map(transpose) |> join |> map(reverse)",
    "a |> transpose |> join |> padClamp(1, 2) |> map(f)",
    "concat(map(f, xs), reverse(ys))",
    "concat(a, b) |> map(sum)",
    "zip(xs, ys) |> map(fun (x, y) => (x < y, [x, y, x * y], f32(x)))",
    "zip(xs, a) |> map(fun (x, row) => (f(x), map(mul(x), row)))",
    "c |> map3D(fun v => xs |> map(add(v)))",
    "c |> map3D(fun v => b |> map2D(add(v)))",
    "(sum(xs), maximum(xs), minimum(ys), reduce(last, 4, xs))",
    "(sum(xs), scan(add, 5, ys), map(f, xs))",
    "xs |> map(fun x => x > -19) |> reduce(fun p q => p && q, true)",
    "zip(xs, ys) |> reduce(affine, (3, 4))",
    "zip(xs, ys) |> scan(affine, (3, 4))",
    "xs |> map(fun x => [x, f(x)]) |> reduce(plus, [1, 2])",
    "a |> reduce(plus, replicate(m, 1))",
    "a |> scan(plus, replicate(m, 1))",
    "c |> map(reduce(plus, replicate(k, 2)))",
    "a |> reduceSeq(fun acc row => plus(reverse(acc), row), replicate(m, 1))",
    "c |> map(reduceSeq(fun acc row => plus(reverse(acc), row), replicate(k, 1)))",
    "xs |> reduceSeq(fun (p, q) x => (q, p + 2 * q + x), (0, 1))",
    "xs |> reduceSeq(fun acc x => ys |> map(fun y => y * acc + x) |> sum, 1)",
    "xs |> scanSeq(fun acc x => 2 * acc - x, 1)",
    "a |> map(scan(max, -10))",
    "a |> map(fun row => let top = maximum(row) in let w = map(sub(top), row) in map(add(sum(w)), w))",
    "let mean = sum(xs) / 3 in xs |> map(fun x => (x - mean) * (x - mean)) |> sum",
    "a |> map(fun row => b |> map(dot(row)))",
    R"(a |> map(fun row => zip(b |> map(dot(row)), iota(k))
         |> reduce(fun (p, i) (q, j) => if q < p then (q, j) else (p, i), (1000000, -1)) |> snd))",
    "a |> map(sum) |> maximum",
    "zip(xs, ys) |> reduceByIndex(9, add, 100)",
    "a |> map(fun row => zip(row, reverse(row)) |> reduceByIndex(k, max, -5))",
    "scatter(xs |> map(fun x => abs(x) % 5), map(f, ys), replicate(5, sum(xs))) |> map(f)",
    "gather(xs |> map(fun x => abs(x) % 3), [a, map(reverse, a), map2D(f, a)])",
    "xs |> map(fun x => if x >= 0 && x < i32(n) then ys[x] else -1)",
    "xs |> map(fun x => if x >= 0 && x < i32(n) then a[x] |> map(add(ys[x])) |> sum else 0)",
    "xs |> map(fun x => (if x >= 0 && x < i32(n) then ys[x] else 1) + (if x > 2 && x < i32(n) then ys[x] else 2))",
    "a |> map2D(fun v => v + xs[n - 1])",
    "xs |> map(fun x => x + ys[0])",
    "generate(n, fun i => if i >= 2 then xs[(i - 2) / 2] else xs[(i + n - 1) % n])",
    "generate(n, fun i => i32((i - 3) / 2 + (i - 5) % 3))",
    "xs |> reverse |> padCst(0, 3, 0) |> take(n / 3 * 3) |> split(3) |> transpose |> join |> reverse",
    "if n >= 5 then sum(drop(5, xs)) else 0",
    "xs |> map(fun x => if m >= 4 then x + sum(a |> map(drop(4) >> sum)) else x)",
    "if sum(xs) > 0 then map(f, xs) else scan(add, 0, ys)",
    "xs |> iterate(30, fun v => zip(v, reverse(v)) |> map(fun (p, q) => p - 3 * q + 1))",
    "xs |> iterate(12, fun v => zip(v, reverse(v)) |> map(fun (p, q) => p - 3 * q + 1))",
    "xs |> map(iterate(k, f))",
    "xs |> iterate(40, padCst(1, 1, 2))",
    "xs |> mapGlobal(0, f) |> toGlobal |> map(f) |> sum",
    "let t = map(f, xs) in t |> mapGlobal(0, add(sum(t)))",
};

const std::vector<Shape> smallShapes = {{0, 3, 2}, {3, 0, 1}, {1, 1, 1}, {4, 3, 0}, {17, 18, 2}};

Target targetOf(DeviceKind kind) { return {.kind = kind}; }

/// For generic sizes, and with each of `shapes` known.
void checkEverySize(const std::string& body, const std::string& strategy, const Target& target,
                    const std::vector<Shape>& shapes = smallShapes) {
  CAPTURE(body, strategy, target.kind);
  checkSameMeaning(rewrite(body, strategy, {}, target), shapes);
  for (const Shape& shape : shapes) checkSpecialised(body, "try(" + strategy + ")", target, shape);
}

std::ptrdiff_t occurrences(const std::string& body, const std::string& strategy, DeviceKind kind,
                           const std::string& word) {
  const std::string text = toString(rewrite(body, strategy, {}, targetOf(kind)).result.body);
  std::ptrdiff_t count = 0;
  for (auto at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) ++count;
  return count;
}

}  // namespace

TEST_CASE("auto keeps the meaning of a program", "[rewrite][auto]") {
  const Target target = targetOf(GENERATE(DeviceKind::Gpu, DeviceKind::Cpu));
  for (const auto* bodies : {&others, &linearStencils}) {
    for (const std::string& body : *bodies) checkEverySize(body, "auto", target);
  }
}

TEST_CASE("auto keeps the meaning of stencils on a GPU", "[rewrite][auto]") {
  for (const std::string& body : planarStencils) checkEverySize(body, "auto", targetOf(DeviceKind::Gpu));
}

// A strip for sizes that are not known is large, and slow to interpret.
TEST_CASE("auto keeps the meaning of stencils on a CPU", "[rewrite][auto]") {
  const Target target = targetOf(DeviceKind::Cpu);
  for (const std::string& body : planarStencils) {
    CAPTURE(body);
    for (const Shape& shape : smallShapes) checkSpecialised(body, "auto", target, shape);
  }
  checkSameMeaning(rewrite(planarStencils[0], "auto", {}, target), {{0, 3, 0}, {5, 7, 0}});
}

TEST_CASE("blocks of reductions and scans keep their order and count the initial value once", "[rewrite][auto]") {
  const Target target = targetOf(GENERATE(DeviceKind::Gpu, DeviceKind::Cpu));
  const std::string body = GENERATE(
      "reduce(add, 1000, xs)", "zip(xs, ys) |> map(fun (x, y) => (2 * x + 1, y)) |> reduce(affine, (3, 4))",
      "zip(xs, ys) |> map(fun (x, y) => (2 * x + 1, y)) |> scan(affine, (3, 4))", "[xs, ys] |> map(scan(add, 9))");
  checkEverySize(body, "auto", target, {{0, 0, 0}, {256, 0, 0}, {1025, 0, 0}});
}

TEST_CASE("a scan carries across two levels of blocks", "[rewrite][auto]") {
  checkSameMeaning(rewrite("scan(add, 9, xs)", "auto"), {{65536 + 300, 0, 0}});
}

TEST_CASE("circular buffers keep the meaning of stencils", "[rewrite][circularBuffering]") {
  const std::string strategy = GENERATE("circularBuffering", "vectorCircularBuffering(8)");
  for (const auto* bodies : {&linearStencils, &planarStencils}) {
    for (const std::string& body : *bodies) checkEverySize(body, strategy, {});
  }
}

TEST_CASE("overlapped tiles keep the meaning of stencils", "[rewrite][tileOverlapped][circularBuffering]") {
  const std::string strategy =
      GENERATE("tileOverlapped(3, 2)", "tileOverlapped(5, 4) ; vectorCircularBuffering(4) ; parallelTiles",
               "tileOverlapped(2, 18) ; parallelTiles ; circularBuffering");
  for (const std::string& body : planarStencils) checkEverySize(body, strategy, {}, {{0, 3, 2}, {1, 1, 1}, {6, 19, 2}});
  for (const std::string& body : linearStencils) checkEverySize(body, "tileOverlapped(5) ; circularBuffering", {});
}

TEST_CASE("auto fuses", "[rewrite][auto]") {
  const DeviceKind kind = GENERATE(DeviceKind::Gpu, DeviceKind::Cpu);
  const auto temporaries = [&](const std::string& body) { return occurrences(body, "auto", kind, "toGlobal"); };
  CHECK(temporaries("zip(map(f, xs), reverse(ys)) |> map(fun (x, y) => x * y) |> map(f)") == 0);
  // A product of unknown sizes may be cut into parts, and a CPU packs its panels. What follows it is fused all the
  // same.
  const bool isGpu = kind == DeviceKind::Gpu;
  CHECK(temporaries("a |> map(fun row => b |> map(dot(row)))") == (isGpu ? 1 : 3));
  CHECK(temporaries("a |> map(fun row => b |> map(dot(row)) |> map(f))") == (isGpu ? 1 : 3));
  CHECK(temporaries("a |> map(fun row => b |> map(dot(row)) |> minimum)") == 1);
  CHECK(temporaries("a |> wide2 |> map2D(f) |> skew |> box") == 0);
  CHECK(temporaries("a |> padClamp2D(1, 1) |> skew |> padClamp2D(1, 1) |> box") == 0);
  // One array of partial results, shared by the three reductions.
  CHECK(temporaries("(sum(xs), maximum(map(f, xs)), dot(xs, ys))") == 1);
}

TEST_CASE("every spelling of a stencil gets the same rings", "[rewrite][circularBuffering]") {
  const auto rings = [](const std::string& body) {
    return occurrences(body, "circularBuffering", DeviceKind::Cpu, "rotateValues");
  };
  CHECK(rings("xs |> diff |> diff") == 2);
  CHECK(rings("let s = generate(n - 2, fun i => xs[i] - xs[i + 2]) in generate(n - 4, fun i => s[i] * s[i + 2])") == 2);
  // Siblings share a ring.
  CHECK(rings("let s = diff(xs) in plus(diff(diff(s)), diff(diff(map(f, s))))") == 4);
}

TEST_CASE("a narrow tile keeps its columns, and colour planes share their work", "[rewrite][circularBuffering]") {
  const std::string strategy = "tileOverlapped(8, 4) ; vectorCircularBuffering(4)";
  const std::string planes = "let s = box(skew(a)) in [1, 2, 3] |> map(fun gain => map2D(mul(gain), s))";
  CHECK(occurrences(planes, strategy, DeviceKind::Gpu, "asVector(4)") == 2);
  CHECK(occurrences(planes, strategy, DeviceKind::Gpu, "iota(3)") == 0);
}

TEST_CASE("the stencil strategies say why they do not apply", "[rewrite][tileOverlapped][circularBuffering]") {
  CHECK_THAT(failureOf("map(f, xs)", "circularBuffering"), ContainsSubstring("sliding window"));
  CHECK_THAT(failureOf("map2D(f, a)", "tileOverlapped(4, 4)"), ContainsSubstring("sliding window"));
  CHECK_THAT(failureOf("diff(xs)", "tileOverlapped(4, 4)"), ContainsSubstring("dimensions"));
  CHECK_THAT(failureOf("diff(xs)", "parallelTiles"), ContainsSubstring("no tiles"));
}

}  // namespace rise::test
