// Scans along rows on a GPU. A team holds a tile in registers and scans its vectors' totals in local memory, and the
// tiles of a longer row are chained in the same kernel.
#include <algorithm>

#include "core/support.hpp"
#include "rewrite/schedule/scan.hpp"
#include "rewrite/stages/operators.hpp"
#include "rewrite/stages/shapes.hpp"

namespace rise::stages {
namespace {

using enum Primitive;

constexpr std::int64_t groupSize = 256;
/// Odd, so that members who each take this many adjacent totals use different banks.
constexpr std::int64_t mostVectors = 7;
constexpr std::int64_t mostScalars = 15;
/// What a member holds in registers.
constexpr std::int64_t mostHeldBytes = 160;
constexpr std::int64_t treeRadix = 16;

/// Member `t` of a team holds the vectors `t`, `t + members` and so on of a tile.
class TileScan {
 public:
  TileScan(const Rows& rows, Exprs results, Type element, std::optional<std::int64_t> most,
           const Scheduling& scheduling)
      : rows_(rows),
        monoid_(rows.monoid),
        results_(std::move(results)),
        element_(std::move(element)),
        rebuilder_(scheduling.rebuilder),
        graph_(scheduling.graph) {
    const Target& target = scheduling.target;
    if (nodesOf(monoid_.definition(), NodeKind::Check).empty()) {
      lanes_ = gpuLanesFor(rows.source.elements, rows.source.axis.symbol);
      for (Expr result : results_) lanes_ = std::min<std::int64_t>(lanes_, 16 / bytesOf(result->type));
      lanes_ = std::min(lanes_, powerOfTwoUpTo(mostHeldBytes / 2 / monoid_.bytes()));
    }
    while (!rows.axes.empty() && rows.length() % lanes_ != 0) lanes_ /= 2;
    std::int64_t group = groupSizeFor(target, tunable(target, "scan.items", groupSize, {64, 128, 256, 512}));
    const auto vectorsIn = [&](std::int64_t members) {
      const std::int64_t fitting =
          std::min(mostHeldBytes / lanes_, target.localMemoryBytes / 3 / members) / monoid_.bytes();
      return std::clamp<std::int64_t>(
          fitting - (1 - fitting % 2), 1,
          tunable(target, "scan.vectors", lanes_ > 2 ? mostVectors : mostScalars, {1, 3, 5, 7, 15}));
    };
    const std::int64_t needed = most ? std::max<std::int64_t>(quotientUp(*most, lanes_), 1) : INT32_MAX;
    // A larger team spares a row the chain.
    const std::int64_t twice = groupSizeFor(target, 2 * group);
    if (needed > group * vectorsIn(group) && needed <= twice * vectorsIn(twice)) group = twice;
    vectors_ = vectorsIn(group);
    members_ = std::min(group, std::max(powerOfTwoFrom(static_cast<double>(quotientUp(needed, vectors_))),
                                        std::min<std::int64_t>(needed, 8) / 8 * 8));
    // The tiles of a row are filled evenly.
    const std::int64_t tiles = quotientUp(needed, members_ * vectors_);
    const std::int64_t even = quotientUp(needed, members_ * tiles);
    vectors_ = tiles == 1 ? even : even + 1 - even % 2;
    teams_ = rows.axes.empty() ? 1 : group / members_;
  }

  std::int64_t tileLength() const { return members_ * vectors_ * lanes_; }

  Term ofWholeRows() const {
    const auto ofRow = [&](const std::vector<Size>& row) {
      return inRow(scanned(loaded(row, 0), rows_.initialAt(graph_, row)));
    };
    return overTeams(rebuilder_, rows_.axes, members_, 0, teams_, ofRow);
  }

  /// Where there are several rows, a carry's last component says that it starts one.
  Term chained() const {
    const bool hasRows = !rows_.axes.empty();
    std::vector<Axis> tiles = rows_.axes;
    tiles.push_back(graph_.axis("tile", divideUp(rows_.length(), tileLength())));
    const Exprs initial = hasRows ? marked(monoid_.neutral(), graph_.test({})) : rows_.initialAt(graph_, {});
    const Axis number = graph_.axis("tile", pointCount(tiles));
    const auto load = [&] {
      std::vector<Size> row = indicesAt(graph_, tiles, number.index());
      const Size tile = row.back();
      row.pop_back();
      const std::vector<Held> parts = loaded(row, tile * tileLength());
      std::vector<Term> kept = mapped(parts, std::mem_fn(&Held::term));
      Exprs total = parts.back().at({lastLevel().count - 1});
      if (hasRows) {
        const Exprs start = marked(rows_.initialAt(graph_, row), graph_.test(equal(tile, 0)));
        kept.push_back(termOf(rebuilder_, start));
        total = marked(select(graph_, start.back(), monoid_.combined(unmarked(start), total), total), start.back());
      }
      return Term::tuple({termOf(rebuilder_, total), Term::tuple(std::move(kept))});
    };
    const Term loading = rebuilder_.indexFunction(number, load, Hoisting::Stops);
    const Term op = binaryFunction(rebuilder_, initial, [&](const Exprs& left, const Exprs& right) {
      if (!hasRows) return monoid_.combined(left, right);
      return select(graph_, right.back(), right,
                    marked(monoid_.combined(unmarked(left), unmarked(right)), left.back()));
    });
    const auto finish = [&](const Term& before, const Term& kept) {
      std::vector<Held> parts;
      const auto part = [&](const Exprs& alike) {
        return Held(rebuilder_, "part", Term::project(static_cast<int>(parts.size()), kept), alike);
      };
      while (parts.size() <= levels().size()) parts.push_back(part(monoid_.neutral()));
      const Exprs carry = Held(rebuilder_, "carry", before, initial).at();
      const Exprs start = hasRows ? part(initial).at() : Exprs();
      return scanned(parts, hasRows ? unmarked(select(graph_, start.back(), start, carry)) : carry);
    };
    const Term finishing = rebuilder_.function(
        "carry", typeOf(initial),
        [&](const Term& before) {
          return rebuilder_.function("kept", loading.type().result().children()[1], std::bind_front(finish, before),
                                     Hoisting::Stops);
        },
        Hoisting::Stops);
    const Term all = build::call(ScanTiles, {loading, op, termOf(rebuilder_, initial), finishing, iota(number.extent)});
    const Term kernel = reshaped(graph_, build::call(WithLocalSize, {members_, 1, 1}, {all}), tiles);
    return mapAtDepth(static_cast<int>(rows_.axes.size()), kernel,
                      [&](const Term& row) { return inRow(build::call(Join, {row})); });
  }

 private:
  /// `count` totals, scanned in runs of `radix`. The ends of the runs are the next level's totals.
  struct Level {
    std::int64_t count;
    std::int64_t radix;
  };

  std::vector<Level> levels() const {
    std::vector<Level> all = {{members_ * vectors_, vectors_}};
    for (std::int64_t count = members_; count > 1; count /= all.back().radix)
      all.push_back({count, std::min(count, treeRadix)});
    return all;
  }
  Level lastLevel() const { return levels().back(); }

  static Exprs marked(Exprs value, Expr mark) {
    value.push_back(mark);
    return value;
  }
  static Exprs unmarked(const Exprs& value) { return {value.begin(), value.end() - 1}; }

  bool storesVectors() const { return lanes_ > 1 && element_.is(TypeKind::Scalar); }
  /// A row of results from what `scanned` gives.
  Term inRow(const Term& vectors) const {
    const Size& length = rows_.length();
    if (storesVectors()) return valuesIn(vectors, lanes_, length);
    return cut(build::call(Join, {length % lanes_ == 0 ? cut(vectors, length / lanes_) : vectors}), length);
  }
  static Term inTileOrder(const Term& shares) { return build::call(Join, {build::call(Transpose, {shares})}); }

  /// The tile's elements, and then the scanned levels. What lies beyond the row's end reaches no result.
  std::vector<Held> loaded(const std::vector<Size>& row, const Size& first) const {
    const Term elements = overMembers(rebuilder_, members_, [&](const Size& member) {
      return vectorsOf(rebuilder_, MapSeqUnroll, vectors_, lanes_, [&](const Size& vector, const Size& lane) {
        Size number = first / lanes_ + vector * members_ + member;
        if (lanes_ > 1 && rows_.length() % lanes_ == 0) number = min(number, rows_.length() / lanes_ - 1);
        return rows_.elementAt(graph_, row, number * lanes_ + lane);
      });
    });
    std::vector<Held> parts = {Held(rebuilder_, "elements", build::call(ToPrivate, {elements}), monoid_.neutral())};
    const Term totals = overMembers(rebuilder_, members_, [&](const Size& member) {
      return mapOver(rebuilder_, MapSeqUnroll, "vector", vectors_, [&](const Size& vector) {
        return termOf(rebuilder_, withinVector(parts[0], member, vector).back());
      });
    });
    Along level = Held(rebuilder_, "totals", build::call(ToLocal, {inTileOrder(totals)}), monoid_.neutral()).along();
    for (const Level& shape : levels()) {
      const Term runs = overMembers(rebuilder_, shape.count / shape.radix, [&](const Size& run) {
        const auto step = [&](const Term& state, const Size& k) {
          const Exprs value = level(run * shape.radix + k);
          const Exprs sofar = Held(rebuilder_, "sofar", state, value).at();
          return termOf(rebuilder_, select(graph_, graph_.test(atLeast(k, 1)), monoid_.combined(sofar, value), value));
        };
        return foldOver(rebuilder_, ScanSeq, termOf(rebuilder_, monoid_.neutral()), shape.radix, step);
      });
      const Held& held =
          parts.emplace_back(rebuilder_, "runs", build::call(ToLocal, {build::call(Join, {runs})}), monoid_.neutral());
      level = [held, radix = shape.radix](const Size& run) { return held.at({run * radix + radix - 1}); };
    }
    return parts;
  }

  std::vector<Exprs> withinVector(const Held& elements, const Size& member, const Size& vector) const {
    std::vector<Exprs> totals = {elements.at({member, vector * lanes_})};
    for (std::int64_t lane = 1; lane < lanes_; ++lane)
      totals.push_back(monoid_.combined(totals.back(), elements.at({member, vector * lanes_ + lane})));
    return totals;
  }

  /// The tile's results, as vectors.
  Term scanned(const std::vector<Held>& parts, const Exprs& carry) const {
    const std::vector<Level> shapes = levels();
    return inTileOrder(overMembers(rebuilder_, members_, [&](const Size& member) {
      return mapOver(rebuilder_, MapSeqUnroll, "vector", vectors_, [&](const Size& vector) {
        std::vector<Size> positions = {vector * members_ + member};
        for (const Level& shape : shapes) positions.push_back(positions.back() / shape.radix);
        Exprs before = carry;
        for (std::size_t level = shapes.size(); level-- > 0;) {
          const Exprs inRun =
              Held(rebuilder_, "run", termOf(rebuilder_, parts[level + 1].at({positions[level] - 1})), carry).at();
          before = select(graph_, graph_.test(atLeast(positions[level] % shapes[level].radix, 1)),
                          monoid_.combined(before, inRun), before);
        }
        Exprs scalars;
        for (const Exprs& own : withinVector(parts[0], member, vector)) {
          const Exprs total = monoid_.unlifted(monoid_.combined(before, own));
          std::ranges::copy(applyOperator(graph_, {rows_.source.op.left, {}, results_}, total, {}),
                            std::back_inserter(scalars));
        }
        const Term lanes = rebuilder_.build(scalars, Type::array(lanes_, element_));
        return storesVectors() ? build::index(build::call(AsVector, {lanes_}, {lanes}), build::integer(0)) : lanes;
      });
    }));
  }

  const Rows& rows_;
  const Monoid& monoid_;
  Exprs results_;
  Type element_;
  Rebuilder& rebuilder_;
  Graph& graph_;
  std::int64_t lanes_ = 1;
  std::int64_t vectors_ = 1;
  std::int64_t members_ = 1;
  std::int64_t teams_ = 1;
};

}  // namespace

Term scanRowsOnGpu(const Rows& rows, const Exprs& results, const Type& element, const Scheduling& scheduling) {
  const Rows plain{rows.axes, rows.source, rows.monoid.withoutFlag()};
  const auto scanOf = [&](std::optional<std::int64_t> most) {
    return TileScan(plain, results, element, most, scheduling);
  };
  const std::int64_t tile = scanOf(std::nullopt).tileLength();
  const auto limits = rows.axes.empty() ? std::vector<std::int64_t>() : std::vector{quotientUp(tile, treeRadix), tile};
  return bySize(scheduling.rebuilder, rows.length(), limits, [&](std::optional<std::int64_t> most) {
    const TileScan scan = scanOf(most);
    return most && *most <= scan.tileLength() ? scan.ofWholeRows() : scan.chained();
  });
}

}  // namespace rise::stages
