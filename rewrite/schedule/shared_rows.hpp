// A stencil's rows spread over the work-items of a group, which swap the points at their edges through local memory
// instead of each computing a halo. A few work-items at each end only serve the halo of the group.
#pragma once

#include "rewrite/schedule/stencil.hpp"
#include "rewrite/stages/rebuilder.hpp"

namespace rise::stages {

inline std::int64_t roundDown(std::int64_t number, std::int64_t unit) {
  return number - (Size(number) % unit).offset();
}

/// Each work-item computes `lanes` points of each level, in the middle of what its points of the result need there.
class SharedRows {
 public:
  SharedRows(const Stencil& stencil, std::int64_t items, std::int64_t lanes);

  /// The points of the result that a group gives; none if the halo takes all.
  std::int64_t width() const;
  /// A work-item's first point of the result, from the group's, and its first point of a level, from that.
  Size firstPoint(const Size& item) const { return (item - before_) * lanes_; }
  std::int64_t shift(std::size_t level) const { return shifts_[level]; }

  /// Each work-item's points of a level, with those of its neighbours that its halo reaches.
  Term withEdges(Rebuilder& rebuilder, std::size_t level, const Interval& halo, const Term& rows) const;
  /// The work-items' points of the result as one row.
  Term joined(const Term& rows) const;

 private:
  std::int64_t items_;
  std::int64_t lanes_;
  std::vector<std::int64_t> shifts_;
  std::int64_t before_ = 0;
  std::int64_t after_ = 0;
};

}  // namespace rise::stages
