#include "executor/size_solver.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "executor/values.hpp"
#include "executor/wording.hpp"

namespace rise {
namespace {

/// One length of an input, or the value of a `nat`.
struct Equation {
  Size size;
  std::int64_t value;
  const Parameter* parameter;
  const Tensor* input;
};

std::set<Symbol> variablesOf(const Size& size) {
  std::set<Symbol> variables;
  collectVariables(size, variables);
  return variables;
}

/// The least value of the one variable at which a size that grows with it reaches `wanted`.
std::int64_t leastReaching(const Size& size, const Symbol& variable, std::int64_t wanted) {
  std::int64_t low = 0;
  std::int64_t high = INT64_MAX / 2;
  while (low < high) {
    const std::int64_t middle = low + (high - low) / 2;
    try {
      if (evaluate(size, {{variable, middle}}) < wanted) {
        low = middle + 1;
      } else {
        high = middle;
      }
    } catch (const Diagnostic&) {
      high = middle;  // It overflows there.
    }
  }
  return low;
}

class Solver {
 public:
  explicit Solver(const SizeValues& fixed) {
    for (const auto& [variable, value] : fixed) assign(variable, value, "--size");
  }

  void add(const Parameter& parameter, const Tensor& input) {
    const std::vector<Size> shape = parameter.type ? leavesOf(parameter.type).front().shape : std::vector<Size>();
    const bool stopsAtZero = !input.shape.empty() && input.shape.back() == 0 && input.shape.size() < shape.size();
    if (input.shape.size() != shape.size() && !stopsAtZero) {
      userError(parameter.span, fmt::format("the input for '{}' is a {}, which has {}, not {}", describe(parameter),
                                            typeOf(input), counted(input.shape.size(), "dimension"), shape.size()));
    }
    if (!parameter.type) waiting_.push_back({parameter.size, input.at(0).integer(), &parameter, &input});
    for (std::size_t dimension = 0; dimension < shape.size(); ++dimension) {
      if (dimension < input.shape.size()) {
        waiting_.push_back({shape[dimension], input.shape[dimension], &parameter, &input});
      } else {
        collectVariables(shape[dimension], unseen_);
      }
    }
  }

  SizeValues solve(const Program& program) {
    for (std::size_t before = SIZE_MAX; waiting_.size() < before;) {
      before = waiting_.size();
      std::erase_if(waiting_, [&](const Equation& equation) { return settle(equation); });
    }
    SizeValues values;
    for (const Symbol& variable : program.sizes) {
      if (!known_.contains(variable) && (!unseen_.contains(variable) || isWaitedFor(variable))) {
        userError({}, fmt::format("the inputs' shapes do not tell the size {}", variable.name()),
                  {fmt::format("give it with --size {}=VALUE", variable.name())});
      }
      values[variable] = *known_[variable].constant();
    }
    return values;
  }

 private:
  void assign(const Symbol& variable, std::int64_t value, const std::string& origin) {
    known_[variable] = value;
    origins_[variable] = fmt::format("{} = {} from {}", variable.name(), value, origin);
  }

  bool isWaitedFor(const Symbol& variable) const {
    return std::ranges::any_of(waiting_, [&](const Equation& equation) { return mentions(equation.size, variable); });
  }

  /// Whether the equation is now used up.
  bool settle(const Equation& equation) {
    const Size size = substitute(equation.size, known_);
    const std::set<Symbol> unknowns = variablesOf(size);
    if (unknowns.empty() && size != Size(equation.value)) mismatch(equation, size);
    if (unknowns.size() != 1) return unknowns.empty();

    const Symbol& variable = *unknowns.begin();
    const auto at = [&](std::int64_t value) { return evaluate(size, {{variable, value}}); };
    std::int64_t value = 0;
    if (const auto coefficient = coefficientOf(size, variable)) {
      value = (equation.value - at(0)) / *coefficient->constant();
    } else if (std::ranges::all_of(size.monomials(), isPositivePower)) {
      value = leastReaching(size, variable, equation.value);
    } else {
      // A quotient or a remainder has many solutions: another length, or the user, must tell.
      return false;
    }
    if (value < 0 || at(value) != equation.value) mismatch(equation, size);
    assign(variable, value, fmt::format("'{}'", equation.parameter->symbol.name()));
    return true;
  }

  static bool isPositivePower(const Monomial& monomial) {
    return monomial.coefficient > 0 && std::ranges::all_of(monomial.factors, [](const AtomPointer& atom) {
             return atom->kind == AtomKind::Variable;
           });
  }

  [[noreturn]] void mismatch(const Equation& equation, const Size& size) const {
    const Parameter& parameter = *equation.parameter;
    std::string message = fmt::format("the input for '{}' is ", describe(parameter));
    message += parameter.type ? fmt::format("a {}, whose length {} ", typeOf(*equation.input), equation.value)
                              : fmt::format("{}, which ", equation.value);
    if (size.constant()) {
      message += fmt::format("should be {}", *size.constant());
    } else if (parameter.type) {
      message += fmt::format("is not {} for any natural number {}", toString(size), variablesOf(size).begin()->name());
    } else {
      message += "is negative";
    }
    std::vector<std::string> origins;
    for (const Symbol& variable : variablesOf(equation.size)) {
      if (origins_.contains(variable)) origins.push_back(origins_.at(variable));
    }
    userError(parameter.span, origins.empty() ? message : fmt::format("{} ({})", message, joined(origins)));
  }

  std::vector<Equation> waiting_;
  SizeSubstitution known_;
  std::map<Symbol, std::string> origins_;
  /// The sizes of the rows that an empty literal does not have. They are 0 unless something else tells.
  std::set<Symbol> unseen_;
};

}  // namespace

std::string describe(const Parameter& parameter) {
  return parameter.symbol.name() + ": " + (parameter.type ? toString(parameter.type) : "nat");
}

SizeValues solveSizes(const Program& program, std::span<const Tensor> values, const SizeValues& fixed) {
  Solver solver(fixed);
  for (std::size_t index = 0; index < values.size(); ++index) solver.add(program.parameters[index], values[index]);
  return solver.solve(program);
}

}  // namespace rise
