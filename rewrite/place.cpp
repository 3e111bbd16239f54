#include "rewrite/place.hpp"

#include "core/index_arithmetic.hpp"
#include "rewrite/normal_form.hpp"
#include "rewrite/properties.hpp"

namespace rise {
namespace {

bool isLabel(const Term& term) { return &unlabelled(term) != &term; }

Term withArguments(const Term& call, std::span<const Term> arguments) {
  if (arguments.empty()) return call;
  return call.withChildren({withArguments(call.function(), arguments.first(arguments.size() - 1)), arguments.back()});
}

/// Whether the first part is a `fun` that is called with each index of the parent, an array.
bool rangesOverIndices(const Place& place, const Term& parent, const std::vector<Term>& parts) {
  const auto primitive = calledPrimitive(parent);
  if (!primitive || !parts[0].is(TermKind::Lambda)) return false;
  if (!isMap(*primitive)) return primitive == Primitive::Generate;
  Term array = unlabelled(parts[1]);
  if (array.is(TermKind::Variable) && array.type().element() == Type(ScalarType::I64)) {
    array = place.definitionOf(array.symbol());
  }
  return array && isIota(array);
}

}  // namespace

std::vector<Term> partsOf(const Term& term) {
  if (term.is(TermKind::Apply)) return callOf(term).arguments;
  return isLabel(term) ? std::vector{term.bound()} : term.children();
}

Term withParts(const Term& term, const std::vector<Term>& parts) {
  if (term.is(TermKind::Apply)) return withArguments(term, parts);
  if (term.is(TermKind::Let) && parts.size() == 1) return term.withChildren({parts[0], term.body()});
  return term.withChildren(parts);
}

Place::Place(const Place& outer, const Term& parent, const std::vector<Term>& parts, std::size_t position)
    : facts_(outer.facts_), outer_(&outer), parent_(&parent), parts_(&parts), position_(position) {
  if (parent.is(TermKind::If) && position > 0) {
    if (const auto test = conditionOf(parts[0], facts_)) facts_ = facts_.assuming(position == 1 ? *test : !*test);
  } else if (position == 0 && rangesOverIndices(outer, parent, parts)) {
    facts_ = facts_.withIndex(parts[0].symbol(), parent.type().length());
  }
}

Term Place::definitionOf(const Symbol& variable) const {
  for (const Place* place = this; !place->isRoot(); place = place->outer_) {
    const Term& parent = *place->parent_;
    if (parent.is(TermKind::Lambda) && parent.symbol() == variable) break;
    if (parent.is(TermKind::Let) && place->position_ == 1 && parent.symbol() == variable) return place->parts_->front();
  }
  return {};
}

Term Place::bodyWith(const Term& term) const {
  if (isRoot()) return term;
  std::vector<Term> parts = *parts_;
  parts[position_] = term;
  return outer_->bodyWith(withParts(*parent_, parts));
}

Term seenThrough(const Term& term, const Place& place) {
  const Term& bare = unlabelled(term);
  const Term value = bare.is(TermKind::Variable) ? place.definitionOf(bare.symbol()) : Term();
  return value && (value.freeVariables().empty() || isLayout(value)) ? seenThrough(value, place) : bare;
}

bool saysHow(const Term& term) { return term.contains(Level::Low) && !isLayout(term); }

bool mayMoveOut(const Term& term) { return cannotFail(term) && !saysHow(term); }

}  // namespace rise
