// Integer expressions in one canonical form: a polynomial over variables and floor-division, modulo, min and max
// atoms. They serve as array sizes in types and as index expressions in loops. The operators apply only identities
// that hold for all integers, given that every divisor is positive; `Facts` simplifies further from ranges.
#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/symbol.hpp"

namespace rise {

struct Atom;
using AtomPointer = std::shared_ptr<const Atom>;

/// A coefficient, never zero, times a sorted, non-empty product of atoms.
struct Monomial {
  std::int64_t coefficient;
  std::vector<AtomPointer> factors;
};

/// Arithmetic that leaves 64 bits throws a `Fault::Limit` diagnostic.
class Size {
 public:
  Size(std::int64_t constant = 0) : offset_(constant) {}  // NOLINT(*-explicit-*): sizes mix with plain numbers
  explicit Size(const Symbol& variable);
  explicit Size(const AtomPointer& atom);
  explicit Size(const Monomial& monomial);
  /// The sum of monomials in any order, and a constant.
  static Size sum(std::vector<Monomial> monomials, std::int64_t offset);

  /// The size is the sum of these and `offset()`.
  std::span<const Monomial> monomials() const;
  std::int64_t offset() const { return offset_; }
  Size withOffset(std::int64_t offset) const;

  std::optional<std::int64_t> constant() const;
  /// The atom, or the variable, that this size consists of.
  const Atom* atom() const;
  std::optional<Symbol> variable() const;

  bool operator==(const Size& other) const { return std::is_eq(order(other)); }
  /// An arbitrary total order on forms. It says nothing of values.
  std::strong_ordering order(const Size& other) const;
  std::size_t hash() const;

 private:
  std::shared_ptr<const std::vector<Monomial>> monomials_;
  std::int64_t offset_ = 0;
};

enum class AtomKind { Variable, Divide, Modulo, Min, Max };

struct Atom {
  AtomKind kind;
  Symbol variable;
  Size left;
  Size right;
};

Size operator+(const Size& left, const Size& right);
Size operator-(const Size& left, const Size& right);
Size operator-(const Size& size);
Size operator*(const Size& left, const Size& right);
/// Rounds down. A divisor that turns out to be zero gives zero, here and for `%`.
Size operator/(const Size& left, const Size& right);
Size operator%(const Size& left, const Size& right);
Size min(const Size& left, const Size& right);
Size max(const Size& left, const Size& right);
Size divideUp(const Size& left, const Size& right);
Size roundUp(const Size& size, const Size& multiple);
Size product(std::span<const Size> sizes);
/// The operation that an atom of this kind stands for.
Size combine(AtomKind kind, const Size& left, const Size& right);

/// `size` as `divisor * quotient + rest`, where the quotient takes each monomial that the divisor divides exactly.
struct Multiples {
  Size quotient;
  Size rest;
};
Multiples separateMultiples(const Size& size, const Size& divisor);

/// The polynomial with each of its own atoms replaced; `replace` decides whether to look inside them.
Size replaceAtoms(const Size& size, const std::function<Size(const AtomPointer&)>& replace);

using SizeSubstitution = std::map<Symbol, Size>;
Size substitute(const Size& size, const SizeSubstitution& substitution);

/// Real values of size variables.
using SizeValues = std::map<Symbol, std::int64_t>;
std::int64_t evaluate(const Size& size, const SizeValues& values);

bool anyVariable(const Size& size, const std::function<bool(const Symbol&)>& wanted);
bool mentions(const Size& size, const Symbol& variable);
void collectVariables(const Size& size, std::set<Symbol>& variables);
/// `c` where the size is `c * variable + rest` and neither `c` nor `rest` mentions the variable.
std::optional<Size> coefficientOf(const Size& size, const Symbol& variable);
/// Nested ones included: a measure of how long the size is.
std::size_t atomCount(const Size& size);

/// Chooses the text of a variable; where it is empty, the symbol's own name is used.
using Namer = std::function<std::string(const Symbol&)>;
/// In RISE's syntax.
std::string toString(const Size& size, const Namer& namer = {});

/// For languages that spell some atoms their own way; `infixText` spells any but a variable as RISE does.
using AtomPrinter = std::function<std::string(const Atom&)>;
std::string spell(const Size& size, const AtomPrinter& printAtom);
std::string infixText(const Atom& atom, const AtomPrinter& printAtom);

}  // namespace rise
