// Points that each read or write a short row of scalars, on a GPU. Neighbouring work-items would access memory a whole
// record apart, so the work-group moves its records through local memory, where they lie field by field.
#include <algorithm>
#include <bit>

#include "core/support.hpp"
#include "rewrite/schedule/phases.hpp"
#include "rewrite/schedule/pieces.hpp"
#include "rewrite/stages/access.hpp"
#include "rewrite/stages/pipeline.hpp"
#include "rewrite/stages/shapes.hpp"

namespace rise::stages {
namespace {

using enum Primitive;

constexpr std::int64_t accessBytes = 16;
/// Narrower scalars would be moved too few at a time.
constexpr int wordBytes = 4;
constexpr std::int64_t longestRecord = 64;
constexpr std::int64_t usualLocalBytes = 20 << 10;
constexpr std::int64_t groupSize = 256;
constexpr std::int64_t mostPoints = 1024;

/// An array with one record for each point, and the place in it of each read.
struct Records {
  Expr first = nullptr;
  std::int64_t length = 0;
  std::map<Expr, std::int64_t> places;
};

/// Those that one access does not cover, and of which most is used.
std::vector<Records> recordsReadBy(const Stage& stage) {
  const Size point = addressOf(indicesOf(stage.axes), mapped(stage.axes, std::mem_fn(&Axis::extent)));
  std::map<std::pair<std::size_t, int>, Records> arrays;
  for (Expr read : nodesOf(stage.body, NodeKind::Read)) {
    const std::vector<Size> shape = shapeOf(read);
    const auto length = (product(shape) / pointCount(stage.axes)).constant();
    if (!length || *length > longestRecord || product(shape) != pointCount(stage.axes) * *length) continue;
    const auto place = (addressOf(read->sizes, shape) - point * *length).constant();
    if (!place || *place < 0 || *place >= *length) continue;
    auto& records = arrays.try_emplace({read->stage->id, read->component}, Records{read, *length}).first->second;
    records.places.emplace(read, *place);
  }
  auto all = mapped(arrays, [](const auto& entry) { return entry.second; });
  std::erase_if(all, [](const Records& records) {
    const int bytes = bytesOf(records.first->type);
    return bytes < wordBytes || records.length * bytes <= accessBytes ||
           2 * std::ssize(records.places) <= records.length;
  });
  return all;
}

/// The dimensions of the stage's element, where it is a record in memory that one access does not write.
std::optional<std::vector<Size>> recordWrittenBy(const Stage& stage, const Pipeline& pipeline) {
  const auto output = std::ranges::find(pipeline.outputs, &stage, &Output::stage);
  if (output == pipeline.outputs.end() || !std::ranges::is_sorted(output->order) || !canJoinLanes(stage.element))
    return std::nullopt;
  const int scalar = bytesOf(stage.body[0]->type);
  const std::size_t bytes = scalar * stage.body.size();
  if (scalar < wordBytes || (bytes <= accessBytes && std::has_single_bit(bytes))) return std::nullopt;
  return leavesOf(stage.element)[0].shape;
}

/// By field and point. The padding spreads a record's fields over the banks.
Held inLocalMemory(Rebuilder& rebuilder, const Term& rows, Expr alike) {
  const Term padded = build::call(PadEmpty, {divideUp(warp, rows.type().element().length())}, {rows});
  return {rebuilder, "records", build::call(ToLocal, {build::call(Transpose, {padded})}), {alike}};
}

/// The records of `count` points from `first` on.
Held loaded(const Records& records, const Size& first, std::int64_t count, Rebuilder& rebuilder) {
  Graph& graph = rebuilder.graph();
  Expr read = records.first;
  const auto axes = mapped(shapeOf(read), [&](const Size& length) { return graph.axis("i", length); });
  const Term scalars = overMembers(rebuilder, count * records.length, [&](const Size& place) {
    const Size address = min(first * records.length + place, pointCount(axes) - 1);
    return termOf(rebuilder, {graph.read(*read->stage, read->component, indicesAt(graph, axes, address), read->type)});
  });
  const Term copied = build::map(build::call(ToPrivate, {scalars}), std::identity(), MapLocal, {0});
  return inLocalMemory(rebuilder, build::call(Split, {records.length}, {copied}), read);
}

}  // namespace

Term scheduleRecords(const Stage& stage, const Scheduling& scheduling) {
  Graph& graph = scheduling.graph;
  Rebuilder& rebuilder = scheduling.rebuilder;
  const std::vector<Records> inputs = recordsReadBy(stage);
  const auto written = recordWrittenBy(stage, scheduling.pipeline);
  const std::int64_t length = std::ssize(stage.body);
  std::int64_t bytes = written ? length * bytesOf(stage.body[0]->type) : 0;
  for (const Records& records : inputs) bytes += records.length * bytesOf(records.first->type);
  if (bytes == 0) return {};
  const std::int64_t count =
      powerOfTwoUpTo(std::min(std::min(usualLocalBytes, scheduling.target.localMemoryBytes / 2) / bytes, mostPoints));
  if (count < warp) return {};

  const Axis block = graph.axis("block", divideUp(pointCount(stage.axes), count));
  const Size first = block.index() * count;
  const auto ofBlock = [&] {
    const Axis point = graph.axis("point", count);
    std::map<Expr, Expr> replacements;
    for (const Records& records : inputs) {
      const Held held = loaded(records, first, count, rebuilder);
      for (const auto& [read, place] : records.places) replacements[read] = held.at({place, point.index()})[0];
    }
    const Exprs body = Substitution(graph, bindAxes(stage.axes, indicesAt(graph, stage.axes, first + point.index())))(
        replaceNodes(graph, stage.body, replacements));
    const Type element = written ? Type::array(length, stage.body[0]->type) : stage.element;
    Term points = loop(rebuilder, MapLocal, point, [&] { return rebuilder.build(body, element); }, {0});
    if (!written) return points;
    const Held results = inLocalMemory(rebuilder, points, body[0]);
    const Term scalars = overMembers(rebuilder, count * length, [&](const Size& place) {
      return termOf(rebuilder, results.at({place % length, place / length}));
    });
    return splitDimension(scalars, 0, *written);
  };
  const std::int64_t items = groupSizeFor(scheduling.target, std::min(count, groupSize));
  return reshaped(graph, build::call(Join, {groupNest(rebuilder, items, {&block, 1}, ofBlock)}), stage.axes);
}

}  // namespace rise::stages
