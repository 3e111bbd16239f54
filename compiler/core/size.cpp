#include "core/size.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>

#include "core/diagnostic.hpp"
#include "core/support.hpp"

namespace rise {
namespace {

[[noreturn]] void tooLarge() { throw Diagnostic(Fault::Limit, {}, "a size is too large: the limit is 2^63 - 1"); }

// The lowest integer is left out too, so that every coefficient can be negated.
std::int64_t added(std::int64_t left, std::int64_t right) {
  std::int64_t result = 0;
  if (__builtin_add_overflow(left, right, &result) || result == INT64_MIN) tooLarge();
  return result;
}

std::int64_t multiplied(std::int64_t left, std::int64_t right) {
  std::int64_t result = 0;
  if (__builtin_mul_overflow(left, right, &result) || result == INT64_MIN) tooLarge();
  return result;
}

std::int64_t floorDivide(std::int64_t left, std::int64_t right) {
  if (right == 0) return 0;
  return left / right - (left % right != 0 && (left < 0) != (right < 0) ? 1 : 0);
}

std::int64_t floorModulo(std::int64_t left, std::int64_t right) {
  if (right == 0) return 0;
  const std::int64_t rest = left % right;
  return rest != 0 && (rest < 0) != (right < 0) ? rest + right : rest;
}

std::strong_ordering orderAtoms(const AtomPointer& left, const AtomPointer& right) {
  if (left == right) return std::strong_ordering::equal;
  if (left->kind != right->kind) return left->kind <=> right->kind;
  if (left->kind == AtomKind::Variable) return left->variable <=> right->variable;
  const auto first = left->left.order(right->left);
  return std::is_eq(first) ? left->right.order(right->right) : first;
}

bool atomBefore(const AtomPointer& left, const AtomPointer& right) { return std::is_lt(orderAtoms(left, right)); }

/// Higher degrees first.
std::strong_ordering orderFactors(const Monomial& left, const Monomial& right) {
  if (left.factors.size() != right.factors.size()) return right.factors.size() <=> left.factors.size();
  return std::lexicographical_compare_three_way(left.factors.begin(), left.factors.end(), right.factors.begin(),
                                                right.factors.end(), orderAtoms);
}

Size makeAtom(AtomKind kind, const Size& left, const Size& right) {
  return Size(std::make_shared<const Atom>(Atom{kind, {}, left, right}));
}

void appendScaled(std::vector<Monomial>& monomials, const Size& size, std::int64_t factor) {
  if (factor == 0) return;
  for (const Monomial& monomial : size.monomials()) {
    monomials.push_back({multiplied(monomial.coefficient, factor), monomial.factors});
  }
}

/// `left + factor * right`
Size plainSum(const Size& left, const Size& right, std::int64_t factor) {
  if (right.constant()) return left.withOffset(added(left.offset(), multiplied(right.offset(), factor)));
  if (factor == -1 && left.withOffset(0) == right.withOffset(0))
    return added(left.offset(), multiplied(right.offset(), -1));
  std::vector<Monomial> monomials;
  monomials.reserve(left.monomials().size() + right.monomials().size());
  appendScaled(monomials, left, 1);
  appendScaled(monomials, right, factor);
  return Size::sum(std::move(monomials), added(left.offset(), multiplied(right.offset(), factor)));
}

bool hasFactor(const Size& size, const std::function<bool(const AtomPointer&)>& wanted) {
  return std::ranges::any_of(size.monomials(),
                             [&](const Monomial& monomial) { return std::ranges::any_of(monomial.factors, wanted); });
}

/// Turns `d * (a / d) + a % d` back into `a`, which undoes a `split` after a `join`.
Size recombined(const Size& size) {
  const auto isQuotient = [](const AtomPointer& atom) { return atom->kind == AtomKind::Divide; };
  for (const Monomial& monomial : size.monomials()) {
    for (const AtomPointer& factor : monomial.factors) {
      if (factor->kind != AtomKind::Modulo || !hasFactor(size, isQuotient)) continue;
      Monomial others = monomial;
      std::erase(others.factors, factor);
      if (others.factors.size() + 1 != monomial.factors.size()) continue;
      const Size scale(others);
      const Size quotient = factor->left / factor->right;
      if (quotient.atom() == nullptr) continue;
      const auto isThisQuotient = [&](const AtomPointer& atom) { return Size(atom) == quotient; };
      if (!hasFactor(size, isThisQuotient)) continue;
      const Size rest = plainSum(plainSum(size, Size(monomial), -1), scale * factor->right * quotient, -1);
      if (!hasFactor(rest, isThisQuotient)) return rest + scale * factor->left;
    }
  }
  return size;
}

/// The greatest number that divides `divisor` and each coefficient.
std::int64_t commonFactor(const Size& size, std::int64_t divisor) {
  for (const Monomial& monomial : size.monomials()) divisor = std::gcd(divisor, monomial.coefficient);
  return divisor;
}

/// The atom of `atom + constant`, where it is of this kind and has a constant right side.
const Atom* shiftedAtom(const Size& size, AtomKind kind) {
  const auto monomials = size.monomials();
  if (monomials.size() != 1 || monomials[0].coefficient != 1 || monomials[0].factors.size() != 1) return nullptr;
  const Atom* atom = monomials[0].factors[0].get();
  return atom->kind == kind && atom->right.constant() ? atom : nullptr;
}

/// `(n + n % 2) / 2` as `(n + 1) / 2`. With `n` in it twice, the sizes of a pyramid would double in length at each
/// level.
std::optional<Size> halfOfEvened(const Size& size) {
  for (const Monomial& monomial : size.monomials()) {
    const Atom& atom = *monomial.factors[0];
    if (monomial.coefficient != 1 || monomial.factors.size() != 1 || atom.kind != AtomKind::Modulo || atom.right != 2)
      continue;
    const auto [pairs, odd] = separateMultiples(plainSum(plainSum(size, Size(monomial), -1), atom.left, -1), 2);
    if (odd.constant()) return pairs + (atom.left + 1) / 2;
  }
  return std::nullopt;
}

Size extremum(AtomKind kind, const Size& left, const Size& right) {
  if (const auto difference = plainSum(left, right, -1).constant()) {
    return (*difference < 0) == (kind == AtomKind::Min) ? left : right;
  }
  for (const auto& [nested, other] : {std::pair{&left, &right}, std::pair{&right, &left}}) {
    const Size bare = *nested - nested->offset();
    const Atom* inner = bare.atom();
    if (inner == nullptr || inner->kind != kind) continue;
    const Size first = inner->left + nested->offset();
    const Size second = inner->right + nested->offset();
    if ((first - *other).constant()) return extremum(kind, extremum(kind, first, *other), second);
    if ((second - *other).constant()) return extremum(kind, first, extremum(kind, second, *other));
  }
  return std::is_gt(left.order(right)) ? makeAtom(kind, left, right) : makeAtom(kind, right, left);
}

}  // namespace

Size::Size(const Symbol& variable) : Size(std::make_shared<const Atom>(Atom{AtomKind::Variable, variable, {}, {}})) {}

Size::Size(const AtomPointer& atom) {
  auto only = std::make_shared<std::vector<Monomial>>(1);
  only->front().coefficient = 1;
  only->front().factors.push_back(atom);
  monomials_ = std::move(only);
}

Size::Size(const Monomial& monomial) {
  if (monomial.factors.empty()) {
    offset_ = monomial.coefficient;
  } else if (monomial.coefficient != 0) {
    monomials_ = std::make_shared<const std::vector<Monomial>>(1, monomial);
  }
}

Size Size::sum(std::vector<Monomial> monomials, std::int64_t offset) {
  std::ranges::sort(monomials, [](const Monomial& a, const Monomial& b) { return std::is_lt(orderFactors(a, b)); });
  Monomial* first = nullptr;
  for (Monomial& monomial : monomials) {
    if (monomial.factors.empty()) {
      offset = added(offset, std::exchange(monomial.coefficient, 0));
    } else if (first != nullptr && std::is_eq(orderFactors(*first, monomial))) {
      first->coefficient = added(first->coefficient, std::exchange(monomial.coefficient, 0));
    } else {
      first = &monomial;
    }
  }
  std::erase_if(monomials, [](const Monomial& monomial) { return monomial.coefficient == 0; });
  Size size(offset);
  if (!monomials.empty()) size.monomials_ = std::make_shared<const std::vector<Monomial>>(std::move(monomials));
  return size;
}

Size Size::withOffset(std::int64_t offset) const {
  Size size = *this;
  size.offset_ = offset;
  return size;
}

std::span<const Monomial> Size::monomials() const {
  return monomials_ ? std::span<const Monomial>(*monomials_) : std::span<const Monomial>();
}

std::optional<std::int64_t> Size::constant() const { return monomials_ ? std::nullopt : std::optional(offset_); }

const Atom* Size::atom() const {
  const auto parts = monomials();
  const bool alone = offset_ == 0 && parts.size() == 1 && parts[0].coefficient == 1 && parts[0].factors.size() == 1;
  return alone ? parts[0].factors[0].get() : nullptr;
}

std::optional<Symbol> Size::variable() const {
  const Atom* only = atom();
  return only != nullptr && only->kind == AtomKind::Variable ? std::optional(only->variable) : std::nullopt;
}

std::strong_ordering Size::order(const Size& other) const {
  if (monomials_ == other.monomials_) return offset_ <=> other.offset_;
  const auto mine = monomials();
  const auto theirs = other.monomials();
  const auto parts = std::lexicographical_compare_three_way(
      mine.begin(), mine.end(), theirs.begin(), theirs.end(), [](const Monomial& a, const Monomial& b) {
        const auto factors = orderFactors(a, b);
        return std::is_eq(factors) ? a.coefficient <=> b.coefficient : factors;
      });
  return std::is_eq(parts) ? offset_ <=> other.offset_ : parts;
}

std::size_t Size::hash() const {
  auto result = static_cast<std::size_t>(offset_);
  for (const Monomial& monomial : monomials()) {
    result = combineHashes(result, monomial.coefficient);
    for (const AtomPointer& atom : monomial.factors) {
      result = combineHashes(result, atom->variable.id() + static_cast<std::size_t>(atom->kind));
      result = combineHashes(result, combineHashes(atom->left.hash(), atom->right.hash()));
    }
  }
  return result;
}

Size operator+(const Size& left, const Size& right) {
  if (right.constant()) return left.withOffset(added(left.offset(), right.offset()));
  if (left.constant()) return right + left;
  return recombined(plainSum(left, right, 1));
}

Size operator-(const Size& left, const Size& right) {
  if (right.constant()) return left + multiplied(right.offset(), -1);
  return recombined(plainSum(left, right, -1));
}

Size operator-(const Size& size) { return plainSum(0, size, -1); }

Size operator*(const Size& left, const Size& right) {
  if (right == 1) return left;
  if (left == 1) return right;
  if (left == 0 || right == 0) return 0;
  std::vector<Monomial> monomials;
  monomials.reserve((left.monomials().size() + 1) * (right.monomials().size() + 1));
  appendScaled(monomials, left, right.offset());
  appendScaled(monomials, right, left.offset());
  for (const Monomial& a : left.monomials()) {
    for (const Monomial& b : right.monomials()) {
      Monomial both{multiplied(a.coefficient, b.coefficient), {}};
      std::ranges::merge(a.factors, b.factors, std::back_inserter(both.factors), atomBefore);
      monomials.push_back(std::move(both));
    }
  }
  return Size::sum(std::move(monomials), multiplied(left.offset(), right.offset()));
}

Multiples separateMultiples(const Size& size, const Size& divisor) {
  if (divisor == 0) return {0, size};
  const Monomial leading = divisor.constant() ? Monomial{divisor.offset(), {}} : divisor.monomials()[0];
  std::vector<Monomial> multiples;
  std::vector<Monomial> others;
  for (const Monomial& monomial : size.monomials()) {
    if (monomial.coefficient % leading.coefficient != 0 ||
        !std::ranges::includes(monomial.factors, leading.factors, atomBefore)) {
      if (others.empty()) others.reserve(size.monomials().size());
      others.push_back(monomial);
      continue;
    }
    Monomial part{monomial.coefficient / leading.coefficient, {}};
    std::ranges::set_difference(monomial.factors, leading.factors, std::back_inserter(part.factors), atomBefore);
    multiples.push_back(std::move(part));
  }
  const Size quotient =
      Size::sum(std::move(multiples), divisor.constant() ? floorDivide(size.offset(), divisor.offset()) : 0);
  if (divisor.constant() || (divisor.monomials().size() == 1 && divisor.offset() == 0)) {
    return {quotient, Size::sum(std::move(others),
                                divisor.constant() ? floorModulo(size.offset(), divisor.offset()) : size.offset())};
  }
  const Size rest = plainSum(size, quotient * divisor, -1);
  if (rest.monomials().size() > size.monomials().size()) return {0, size};
  return {quotient, rest};
}

Size operator/(const Size& left, const Size& right) {
  if (left == 0 || right == 0) return 0;
  if (left.constant() && right.constant()) return floorDivide(left.offset(), right.offset());
  const auto [quotient, rest] = separateMultiples(left, right);
  if (rest == 0 || (rest.constant() && right.constant())) return quotient;
  if (const auto divisor = right.constant(); divisor > 0) {
    if (const std::int64_t factor = commonFactor(rest, *divisor); factor > 1) {
      return quotient + separateMultiples(rest, factor).quotient / (*divisor / factor);
    }
    if (const auto half = *divisor == 2 ? halfOfEvened(rest) : std::nullopt) return quotient + *half;
    if (const Atom* inner = shiftedAtom(rest, AtomKind::Divide); inner != nullptr && inner->right.offset() > 0) {
      return quotient + (inner->left + inner->right * rest.offset()) / (inner->right * right);
    }
  }
  return quotient + makeAtom(AtomKind::Divide, rest, right);
}

Size operator%(const Size& left, const Size& right) {
  if (right == 0) return 0;
  if (left.constant() && right.constant()) return floorModulo(left.offset(), right.offset());
  Size rest = separateMultiples(left, right).rest;
  if (rest == 0 || (rest.constant() && right.constant())) return rest;
  if (const auto divisor = right.constant(); divisor > 0) {
    if (const std::int64_t factor = commonFactor(rest, *divisor); factor > 1) {
      const auto [high, low] = separateMultiples(rest, factor);
      return high % (*divisor / factor) * factor + low;
    }
    const Atom* inner = shiftedAtom(rest, AtomKind::Modulo);
    if (inner != nullptr && inner->right.offset() % *divisor == 0) return (inner->left + rest.offset()) % right;
  }
  return makeAtom(AtomKind::Modulo, rest, right);
}

Size min(const Size& left, const Size& right) { return extremum(AtomKind::Min, left, right); }

Size max(const Size& left, const Size& right) { return extremum(AtomKind::Max, left, right); }

Size divideUp(const Size& left, const Size& right) { return (left + right - 1) / right; }

Size roundUp(const Size& size, const Size& multiple) { return divideUp(size, multiple) * multiple; }

Size product(std::span<const Size> sizes) {
  if (std::ranges::find(sizes, Size(0)) != sizes.end()) return 0;
  return std::accumulate(sizes.begin(), sizes.end(), Size(1), std::multiplies());
}

Size combine(AtomKind kind, const Size& left, const Size& right) {
  switch (kind) {
    case AtomKind::Divide: return left / right;
    case AtomKind::Modulo: return left % right;
    case AtomKind::Min:
    case AtomKind::Max: return extremum(kind, left, right);
    case AtomKind::Variable: break;
  }
  compilerFault("a variable has no operands to combine");
}

Size replaceAtoms(const Size& size, const std::function<Size(const AtomPointer&)>& replace) {
  std::vector<Monomial> monomials;
  std::int64_t offset = size.offset();
  bool changed = false;
  for (const Monomial& monomial : size.monomials()) {
    // Nothing is copied until something changes.
    std::optional<Size> replaced;
    for (auto factor = monomial.factors.begin(); factor != monomial.factors.end(); ++factor) {
      const Size replacement = replace(*factor);
      if (!replaced && replacement.atom() == factor->get()) continue;
      if (!replaced) replaced = Size(Monomial{monomial.coefficient, {monomial.factors.begin(), factor}});
      replaced = *replaced * replacement;
    }
    if (!replaced) {
      if (changed) monomials.push_back(monomial);
      continue;
    }
    if (!std::exchange(changed, true)) monomials.assign(size.monomials().data(), &monomial);
    appendScaled(monomials, *replaced, 1);
    offset = added(offset, replaced->offset());
  }
  return changed ? recombined(Size::sum(std::move(monomials), offset)) : size;
}

bool anyVariable(const Size& size, const std::function<bool(const Symbol&)>& wanted) {
  for (const Monomial& monomial : size.monomials()) {
    for (const AtomPointer& atom : monomial.factors) {
      const bool found = atom->kind == AtomKind::Variable
                             ? wanted(atom->variable)
                             : anyVariable(atom->left, wanted) || anyVariable(atom->right, wanted);
      if (found) return true;
    }
  }
  return false;
}

Size substitute(const Size& size, const SizeSubstitution& substitution) {
  if (substitution.empty()) return size;
  if (!anyVariable(size, [&](const Symbol& variable) { return substitution.contains(variable); })) return size;
  return replaceAtoms(size, [&](const AtomPointer& atom) {
    if (atom->kind != AtomKind::Variable) {
      const Size left = substitute(atom->left, substitution);
      const Size right = substitute(atom->right, substitution);
      return left == atom->left && right == atom->right ? Size(atom) : combine(atom->kind, left, right);
    }
    const auto found = substitution.find(atom->variable);
    return found == substitution.end() ? Size(atom) : found->second;
  });
}

std::int64_t evaluate(const Size& size, const SizeValues& values) {
  std::int64_t total = size.offset();
  for (const Monomial& monomial : size.monomials()) {
    std::int64_t term = monomial.coefficient;
    for (const AtomPointer& atom : monomial.factors) {
      if (atom->kind != AtomKind::Variable) {
        term =
            multiplied(term, combine(atom->kind, evaluate(atom->left, values), evaluate(atom->right, values)).offset());
      } else if (const auto found = values.find(atom->variable); found != values.end()) {
        term = multiplied(term, found->second);
      } else {
        compilerFault(fmt::format("the size {} has no value", atom->variable.name()));
      }
    }
    total = added(total, term);
  }
  return total;
}

bool mentions(const Size& size, const Symbol& variable) {
  return anyVariable(size, [&](const Symbol& other) { return other == variable; });
}

void collectVariables(const Size& size, std::set<Symbol>& variables) {
  anyVariable(size, [&](const Symbol& variable) {
    variables.insert(variable);
    return false;
  });
}

std::optional<Size> coefficientOf(const Size& size, const Symbol& variable) {
  const auto [coefficient, rest] = separateMultiples(size, Size(variable));
  if (mentions(coefficient, variable) || mentions(rest, variable)) return std::nullopt;
  return coefficient;
}

std::size_t atomCount(const Size& size) {
  std::size_t count = 0;
  for (const Monomial& monomial : size.monomials()) {
    for (const AtomPointer& atom : monomial.factors) count += 1 + atomCount(atom->left) + atomCount(atom->right);
  }
  return count;
}

}  // namespace rise
