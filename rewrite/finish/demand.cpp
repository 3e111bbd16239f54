#include "rewrite/finish/demand.hpp"

#include <algorithm>

#include "core/condition.hpp"
#include "rewrite/finish/traits.hpp"

namespace rise::plain {
namespace {

constexpr std::int64_t mostCopies = std::int64_t{1} << 30;
/// Beyond so many, ranges are taken to overlap.
constexpr std::size_t mostRanges = 64;

bool areDisjoint(const std::vector<Range>& first, const std::vector<Range>& second) {
  if (first.empty() || second.empty() || first.size() + second.size() > mostRanges) return false;
  return std::ranges::all_of(first, [&](const Range& a) {
    return std::ranges::all_of(
        second, [&](const Range& b) { return atMost(a.end, b.begin).isTrue() || atMost(b.end, a.begin).isTrue(); });
  });
}

Demand ofTuple(const Type& tuple, const std::function<Demand(std::size_t, const Type&)>& component) {
  Demand demand{Reads::Once, 0};
  for (const Type& type : tuple.children()) {
    demand.parts.push_back(component(demand.parts.size(), type));
    demand.copies = std::max(demand.copies, demand.parts.back().copies);
  }
  return demand;
}

enum class Elements { Same, Different };

/// Two demands on the same value, or on different elements of one array.
Demand combined(const Demand& first, const Demand& second, const Type& type, Elements elements) {
  if (first.reads == Reads::Never) return second;
  if (second.reads == Reads::Never) return first;
  if (type.is(TypeKind::Tuple)) {
    return ofTuple(type, [&](std::size_t at, const Type& part) {
      return combined(first.part(at), second.part(at), part, elements);
    });
  }
  const auto copies = std::min(first.copies + second.copies, mostCopies);
  if (!type.is(TypeKind::Array)) {
    return {Reads::Once, elements == Elements::Same ? std::max(first.copies, second.copies) : copies};
  }
  const bool overlaps = elements == Elements::Same && !areDisjoint(first.ranges, second.ranges);
  if (overlaps || first.isRepeated() || second.isRepeated()) return {Reads::Repeated, copies};
  std::vector<Range> ranges;
  if (elements == Elements::Same) {
    ranges = first.ranges;
    ranges.insert(ranges.end(), second.ranges.begin(), second.ranges.end());
  }
  return Demand::ofArray(std::max(first.reads, second.reads),
                         combined(first.part(), second.part(), type.element(), Elements::Different), std::move(ranges));
}

}  // namespace

Demand Demand::ofArray(Reads reads, const Demand& element, std::vector<Range> ranges) {
  if (reads == Reads::Repeated) return element.repeated();
  return {reads, element.copies, {element}, std::move(ranges)};
}

Demand Demand::ofComponent(const Type& tuple, std::size_t position, const Demand& component) {
  return ofTuple(tuple,
                 [&](std::size_t at, const Type&) { return at == position ? component : Demand{Reads::Never, 0}; });
}

Demand Demand::part(std::size_t position) const {
  if (!parts.empty()) return parts[position];
  return {reads == Reads::Reopened ? Reads::Once : reads, copies};
}

Demand together(const Demand& first, const Demand& second, const Type& type) {
  return combined(first, second, type, Elements::Same);
}

Demand inLoop(const Demand& demand, const Type& type) {
  if (demand.reads == Reads::Never || !holdsArrays(type)) return demand;
  if (type.is(TypeKind::Array)) return demand.repeated();
  return ofTuple(type, [&](std::size_t at, const Type& part) { return inLoop(demand.part(at), part); });
}

Demand unrolled(Demand demand, std::int64_t times) {
  demand.copies = std::min(demand.copies * times, mostCopies);
  for (Demand& part : demand.parts) part = unrolled(std::move(part), times);
  return demand;
}

}  // namespace rise::plain
