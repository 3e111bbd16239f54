// A rule that is written in RISE, ready to be applied.
#pragma once

#include "core/target.hpp"
#include "rewrite/matcher.hpp"
#include "rewrite/normal_form.hpp"
#include "rewrite/outcome.hpp"
#include "types/module.hpp"

namespace rise {

class PatternRule {
 public:
  /// Throws a diagnostic where the rule is ill typed.
  PatternRule(const Module& module, const ast::Declaration& declaration);

  /// Rewrites the very term, which is no `let`. Fails where it does not match, where the rule's condition is not
  /// proved, and where the right side has a requirement that is not proved.
  Outcome apply(const Term& term, const Place& place, std::span<const Size> arguments, const KeptNames& kept,
                const Target& target) const;

  const TermPattern& pattern() const { return pattern_; }

 private:
  /// What is in the way of this instance, if anything.
  std::optional<std::string> obstacle(const RuleInstance& instance, const Term& term, const Facts& facts) const;

  const ast::Declaration* declaration_;
  TypedRule rule_;
  TermPattern pattern_;
  std::string mismatch_;
};

}  // namespace rise
