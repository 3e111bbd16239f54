// `tileOverlapped`, `circularBuffering` and `parallelTiles`: the steps of the stencil schedule, for users to combine.
#include <fmt/core.h>

#include <algorithm>

#include "core/support.hpp"
#include "rewrite/place.hpp"
#include "rewrite/properties.hpp"
#include "rewrite/schedule/loops.hpp"
#include "rewrite/schedule/region.hpp"
#include "rewrite/schedule/schedule.hpp"
#include "rewrite/stages/assemble.hpp"
#include "rewrite/stages/shapes.hpp"

namespace rise {
namespace {

using namespace stages;

/// The user has asked for it, so these only keep the result's size in check.
constexpr StencilLimits limits{.halo = 128, .fields = 128};
constexpr std::int64_t mostLanes = 64;
constexpr int gridDimensions = 3;
constexpr std::string_view noWindow = "no array is read through a sliding window";

/// The whole of a stage with the stencils that feed it, or no term.
using StencilRewrite = std::function<Term(const Stage&, const Pipeline&, Rebuilder&)>;

/// The term with `rewrite` on each stage that it accepts and the others as plain arrays; no term where it accepts none.
Term rewriteStencils(const Term& term, const Facts& facts, FloatMode floatMode, const StencilRewrite& rewrite) {
  // An image of very few rows looks like a short array at first.
  for (const ShortAxes shortAxes : {ShortAxes::Unroll, ShortAxes::Keep}) {
    Graph graph(facts);
    const auto pipeline = pipelineOf(graph, term, floatMode, shortAxes);
    if (!pipeline) return {};
    bool isRewritten = false;
    const auto orElse = [&](const Term& rewritten, const Element& otherwise) {
      isRewritten = isRewritten || rewritten;
      return rewritten ? rewritten : otherwise();
    };
    const auto compute = [&](const Stage& stage, Rebuilder& rebuilder) {
      return orElse(rewrite(stage, *pipeline, rebuilder), [&] {
        return generateNest(rebuilder, stage.parallelAxes(), [&] { return pointOf(stage, rebuilder); });
      });
    };
    const auto recurse = [&](const Term& part, const Facts& known) {
      return orElse(rewriteStencils(part, known, floatMode, rewrite), [&] { return part; });
    };
    const Term result = assemble(graph, *pipeline, {compute, recurse, std::identity()});
    if (isRewritten) return result;
    const auto hasShortAxes = [](const Output& output) {
      return output.stage != nullptr && output.order.size() > output.stage->axes.size();
    };
    if (std::ranges::none_of(pipeline->outputs, hasShortAxes)) break;
  }
  return {};
}

bool isMapOverIndices(const Term& term) {
  const auto primitive = calledPrimitive(term);
  return primitive && isMap(*primitive) && isIota(term.argument());
}

/// How many maps over indices nest directly at this term.
int nestDepth(const Term& term) { return isMapOverIndices(term) ? 1 + nestDepth(partsOf(term)[0].body()) : 0; }

/// Finds tiles: the bodies of nests of maps over indices whose results are joined, and the bodies of parallel maps.
class TileRewriter {
 public:
  /// Gives a tile's new body, or no term to look inside it.
  using OnBody = std::function<Term(const Term& body, const Facts& facts)>;
  /// Gives a new map for one of a nest, from how many more lie inside it.
  using OnLoop = std::function<Term(const Term& map, int inner)>;

  TileRewriter(OnBody onBody, OnLoop onLoop) : onBody_(std::move(onBody)), onLoop_(std::move(onLoop)) {}

  /// No term where nothing changes.
  Term run(const Term& term, const Facts& facts) const {
    const Term result = visit(term, Place(facts), Role::Other);
    return result.identity() == term.identity() ? Term() : result;
  }

 private:
  enum class Role { Other, Joined, TileFunction, Tile };

  Term visit(const Term& term, const Place& place, Role role) const {
    const auto primitive = calledPrimitive(term);
    const bool isTileLoop = role != Role::Other && isMapOverIndices(term);
    const bool holdsTiles = isTileLoop || (primitive && isParallelMap(*primitive));
    if (role == Role::Tile && !holdsTiles) {
      if (Term body = onBody_(term, place.facts())) return body;
    }
    std::vector<Term> parts = partsOf(term);
    const bool arranges = arrangesLastArgument(term);
    const bool joins = arranges && (role == Role::Joined || primitive == Primitive::Join ||
                                    (primitive == Primitive::Map && parts[0].contains(Primitive::Join)));
    for (std::size_t position = 0; position < parts.size(); ++position) {
      Role inner = role == Role::TileFunction ? Role::Tile : Role::Other;
      if (holdsTiles && position == 0) inner = Role::TileFunction;
      if (joins && position + 1 == parts.size()) inner = Role::Joined;
      parts[position] = visit(parts[position], Place(place, term, parts, position), inner);
    }
    const Term result = withParts(term, parts);
    return isTileLoop ? onLoop_(result, nestDepth(term) - 1) : result;
  }

  OnBody onBody_;
  OnLoop onLoop_;
};

std::vector<Size> extentsOf(std::span<const Axis> axes) { return mapped(axes, std::mem_fn(&Axis::extent)); }

/// Inputs are buffered where that puts them in registers, and where there is nothing else to buffer.
std::optional<Stencil> bufferedStencil(Graph& graph, const Pipeline& pipeline, const Stage& stage) {
  auto buffered = stencilOf(graph, pipeline, stage, Inputs::Buffered, limits);
  if (!buffered || isNarrow(extentsOf(std::span(stage.axes).subspan(buffered->windowAxis + 1)))) return buffered;
  auto inPlace = stencilOf(graph, pipeline, stage, Inputs::ReadInPlace, limits);
  return inPlace ? inPlace : buffered;
}

Scheduled outcome(const Term& term, std::string_view reason) { return {term, std::string(term ? "" : reason)}; }

}  // namespace

Scheduled tileOverlapped(const Term& term, std::span<const Size> tile, const Facts& facts, const Target& target) {
  const auto isPositive = [&](const Size& size) { return facts.proves(atLeast(size, 1)); };
  if (tile.empty() || !std::ranges::all_of(tile, isPositive)) return {{}, "a tile needs sizes of 1 or more"};
  std::string reason(noWindow);
  const auto rewrite = [&](const Stage& stage, const Pipeline& pipeline, Rebuilder& rebuilder) {
    Graph& graph = rebuilder.graph();
    std::vector<Size> sizes(tile.begin(), tile.end());
    auto stencil = stencilOf(graph, pipeline, stage, Inputs::Buffered, limits);
    if (!stencil) return Term();
    if (stage.axes.size() < tile.size()) {
      reason = fmt::format("the tile has {} dimensions, but the stencil only {}", tile.size(), stage.axes.size());
      return Term();
    }
    // Narrow tiles keep their inputs as stages, so that clamped borders are still windows to `circularBuffering`.
    if (!isNarrow(std::span(sizes).subspan(1))) {
      if (auto inPlace = stencilOf(graph, pipeline, stage, Inputs::ReadInPlace, limits)) stencil = std::move(inPlace);
    }
    while (stage.axes.size() - sizes.size() > stencil->windowAxis) {
      sizes.insert(sizes.begin(), facts.simplify(max(stage.axes[stage.axes.size() - sizes.size() - 1].extent, 1)));
    }
    return tiled(
        rebuilder, stage.axes, sizes, std::bind_front(loopNest, std::ref(rebuilder), Primitive::Map),
        [&](const std::vector<Size>& origin) { return overlappedRegion(rebuilder, *stencil, {origin, sizes}); });
  };
  const Term result = rewriteStencils(term, facts, target.floatMode, rewrite);
  return outcome(result, reason);
}

Scheduled parallelTiles(const Term& term) {
  const auto parallel = [](const Term& map, int inner) {
    if (calledPrimitive(map) != Primitive::Map || inner >= gridDimensions) return map;
    return build::call(Primitive::MapGlobal, {inner}, partsOf(map), map.span());
  };
  const TileRewriter tiles([](const Term& body, const Facts& /*facts*/) { return body; }, parallel);
  return outcome(tiles.run(term, {}), "there are no tiles that are not parallel yet");
}

Scheduled circularBuffering(const Term& term, std::int64_t lanes, const Facts& facts, const Target& target) {
  if (lanes < 1 || lanes > mostLanes) return {{}, fmt::format("a vector has from 1 to {} lanes", mostLanes)};
  const auto rewrite = [&](const Stage& stage, const Pipeline& pipeline, Rebuilder& rebuilder) {
    const auto stencil = bufferedStencil(rebuilder.graph(), pipeline, stage);
    if (!stencil) return Term();
    const auto batch = std::span(stage.axes).first(stencil->windowAxis);
    Region region{indicesOf(batch), extentsOf(std::span(stage.axes).subspan(batch.size()))};
    region.origin.resize(stage.axes.size());
    return generateNest(rebuilder, batch,
                        [&] { return streamedRegion(rebuilder, *stencil, region, {target.kind, lanes}); });
  };
  const auto buffer = [&](const Term& part, const Facts& known) {
    return rewriteStencils(part, known, target.floatMode, rewrite);
  };
  const Term inTiles = TileRewriter(buffer, [](const Term& map, int /*inner*/) { return map; }).run(term, facts);
  return outcome(inTiles ? inTiles : buffer(term, facts), noWindow);
}

}  // namespace rise
