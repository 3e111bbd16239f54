// What comes of applying a strategy at one place.
#pragma once

#include <functional>
#include <string>

#include "rewrite/place.hpp"

namespace rise {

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
};

/// The new term, or no term and why.
struct Outcome {
  Term term;
  Failure failure;

  explicit operator bool() const { return static_cast<bool>(term); }
};

/// The caller fills in the failure's name.
inline Outcome refusal(Failure::Closeness closeness, const Term& term, std::string reason) {
  return {{}, {closeness, {}, term.span(), std::move(reason)}};
}

/// Keeps in `closest` whichever is closer to success, the earlier of two equals.
inline void keepCloser(Failure& closest, Failure other) {
  if (other.name.empty()) return;
  if (closest.name.empty() || other.closeness > closest.closeness) closest = std::move(other);
}

using Strategy = std::function<Outcome(const Term&, const Place&)>;

}  // namespace rise
