// What every part of one run of a strategy shares: its limits, its observer and its normal form.
#pragma once

#include "rewrite/normal_form.hpp"
#include "rewrite/outcome.hpp"
#include "rewrite/rewrite.hpp"

namespace rise {

class Derivation {
 public:
  Derivation(const Term& body, KeptNames kept, const Target& target, RewriteObserver observer);

  const KeptNames& kept() const { return kept_; }
  const Target& target() const { return target_; }
  /// How many steps the strategy may take. It grows with the program.
  std::uint64_t stepLimit() const;

  /// Counts, logs and shows the step where it succeeded, and names the rule in the failure where it did not.
  /// Throws a diagnostic past the limit on steps or on growth.
  Outcome record(const std::string& rule, const Term& before, const Place& place, Outcome outcome);
  /// The same for a big step, which may make a term of any size. The limits grow with the result.
  Outcome recordBigStep(const std::string& rule, const Term& before, const Place& place, const Term& after);

  /// The term in normal form again, after steps that may have left a `let` with one use; the very term where it is.
  Term settled(const Term& term) const;
  /// Applies `s` until it fails or changes nothing. Throws a diagnostic where the term comes back to an earlier form.
  Term untilDone(const Strategy& s, Term term, const Place& place);

 private:
  [[noreturn]] void giveUp(const Span& place, const std::string& problem) const;

  KeptNames kept_;
  Target target_;
  RewriteObserver observer_;
  /// The size of the program that the limits are for, and how many nodes the steps have added.
  std::uint64_t nodes_;
  std::int64_t growth_ = 0;
  /// The rule of each step so far.
  std::vector<std::string> steps_;
};

}  // namespace rise
