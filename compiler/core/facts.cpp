// To prove a polynomial non-negative, replace its innermost atom by a bound on the right side and go on until a
// constant is left: Fourier-Motzkin elimination along one path at a time, with a limit on the steps.
#include "core/facts.hpp"

#include <algorithm>
#include <numeric>

#include "core/diagnostic.hpp"
#include "core/fact_entry.hpp"

namespace rise {

namespace {

using Entry = Facts::Entry;
using Kind = Condition::Kind;

constexpr int mostSteps = 200;
constexpr int quickSteps = 3;

enum class Side { Lower, Upper };

Side opposite(Side side) { return side == Side::Lower ? Side::Upper : Side::Lower; }

/// Whether both operands of a min or max lie on this side of it.
bool operandsBound(const Atom& atom, Side side) { return (atom.kind == AtomKind::Max) == (side == Side::Lower); }

bool isStated(const Entry* entry, const Condition& condition) {
  while (entry != nullptr && entry->condition != condition) entry = entry->older.get();
  return entry != nullptr;
}

/// A size as `coefficient * atom + rest`.
struct Pivot {
  AtomPointer atom;
  Size coefficient;
  Size rest;

  Size with(const Size& value) const { return coefficient * value + rest; }
};

/// Sizes too large for 64 bits prove nothing, and are no error here.
template <class Question>
auto unlessTooLarge(const Question& ask) -> decltype(ask()) {
  try {
    return ask();
  } catch (const Diagnostic& diagnostic) {
    if (diagnostic.fault != Fault::Limit) throw;
    return {};
  }
}

class Prover {
 public:
  explicit Prover(const Entry* newest) : newest_(newest) {}

  bool nonNegative(const Size& size) {
    if (size.constant()) return size.offset() >= 0;
    if (--steps_ < 0) return false;
    if (const auto [low, high] = roughBounds(newest_, size); low >= 0 || high < 0) return low >= 0;
    for (const Entry* entry = newest_; entry != nullptr; entry = entry->older.get()) {
      const Size& known = entry->condition.size();
      if (entry->condition.kind() == Kind::NonNegative && known.offset() <= size.offset() &&
          known.withOffset(size.offset()) == size) {
        return true;
      }
    }
    // The first steps are quick, and often enough.
    if (steps_ < mostSteps - quickSteps && isNegativeSomewhere(newest_, size)) return false;
    const Pivot pivot = *innermost(size, nullptr);
    const auto side = sideFor(pivot, Side::Lower);
    if (side && (byDefinition(pivot, *side) || byFacts(pivot, *side))) return true;
    const Atom& atom = *pivot.atom;
    const bool isChoice = atom.kind == AtomKind::Min || atom.kind == AtomKind::Max;
    if (isChoice && !(side && operandsBound(atom, *side))) {
      return nonNegative(pivot.with(atom.left)) && nonNegative(pivot.with(atom.right));
    }
    return false;
  }

  /// Eliminates every variable where `eliminated` is null.
  std::optional<Size> bound(const Size& size, Side side, const std::set<Symbol>* eliminated) {
    const auto pivot = innermost(size, eliminated);
    if (!pivot) return size;
    if (--steps_ < 0) return std::nullopt;
    const auto atomSide = sideFor(*pivot, side);
    if (!atomSide) return std::nullopt;
    const Atom& atom = *pivot->atom;
    const auto boundWith = [&](const std::optional<Size>& value) {
      return value ? bound(pivot->with(*value), side, eliminated) : std::nullopt;
    };
    switch (atom.kind) {
      case AtomKind::Variable: return boundWith(variableBound(atom.variable, *atomSide));
      case AtomKind::Modulo: return boundWith(*atomSide == Side::Lower ? 0 : atom.right - 1);
      case AtomKind::Divide: {
        const auto dividend = bound(atom.left, *atomSide, eliminated);
        if (!dividend) return std::nullopt;
        if (!innermost(atom.right, eliminated)) return boundWith(*dividend / atom.right);
        return boundWith(*atomSide == Side::Lower ? min(*dividend, 0) : max(*dividend, 0));
      }
      default: {
        const auto first = boundWith(atom.left);
        const auto second = boundWith(atom.right);
        const bool either = operandsBound(atom, *atomSide);
        if (first && second) return (side == Side::Lower) == either ? max(*first, *second) : min(*first, *second);
        if (!either) return std::nullopt;
        return first ? first : second;
      }
    }
  }

 private:
  /// The atom with the newest variable, since its bounds may mention the older ones.
  std::optional<Pivot> innermost(const Size& size, const std::set<Symbol>* eliminated) const {
    const AtomPointer* best = nullptr;
    std::pair<int, bool> bestRank{-1, false};
    for (const Monomial& monomial : size.monomials()) {
      for (const AtomPointer& atom : monomial.factors) {
        std::pair<int, bool> rank{-1, atom->kind != AtomKind::Variable};
        const auto consider = [&](const Symbol& variable) {
          if (eliminated != nullptr && !eliminated->contains(variable)) return false;
          const Entry* range = rangeOf(newest_, variable);
          rank.first = std::max(rank.first, range != nullptr ? range->depth : 0);
          return false;
        };
        if (atom->kind == AtomKind::Variable) consider(atom->variable);
        anyVariable(atom->left, consider);
        anyVariable(atom->right, consider);
        if (rank.first >= 0 && rank >= bestRank) {
          best = &atom;
          bestRank = rank;
        }
      }
    }
    if (best == nullptr) return std::nullopt;
    const auto [coefficient, rest] = separateMultiples(size, Size(*best));
    return Pivot{*best, coefficient, rest};
  }

  /// Which bound of the atom gives this bound of the whole.
  std::optional<Side> sideFor(const Pivot& pivot, Side side) {
    if (nonNegative(pivot.coefficient)) return side;
    if (nonNegative(-pivot.coefficient)) return opposite(side);
    return std::nullopt;
  }

  std::optional<Size> variableBound(const Symbol& variable, Side side) const {
    std::optional<Size> best;
    if (const Entry* range = rangeOf(newest_, variable)) {
      best = side == Side::Lower ? range->low : range->high;
    } else if (side == Side::Lower) {
      best = 0;
    }
    if (best && !best->constant()) return best;
    const Size signedVariable = side == Side::Lower ? Size(variable) : -Size(variable);
    for (const Entry* entry = newest_; entry != nullptr; entry = entry->older.get()) {
      const Size& known = entry->condition.size();
      if (entry->condition.kind() != Kind::NonNegative || known.withOffset(0) != signedVariable) continue;
      best = side == Side::Lower ? max(*best, -known.offset()) : min(best.value_or(known.offset()), known.offset());
    }
    return best;
  }

  /// Tries `scale * atom >= limit`, or `<=` as the pivot's sign requires, for a positive `scale`.
  bool byScaledBound(const Pivot& pivot, const Size& scale, const Size& limit) {
    if (const auto [times, rest] = separateMultiples(pivot.coefficient, scale); rest == 0) {
      return nonNegative(times * limit + pivot.rest);
    }
    // An integer is non-negative as soon as it is above -1.
    return nonNegative(pivot.coefficient * limit + scale * pivot.rest + scale - 1);
  }

  bool byDefinition(const Pivot& pivot, Side side) {
    const Atom& atom = *pivot.atom;
    const bool lower = side == Side::Lower;
    const auto by = [&](const Size& limit) { return nonNegative(pivot.with(limit)); };
    switch (atom.kind) {
      case AtomKind::Variable: {
        const Entry* range = rangeOf(newest_, atom.variable);
        return range != nullptr ? by(lower ? range->low : range->high) : lower && by(0);
      }
      case AtomKind::Divide:
        return byScaledBound(pivot, atom.right, lower ? atom.left - atom.right + 1 : atom.left) ||
               (nonNegative(atom.left) && by(lower ? 0 : atom.left));
      case AtomKind::Modulo:
        return by(lower ? 0 : atom.right - 1) || (!lower && nonNegative(atom.left) && by(atom.left));
      default: return operandsBound(atom, side) && (by(atom.left) || by(atom.right));
    }
  }

  bool byFacts(const Pivot& pivot, Side side) {
    const Size atom(pivot.atom);
    for (const Entry* entry = newest_; entry != nullptr && steps_ > 0; entry = entry->older.get()) {
      if (entry->condition.kind() != Kind::NonNegative || std::ranges::count(used_, entry) > 0) continue;
      const auto monomials = entry->condition.size().monomials();
      const auto found = std::ranges::find_if(monomials, [&](const Monomial& monomial) {
        return monomial.factors.size() == 1 && (monomial.coefficient > 0) == (side == Side::Lower) &&
               monomial.factors[0]->variable == pivot.atom->variable && Size(monomial.factors[0]) == atom;
      });
      if (found == monomials.end()) continue;
      const Size others = entry->condition.size() - Size(*found);
      used_.push_back(entry);
      const bool proved = byScaledBound(pivot, std::abs(found->coefficient), side == Side::Lower ? -others : others);
      used_.pop_back();
      if (proved) return true;
    }
    return false;
  }

  const Entry* newest_;
  int steps_ = mostSteps;
  /// The facts on the path being tried. Using one twice would go round in circles.
  std::vector<const Entry*> used_;
};

std::optional<Size> boundOf(const Entry* newest, const Size& size, Side side, const std::set<Symbol>* eliminated) {
  return unlessTooLarge([&] { return Prover(newest).bound(size, side, eliminated); });
}

/// `dividend / divisor`, where the facts give it a simpler form.
std::optional<Size> simplerQuotient(const Facts& facts, const Size& dividend, const Size& divisor) {
  const auto [quotient, rest] = separateMultiples(dividend, divisor);
  const auto constant = divisor.constant();
  std::vector<std::int64_t> guesses = {0, -1};
  if (constant > 0) guesses = {(Size(facts.lowest(rest).value_or(0)) / divisor).offset()};
  // Most are the digits of one index with a constant range, for which a search for a proof is slow and finds nothing.
  const Atom* atom = rest.atom();
  const bool isDigits = atom != nullptr &&
                        (atom->kind == AtomKind::Variable || (atom->kind == AtomKind::Divide && atom->left.variable()));
  if (constant > 0 && isDigits && facts.highest(rest) >= *constant * (guesses[0] + 1)) return std::nullopt;
  for (const std::int64_t guess : guesses) {
    if (facts.proves(within(rest - divisor * guess, divisor))) return quotient + guess;
  }
  return std::nullopt;
}

Size simplifyDivision(const Facts& facts, AtomKind kind, const Size& dividend, const Size& divisor) {
  const bool isQuotient = kind == AtomKind::Divide;
  if (const auto quotient = simplerQuotient(facts, dividend, divisor)) {
    return isQuotient ? *quotient : dividend - *quotient * divisor;
  }
  // (32 * t + j) / 64 is t / 2 where j < 32.
  const std::int64_t constant = divisor.constant().value_or(1);
  for (const Monomial& monomial : dividend.monomials()) {
    const std::int64_t factor = std::gcd(monomial.coefficient, constant);
    if (factor == 1 || factor >= constant) continue;
    if (const auto high = simplerQuotient(facts, dividend, factor)) {
      const Size outer = simplifyDivision(facts, kind, *high, constant / factor);
      return isQuotient ? outer : outer * factor + dividend - *high * factor;
    }
  }
  const Size plain = combine(kind, dividend, divisor);
  return !isQuotient && facts.proves(atMost(plain, 0)) ? 0 : plain;
}

/// `4 * i + j < 4 * n` is `i < n` where `j < 4`.
Condition withoutLowDigits(const Facts& facts, const Condition& comparison) {
  std::int64_t factor = 0;
  for (const Monomial& monomial : comparison.size().monomials()) {
    if (std::abs(monomial.coefficient) > 1) factor = std::gcd(factor, monomial.coefficient);
  }
  if (comparison.kind() != Kind::NonNegative || factor <= 1) return comparison;
  const auto high = simplerQuotient(facts, comparison.size(), factor);
  return high ? atLeast(*high, 0) : comparison;
}

/// The entry under which an atom is simplified. For one of indices with constant ranges, the guards that tie them to
/// sizes say nothing, and leaving those out lets all that they guard share one answer.
std::shared_ptr<const Entry> homeOf(const std::shared_ptr<const Entry>& newest, const Size& atom) {
  const auto isOpen = [&](const Symbol& variable) {
    const Entry* range = rangeOf(newest.get(), variable);
    return range == nullptr || !range->low.constant() || !range->high.constant();
  };
  if (anyVariable(atom, isOpen)) return newest;
  const auto* home = &newest;
  while ((*home)->older && !(*home)->narrowsRanges && !((*home)->variable && mentions(atom, (*home)->variable)))
    home = &(*home)->older;
  return *home;
}

/// Further forms of a fact that the prover would not find by itself.
std::vector<Condition> consequences(const Condition& fact) {
  const Size& size = fact.size();
  if (fact.kind() == Kind::Zero) {
    std::vector<Condition> results = {atLeast(size, 0), atMost(size, 0)};
    if (const Atom* atom = size.atom(); atom != nullptr && atom->kind == AtomKind::Modulo) {
      results.push_back(atLeast(atom->left / atom->right * atom->right, atom->left));
    }
    return results;
  }
  std::vector<Condition> results;
  for (const Monomial& monomial : size.monomials()) {
    if (fact.kind() != Kind::NonNegative || monomial.factors.size() != 1) continue;
    const Atom& atom = *monomial.factors[0];
    const Size rest = size - Size(monomial);
    const Side side = monomial.coefficient > 0 ? Side::Upper : Side::Lower;
    if (atom.kind == AtomKind::Divide && monomial.coefficient == 1 && rest.constant()) {
      return {atLeast(atom.left + rest * atom.right, 0)};
    }
    if ((atom.kind == AtomKind::Min || atom.kind == AtomKind::Max) && operandsBound(atom, side)) {
      return {atLeast(atom.left * monomial.coefficient + rest, 0),
              atLeast(atom.right * monomial.coefficient + rest, 0)};
    }
  }
  return results;
}

}  // namespace

Facts Facts::with(Entry entry) const {
  entry.older = newest_;
  entry.depth = newest_ ? newest_->depth + 1 : 1;
  std::set<Symbol> variables;
  collectVariables(entry.condition, variables);
  entry.narrowsRanges = !variables.empty() && std::ranges::all_of(variables, [&](const Symbol& variable) {
    return rangeOf(newest_.get(), variable) != nullptr;
  });
  Facts extended;
  extended.newest_ = std::make_shared<const Entry>(std::move(entry));
  return extended;
}

Facts Facts::withRange(const Symbol& variable, const Size& low, const Size& high) const {
  return assuming(atMost(low, high)).with({.variable = variable, .low = low, .high = high});
}

Facts Facts::assuming(const Condition& condition) const {
  Facts extended = *this;
  const std::function<void(const Condition&)> add = [&](const Condition& fact) {
    if (fact.kind() == Kind::All) return void(std::ranges::for_each(fact.parts(), add));
    if (isStated(extended.newest_.get(), fact)) return;
    extended = extended.with({.condition = fact});
    if (fact.isComparison()) std::ranges::for_each(consequences(fact), add);
    if (fact.kind() == Kind::NonZero && extended.proves(atLeast(fact.size(), 0))) add(atLeast(fact.size(), 1));
    if (const Atom* atom = fact.size().atom();
        fact.kind() == Kind::Zero && atom != nullptr && atom->kind == AtomKind::Modulo) {
      // A multiple of 4 that is at least 5 is at least 8.
      const auto low = extended.lowest(atom->left);
      if (low && atom->right.constant() > 0) add(atLeast(atom->left, roundUp(*low, atom->right)));
    }
  };
  // It assumes nothing in turn, since that would take time exponential in the number of disjunctions.
  const std::function<bool(const Condition&)> isRefuted = [&](const Condition& part) {
    if (part.isComparison()) return extended.proves(!part);
    return isStated(extended.newest_.get(), !part) ||
           (part.kind() == Kind::All ? std::ranges::any_of(part.parts(), isRefuted)
                                     : std::ranges::all_of(part.parts(), isRefuted));
  };
  add(condition);
  // A requirement under an `if` is a disjunction, which the test of that `if` narrows.
  for (const Entry* seen = newest_.get(); seen != extended.newest_.get();) {
    seen = extended.newest_.get();
    for (const Entry* entry = newest_.get(); entry != nullptr; entry = entry->older.get()) {
      if (entry->condition.kind() != Kind::Any) continue;
      std::vector<Condition> open = entry->condition.parts();
      std::erase_if(open, isRefuted);
      if (open.size() == 1) add(open[0]);
    }
  }
  return extended;
}

bool Facts::proves(const Condition& condition) const {
  const auto nonNegative = [&](const Size& size) {
    if (size.constant()) return size.offset() >= 0;
    if (roughBounds(newest_.get(), size).low >= 0) return true;
    const auto search = [&] { return unlessTooLarge([&] { return Prover(newest_.get()).nonNegative(size); }); };
    if (!newest_) return search();
    // Unrolled code asks the same few questions again and again.
    const auto [answer, isNew] = newest_->nonNegative.try_emplace(size);
    if (isNew) answer->second = search();
    return answer->second;
  };
  const auto provesPart = [&](const Condition& part) { return proves(part); };
  const Size& size = condition.size();
  if (condition.kind() == Kind::NonNegative) return nonNegative(size);
  if (condition.kind() == Kind::All) return std::ranges::all_of(condition.parts(), provesPart);
  if (isStated(newest_.get(), condition)) return true;
  if (condition.kind() == Kind::Zero) return nonNegative(size) && nonNegative(-size);
  if (condition.kind() == Kind::NonZero) return nonNegative(size - 1) || nonNegative(-size - 1);
  Facts otherwise = *this;
  for (const Condition& part : condition.parts()) {
    if (otherwise.proves(part)) return true;
    otherwise = otherwise.assuming(!part);
  }
  return false;
}

Size Facts::simplify(const Size& size) const {
  const bool isPlain = std::ranges::all_of(
      size.monomials(), [](const Monomial& monomial) { return monomial.factors.back()->kind == AtomKind::Variable; });
  if (isPlain) return size;
  const auto simplifyAtom = [&](const AtomPointer& atom) {
    const Size left = simplify(atom->left);
    const Size right = simplify(atom->right);
    if (atom->kind == AtomKind::Divide || atom->kind == AtomKind::Modulo) {
      return simplifyDivision(*this, atom->kind, left, right);
    }
    if (proves(atMost(left, right))) return atom->kind == AtomKind::Min ? left : right;
    if (proves(atLeast(left, right))) return atom->kind == AtomKind::Min ? right : left;
    return combine(atom->kind, left, right);
  };
  // Unrolled code has the same few atoms in index after index.
  return replaceAtoms(size, [&](const AtomPointer& atom) {
    Size original(atom);
    if (atom->kind == AtomKind::Variable) return original;
    if (!newest_) return simplifyAtom(atom);
    if (const auto home = homeOf(newest_, original); home != newest_) {
      Facts older;
      older.newest_ = home;
      const Size simple = older.simplify(original);
      return simple == original ? original : simple;
    }
    auto& simplified = newest_->simplified;
    auto found = simplified.find(original);
    if (found == simplified.end()) found = simplified.emplace(original, simplifyAtom(atom)).first;
    return found->second == original ? original : found->second;
  });
}

Condition Facts::simplify(const Condition& condition) const {
  return replaceComparisons(condition, [&](const Condition& original) {
    if (proves(original)) return Condition::constant(true);
    const Condition comparison = Condition::compare(original.kind(), simplify(original.size()));
    if (comparison != original && proves(comparison)) return Condition::constant(true);
    return proves(!comparison) ? Condition::constant(false) : withoutLowDigits(*this, comparison);
  });
}

std::optional<Size> Facts::lowerBound(const Size& size, const std::set<Symbol>& eliminated) const {
  return boundOf(newest_.get(), size, Side::Lower, &eliminated);
}

std::optional<Size> Facts::upperBound(const Size& size, const std::set<Symbol>& eliminated) const {
  return boundOf(newest_.get(), size, Side::Upper, &eliminated);
}

std::optional<std::int64_t> Facts::lowest(const Size& size) const {
  const auto bound = boundOf(newest_.get(), size, Side::Lower, nullptr);
  return bound ? bound->constant() : std::nullopt;
}

std::optional<std::int64_t> Facts::highest(const Size& size) const {
  const auto bound = boundOf(newest_.get(), size, Side::Upper, nullptr);
  return bound ? bound->constant() : std::nullopt;
}

}  // namespace rise
