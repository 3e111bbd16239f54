#include "executor/checking/trial.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/support.hpp"
#include "executor/values.hpp"
#include "executor/wording.hpp"
#include "rewrite/catalogue.hpp"
#include "rewrite/rewrite.hpp"
#include "syntax/printer.hpp"
#include "types/requirements.hpp"

namespace rise::checking {
namespace {

/// What each element of one set of inputs is drawn from.
enum class Spread { Indices, Small, Wide, Extreme };

Scalar extremeOf(ScalarType type, FloatMode mode, Random& random) {
  if (!isFloat(type)) return random.pick({Scalar::lowest(type), Scalar::highest(type), Scalar::ofInteger(type, -1)});
  if (mode == FloatMode::Fast) return Scalar::ofFloat(type, 0);
  return random.pick({Scalar::lowest(type), Scalar::highest(type), Scalar::ofFloat(type, -0.0),
                      Scalar::ofFloat(type, std::numeric_limits<double>::quiet_NaN())});
}

Scalar someValue(ScalarType type, Spread spread, std::span<const std::int64_t> hints, FloatMode mode, Random& random) {
  if (type == ScalarType::Bool) return Scalar::ofBool(random.oneIn(2));
  if (spread == Spread::Indices) return Scalar::ofInteger(type, random.between(0, 2));
  if (spread == Spread::Extreme && random.oneIn(3)) return extremeOf(type, mode, random);
  if (spread == Spread::Small)
    return Scalar::ofInteger(type, random.between(isInteger(type) && !isSigned(type) ? 0 : -3, 6));
  if (!hints.empty() && random.oneIn(3)) {
    const std::int64_t hint = random.pick(hints);
    return Scalar::ofInteger(type, hint + random.between(-1, 1));
  }
  if (!isFloat(type)) {
    return Scalar::ofInteger(type,
                             random.oneIn(4) ? static_cast<std::int64_t>(random.seed()) : random.between(-99, 99));
  }
  // Sums of quarters are exact in any order. Where the bits must stay, tenths show each change of rounding.
  return Scalar::ofFloat(type, static_cast<double>(random.between(-40, 40)) / (mode == FloatMode::Strict ? 10 : 4));
}

std::string textOf(const Inputs& tensors) {
  const std::string text = joined(mapped(tensors, [](const Tensor& tensor) { return toString(tensor); }));
  return tensors.size() == 1 ? text : "(" + text + ")";
}

bool promisesAssociativity(const Term& term) {
  using enum Primitive;
  return term.contains(Reduce) || term.contains(Reduce1) || term.contains(Scan) || term.contains(ReduceByIndex);
}

bool hasSpecialFloats(const Tensor& tensor) {
  for (std::size_t position = 0; position < tensor.count(); ++position) {
    if (!std::isfinite(tensor.at(position).real())) return true;
  }
  return false;
}

}  // namespace

Trial::Trial(const Module& rules, const std::string& source, const std::map<std::string, std::int64_t>& sizes,
             std::string strategy, FloatMode floatMode, ForeignLinker link)
    : before_(Module::fromSource({"instance.rise", source}).entry("main")),
      strategy_(std::move(strategy)),
      target_{.floatMode = floatMode},
      link_(std::move(link)) {
  for (const Symbol& size : before_.sizes) sizes_[size] = sizes.at(size.name());
  checkRequirements(before_.requirements, sizes_);
  try {
    after_ = applyStrategy(rules, before_, strategy_, target_);
  } catch (const Diagnostic& error) {
    if (error.fault != Fault::Compiler) throw;
    fault_ = error.message;
    after_ = before_;
  }
  // What the new body needs must hold too, or the rule has narrowed what the program accepts.
  after_.requirements = requirementsOf(after_.body, {});
  if (promisesAssociativity(after_.body)) afterRegrouped_ = regrouped(after_);
}

Program Trial::regrouped(const Program& program) const {
  return applyStrategy(ruleLibrary(), program, "regrouped", target_);
}

Inputs Trial::someInputs(Random& random, std::span<const std::int64_t> hints) const {
  using enum Spread;
  const Spread spread = random.pick({Indices, Small, Small, Wide, Wide, Extreme});
  Inputs inputs;
  for (const Parameter& parameter : before_.parameters) {
    if (!parameter.type) continue;
    const Leaf leaf = leavesOf(parameter.type).front();
    Tensor& tensor = inputs.emplace_back(
        Tensor::zeros(leaf.type, mapped(leaf.shape, [&](const Size& size) { return evaluate(size, sizes_); })));
    for (std::size_t position = 0; position < tensor.count(); ++position) {
      tensor.set(position, someValue(leaf.type, spread, hints, target_.floatMode, random));
    }
  }
  return inputs;
}

Inputs Trial::results(const Program& program, const Inputs& inputs) const {
  return interpret(program, sizes_, inputs, target_.floatMode, link_);
}

double Trial::toleranceFor(ScalarType type) const {
  if (target_.floatMode == FloatMode::Strict || !isFloat(type)) return 0;
  return type == ScalarType::F16 ? 2e-2 : type == ScalarType::F32 ? 1e-5 : 1e-12;
}

bool Trial::agree(const Inputs& left, const Inputs& right) const {
  return std::ranges::equal(left, right, [&](const Tensor& got, const Tensor& expected) {
    return !difference(got, expected, toleranceFor(got.type), 1);
  });
}

Trial::Result Trial::run(const Inputs& inputs) const {
  Inputs expected;
  try {
    expected = results(before_, inputs);
  } catch (const Diagnostic& error) {
    return {Kind::Invalid, {.actual = error.message}};
  }
  if (target_.floatMode == FloatMode::Fast && std::ranges::any_of(expected, hasSpecialFloats)) {
    return {Kind::Invalid, {.actual = "its result is not finite"}};
  }
  // Says what the program gives instead, if anything.
  const auto departure = [&](const Program& program) -> std::string {
    try {
      const Inputs actual = results(program, inputs);
      return agree(actual, expected) ? "" : textOf(actual);
    } catch (const Diagnostic& error) {
      if (error.fault == Fault::Limit) throw;
      return "error: " + error.message;
    }
  };
  Counterexample found{.strategy = strategy_, .floatMode = target_.floatMode};
  found.actual = fault_.empty() ? departure(after_) : "error: " + fault_;
  if (found.actual.empty() && afterRegrouped_) {
    found.actual = departure(*afterRegrouped_);
    found.strategy += " ; regrouped";
    found.hint =
        "the result depends on the order of a reduction or a scan that may be computed in any order; `isAssociative` "
        "and "
        "`isCommutative` can rule that out";
  }
  if (found.actual.empty()) return {Kind::Same};
  if (promisesAssociativity(before_.body) && !departure(regrouped(before_)).empty()) {
    return {Kind::Invalid, {.actual = "an operator of the left side is not associative"}};
  }
  found.tolerance = toleranceFor(expected.front().type);
  found.expected = textOf(expected);
  return {Kind::Different, std::move(found)};
}

Counterexample Trial::shrunk(Inputs inputs) const {
  int budget = 300;
  for (Tensor& tensor : inputs) {
    const std::function<void(std::size_t, std::size_t)> simplify = [&](std::size_t begin, std::size_t end) {
      const auto old = tensor.bytes;
      const auto stillDiffers = [&](double value) {
        for (std::size_t position = begin; position < end; ++position)
          tensor.set(position, Scalar::ofFloat(tensor.type, value));
        return run(inputs).kind == Kind::Different;
      };
      if (--budget < 0 || std::ranges::any_of(std::array{0.0, 1.0, 2.0, -1.0, 0.5}, stillDiffers)) return;
      tensor.bytes = old;
      if (end - begin < 2) return;
      simplify(begin, std::midpoint(begin, end));
      simplify(std::midpoint(begin, end), end);
    };
    simplify(0, tensor.count());
  }
  Counterexample found = run(inputs).counterexample;
  found.program = print(before_, unimpliedRequirements(before_));
  found.rewritten = toString(after_.body);
  auto input = inputs.begin();
  found.inputs = mapped(before_.parameters, [&](const Parameter& parameter) {
    return parameter.type ? toString(*input++) : std::to_string(evaluate(parameter.size, sizes_));
  });
  if (found.hint.empty() && std::ranges::any_of(inputs, hasSpecialFloats)) {
    found.hint = "floats keep NaN and infinity; `if fastMath(?x)` limits a rule to integers and to `--fast-math`";
  } else if (found.hint.empty() && found.actual.starts_with("error: the index")) {
    found.hint = "the right side computes what the left side did not; `if cannotFail(?f)` can rule that out";
  }
  return found;
}

}  // namespace rise::checking
