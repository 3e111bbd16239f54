#include "types/requirements.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/index_arithmetic.hpp"
#include "syntax/parser.hpp"
#include "types/matching.hpp"
#include "types/requirement_set.hpp"
#include "types/signature.hpp"

namespace rise {
namespace {

/// `slide(3, 1)`, or `slide(3, 1) in 'slide2D'` where the user wrote only the name of a library's definition.
std::string titleOf(const Term& primitive) {
  std::string sizes;
  for (const Size& size : primitive.sizes()) sizes += (sizes.empty() ? "" : ", ") + toString(size);
  const std::string_view name = infoOf(primitive.primitive()).name;
  const std::string_view written = primitive.span().source ? ast::textOf(primitive.span()) : name;
  const bool isOtherName = written != name && std::ranges::all_of(written, isNameCharacter);
  return fmt::format("{}{}{}", name, sizes.empty() ? "" : "(" + sizes + ")",
                     isOtherName ? fmt::format(" in '{}'", written) : "");
}

std::string wordingOf(const Term& primitive, const Signature::Need& need, const SizeSubstitution& sizes) {
  const Symbol& variable = signatureOf(primitive.primitive()).length;
  if (!variable || !mentions(need.condition.size(), variable)) return need.text;
  const Size& length = sizes.at(variable);
  std::string wanted;
  if (need.condition.kind() == Condition::Kind::NonNegative) {
    wanted = "a length of at least " + toString(length - substitute(need.condition.size(), sizes));
  } else if (primitive.primitive() == Primitive::Slide) {
    wanted = "its last window to end where the array does";
  } else {
    wanted = fmt::format("a length that {} divides", toString(primitive.size()));
  }
  return fmt::format("{} (it is {})", wanted, toString(length));
}

Condition positiveDivisors(const Size& size) {
  Condition result;
  for (const Monomial& monomial : size.monomials()) {
    for (const AtomPointer& atom : monomial.factors) {
      if (atom->kind == AtomKind::Variable) continue;
      result = result && positiveDivisors(atom->left) && positiveDivisors(atom->right);
      if (atom->kind == AtomKind::Divide || atom->kind == AtomKind::Modulo) result = result && atLeast(atom->right, 1);
    }
  }
  return result;
}

class Finder {
 public:
  explicit Finder(RequirementSet& found) : found_(found) {}

  /// The sizes for which a place is reached.
  struct Branch {
    Condition guard;
    Facts facts;
    int number = 0;

    bool settles(const Condition& condition) const {
      return condition.isTrue() || (number != 0 && facts.proves(condition));
    }
  };

  void visit(const Term& term, const Branch& branch) {
    if (term.is(TermKind::Literal) || term.is(TermKind::Variable)) return;
    const auto [visited, isNew] = visited_.try_emplace(term.identity(), branch.number);
    if (!isNew && (visited->second == 0 || visited->second == branch.number)) return;
    visited->second = branch.number;

    switch (term.kind()) {
      case TermKind::If: visitIf(term, branch); break;
      case TermKind::Apply: visitApply(term, branch); break;
      case TermKind::Primitive: visitPrimitive(term, branch); break;
      default:
        for (const Term& child : term.children()) {
          visit(child, branch);
          if (term.is(TermKind::Array)) meet(term.type().element(), child.type(), term, branch);
        }
    }
  }

 private:
  void visitApply(const Term& term, const Branch& branch) {
    // The data first, so that requirements come in the order of a pipeline's stages.
    visit(term.argument(), branch);
    visit(term.function(), branch);
    meet(term.function().type().parameter(), term.argument().type(), term, branch);
  }

  void visitIf(const Term& term, const Branch& branch) {
    const auto& parts = term.children();
    visit(parts[0], branch);
    const auto test = sizeTest(parts[0], branch.facts);
    for (const std::size_t side : {1, 2}) {
      const Branch inner = test ? within(branch, side == 1 ? *test : !*test) : branch;
      visit(parts[side], inner);
      meet(term.type(), parts[side].type(), term, inner);
    }
  }

  /// `(n - 2) / 4` is a size only where `n >= 2`, which an earlier stage may require.
  std::optional<Condition> sizeTest(const Term& test, Facts facts) const {
    if (!test.freeVariables().empty()) return std::nullopt;
    if (auto condition = conditionOf(test, facts)) return condition;
    for (const Requirement& earlier : found_.all()) facts = facts.assuming(earlier.condition);
    return conditionOf(test, facts);
  }

  Branch within(const Branch& outer, const Condition& test) {
    return {outer.guard && test, outer.facts.assuming(test), ++branches_};
  }

  void visitPrimitive(const Term& term, const Branch& branch) {
    const Signature& signature = signatureOf(term.primitive());
    const auto need = [&](const Condition& condition, const auto& wording) {
      if (branch.settles(condition)) return;
      found_.add({condition, term.span(), fmt::format("{} needs {}", titleOf(term), wording())}, branch.guard);
    };
    for (const Size& size : term.sizes()) {
      need(positiveDivisors(size), [&] { return "a positive divisor in " + toString(size); });
      need(atLeast(size, 0), [] { return "sizes that are not negative"; });
    }
    if (signature.needs.empty()) return;

    TypeMatcher matcher;
    for (std::size_t position = 0; position < signature.sizes.size(); ++position) {
      matcher.substitution.sizes.emplace(signature.sizes[position], term.sizes()[position]);
    }
    matcher.match(signature.parameters.back(), parametersOf(term.type())[signature.parameters.size() - 1]);
    const SizeSubstitution& sizes = matcher.substitution.sizes;
    for (const Signature::Need& each : signature.needs) {
      need(substitute(each.condition, sizes), [&] { return wordingOf(term, each, sizes); });
    }
  }

  static std::string subjectOf(const Term& place) {
    if (place.is(TermKind::If)) return "the sides of this 'if' need";
    if (place.is(TermKind::Array)) return "the elements of this array need";
    const Term head = callOf(place).head;
    return (head.is(TermKind::Primitive) ? titleOf(head) : "this call") + " needs";
  }

  void meet(const Type& wanted, const Type& actual, const Term& place, const Branch& branch) {
    if (wanted.is(TypeKind::Function) && actual.is(TypeKind::Function)) {
      meet(wanted.parameter(), actual.parameter(), place, branch);
      meet(wanted.result(), actual.result(), place, branch);
      return;
    }
    const Condition condition = equalSizes(wanted, actual);
    if (branch.settles(condition)) return;
    const auto reason =
        fmt::format("{} equal sizes in {} and {}", subjectOf(place), toString(wanted), toString(actual));
    found_.add({condition, place.span(), reason}, branch.guard);
  }

  RequirementSet& found_;
  std::unordered_map<const void*, int> visited_;
  int branches_ = 0;
};

}  // namespace

void RequirementSet::addThoseOf(const Term& term, const Facts& facts) { Finder(*this).visit(term, {{}, facts}); }

std::vector<Requirement> requirementsOf(const Term& term, const Facts& facts) {
  RequirementSet found;
  found.addThoseOf(term, facts);
  return found.unproved(facts);
}

std::vector<Requirement> unimpliedRequirements(const Program& program) {
  RequirementSet implied;
  implied.addThoseOf(program.body, program.facts());
  RequirementSet wanted;
  for (const Requirement& requirement : program.requirements) wanted.add(requirement);
  return wanted.unproved(implied.facts());
}

}  // namespace rise
