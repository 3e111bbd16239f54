#include "rewrite/stages/pipeline.hpp"

#include <algorithm>
#include <limits>

#include "core/support.hpp"
#include "rewrite/stages/access.hpp"
#include "rewrite/stages/evaluate.hpp"
#include "rewrite/stages/fuse.hpp"
#include "rewrite/stages/value.hpp"

namespace rise::stages {
namespace {

constexpr std::int64_t longestShortAxis = 4;
/// For a dimension that is written as an array literal, or whose points share work.
constexpr std::int64_t longestList = 16;
constexpr int mostElementScalars = 64;
constexpr int sharingDepth = 4;

/// Whether the points along the axis share a computed value, such as the total of their row, here or a few stages back.
bool sharesWork(const Exprs& roots, const Axis& axis, int depth) {
  Exprs common = nodesOf(roots, NodeKind::Primitive);
  std::erase_if(common, [&](Expr node) { return node->uses(axis.symbol) || node->free.empty(); });
  if (nodesOf(common, NodeKind::Read).size() > 1) return true;
  std::set<const Stage*> followed;
  return std::ranges::any_of(nodesOf(roots, NodeKind::Read), [&](Expr read) {
    const Stage& stage = *read->stage;
    if (stage.kind != StageKind::Map || stage.axes.empty()) return false;
    if (!read->uses(axis.symbol)) return isPlainMap(stage) && nodesOf(stage.body, NodeKind::Read).size() > 1;
    return depth > 0 && read->sizes.back() == axis.index() && followed.insert(&stage).second &&
           sharesWork(stage.body, stage.axes.back(), depth - 1);
  });
}

bool isShort(const Graph& graph, const Axis& axis, const Value& element) {
  const auto isListed = [&](Expr scalar) { return scalar->is(NodeKind::Choose) && scalar->sizes[0] == axis.index(); };
  const auto extent = axis.extent.constant();
  if (!extent || *extent < 1 || *extent > longestList) return false;
  const Exprs scalars = scalarsOf(element);
  if (std::ranges::any_of(scalars, isListed)) return true;
  return (*extent <= longestShortAxis || sharesWork(scalars, axis, sharingDepth)) &&
         !carriesWindow(graph, scalars, axis);
}

/// The value as one stage, where it is an array of elements that hold few scalars.
std::optional<Output> denseOutput(Graph& graph, const Value& value, ShortAxes shortAxes) {
  std::vector<Axis> all;
  const Value* element = &value;
  for (; element->axis; element = element->parts.data()) all.push_back(*element->axis);
  const Type elementType = typeOf(*element);
  auto count =
      scalarCount(elementType, isScalarTuple(elementType) ? std::numeric_limits<int>::max() : mostElementScalars);
  if (!count) return std::nullopt;

  std::vector<Axis> axes;
  std::vector<Axis> unrolled;
  for (const Axis& axis : all) {
    const bool unrolls = shortAxes == ShortAxes::Unroll && isShort(graph, axis, *element) &&
                         *count * axis.extent.offset() <= mostElementScalars;
    if (unrolls) *count *= static_cast<int>(axis.extent.offset());
    (unrolls ? unrolled : axes).push_back(axis);
  }
  const Value point = arrayValue(unrolled, *element);
  const Stage& stage =
      graph.add({.name = "result", .axes = axes, .body = flatten(graph, point), .element = typeOf(point)});
  axes.insert(axes.end(), unrolled.begin(), unrolled.end());
  const auto placeOf = [&](const Axis& axis) {
    return static_cast<int>(std::ranges::find(axes, axis.symbol, &Axis::symbol) - axes.begin());
  };
  return Output{.stage = &stage, .order = mapped(all, placeOf)};
}

/// A tuple of arrays of one shape as an array of tuples; `depth` counts the dimensions.
Value zipped(Graph& graph, const Value& tuple, int& depth) {
  const Value& first = tuple.parts[0];
  const auto isAlike = [&](const Value& part) { return part.axis && part.axis->extent == first.axis->extent; };
  if (!first.axis || !std::ranges::all_of(tuple.parts, isAlike)) return tuple;
  ++depth;
  const Axis axis = graph.axis("i", first.axis->extent);
  const auto elements = mapped(tuple.parts, [&](const Value& part) { return elementOf(graph, part, axis.index()); });
  return arrayValue(axis, zipped(graph, tupleValue(elements), depth));
}

/// A scan down columns: the whole of a stage that is no map, with its axes in another order.
std::optional<Output> permutedOutput(Graph& graph, const Value& value) {
  std::vector<Axis> axes;
  const Value* element = &value;
  for (; element->axis; element = element->parts.data()) axes.push_back(*element->axis);
  const Exprs scalars = scalarsOf(*element);
  if (scalars.empty() || !scalars[0]->is(NodeKind::Read) || scalars[0]->stage->kind != StageKind::Scan)
    return std::nullopt;
  const std::vector<Size>& indices = scalars[0]->sizes;
  const std::vector<Size> own = indicesOf(axes);
  if (!std::ranges::is_permutation(indices, own)) return std::nullopt;
  const auto order = mapped(
      own, [&](const Size& index) { return static_cast<int>(std::ranges::find(indices, index) - indices.begin()); });
  std::vector<Axis> sorted = axes;
  for (std::size_t position = 0; position < axes.size(); ++position) sorted[order[position]] = axes[position];
  const Stage* stage = wholeStage(graph, arrayValue(sorted, *element));
  return stage != nullptr ? std::optional(Output{.stage = stage, .order = order}) : std::nullopt;
}

std::optional<Output> wholeOutput(Graph& graph, const Value& value, ShortAxes shortAxes) {
  if (const Stage* stage = wholeStage(graph, value); stage != nullptr && stage->kind != StageKind::Map) {
    return Output{.stage = stage};
  }
  if (auto permuted = permutedOutput(graph, value)) return permuted;
  int depth = 0;
  const bool isTuple = value.scalar == nullptr && !value.axis;
  auto output = denseOutput(graph, isTuple ? zipped(graph, value, depth) : value, shortAxes);
  if (output) output->zipped = depth;
  return output;
}

/// Any other value, with a stage for each scalar in it.
Value leafByLeaf(Graph& graph, const Value& value, std::vector<Axis> axes) {
  if (value.scalar != nullptr) {
    const Stage& stage = graph.map("part", axes, {value.scalar});
    return scalarValue(graph.read(stage, 0, indicesOf(axes), value.scalar->type));
  }
  if (value.axis) axes.push_back(*value.axis);
  return {.axis = value.axis,
          .parts = mapped(value.parts, [&](const Value& part) { return leafByLeaf(graph, part, axes); })};
}

std::vector<Output> outputsOf(Graph& graph, const Value& value, ShortAxes shortAxes) {
  if (const auto whole = wholeOutput(graph, value, shortAxes)) return {*whole};
  return mapped(value.axis ? std::vector{value} : value.parts, [&](const Value& part) {
    const auto output = wholeOutput(graph, part, shortAxes);
    return output ? *output : Output{.value = leafByLeaf(graph, part, {})};
  });
}

}  // namespace

Exprs rootsOf(const Stage& stage) {
  Exprs roots = stage.body;
  for (const auto& [symbol, value] : stage.captures) std::ranges::copy(scalarsOf(value), std::back_inserter(roots));
  return roots;
}

bool isPlainMap(const Stage& stage) {
  return stage.kind == StageKind::Map && nodesOf(stage.body, NodeKind::Reduce).empty();
}

bool isReadOnlyBy(const Pipeline& pipeline, const Stage& stage, std::span<const Stage* const> readers) {
  const auto found = pipeline.readers.find(&stage);
  return found != pipeline.readers.end() && std::ranges::all_of(found->second, [&](const Stage* reader) {
           return std::ranges::find(readers, reader) != readers.end();
         });
}

Pipeline pipelineOf(std::vector<Output> outputs) {
  Pipeline pipeline{.outputs = std::move(outputs)};
  const auto addReader = [&](const Stage* stage, const Stage* reader) {
    auto& readers = pipeline.readers[stage];
    if (readers.empty()) pipeline.stages.push_back(stage);
    if (readers.empty() || readers.back() != reader || reader == nullptr) readers.push_back(reader);
  };
  for (const Output& output : pipeline.outputs) {
    if (output.stage != nullptr) addReader(output.stage, nullptr);
    for (Expr read : nodesOf(scalarsOf(output.value), NodeKind::Read)) addReader(read->stage, nullptr);
  }
  for (std::size_t next = 0; next < pipeline.stages.size();) {
    const Stage* reader = pipeline.stages[next++];
    for (Expr read : nodesOf(rootsOf(*reader), NodeKind::Read)) addReader(read->stage, reader);
  }
  std::ranges::sort(pipeline.stages, {}, &Stage::id);
  return pipeline;
}

std::optional<Pipeline> pipelineOf(Graph& graph, const Term& term, FloatMode floatMode, ShortAxes shortAxes) {
  const auto value = evaluate(graph, term, floatMode);
  if (!value) return std::nullopt;
  return fuse(graph, pipelineOf(outputsOf(graph, *value, shortAxes)));
}

}  // namespace rise::stages
