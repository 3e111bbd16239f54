#include "rewrite/schedule/stencil.hpp"

#include <algorithm>

#include "core/support.hpp"
#include "rewrite/stages/substitute.hpp"

namespace rise::stages {
namespace {

/// The most offsets that one clamped index may choose between.
constexpr std::int64_t widestClamp = 16;
/// A field that lacks an axis is computed again for each of its indices, which must be few.
constexpr std::int64_t longestMissingAxis = 4;

/// `size <= bound`, as comparisons that are free of `min` and `max`.
Condition unclampedAtMost(const Size& size, const Size& bound) {
  const auto clamp = std::ranges::find_if(size.monomials(), isClamp);
  if (clamp == size.monomials().end()) return atMost(size, bound);
  const Atom& atom = *clamp->factors[0];
  const Size rest = size - Size(*clamp);
  const Condition left = unclampedAtMost(atom.left + rest, bound);
  const Condition right = unclampedAtMost(atom.right + rest, bound);
  return atom.kind == AtomKind::Min ? left || right : left && right;
}

/// The read, with each clamped index from `dimension` on made a choice between constant offsets.
Expr unclamped(Graph& graph, Expr read, std::vector<Size> indices, std::size_t dimension, const Stage& reader) {
  if (dimension == indices.size()) return graph.read(*read->stage, read->component, std::move(indices), read->type);
  const Size index = indices[dimension];
  const auto variables = variablesOf(graph, index);
  const auto axis =
      variables.size() == 1 ? std::ranges::find(reader.axes, variables[0], &Axis::symbol) : reader.axes.end();
  const bool isClamped = axis != reader.axes.end() && std::ranges::any_of(index.monomials(), isClamp);
  const auto bounds = isClamped ? offsetBounds(graph, index, *axis) : std::nullopt;
  if (!bounds || bounds->high - bounds->low > widestClamp)
    return unclamped(graph, read, indices, dimension + 1, reader);

  Expr result = nullptr;
  for (std::int64_t offset = bounds->high; offset >= bounds->low; --offset) {
    indices[dimension] = axis->index() + offset;
    Expr option = unclamped(graph, read, indices, dimension + 1, reader);
    result = result == nullptr
                 ? option
                 : graph.ifThenElse(graph.test(unclampedAtMost(index, indices[dimension])), option, result);
  }
  return result;
}

/// A read as a shift of a field, which is the same read at offset zero.
struct Shift {
  Expr field = nullptr;
  Offsets offsets;
};

class Grower {
 public:
  Grower(Graph& graph, const Pipeline& pipeline, const Stage& stage, Inputs inputs, const StencilLimits& limits)
      : graph_(graph), pipeline_(pipeline), inputs_(inputs), limits_(limits) {
    stencil_.stage = &stage;
    stencil_.axes = mapped(stage.axes, [&](const Axis& axis) { return graph.unboundedIndex(axis.symbol.name()); });
    stencil_.windowAxis = stage.axes.size();
  }

  std::optional<Stencil> grow() {
    const Stage& stage = *stencil_.stage;
    members_.insert(&stage);
    const auto here = mapped(stencil_.axes, [](const Symbol& axis) { return Size(axis); });
    const Exprs results = Substitution(graph_, bindAxes(stage.axes, here))(bodyOf(stage));
    addReads(results, {.box = std::vector<Interval>(here.size())});
    while (!pending_.empty()) {
      const Reads reads = std::move(pending_.extract(std::prev(pending_.end())).mapped());
      consider(*reads.front().first->stage, reads);
    }
    if (!hasWindow_) return std::nullopt;

    stencil_.levels.push_back({.name = stage.name, .fields = results});
    for (const auto& [key, fields] : levels_) {
      Level& level = stencil_.levels.emplace_back(Level{.isInput = key.second});
      for (const Field& field : fields) {
        if (level.name.empty()) level.name = field.name;
        for (const auto& [read, offsets] : field.reads) {
          stencil_.uses[read] = {stencil_.levels.size() - 1, static_cast<int>(level.fields.size()), offsets};
        }
        level.fields.push_back(field.value);
      }
    }
    return stencil_;
  }

 private:
  /// Where a field is needed, relative to the stage's own point, and how many levels before it.
  struct Demand {
    std::vector<Interval> box;
    int depth = 0;
  };
  struct Field {
    std::string name;
    Expr value = nullptr;
    Demand demand;
    std::vector<std::pair<Expr, Offsets>> reads;
  };
  /// Reads of one stage, each with the demand on its reader.
  using Reads = std::vector<std::pair<Expr, Demand>>;

  /// Whether the stage could join the stencil, if all its readers do.
  static bool isComputable(const Stage& stage) {
    return stage.kind == StageKind::Map && nodesOf(stage.body, NodeKind::Reduce).empty();
  }

  Exprs bodyOf(const Stage& stage) {
    return replaceReads(graph_, stage.body, [&](Expr read, const std::vector<Size>& indices) {
      const bool mayBeField = inputs_ == Inputs::Buffered || read->stage->kind == StageKind::Map;
      return mayBeField ? unclamped(graph_, read, indices, 0, stage) : nullptr;
    });
  }

  void addReads(const Exprs& roots, const Demand& demand) {
    for (Expr read : nodesOf(roots, NodeKind::Read)) pending_[read->stage->id].emplace_back(read, demand);
  }

  std::optional<Shift> shiftOf(Expr read) const {
    const auto& axes = stencil_.axes;
    Offsets offsets(axes.size());
    std::vector<bool> isUsed(axes.size());
    std::vector<Size> indices = read->sizes;
    for (Size& index : indices) {
      if (variablesOf(graph_, index).empty()) continue;
      const auto affine = affineIn(graph_, index);
      const auto axis =
          static_cast<std::size_t>((affine ? std::ranges::find(axes, affine->axis) : axes.end()) - axes.begin());
      if (axis == axes.size() || isUsed[axis]) return std::nullopt;
      isUsed[axis] = true;
      const std::int64_t steps = (Size(affine->rest.offset()) / std::abs(affine->stride)).offset();
      offsets[axis] = affine->stride > 0 ? steps : -steps;
      index = index - offsets[axis] * affine->stride;
    }
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      const auto extent = stencil_.stage->axes[axis].extent.constant();
      if (!isUsed[axis] && (!extent || *extent > longestMissingAxis)) return std::nullopt;
    }
    if (std::ranges::count(isUsed, true) == 0) return std::nullopt;
    return Shift{graph_.read(*read->stage, read->component, std::move(indices), read->type), offsets};
  }

  /// The fields behind those of the reads that are shifts. `areAllShifts` says whether that was all of them.
  std::vector<Field> fieldsOf(const Reads& reads, bool& areAllShifts) const {
    std::map<std::size_t, Field> fields;
    for (const auto& [read, demand] : reads) {
      const auto shift = shiftOf(read);
      areAllShifts = areAllShifts && shift;
      if (!shift) continue;
      Field& field = fields[shift->field->id];
      field.name = read->stage->name;
      field.value = shift->field;
      field.reads.emplace_back(read, shift->offsets);
      field.demand.depth = std::max(field.demand.depth, demand.depth + 1);
      for (std::size_t axis = 0; axis < demand.box.size(); ++axis) {
        const Interval needed{demand.box[axis].low + shift->offsets[axis],
                              demand.box[axis].high + shift->offsets[axis]};
        auto& box = field.demand.box;
        if (box.size() == axis) box.push_back(needed);
        box[axis] = hull(box[axis], needed);
      }
    }
    return mapped(fields, [](const auto& entry) { return entry.second; });
  }

  static bool fits(const Field& field, std::int64_t halo) {
    return std::ranges::all_of(field.demand.box, [&](const Interval& range) {
      const Interval withOrigin = hull(range, {});
      return withOrigin.high - withOrigin.low <= halo;
    });
  }

  void consider(const Stage& stage, const Reads& reads) {
    bool areAllShifts = true;
    std::vector<Field> fields = fieldsOf(reads, areAllShifts);
    const auto readers = pipeline_.readers.find(&stage);
    const bool joins =
        areAllShifts && isComputable(stage) && readers != pipeline_.readers.end() &&
        std::ranges::all_of(readers->second, [&](const Stage* reader) { return members_.contains(reader); }) &&
        fieldCount_ + fields.size() <= limits_.fields &&
        std::ranges::all_of(fields, [&](const Field& field) { return fits(field, limits_.halo); });
    if (!joins && inputs_ == Inputs::ReadInPlace) return;

    const Exprs body = joins ? bodyOf(stage) : Exprs();
    if (joins) members_.insert(&stage);
    for (Field& field : fields) {
      if (joins) {
        field.value = Substitution(graph_, bindAxes(stage.axes, field.value->sizes))(body[field.value->component]);
        addReads({field.value}, field.demand);
      } else if (!fits(field, 2 * limits_.halo) || fieldCount_ >= 2 * limits_.fields) {
        continue;
      }
      ++fieldCount_;
      auto& level = levels_[{field.demand.depth, !joins}];
      level.push_back(std::move(field));
      const auto& box = level.back().demand.box;
      for (std::size_t axis = 0; axis < box.size(); ++axis) {
        hasWindow_ = hasWindow_ || box[axis].low < box[axis].high;
        const Interval shared = hull(box[axis], level.front().demand.box[axis]);
        if (shared.low < shared.high) stencil_.windowAxis = std::min(stencil_.windowAxis, axis);
      }
    }
  }

  Graph& graph_;
  const Pipeline& pipeline_;
  Inputs inputs_;
  StencilLimits limits_;
  Stencil stencil_;
  std::unordered_set<const Stage*> members_;
  std::size_t fieldCount_ = 0;
  bool hasWindow_ = false;
  /// By the stage's id: the last is taken first, when all its readers have been.
  std::map<std::size_t, Reads> pending_;
  /// By depth, and by whether they are inputs.
  std::map<std::pair<int, bool>, std::vector<Field>> levels_;
};

enum class Distance { FromResult, FromReader };

std::vector<Interval> offsetsOf(const Stencil& stencil, std::size_t axis, Distance distance) {
  std::vector<std::optional<Interval>> found(stencil.levels.size());
  for (std::size_t level = 0; level < found.size(); ++level) {
    const Interval reader = distance == Distance::FromResult ? found[level].value_or(Interval()) : Interval();
    for (const FieldUse& use : stencil.usesIn(level)) {
      const Interval range{reader.low + use.offsets[axis], reader.high + use.offsets[axis]};
      found[use.level] = hull(found[use.level].value_or(range), range);
    }
  }
  return mapped(found, [](const std::optional<Interval>& range) { return range.value_or(Interval()); });
}

}  // namespace

std::vector<FieldUse> Stencil::usesIn(std::size_t level) const {
  std::vector<FieldUse> found;
  if (levels[level].isInput) return found;
  for (Expr read : nodesOf(levels[level].fields, NodeKind::Read)) {
    if (const auto use = uses.find(read); use != uses.end()) found.push_back(use->second);
  }
  return found;
}

std::vector<Interval> Stencil::reach(std::size_t axis) const { return offsetsOf(*this, axis, Distance::FromResult); }

std::vector<Interval> Stencil::windows(std::size_t axis) const { return offsetsOf(*this, axis, Distance::FromReader); }

std::optional<Stencil> stencilOf(Graph& graph, const Pipeline& pipeline, const Stage& stage, Inputs inputs,
                                 const StencilLimits& limits) {
  if (stage.kind != StageKind::Map) return std::nullopt;
  return Grower(graph, pipeline, stage, inputs, limits).grow();
}

}  // namespace rise::stages
