#include "rewrite/stages/index_terms.hpp"

#include <algorithm>

#include "types/builder.hpp"

namespace rise::stages {
namespace {

using enum Primitive;

class IndexWriter {
 public:
  IndexWriter(const Graph& graph, const Facts& facts) : graph_(graph), facts_(facts) {}

  Term integer(const Size& size) const {
    const auto [added, subtracted] = sides(size);
    Term result = sum(added);
    for (const Monomial& monomial : subtracted.monomials()) result = build::call(Sub, {result, product(monomial)});
    return subtracted.offset() == 0 ? result : build::call(Sub, {result, build::integer(subtracted.offset())});
  }

  Term test(const Condition& condition) const {
    if (condition.isComparison()) {
      const auto [left, right] = sides(condition.size());
      if (condition.kind() != Condition::Kind::NonNegative) {
        return build::call(condition.kind() == Condition::Kind::Zero ? Equal : NotEqual, {sum(left), sum(right)});
      }
      if (right.monomials().empty()) return build::call(GreaterEqual, {sum(left), sum(right)});
      if (right.offset() > 0) return build::call(Less, {sum(right - 1), sum(left)});
      return build::call(LessEqual, {sum(right), sum(left)});
    }
    const bool isAll = condition.kind() == Condition::Kind::All;
    const Term decided = Term::literal(Scalar::ofBool(!isAll));
    Term result;
    for (const Condition& part : condition.parts()) {
      const Term next = test(part);
      result = !result ? next : Term::ifThenElse(result, isAll ? next : decided, isAll ? decided : next);
    }
    return result ? result : Term::literal(Scalar::ofBool(isAll));
  }

 private:
  /// The size as the difference of two whose coefficients are positive.
  static std::pair<Size, Size> sides(const Size& size) {
    Size added = std::max<std::int64_t>(size.offset(), 0);
    for (const Monomial& monomial : size.monomials()) {
      if (monomial.coefficient > 0) added = added + Size(monomial);
    }
    return {added, added - size};
  }

  Term sum(const Size& size) const {
    Term result;
    const auto add = [&](const Term& term) { result = result ? build::call(Add, {result, term}) : term; };
    for (const Monomial& monomial : size.monomials()) add(product(monomial));
    if (size.offset() != 0 || !result) add(build::integer(size.offset()));
    return result;
  }

  Term product(const Monomial& monomial) const {
    Term result = monomial.coefficient == 1 ? Term() : build::integer(monomial.coefficient);
    for (const AtomPointer& factor : monomial.factors) {
      result = result ? build::call(Mul, {result, atom(*factor)}) : atom(*factor);
    }
    return result;
  }

  Term atom(const Atom& atom) const {
    switch (atom.kind) {
      case AtomKind::Variable:
        return graph_.isIndex(atom.variable) ? Term::variable(atom.variable, ScalarType::I64)
                                             : Term::sizeValue(Size(atom.variable));
      case AtomKind::Min: return build::call(Min, {integer(atom.left), integer(atom.right)});
      case AtomKind::Max: return build::call(Max, {integer(atom.left), integer(atom.right)});
      default: return divided(atom);
    }
  }

  /// How many times the divisor must be added to make the dividend natural.
  std::optional<Size> shiftOf(const Atom& atom) const {
    if (facts_.proves(atLeast(atom.left, 0))) return 0;
    std::set<Symbol> indices;
    collectVariables(atom.left, indices);
    std::erase_if(indices, [&](const Symbol& variable) { return !graph_.isIndex(variable); });
    const auto low = facts_.lowerBound(atom.left, indices);
    return low && facts_.proves(atLeast(atom.left - *low * atom.right, 0)) ? std::optional(-*low) : std::nullopt;
  }

  Term divided(const Atom& atom) const {
    const bool isQuotient = atom.kind == AtomKind::Divide;
    const Term divisor = integer(atom.right);
    if (const auto shift = shiftOf(atom)) {
      const Term result = build::call(isQuotient ? Div : Rem, {integer(atom.left + *shift * atom.right), divisor});
      return isQuotient && *shift != Size(0) ? build::call(Sub, {result, integer(*shift)}) : result;
    }
    return build::let("dividend", integer(atom.left), [&](const Term& dividend) {
      const Term rest = build::call(Rem, {build::call(Add, {build::call(Rem, {dividend, divisor}), divisor}), divisor});
      return isQuotient ? build::call(Div, {build::call(Sub, {dividend, rest}), divisor}) : rest;
    });
  }

  const Graph& graph_;
  const Facts& facts_;
};

}  // namespace

Term integerTerm(const Graph& graph, const Size& size, const Facts& facts) {
  return IndexWriter(graph, facts).integer(size);
}

Term conditionTerm(const Graph& graph, const Condition& condition, const Facts& facts) {
  return IndexWriter(graph, facts).test(condition);
}

}  // namespace rise::stages
