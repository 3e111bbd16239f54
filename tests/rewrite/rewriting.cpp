#include "rewriting.hpp"

#include <algorithm>
#include <array>
#include <random>

#include "core/support.hpp"
#include "interpreter/interpreter.hpp"
#include "rewrite/normal_form.hpp"
#include "support/catch.hpp"
#include "syntax/printer.hpp"

namespace rise::test {
namespace {

using Sizes = std::map<std::string, std::int64_t>;

SizeValues valuesFor(const Program& program, const Sizes& sizes) {
  SizeValues values;
  for (const Symbol& size : program.sizes) values[size] = sizes.at(size.name());
  return values;
}

std::vector<Tensor> randomInputs(const Program& program, const SizeValues& values, std::mt19937& random) {
  return mapped(program.parameters, [&](const Parameter& parameter) {
    const Leaf leaf = leavesOf(parameter.type).front();
    Tensor tensor =
        Tensor::zeros(leaf.type, mapped(leaf.shape, [&](const Size& size) { return evaluate(size, values); }));
    for (std::size_t position = 0; position < tensor.count(); ++position) {
      tensor.set(position, Scalar::ofInteger(leaf.type, static_cast<std::int64_t>(random() % 41) - 20));
    }
    return tensor;
  });
}

}  // namespace

Module moduleWith(const std::string& body, const std::string& declarations) {
  return Module::fromSource({"test.rise",
                             "def f(x) = 3 * x + 1 def last(p, q) = if q % 3 == 0 then p else q\n"
                             "def main(xs: n.i32, ys: n.i32, a: n.m.i32, b: k.m.i32, c: n.m.k.i32) =\n" +
                                 body + "\n" + declarations});
}

Rewritten rewrite(const std::string& body, const std::string& strategy, const std::string& declarations,
                  const Target& target) {
  const Module module = moduleWith(body, declarations);
  Rewritten rewritten{module.entry("main")};
  rewritten.result = applyStrategy(module, rewritten.source, strategy, target, [&](const RewriteStep& step) {
    rewritten.steps.push_back(step.rule.substr(0, step.rule.find('(')));
  });
  return rewritten;
}

void checkSameMeaning(const Rewritten& rewritten) {
  const std::string text = print(rewritten.result);
  INFO(text);
  const Program reread = Module::fromSource({"rewritten.rise", text}).entry("main");
  constexpr std::array<std::array<std::int64_t, 3>, 9> shapes = {
      {{0, 0, 0}, {0, 5, 2}, {3, 0, 2}, {4, 3, 0}, {1, 1, 1}, {7, 5, 3}, {12, 6, 4}, {14, 7, 1}, {9, 4, 5}}};
  std::mt19937 random(1);
  int accepted = 0;
  for (const auto& [n, m, k] : shapes) {
    CAPTURE(n, m, k);
    const Sizes sizes = {{"n", n}, {"m", m}, {"k", k}};
    const SizeValues values = valuesFor(rewritten.source, sizes);
    const auto inputs = randomInputs(rewritten.source, values, random);
    std::vector<Tensor> expected;
    try {
      expected = interpret(rewritten.source, values, inputs);
    } catch (const Diagnostic&) {
      continue;
    }
    ++accepted;
    const auto actual = interpret(reread, valuesFor(reread, sizes), inputs);
    CHECK(std::ranges::equal(actual, expected, [](const Tensor& left, const Tensor& right) {
      return left.shape == right.shape && left.bytes == right.bytes;
    }));
  }
  CHECK(accepted > 0);
}

void checkBecomes(const Rewritten& rewritten, const std::string& body) {
  const Program expected = moduleWith(body).entry("main");
  TypeSubstitution sizes;
  for (std::size_t position = 0; position < expected.sizes.size(); ++position) {
    sizes.sizes[expected.sizes[position]] = Size(rewritten.result.sizes[position]);
  }
  std::map<Symbol, Term> parameters;
  for (std::size_t position = 0; position < expected.parameters.size(); ++position) {
    const Parameter& parameter = rewritten.result.parameters[position];
    parameters[expected.parameters[position].symbol] = Term::variable(parameter.symbol, parameter.type);
  }
  const Term wanted = normalise(substitute(substitute(expected.body, sizes), parameters));
  const Term actual = normalise(rewritten.result.body);
  INFO("got " << toString(actual) << "\nwanted " << toString(wanted));
  CHECK((actual == wanted));
}

std::string failureOf(const std::string& body, const std::string& strategy, const std::string& declarations,
                      const Target& target) {
  try {
    rewrite(body, strategy, declarations, target);
  } catch (const Diagnostic& diagnostic) {
    CHECK(diagnostic.fault == Fault::User);
    return diagnostic.render();
  }
  return "no failure";
}

}  // namespace rise::test
