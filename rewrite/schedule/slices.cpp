// A chain of stages that works on each of many small slices alone, as the passes of a batched FFT do. One work-group or
// one task takes a slice through the whole chain, and keeps what lies between the stages in local or private memory.
#include <algorithm>
#include <ranges>

#include "core/support.hpp"
#include "rewrite/schedule/phases.hpp"
#include "rewrite/schedule/pieces.hpp"
#include "rewrite/stages/access.hpp"
#include "rewrite/stages/shapes.hpp"
#include "rewrite/stages/substitute.hpp"

namespace rise::stages {
namespace {

/// What a CPU keeps in its second cache.
constexpr std::int64_t mostCpuBytes = 256 << 10;
/// With fewer slices than this, the stages are quicker one by one, unless they have hardly any points.
constexpr double enoughGpuSlices = 64;
constexpr double enoughCpuSlices = 8;
constexpr double fewPoints = 8192;
constexpr std::int64_t shortestSkewed = 512;
constexpr std::int64_t fewestItems = 64;
constexpr std::int64_t mostItems = 256;

/// The bytes of local memory that leave room for skewing.
std::int64_t unpadded(const Target& target) {
  return target.localMemoryBytes * shortestSkewed / (shortestSkewed + warp);
}

/// The bytes of one slice of a stage, where they are known and few.
std::optional<std::int64_t> sliceBytes(const Stage& stage, std::size_t rank, std::int64_t most) {
  double bytes = 0;
  for (Expr scalar : stage.body) bytes += bytesOf(scalar->type);
  for (const Axis& axis : std::span(stage.axes).subspan(rank)) {
    if (!(axis.extent.constant() > 0)) return std::nullopt;
    bytes *= static_cast<double>(axis.extent.offset());
  }
  return bytes <= static_cast<double>(most) ? std::optional(static_cast<std::int64_t>(bytes)) : std::nullopt;
}

struct Chain {
  /// How many of each stage's first axes tell the slices apart.
  std::size_t rank = 0;
  /// From the last to the first.
  std::vector<Phased> links;
  std::int64_t bytes = 0;
  /// Whether a link reads another in a way that a pipeline of stencils could not.
  bool isShuffled = false;
};

class ChainFinder {
 public:
  ChainFinder(const Scheduling& scheduling, std::size_t rank, std::int64_t mostBytes)
      : scheduling_(scheduling), mostBytes_(mostBytes), chain_{.rank = rank} {}

  Chain from(const Stage& last) {
    add(last);
    while (!pending_.empty()) {
      const Readings next = pending_.extract(std::prev(pending_.end())).mapped();
      const Stage& stage = *next.stage;
      if (!next.staysInSlice || !isPlainMap(stage) || !isScalarTuple(stage.element)) continue;
      const auto bytes = sliceBytes(stage, chain_.rank, mostBytes_ - chain_.bytes);
      if (!bytes || !isReadOnlyBy(scheduling_.pipeline, stage, members_)) continue;
      chain_.bytes += *bytes;
      chain_.isShuffled = chain_.isShuffled || next.isShuffled;
      add(stage);
    }
    return std::move(chain_);
  }

 private:
  struct Readings {
    const Stage* stage = nullptr;
    bool staysInSlice = true;
    bool isShuffled = false;
  };

  void add(const Stage& stage) {
    const Phased& link = chain_.links.emplace_back(inPhases(stage, scheduling_, chain_.rank));
    members_.insert(members_.end(), link.members.begin(), link.members.end());
    const std::vector<Axis>& axes = link.stage.axes;
    for (Expr read : nodesOf(link.stage.body, NodeKind::Read)) {
      Readings& readings = pending_[read->stage->id];
      readings.stage = read->stage;
      readings.staysInSlice = readings.staysInSlice && read->stage->axes.size() > chain_.rank;
      for (std::size_t axis = 0; readings.staysInSlice && axis < chain_.rank; ++axis) {
        readings.staysInSlice =
            read->sizes[axis] == axes[axis].index() && read->stage->axes[axis].extent == axes[axis].extent;
      }
      readings.isShuffled = readings.isShuffled || link.hasPhases() || read->sizes.size() != axes.size() ||
                            !std::ranges::equal(read->sizes, axes, std::bind_front(&ChainFinder::isNear, this));
    }
  }

  bool isNear(const Size& index, const Axis& axis) const {
    constexpr std::int64_t halo = 16;
    const auto bounds = offsetBounds(scheduling_.graph, index, axis);
    return bounds && bounds->low >= -halo && bounds->high <= halo;
  }

  const Scheduling& scheduling_;
  std::int64_t mostBytes_;
  Chain chain_;
  std::vector<const Stage*> members_;
  /// By the stage's id: the last is taken first, when all its readers have been.
  std::map<std::size_t, Readings> pending_;
};

/// Whether a slice over these axes is stored in lines of a warp, transposed and padded. Strides that are powers of two
/// then spread over the banks of local memory.
bool isSkewed(std::span<const Axis> axes, const Scheduling& scheduling) {
  return scheduling.isGpu() && pointCount(axes) % (2 * warp) == 0 && pointCount(axes).constant() >= shortestSkewed;
}

/// One slice of the chain's last stage.
Term sliceAt(const Chain& chain, const std::vector<Size>& slice, const Scheduling& scheduling) {
  Graph& graph = scheduling.graph;
  Rebuilder& rebuilder = scheduling.rebuilder;
  std::map<const Stage*, const Stage*> buffers;
  const auto fromBuffer = [&](Expr read, const std::vector<Size>& indices) -> Expr {
    const auto buffer = buffers.find(read->stage);
    if (buffer == buffers.end()) return nullptr;
    std::vector<Size> own(indices.begin() + std::ssize(slice), indices.end());
    if (const auto axes = std::span(read->stage->axes).subspan(slice.size()); isSkewed(axes, scheduling)) {
      const Size place = addressOf(own, mapped(axes, std::mem_fn(&Axis::extent)));
      own = {place % warp, place / warp};
    }
    return graph.read(*buffer->second, read->component, std::move(own), read->type);
  };
  Term result;
  for (const Phased& link : chain.links | std::views::reverse) {
    const Stage flat = flattened(graph, link.stage, chain.rank);
    const Axis& points = flat.axes.back();
    const auto bodyAlong = [&](const Size& point) {
      std::vector<Size> indices = slice;
      indices.push_back(point);
      return replaceReads(graph, bodyAt(graph, flat, indices), fromBuffer);
    };
    if (scheduling.isGpu()) {
      result = loop(rebuilder, Primitive::MapLocal, points,
                    [&] { return rebuilder.build(bodyAlong(points.index()), flat.element); }, {0});
    } else {
      const std::int64_t lanes = std::min(cpuLanes, powerOfTwoFrom(estimate(points.extent)));
      const Axis padded = graph.axis("point", roundUp(points.extent, lanes));
      result = cut(pointsInVectors(rebuilder, padded, lanes, bodyAlong(padded.index()), flat.element), points.extent);
    }
    result = link.restored(reshaped(graph, result, std::span(link.stage.axes).subspan(chain.rank)), chain.rank);
    if (&link == chain.links.data()) break;
    const Stage& stage = *link.members[0];
    if (const auto axes = std::span(stage.axes).subspan(chain.rank); isSkewed(axes, scheduling)) {
      const Term lines =
          build::call(Primitive::Split, {warp}, {joinDimensions(result, 0, static_cast<int>(axes.size()))});
      result = build::call(Primitive::Transpose, {build::call(Primitive::PadEmpty, {1}, {lines})});
    }
    const Term stored = build::call(scheduling.isGpu() ? Primitive::ToLocal : Primitive::ToPrivate, {result});
    buffers[&stage] = &graph.wrap(StageKind::Buffer, rebuilder.bind(stage.name.empty() ? "pass" : stage.name, stored));
  }
  return result;
}

Term scheduled(const Chain& chain, std::span<const Axis> slices, const Scheduling& scheduling) {
  const auto one = [&](const std::vector<Size>& slice) { return sliceAt(chain, slice, scheduling); };
  if (!scheduling.isGpu()) return overTeams(scheduling.rebuilder, slices, 1, 0, 1, one);
  const double points = volumeOf(std::span(chain.links[0].stage.axes).subspan(chain.rank));
  const std::int64_t members = groupSizeFor(scheduling.target, std::min(mostItems, powerOfTwoFrom(points)));
  const std::int64_t wanted = slices.empty() ? 1 : groupSizeFor(scheduling.target, fewestItems) / members;
  const std::int64_t teams = std::clamp<std::int64_t>(wanted, 1, unpadded(scheduling.target) / chain.bytes);
  return overTeams(scheduling.rebuilder, slices, members, 0, teams, one);
}

}  // namespace

Term scheduleSlices(const Stage& stage, const Scheduling& scheduling) {
  if (!isPlainMap(stage)) return {};
  const std::int64_t mostBytes = scheduling.isGpu() ? unpadded(scheduling.target) : mostCpuBytes;
  const double enoughSlices = scheduling.isGpu() ? enoughGpuSlices : enoughCpuSlices;
  for (std::size_t rank = 0; rank < stage.axes.size(); ++rank) {
    const auto slices = std::span(stage.axes).first(rank);
    if (!sliceBytes(stage, rank, mostBytes) || (volumeOf(slices) < enoughSlices && volumeOf(stage.axes) > fewPoints))
      continue;
    const Chain chain = ChainFinder(scheduling, rank, mostBytes).from(stage);
    if (chain.isShuffled) return scheduled(chain, slices, scheduling);
  }
  return {};
}

}  // namespace rise::stages
