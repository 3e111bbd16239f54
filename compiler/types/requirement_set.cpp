#include "types/requirement_set.hpp"

#include "core/support.hpp"

namespace rise {
namespace {

bool isLowerBound(const Condition& condition) { return condition.kind() == Condition::Kind::NonNegative; }

Size withoutOffset(const Size& size) { return size - size.offset(); }

std::size_t keyOf(const Condition& condition) {
  std::size_t key = 0;
  forEachComparison(condition, [&](const Condition& comparison) {
    key = combineHashes(key, (isLowerBound(condition) ? withoutOffset(comparison.size()) : comparison.size()).hash());
  });
  return key;
}

}  // namespace

void RequirementSet::add(const Requirement& requirement, const Condition& guard) {
  if (requirement.condition.kind() == Condition::Kind::All) {
    for (const Condition& part : requirement.condition.parts())
      add({part, requirement.span, requirement.reason}, guard);
    return;
  }
  const Condition condition = !guard || requirement.condition;
  if (condition.isTrue()) return;
  const std::size_t key = keyOf(condition);
  for (auto [entry, end] = positions_.equal_range(key); entry != end; ++entry) {
    Requirement& earlier = requirements_[entry->second];
    if (earlier.condition == condition) return;
    if (!isLowerBound(condition) || !isLowerBound(earlier.condition)) continue;
    const auto slack = (condition.size() - earlier.condition.size()).constant();
    if (!slack) continue;
    if (*slack < 0) {
      earlier = {condition, requirement.span, requirement.reason};
      facts_.reset();
      ++changes_;
    }
    return;
  }
  ++changes_;
  positions_.emplace(key, requirements_.size());
  requirements_.push_back({condition, requirement.span, requirement.reason});
  if (facts_) facts_ = facts_->assuming(condition);
}

std::vector<Requirement> RequirementSet::unproved(Facts facts) const {
  std::vector<Requirement> result;
  for (const Requirement& requirement : requirements_) {
    if (facts.proves(requirement.condition)) continue;
    result.push_back(requirement);
    facts = facts.assuming(requirement.condition);
  }
  return result;
}

const Facts& RequirementSet::facts() {
  if (!facts_) facts_ = Program{.requirements = requirements_}.facts();
  return *facts_;
}

void refuseImpossible(std::span<const Requirement> requirements) {
  Facts facts;
  for (const Requirement& requirement : requirements) {
    if (requirement.condition.isFalse()) userError(requirement.span, requirement.reason);
    if (facts.proves(!requirement.condition)) {
      userError(requirement.span,
                requirement.reason + ", but " + toString(requirement.condition) + " cannot hold here");
    }
    facts = facts.assuming(requirement.condition);
  }
}

}  // namespace rise
