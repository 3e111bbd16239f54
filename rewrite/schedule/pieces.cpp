#include "rewrite/schedule/pieces.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/support.hpp"
#include "rewrite/stages/access.hpp"
#include "rewrite/stages/shapes.hpp"

namespace rise::stages {

using enum Primitive;

Held::Held(Rebuilder& rebuilder, const std::string& name, const Term& term, Exprs alike, StageKind kind)
    : graph_(&rebuilder.graph()), stage_(&graph_->wrap(kind, rebuilder.bind(name, term))), alike_(std::move(alike)) {}

Held Held::inGlobalMemory(Rebuilder& rebuilder, const std::string& name, const Term& term, Exprs alike) {
  return {rebuilder, name, build::call(ToGlobal, {term}), std::move(alike), StageKind::Source};
}

Along Held::along() const {
  return [*this](const Size& index) { return at({index}); };
}

Term termOf(Rebuilder& rebuilder, const Exprs& scalars) { return tupleOrSingle(rebuilder.build(scalars)); }

Term mapOver(Rebuilder& rebuilder, Primitive map, const std::string& name, const Size& count,
             const std::function<Term(const Size&)>& element, std::vector<Size> sizes) {
  const Axis axis = rebuilder.graph().axis(name, count);
  return loop(rebuilder, map, axis, [&] { return element(axis.index()); }, std::move(sizes));
}

Term overMembers(Rebuilder& rebuilder, const Size& count, const std::function<Term(const Size&)>& element,
                 int dimension) {
  return mapOver(rebuilder, MapLocal, "member", count, element, {dimension});
}

Term vectorsOf(Rebuilder& rebuilder, Primitive map, const Size& count, std::int64_t lanes,
               const std::function<Exprs(const Size&, const Size&)>& values, const Type& type) {
  const Axis axis = rebuilder.graph().axis("k", count * lanes);
  const Exprs scalars = values(axis.index() / lanes, axis.index() % lanes);
  const Type element = type ? type : typeOf(scalars);
  if (lanes > 1) return vectorLoop(rebuilder, map, axis, lanes, scalars, element);
  return loop(rebuilder, map, axis, [&] { return rebuilder.build(scalars, element); });
}

Term valuesIn(const Term& vectors, std::int64_t lanes, const Size& length) {
  const Term needed = length % lanes == 0 ? cut(vectors, length / lanes) : vectors;
  return cut(lanes > 1 ? joinLanes(needed) : needed, length);
}

Term binaryFunction(Rebuilder& rebuilder, const Exprs& alike,
                    const std::function<Exprs(const Exprs&, const Exprs&)>& op) {
  const auto withLeft = [&](const Term& left) {
    const auto withRight = [&](const Term& right) {
      return termOf(rebuilder, op(Held(rebuilder, "a", left, alike).at(), Held(rebuilder, "b", right, alike).at()));
    };
    return rebuilder.function("b", typeOf(alike), withRight, Hoisting::Stops);
  };
  return rebuilder.function("a", typeOf(alike), withLeft, Hoisting::Stops);
}

Term foldOf(Rebuilder& rebuilder, const Axis& axis, const Term& initial, const build::Body& step, Primitive fold) {
  const auto next = [&](const Term& state) {
    return rebuilder.indexFunction(axis, [&] { return step(state); }, Hoisting::Stops);
  };
  return build::call(fold,
                     {rebuilder.function("state", initial.type(), next, Hoisting::Stops), initial, iota(axis.extent)});
}

Term foldOver(Rebuilder& rebuilder, Primitive fold, const Term& initial, const Size& count,
              const std::function<Term(const Term&, const Size&)>& step) {
  const Axis axis = rebuilder.graph().axis("step", count);
  return foldOf(rebuilder, axis, initial, [&](const Term& state) { return step(state, axis.index()); }, fold);
}

Term foldOver(Rebuilder& rebuilder, Primitive fold, const Monoid& monoid, const Size& count, const Along& values) {
  return foldOver(rebuilder, fold, termOf(rebuilder, monoid.neutral()), count,
                  [&](const Term& state, const Size& index) {
                    const Held sofar(rebuilder, "sofar", state, monoid.neutral());
                    return termOf(rebuilder, monoid.combined(sofar.at(), values(index)));
                  });
}

Exprs totalOf(Rebuilder& rebuilder, const Monoid& monoid, std::int64_t count, const Along& values) {
  if (count == 1) return values(0);
  const Primitive fold = count <= monoid.mostInARow() ? ReduceSeqUnroll : ReduceSeq;
  return Held(rebuilder, "total", foldOver(rebuilder, fold, monoid, count, values), monoid.neutral()).at();
}

Term overTeams(Rebuilder& rebuilder, std::span<const Axis> axes, std::int64_t members, int dimension,
               std::int64_t points, const std::function<Term(const std::vector<Size>&)>& element) {
  const auto numbered = [&](const Size& number) {
    return element(axes.empty() ? std::vector<Size>() : indicesAt(rebuilder.graph(), axes, number));
  };
  // A team beyond the last point must still reach the barriers. In an array of one, only its result is cut off.
  const bool isRagged = members > 1 && pointCount(axes) % points != 0;
  const auto group = [&](const Size& number) {
    if (points == 1) return numbered(number);
    const auto ofTeam = [&](const Size& team) {
      const Term result = numbered(number * points + team);
      return isRagged ? Term::array(result.type(), {result}) : result;
    };
    const Term teams = mapOver(rebuilder, MapLocal, "team", points, ofTeam, {1 - dimension});
    return isRagged ? build::call(Join, {teams}) : teams;
  };
  const Term groups = mapOver(rebuilder, MapWorkGroup, "group", divideUp(pointCount(axes), points), group, {0});
  const Term kernel =
      build::call(WithLocalSize, {dimension == 0 ? members : points, dimension == 0 ? points : members, 1}, {groups});
  if (axes.empty()) {
    return kernel.type().element().is(TypeKind::Array) ? build::call(Join, {kernel})
                                                       : build::index(kernel, build::integer(0));
  }
  return reshaped(rebuilder.graph(), points == 1 ? kernel : build::call(Join, {kernel}), axes);
}

Term bySize(Rebuilder& rebuilder, const Size& size, std::span<const std::int64_t> limits,
            const std::function<Term(std::optional<std::int64_t>)>& build) {
  if (const auto most = rebuilder.facts().highest(size); most || limits.empty()) return build(most);
  return rebuilder.branch(
      atMost(size, limits[0]), [&] { return build(limits[0]); },
      [&] { return bySize(rebuilder, size, limits.subspan(1), build); });
}

std::vector<Size> shapeOf(Expr read) {
  const Stage& stage = *read->stage;
  return stage.term ? leavesOf(stage.element)[read->component].shape : mapped(stage.axes, std::mem_fn(&Axis::extent));
}

double strideOf(Expr read, const Symbol& axis) {
  constexpr std::int64_t typical = 1000;
  if (!read->uses(axis)) return 0;
  if (std::ranges::any_of(read->checks, [&](Expr check) { return check->uses(axis); })) return typical;
  const std::vector<Size> shape = shapeOf(read);
  const auto addressAt = [&](std::int64_t position) {
    double address = 0;
    for (std::size_t dimension = 0; dimension < read->sizes.size(); ++dimension) {
      SizeSubstitution point;
      for (const Symbol& symbol : read->free) point.emplace(symbol, symbol == axis ? position : 0);
      std::set<Symbol> variables;
      collectVariables(read->sizes[dimension], variables);
      collectVariables(shape[dimension], variables);
      for (const Symbol& variable : variables) point.emplace(variable, typical);
      address =
          address * estimate(substitute(shape[dimension], point)) + estimate(substitute(read->sizes[dimension], point));
    }
    return address;
  };
  return std::max(std::abs(addressAt(1) - addressAt(0)), 1.0);
}

bool walksRows(const Exprs& elements, const Symbol& position, std::span<const Axis> axes) {
  return std::ranges::any_of(nodesOf(elements, NodeKind::Read), [&](Expr read) {
    const double stride = strideOf(read, position);
    const auto isFarther = [&](const Axis& axis) { return axis.extent == 1 || strideOf(read, axis.symbol) > stride; };
    return stride > 0 && stride <= nearStride && std::ranges::all_of(axes, isFarther);
  });
}

bool walksColumns(const Exprs& elements, const Symbol& position, const Symbol& across) {
  return std::ranges::any_of(nodesOf(elements, NodeKind::Read), [&](Expr read) {
    return strideOf(read, across) == 1 && strideOf(read, position) > nearStride;
  });
}

std::int64_t gpuLanesFor(const Exprs& roots, const Symbol& axis) {
  constexpr int accessBytes = 16;
  int widest = 0;
  for (Expr read : nodesOf(roots, NodeKind::Read)) {
    if (strideOf(read, axis) != 1) continue;
    // These are loaded one by one, so neighbouring work-items must take neighbouring elements.
    if (read->type == ScalarType::F16 || read->type == ScalarType::Bool) return 1;
    widest = std::max(widest, bytesOf(read->type));
  }
  return widest == 0 ? 1 : accessBytes / widest;
}

std::int64_t groupSizeFor(const Target& target, std::int64_t wanted) {
  return powerOfTwoUpTo(std::min(target.workGroupSize, wanted));
}

std::int64_t powerOfTwoUpTo(std::int64_t most) {
  return static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(std::max<std::int64_t>(most, 1)));
}

std::int64_t powerOfTwoFrom(double least) {
  constexpr double largest = 0x1p40;
  return static_cast<std::int64_t>(
      std::bit_ceil(static_cast<std::uint64_t>(std::clamp(std::ceil(least), 1.0, largest))));
}

}  // namespace rise::stages
