// Tests rules on random instances of their left sides: the interpreter must give the same before and after.
#pragma once

#include <filesystem>
#include <functional>

#include "core/target.hpp"
#include "types/module.hpp"

namespace rise {

struct RuleCheckOptions {
  std::uint64_t seed = 1;
  /// How many instances to look for, of each rule; 0 for the usual number.
  int instances = 0;
  FloatMode floatMode = FloatMode::Default;
  /// The rules to check; all where there are none.
  std::vector<std::string> names;
};

/// A program whose meaning a rule changes.
struct Counterexample {
  std::string program;
  std::string rewritten;
  /// The rule with its arguments, and `regrouped` after it where only that shows the fault.
  std::string strategy;
  /// As literals, one for each parameter of the program.
  std::vector<std::string> inputs;
  FloatMode floatMode = FloatMode::Default;
  /// How far floats may differ, as a share of the largest.
  double tolerance = 0;
  std::string expected;
  /// The results after the rewrite, or an error message.
  std::string actual;
  /// What may mend the rule; there may be nothing.
  std::string hint;
};

struct RuleVerdict {
  enum class Kind { Passed, Unsound, Untested };

  std::string name;
  Span span;
  Kind kind = Kind::Passed;
  /// To how many it applied.
  int instances = 0;
  /// Why the last attempt gave no instance, for a rule that is untested.
  std::string obstacle;
  Counterexample counterexample;
};

using VerdictObserver = std::function<void(const RuleVerdict&)>;

/// Each rule of the module and its imports. Throws a diagnostic where one is ill typed.
std::vector<RuleVerdict> checkRules(const Module& module, const RuleCheckOptions& options,
                                    const VerdictObserver& observer = {});
/// Each rule of the library, those in C++ too.
std::vector<RuleVerdict> checkLibrary(const RuleCheckOptions& options, const VerdictObserver& observer = {});

/// The counterexample as a file that `rise test` fails on. It imports `rules`, unless that is empty.
std::string fileOf(const Counterexample& counterexample, const std::filesystem::path& rules);

}  // namespace rise
