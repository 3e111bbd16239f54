// Every scalar primitive and cast in every type, on the device against the interpreter, on all pairs of edge values.
#include <fmt/core.h>

#include <cmath>

#include "executor/job.hpp"
#include "support/catch.hpp"
#include "support/source.hpp"

using namespace rise;

namespace {

enum class Accuracy { Exact, EitherZero, Rounded };

struct Operation {
  std::string text;
  Accuracy accuracy = Accuracy::Exact;
};

std::vector<Operation> operationsOn(ScalarType type) {
  std::vector<Operation> operations;
  const auto add = [&](std::initializer_list<const char*> texts, Accuracy accuracy = Accuracy::Exact) {
    for (const char* text : texts) operations.push_back({text, accuracy});
  };
  for (const ScalarType to : scalarTypes) operations.push_back({fmt::format("{}(x)", nameOf(to))});
  add({"x == y", "x != y", "if bool(x) then y else x"});
  if (type == ScalarType::Bool) {
    add({"!x", "x && y", "x || !y", "(x == y) == x", "x != true"});
    return operations;
  }
  add({"x + y", "x - y", "x * y", "x % y", "-x", "-(-x)", "abs(x)", "x < y", "x <= y", "x > y", "x >= y", "x % 3",
       "x + 1 > x", "(x < y) == (y < x)", "x - (y - x)"});
  add({"min(x, y)", "max(x, y)", "min(x, 2)", "max(x + y, x)"}, Accuracy::EitherZero);
  if (isFloat(type)) {
    add({"floor(x)", "ceil(x)", "round(x)", "isNaN(x)", "!isNaN(x + y)", "x + 0", "x * 1", "x * 0"});
    add({"x / y", "sqrt(x)", "rsqrt(x)", "exp(x)", "log(x)", "pow(x, y)", "sin(x)", "cos(x)", "tan(x)", "tanh(x)",
         "fma(x, y, x)"},
        Accuracy::Rounded);
  } else {
    add({"x / y", "x / 3", "x / 0", "x / (0 - 1)", "band(x, y)", "bor(x, y)", "bxor(x, y)", "shl(x, y)", "shr(x, y)",
         "shl(1, x)", "shr(x, 70)", "min(bxor(x, y), x)", "abs(x) < 0", "abs(x) / 2", "f32(x * y)"});
  }
  return operations;
}

std::vector<Scalar> edgesOf(ScalarType type) {
  std::vector<Scalar> values = {Scalar::lowest(type), Scalar::highest(type)};
  if (isFloat(type)) {
    for (const double value :
         {0.0,      -0.0,    0.5,  -1.0,   1.5,     2.5,    -2.5,   0.1,    3.14159265, 88.5,   -128.5,      255.9,
          2049.001, 65520.0, 1e-7, 0x1p31, -0x1p31, 0x1p32, 0x1p63, 0x1p64, 3e38,       -1e300, std::nan("")}) {
      values.push_back(Scalar::ofFloat(type, value));
    }
    return values;
  }
  for (const std::int64_t value : {0L, 1L, -1L, 2L, -7L, 8L, 31L, 32L, 63L, 64L, 128L, 256L, 2049L, 65520L, 16777217L,
                                   0x100000000L, 0x1000001000000001L}) {
    values.push_back(Scalar::ofInteger(type, value));
  }
  return values;
}

bool agree(const Scalar& got, const Scalar& expected, Accuracy accuracy) {
  if (got == expected) return true;
  if (!isFloat(got.type()) || accuracy == Accuracy::Exact) return false;
  if (accuracy == Accuracy::EitherZero) return got.real() == expected.real();
  // OpenCL allows up to 16 units in the last place, and a device may flush subnormal numbers.
  const double unit = got.type() == ScalarType::F16 ? 0x1p-13 : got.type() == ScalarType::F32 ? 0x1p-23 : 0x1p-52;
  return std::isfinite(expected.real()) &&
         std::abs(got.real() - expected.real()) <= 16 * unit * std::abs(expected.real()) + 1e-37;
}

void checkOperations(ScalarType type, int lanes, Backend backend, Devices& devices) {
  const std::vector<Operation> operations = operationsOn(type);
  std::string results;
  std::string names;
  std::string scalars;
  for (std::size_t at = 0; at < operations.size(); ++at) {
    const char* comma = at == 0 ? "" : ", ";
    results += comma + operations[at].text;
    names += fmt::format("{}r{}", comma, at);
    scalars += fmt::format("{}asScalar(r{})[i]", comma, at);
  }
  const std::string body =
      lanes == 1
          ? fmt::format("zip(xs, ys) |> mapPar(fun (x, y) => ({}))", results)
          : fmt::format(
                "let ({2}) = zip(asVector({0}, xs), asVector({0}, ys))"
                " |> mapPar(mapLanes(fun (x, y) => ({1}))) |> toGlobal |> unzip in iota(n) |> mapPar(fun i => ({3}))",
                lanes, results, names, scalars);
  const Job job(moduleOf(fmt::format("def main(xs: n.{0}, ys: n.{0}) = {1}", nameOf(type), body)),
                {.strategy = "id", .backend = backend, .optimiseFor = DeviceKind::Cpu}, devices);

  const std::vector<Scalar> edges = edgesOf(type);
  const std::size_t count = (edges.size() * edges.size() / lanes + 1) * lanes;
  std::vector<Tensor> inputs(2, Tensor::zeros(type, {static_cast<std::int64_t>(count)}));
  for (std::size_t at = 0; at < count; ++at) {
    inputs[0].set(at, edges[at % edges.size()]);
    inputs[1].set(at, edges[at / edges.size() % edges.size()]);
  }
  const Arguments arguments = bindArguments(job.entry(), inputs);
  const std::vector<Tensor> got = job.run(arguments);
  const std::vector<Tensor> expected = job.reference(arguments);
  for (std::size_t which = 0; which < operations.size(); ++which) {
    std::string wrong;
    for (std::size_t at = 0; at < count && wrong.empty(); ++at) {
      if (agree(got[which].at(at), expected[which].at(at), operations[which].accuracy)) continue;
      wrong = fmt::format("x = {}, y = {} gives {}, not {}", toString(inputs[0].at(at)), toString(inputs[1].at(at)),
                          toString(got[which].at(at)), toString(expected[which].at(at)));
    }
    INFO(operations[which].text << " on " << lanes << " of " << nameOf(type) << ": " << wrong);
    CHECK(wrong.empty());
  }
}

void checkEveryType(Backend backend, int lanes, int floatLanes) {
  Devices devices;
  for (const ScalarType type : scalarTypes) checkOperations(type, isFloat(type) ? floatLanes : lanes, backend, devices);
}

}  // namespace

TEST_CASE("scalar operations on edge values give the interpreter's results", "[emit][operations]") {
  checkEveryType(Backend::OpenCl, 1, 1);
}

TEST_CASE("vector operations on edge values give the interpreter's results", "[emit][operations]") {
  checkEveryType(Backend::OpenCl, 4, 4);
}

TEST_CASE("operations on edge values give the interpreter's results in C", "[emit][operations][c]") {
  checkEveryType(Backend::C, 1, 1);
  // Only whole registers go to the C library's vector functions.
  checkEveryType(Backend::C, 4, 16);
}

TEST_CASE("operations on edge values give the interpreter's results in CUDA", "[emit][operations][cuda]") {
  if (!Devices().exist(RISE_CUDA)) {
    WARN("there is no CUDA device");
    return;
  }
  checkEveryType(Backend::Cuda, 1, 1);
  checkEveryType(Backend::Cuda, 4, 4);
}
