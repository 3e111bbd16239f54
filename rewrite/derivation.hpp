// What every part of one run of a strategy shares: its limits, its observer and its normal form.
#pragma once

#include <chrono>

#include "rewrite/normal_form.hpp"
#include "rewrite/outcome.hpp"
#include "rewrite/rewrite.hpp"

namespace rise {

struct Steps {
  RewriteStep last;
  History earlier;
};

class Derivation {
 public:
  /// A moment to come back to.
  struct Mark {
    History history;
    std::size_t steps;
    std::int64_t growth;
  };

  Derivation(const Term& body, KeptNames kept, const Target& target, RewriteObserver observer);

  const KeptNames& kept() const { return kept_; }
  const Target& target() const { return target_; }
  /// How many steps the strategy may take. It grows with the program.
  std::uint64_t stepLimit() const;

  /// Counts, logs and keeps the step where it succeeded, and names the rule in the failure where it did not.
  /// Throws a diagnostic past the limit on steps or on growth.
  Outcome record(const std::string& rule, const Term& before, const Place& place, Outcome outcome);
  /// The same for a big step, which may make a term of any size. The limits grow with the result.
  Outcome recordBigStep(const std::string& rule, const Term& before, const Place& place, const Term& after);

  Mark mark() const { return {history_, steps_.size(), growth_}; }
  /// The steps since the mark are no part of the result. They still count against the limits.
  void abandon(const Mark& mark) { history_ = mark.history; }
  /// The same, and they do not count.
  void rewind(const Mark& mark);
  /// Shows these steps to the observer.
  void show(const History& history) const;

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
  History history_;
  std::chrono::steady_clock::time_point lastStep_ = std::chrono::steady_clock::now();
};

}  // namespace rise
