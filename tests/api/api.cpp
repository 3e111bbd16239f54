// What only C++ can reach of the public interface. tests/python covers the rest through the package.
#include <array>
#include <future>
#include <numeric>
#include <rise/rise.hpp>

#include "support/catch.hpp"

namespace {

constexpr const char* scale = "def main(a: f32, xs: h.w.f32) = (xs |> map2D(mul(a)) |> transpose, i64(h * w))";

rise::Error errorOf(const std::function<void()>& work) {
  try {
    work();
  } catch (const rise::Error& error) {
    return error;
  }
  return {rise::Error::Kind::Compiler, "nothing was thrown"};
}

}  // namespace

TEST_CASE("the C++ interface takes scalars, ranges and its own arrays", "[api]") {
  const rise::Context context;
  const rise::Function function = context.compile(scale);
  const std::array<int, 6> values = {1, 2, 3, 4, 5, 6};

  const std::vector<rise::Array> once = function(2, rise::Input(values, {2, 3}));
  CHECK(once[0].type().shape == rise::Lengths{3, 2});
  CHECK(once[0].toVector<float>() == std::vector<float>{2, 8, 4, 10, 6, 12});
  CHECK(once[1].toVector<std::int64_t>() == std::vector<std::int64_t>{6});

  std::vector<float> twice(6);
  std::int64_t count = 0;
  function.callInto({0.5, once[0]}, {{twice, {2, 3}}, {rise::ArrayType{rise::Element::I64, {}}, &count}});
  CHECK(twice == std::vector<float>{1, 2, 3, 4, 5, 6});
  CHECK(count == 6);
}

TEST_CASE("the C++ interface throws errors that carry the diagnostic", "[api]") {
  const rise::Context context;
  const rise::Error error = errorOf([&] { context.compileFiles({{"bad.rise", "def main(x: f32) =\n  x + true"}}); });
  CHECK(error.kind == rise::Error::Kind::Program);
  CHECK(std::string(error.what()).starts_with("bad.rise:2:"));
  CHECK(error.line == 2);

  const std::vector<float> values(5);
  CHECK(errorOf([&] { rise::Input(values, {2, 3}); }).message == "a 2.3.f32 has 6 elements, not 5");
  CHECK(errorOf([&] { context.upload(values).toVector<double>(); }).message == "the array has another element type");
  CHECK(errorOf([&] { context.load("/no/such.rise"); }).message.starts_with("cannot read"));
  const rise::Input missing({rise::Element::F32, {2, 2}}, nullptr);
  CHECK(errorOf([&] { context.compile(scale)(1, missing); }).message == "the input for xs is null");
}

TEST_CASE("separate contexts work from separate threads", "[api][threads]") {
  const auto sumOfRange = [](int length) {
    const rise::Function sum = rise::Context().compile("def main(xs: n.i32) = sum(xs)");
    std::vector<int> values(length);
    std::iota(values.begin(), values.end(), 1);
    int total = 0;
    for (int round = 0; round < 100; ++round) total += sum(values)[0].toVector<int>()[0];
    return total;
  };
  std::vector<std::future<int>> totals;
  for (int length = 1; length <= 4; ++length) totals.push_back(std::async(std::launch::async, sumOfRange, length));
  for (int length = 1; length <= 4; ++length) CHECK(totals[length - 1].get() == 100 * length * (length + 1) / 2);
}
