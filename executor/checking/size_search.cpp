#include "executor/checking/size_search.hpp"

#include <algorithm>
#include <utility>

namespace rise::checking {
namespace {

constexpr int mostRepairs = 60;
constexpr std::int64_t scannedValues = 64;

}  // namespace

SizeSearch::SizeSearch(std::set<Symbol> variables, const std::vector<Condition>& conditions,
                       std::vector<std::int64_t> hints)
    : variables_(std::move(variables)), hints_(std::move(hints)) {
  for (const Condition& condition : conditions) add(condition);
}

void SizeSearch::add(const Condition& condition) {
  if (condition.kind() == Condition::Kind::All) {
    for (const Condition& part : condition.parts()) add(part);
  } else {
    collectVariables(condition, variables_);
    conditions_.push_back(condition);
  }
}

std::optional<SizeValues> SizeSearch::any(Random& random) const {
  SizeValues values;
  for (const Symbol& variable : variables_) {
    if (!hints_.empty() && random.oneIn(6)) {
      const std::int64_t hint = random.pick(hints_);
      values[variable] = std::max<std::int64_t>(hint + random.between(-1, 1), 0);
    } else {
      values[variable] = random.oneIn(10) ? random.between(8, 35) : random.pick({0, 1, 2, 2, 3, 3, 4, 5, 6, 7});
    }
  }
  return repaired(std::move(values), {}, 6, random);
}

std::optional<SizeValues> SizeSearch::lowered(SizeValues values, Random& random) const {
  if (values.empty()) return std::nullopt;
  const auto [variable, value] = random.pick(values);
  if (value == 0) return std::nullopt;
  values[variable] = random.oneIn(2) ? value - 1 : random.between(0, std::min<std::int64_t>(value - 1, 3));
  return repaired(std::move(values), variable, 2, random);
}

std::vector<std::int64_t> SizeSearch::mending(const Condition& condition, const Symbol& variable, SizeValues values,
                                              std::size_t breadth) const {
  // Past the small values, only those round a root of a comparison and the multiples of a hint are likely to do.
  std::set<std::int64_t> far;
  const std::int64_t current = std::exchange(values[variable], 0);
  forEachComparison(condition, [&](const Condition& comparison) {
    const auto coefficient = coefficientOf(comparison.size(), variable);
    const std::int64_t slope = coefficient ? evaluate(*coefficient, values) : 0;
    if (slope == 0) return;
    const std::int64_t root = -evaluate(comparison.size(), values) / slope;
    far.insert({root, root + 1, root + 2});
  });
  for (const std::int64_t hint : hints_) far.insert({hint, hint + 1, 2 * hint});

  std::vector<std::int64_t> found;
  const auto consider = [&](std::int64_t value) {
    values[variable] = value;
    if (found.size() < breadth && evaluate(condition, values)) found.push_back(value);
  };
  for (std::int64_t value = 0; value < scannedValues; ++value) consider(value);
  std::for_each(far.lower_bound(scannedValues), far.end(), consider);
  // The value may be as large as it is for the sake of another condition.
  for (const std::int64_t step : hints_) {
    values[variable] = (current + step - 1) / step * step;
    if (evaluate(condition, values)) found.push_back(values[variable]);
  }
  return found;
}

std::optional<SizeValues> SizeSearch::repaired(SizeValues values, const Symbol& pinned, std::size_t breadth,
                                               Random& random) const {
  const auto isBroken = [&](const Condition& condition) { return !evaluate(condition, values); };
  for (int repair = 0; repair < mostRepairs; ++repair) {
    std::vector<Condition> broken;
    std::ranges::copy_if(conditions_, std::back_inserter(broken), isBroken);
    if (broken.empty()) return values;
    const Condition condition = random.pick(broken);
    std::set<Symbol> free;
    collectVariables(condition, free);
    free.erase(pinned);
    if (free.empty()) break;
    const Symbol variable = random.pick(free);
    std::map<std::ptrdiff_t, std::vector<std::int64_t>> byDamage;
    for (const std::int64_t value : mending(condition, variable, values, breadth)) {
      values[variable] = value;
      byDamage[std::ranges::count_if(conditions_, isBroken)].push_back(value);
    }
    values[variable] = byDamage.empty() ? random.between(0, 7) : random.pick(byDamage.begin()->second);
  }
  return std::nullopt;
}

}  // namespace rise::checking
