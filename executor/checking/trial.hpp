// One instance before and after a rule, and whether the interpreter gives the same for both.
#pragma once

#include "core/random.hpp"
#include "executor/checking/rule_check.hpp"
#include "interpreter/interpreter.hpp"

namespace rise::checking {

using Inputs = std::vector<Tensor>;

class Trial {
 public:
  enum class Kind {
    Invalid,  ///< The program itself fails on the inputs, or breaks its promise that an operator is associative
    Same,
    Different,
  };
  struct Result {
    Kind kind = Kind::Invalid;
    /// For `Invalid`, `actual` is the reason.
    Counterexample counterexample;
  };

  /// Throws a diagnostic where the source is no program, or the strategy does not apply to it.
  Trial(const Module& rules, const std::string& source, const std::map<std::string, std::int64_t>& sizes,
        std::string strategy, FloatMode floatMode, ForeignLinker link);

  /// Small numbers, and now and then the `hints` or the extremes of their type.
  Inputs someInputs(Random& random, std::span<const std::int64_t> hints) const;
  Result run(const Inputs& inputs) const;
  /// The result with the inputs, which must give a difference, made as plain as they can be.
  Counterexample shrunk(Inputs inputs) const;

 private:
  Inputs results(const Program& program, const Inputs& inputs) const;
  double toleranceFor(ScalarType type) const;
  bool agree(const Inputs& left, const Inputs& right) const;
  Program regrouped(const Program& program) const;

  Program before_;
  Program after_;
  SizeValues sizes_;
  std::string strategy_;
  Target target_;
  ForeignLinker link_;
  /// The message of a fault of the compiler while it applied the strategy.
  std::string fault_;
  std::optional<Program> afterRegrouped_;
};

}  // namespace rise::checking
