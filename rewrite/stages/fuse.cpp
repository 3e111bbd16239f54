// Stages are decided from the last to the first, so that each decision sees every place at which the stage would be
// evaluated. The bodies are then put together from the first to the last. Both passes are linear in their result.
#include "rewrite/stages/fuse.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "core/support.hpp"
#include "rewrite/stages/access.hpp"
#include "rewrite/stages/operators.hpp"
#include "rewrite/stages/substitute.hpp"
#include "rewrite/stages/table.hpp"
#include "rewrite/stages/value.hpp"

namespace rise::stages {
namespace {

/// A stage is copied to at most so many places, unless all the copies together cost little.
constexpr std::size_t mostSites = 256;
constexpr std::size_t mostCopiedCost = 8192;
/// Evaluations for each point of a stage: what counts as none repeated, and the most that is ever accepted.
constexpr double noRepeats = 1.25;
constexpr double mostRepeats = 4;
constexpr int costOfCheapFunction = 8;
constexpr int manyReads = 8;
/// A stage that is so many times larger than its readers exists only to be reduced.
constexpr double farLarger = 16;

struct BySizes {
  bool operator()(const std::vector<Size>& left, const std::vector<Size>& right) const {
    return std::ranges::lexicographical_compare(left, right,
                                                [](const Size& a, const Size& b) { return a.order(b) < 0; });
  }
};

/// The reads of a stage at one point, and the remaining stages that they have ended up in.
struct Site {
  std::map<int, Expr> reads;
  std::map<std::size_t, const Stage*> hosts;

  Expr anyRead() const { return reads.begin()->second; }
};
using Sites = std::map<std::vector<Size>, Site, BySizes>;

/// Whether one host reads neighbouring points, which it has in common with its own neighbours.
bool isReadThroughWindow(const Graph& graph, const Sites& sites) {
  std::set<std::tuple<std::size_t, std::size_t, Symbol, std::int64_t, std::int64_t>> offsets;
  for (const auto& [indices, site] : sites) {
    for (std::size_t dimension = 0; dimension < indices.size(); ++dimension) {
      const auto affine = affineIn(graph, indices[dimension]);
      if (!affine || std::abs(affine->stride) != 1) continue;
      for (const auto& [id, host] : site.hosts) {
        offsets.emplace(id, dimension, affine->axis, affine->stride, affine->rest.offset());
      }
    }
  }
  return std::ranges::adjacent_find(offsets, [](auto left, const auto& right) {
           std::get<4>(left) = std::get<4>(right);
           return left == right;
         }) != offsets.end();
}

template <class Item>
std::vector<Item> picked(const std::vector<Item>& items, const std::vector<std::size_t>& places) {
  return mapped(places, [&](std::size_t place) { return items[place]; });
}

class Fusion {
 public:
  explicit Fusion(Graph& graph) : graph_(graph) {}

  Pipeline run(const Pipeline& pipeline) {
    for (const Stage* stage : pipeline.stages) {
      if (isPlainMap(*stage)) chainCosts_[stage] = chainCostOf(*stage, pipeline);
    }
    for (const Stage* stage : pipeline.stages | std::views::reverse) {
      const auto& readers = pipeline.readers.at(stage);
      const bool isOutput = std::ranges::count(readers, nullptr) > 0;
      if (isOutput) outputs_.insert(stage);
      if (!isOutput && sites_[stage].empty()) continue;
      if (!isOutput && stage->kind == StageKind::Map && shouldInline(*stage)) {
        inlineStage(*stage);
      } else {
        keep(*stage);
      }
    }
    Substitution fused(graph_, [&](Expr node, Substitution& self) { return resolve(node, self); });
    for (const Stage* stage : kept_ | std::views::reverse) rebuild(*stage, fused);
    return pipelineOf(mapped(pipeline.outputs, [&](Output output) {
      if (output.stage != nullptr) output.stage = rebuilt_.at(output.stage);
      output.value = withScalars(output.value, fused(scalarsOf(output.value)));
      return output;
    }));
  }

 private:
  /// A point's cost, with that of the stages that would follow this one into its readers. Judged one by one, each
  /// step of a long chain would seem cheap enough to repeat.
  double chainCostOf(const Stage& stage, const Pipeline& pipeline) const {
    double cost = costOf(stage.body);
    std::unordered_map<const Stage*, std::set<std::vector<Size>, BySizes>> points;
    for (Expr read : nodesOf(stage.body, NodeKind::Read)) {
      points[read->stage].insert(read->sizes);
      if (!read->checks.empty()) cost += costOfGathering;
    }
    for (const auto& [producer, own] : points) {
      const auto found = chainCosts_.find(producer);
      const auto count = static_cast<double>(own.size());
      const bool follows = found != chainCosts_.end() && pipeline.readers.at(producer).size() == 1 &&
                           count * volumeOf(stage.axes) <= noRepeats * volumeOf(producer->axes);
      cost += count * (follows ? found->second : 1);
    }
    return cost;
  }

  void addSites(const Exprs& roots, const std::map<std::size_t, const Stage*>& hosts) {
    for (Expr read : nodesOf(roots, NodeKind::Read)) {
      Site& site = sites_[read->stage][read->sizes];
      site.reads.emplace(read->component, read);
      site.hosts.insert(hosts.begin(), hosts.end());
    }
  }

  /// The axes of the loops in `host` that a read stands in.
  std::vector<Axis> loopsAround(Expr read, const Stage& host) const {
    std::vector<Axis> loops(host.parallelAxes().begin(), host.parallelAxes().end());
    for (const Symbol& symbol : read->free) {
      const auto extent = graph_.extentOf(symbol);
      if (extent && std::ranges::count(loops, symbol, &Axis::symbol) == 0) loops.push_back({symbol, *extent});
    }
    return loops;
  }

  bool shouldInline(const Stage& stage) const {
    const Sites& sites = sites_.at(&stage);
    const Exprs nodes = nodesOf(stage.body);
    const auto has = [&](NodeKind kind) { return std::ranges::count(nodes, kind, &Node::kind) > 0; };
    int ownComplexity = 1;
    for (Expr node : nodes) {
      for (const Size& size : node->sizes) ownComplexity = std::max(ownComplexity, complexityOf(size));
    }
    const bool hasLoop = has(NodeKind::Reduce);
    // As a stage of its own it takes in all the reductions that it joins, which then pass over each row together, and
    // it has a schedule for reading short rows.
    const auto isReduction = [&](Expr node) {
      return node->is(NodeKind::Read) && node->sizes == indicesOf(stage.axes) && node->component == 0 &&
             node->stage->kind == StageKind::Map && !isPlainMap(*node->stage);
    };
    const bool worksOnRows =
        std::ranges::count_if(nodes, isReduction) > 1 ||
        (stage.axes.size() == 1 && std::ranges::count(nodes, NodeKind::Read, &Node::kind) > manyReads);
    std::size_t copies = 0;
    double evaluations = 0;
    double largestHost = 1;
    for (const auto& [indices, site] : sites) {
      const auto isTooComplex = [&](const Size& index) {
        return complexityOf(index) > 1 && complexityOf(index) + ownComplexity > mostIndexComplexity;
      };
      if (std::ranges::any_of(indices, isTooComplex)) return false;
      for (const auto& [id, host] : site.hosts) {
        // An opaque stage's operands are stored, so that they get a schedule.
        if (host->kind == StageKind::Opaque) return false;
        const auto loops = loopsAround(site.anyRead(), *host);
        // Inside a loop that few threads run, a reduction would lose its own parallelism.
        if ((hasLoop || worksOnRows) && host->parallelAxes().empty() && !loops.empty()) return false;
        // Each tile of a scan or a histogram would repeat one that all its elements share.
        if (hasLoop && host->kind != StageKind::Map && loops.size() == host->parallelAxes().size()) return false;
        if (hasLoop && !site.anyRead()->checks.empty() && !loops.empty()) return false;
        ++copies;
        evaluations += volumeOf(loops);
        largestHost = std::max(largestHost, volumeOf(host->axes));
      }
    }
    const int cost = costOf(stage.body);
    if (copies > mostSites && (hasLoop || copies * (cost + 1) > mostCopiedCost)) return false;
    if (!hasLoop && (cost == 0 || (!has(NodeKind::Read) && cost <= costOfCheapFunction))) return true;
    if (!hasLoop && stage.axes.empty() && cost <= costOfStoring && copies <= mostRepeats) return true;
    if (isReadThroughWindow(graph_, sites)) return false;
    const double volume = volumeOf(stage.axes);
    const double repeats = evaluations / volume;
    if (repeats <= noRepeats) return true;
    return !hasLoop && repeats <= mostRepeats &&
           (chainCosts_.at(&stage) * (repeats - 1) <= costOfStoring || volume > farLarger * largestHost);
  }

  void inlineStage(const Stage& stage) {
    for (const auto& [indices, site] : sites_.at(&stage)) {
      Substitution at(graph_, bindAxes(stage.axes, indices));
      Exprs bodies;
      for (const auto& [component, read] : site.reads) bodies.push_back(inlined_[read] = at(stage.body[component]));
      addSites(bodies, site.hosts);
    }
  }

  void keep(const Stage& stage) {
    kept_.push_back(&stage);
    if (stage.kind == StageKind::Scan && !outputs_.contains(&stage)) orient(stage);
    if (stage.kind != StageKind::Map || outputs_.contains(&stage))
      return addSites(rootsOf(stage), {{stage.id, &stage}});
    orient(stage);
    std::set<int> used;
    for (const auto& [indices, site] : sites_.at(&stage)) {
      for (const auto& [component, read] : site.reads) used.insert(component);
    }
    components_[&stage].assign(used.begin(), used.end());
    addSites(liveBody(stage), {{stage.id, &stage}});
  }

  std::vector<Axis> axesOf(const Stage& stage) const {
    const auto order = orders_.find(&stage);
    return order == orders_.end() ? stage.axes : picked(stage.axes, order->second);
  }

  /// For each of a read's indices, the place among the host's axes of the last one that it follows, or -1.
  std::vector<int> placesIn(const Stage& host, const std::vector<Size>& indices) const {
    const std::vector<Axis> axes = axesOf(host);
    return mapped(indices, [&](const Size& index) {
      auto place = static_cast<int>(axes.size()) - 1;
      while (place >= 0 && !mentions(index, axes[place].symbol)) --place;
      return place;
    });
  }

  /// Turns a stage that all its readers read transposed, so that two transposes with it between them cancel.
  void orient(const Stage& stage) {
    std::vector<int> places;
    for (const auto& [indices, site] : sites_.at(&stage)) {
      for (const auto& [id, host] : site.hosts) {
        if (host->kind != StageKind::Map || loopsAround(site.anyRead(), *host).size() > host->axes.size()) return;
        places = placesIn(*host, indices);
        const auto last = static_cast<int>(host->axes.size()) - 1;
        if (places.empty() || places.back() < 0 || places.back() == last || std::ranges::count(places, last) == 0)
          return;
      }
    }
    std::vector<std::size_t>& order = orders_[&stage];
    order.resize(places.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t dimension) { return std::pair{places[dimension], dimension}; });
  }

  Exprs liveBody(const Stage& stage) const {
    const auto found = components_.find(&stage);
    if (found == components_.end()) return stage.body;
    return mapped(found->second, [&](int component) { return stage.body[component]; });
  }

  Expr resolve(Expr node, Substitution& fused) {
    if (!node->is(NodeKind::Read)) return nullptr;
    if (const auto found = inlined_.find(node); found != inlined_.end()) return fused(found->second);
    int component = node->component;
    if (const auto found = components_.find(node->stage); found != components_.end()) {
      component = static_cast<int>(std::ranges::lower_bound(found->second, component) - found->second.begin());
    }
    std::vector<Size> indices = fused.indicesOf(node);
    if (const auto order = orders_.find(node->stage); order != orders_.end()) indices = picked(indices, order->second);
    return graph_.read(*rebuilt_.at(node->stage), component, std::move(indices), node->type);
  }

  void rebuild(const Stage& stage, Substitution& fused) {
    Stage result = stage;
    if (stage.kind == StageKind::Map) result.axes = axesOf(stage);
    result.body = fused(liveBody(stage));
    if (stage.kind == StageKind::Map) result.body = mergeSiblingReductions(graph_, result.body, result.axes);
    if (components_.contains(&stage)) result.element = typeOf(result.body);
    for (auto& [symbol, value] : result.captures) value = withScalars(value, fused(scalarsOf(value)));
    const Term table = outputs_.contains(&stage) ? Term() : tableOf(graph_, result);
    if (table) result = {.kind = StageKind::Source, .name = stage.name, .element = table.type(), .term = table};
    rebuilt_[&stage] = &graph_.add(std::move(result));
    if (stage.kind == StageKind::Scan && orders_.contains(&stage)) turnScan(stage);
  }

  /// A scan's position is its last axis. One that runs down the columns of its input is stored as that input is.
  void turnScan(const Stage& original) {
    const Stage& scan = *rebuilt_.at(&original);
    const std::vector<Axis> axes = axesOf(original);
    const Reduction& reduction = scan.reduction();
    const auto followsLast = [&](Expr read) {
      return !read->sizes.empty() && mentions(read->sizes.back(), axes.back().symbol);
    };
    if (std::ranges::none_of(nodesOf(reduction.elements, NodeKind::Read), followsLast)) {
      orders_.erase(&original);
      return;
    }
    rebuilt_[&original] = &graph_.add({.kind = StageKind::Turned,
                                       .name = scan.name,
                                       .axes = axes,
                                       .body = graph_.reads(scan, indicesOf(scan.axes), reduction.initial),
                                       .element = scan.element});
  }

  Graph& graph_;
  std::unordered_map<const Stage*, Sites> sites_;
  std::unordered_set<const Stage*> outputs_;
  std::unordered_map<const Stage*, double> chainCosts_;
  /// From the last to the first.
  std::vector<const Stage*> kept_;
  /// The results that are read, of each kept stage that may lose some.
  std::unordered_map<const Stage*, std::vector<int>> components_;
  /// For each stage that is turned, the old place of each of its axes.
  std::unordered_map<const Stage*, std::vector<std::size_t>> orders_;
  std::unordered_map<Expr, Expr> inlined_;
  std::unordered_map<const Stage*, const Stage*> rebuilt_;
};

}  // namespace

Pipeline fuse(Graph& graph, const Pipeline& pipeline) { return Fusion(graph).run(pipeline); }

}  // namespace rise::stages
