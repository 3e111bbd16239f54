#include "rewrite/schedule/shared_rows.hpp"

#include <algorithm>

#include "core/support.hpp"
#include "rewrite/stages/shapes.hpp"

namespace rise::stages {

using enum Primitive;

SharedRows::SharedRows(const Stencil& stencil, std::int64_t items, std::int64_t lanes) : items_(items), lanes_(lanes) {
  for (const Interval& reach : stencil.reach(stencil.axes.size() - 1)) {
    const bool isLoaded = stencil.levels[shifts_.size()].isInput;
    const std::int64_t shift = roundDown(reach.low + (reach.high - reach.low) / 2, isLoaded ? lanes : 1);
    shifts_.push_back(shift);
    before_ = std::max(before_, divideUp(shift - reach.low, lanes).offset());
    after_ = std::max(after_, divideUp(reach.high - shift, lanes).offset());
  }
}

std::int64_t SharedRows::width() const { return std::max<std::int64_t>(items_ - before_ - after_, 0) * lanes_; }

Term SharedRows::withEdges(Rebuilder& rebuilder, std::size_t level, const Interval& halo, const Term& rows) const {
  const std::int64_t first = halo.low - shift(level);
  const std::int64_t end = lanes_ + halo.high - shift(level);
  if (first == 0 && end == lanes_) return rows;
  const Term own = rebuilder.bind("own", build::call(ToPrivate, {rows}));
  const auto pointOf = [&](const Term& item, std::int64_t lane) {
    return build::index(build::index(own, item), build::integer(lane));
  };
  const auto eachItem = [&](const build::Body& body) { return build::map(iota(items_), body, MapLocal, {0}); };
  const auto listOf = [](const std::vector<Term>& points) { return Term::array(points[0].type(), points); };

  std::vector<std::int64_t> swapped;
  for (std::int64_t point = first; point < end; ++point) {
    const std::int64_t lane = point - roundDown(point, lanes_);
    if (lane != point && std::ranges::count(swapped, lane) == 0) swapped.push_back(lane);
  }
  Term edges;
  if (!swapped.empty()) {
    const Term given = eachItem([&](const Term& item) {
      return listOf(mapped(swapped, [&](std::int64_t lane) { return pointOf(item, lane); }));
    });
    edges = rebuilder.bind("edges", build::call(ToLocal, {build::call(Transpose, {given})}));
  }
  return eachItem([&](const Term& item) {
    std::vector<Term> points;
    for (std::int64_t point = first; point < end; ++point) {
      const std::int64_t start = roundDown(point, lanes_);
      if (start == 0) {
        points.push_back(pointOf(item, point));
        continue;
      }
      const Term edge =
          build::index(edges, build::integer(std::ranges::find(swapped, point - start) - swapped.begin()));
      points.push_back(build::call(Peek, {edge, build::call(Add, {item, build::integer(start / lanes_)})}));
    }
    return listOf(points);
  });
}

Term SharedRows::joined(const Term& rows) const {
  const Term from = before_ == 0 ? rows : build::call(Drop, {before_}, {rows});
  return build::call(Join, {cut(from, width() / lanes_)});
}

}  // namespace rise::stages
