// What comes of applying a strategy at one place.
#pragma once

#include <functional>
#include <string>

#include "rewrite/place.hpp"

namespace rise {

/// The steps that led to a term, as a list from the last one back. Null for none, and where nobody observes them.
struct Steps;
using History = std::shared_ptr<const Steps>;

struct Failure {
  /// Of several failures, the one that came closest to success is reported.
  enum class Closeness {
    Untrue,    ///< A predicate does not hold
    Mismatch,  ///< The term is not of a rule's form
    Blocked,   ///< It is, but something else stands in the way
  };

  Closeness closeness = Closeness::Untrue;
  /// The rule or the strategy at fault, with its arguments.
  std::string name;
  Span place;
  std::string reason;
  /// Whether it was tried at every place inside `place`.
  bool searched = false;
  /// What stood at `place` by then.
  Term term;
  /// The parts of the strategy that failed with it, innermost first, and the steps that came before.
  std::vector<Span> parts;
  std::optional<History> history;
};

/// The new term, or no term and why.
struct Outcome {
  Term term;
  Failure failure;

  explicit operator bool() const { return static_cast<bool>(term); }
};

/// The caller fills in the failure's name.
inline Outcome refusal(Failure::Closeness closeness, const Term& term, std::string reason) {
  return {{}, {closeness, {}, term.span(), std::move(reason), false, term}};
}

/// Keeps in `closest` whichever is closer to success, the earlier of two equals.
inline void keepCloser(Failure& closest, Failure other) {
  if (other.name.empty()) return;
  if (closest.name.empty() || other.closeness > closest.closeness) closest = std::move(other);
}

using Strategy = std::function<Outcome(const Term&, const Place&)>;

}  // namespace rise
