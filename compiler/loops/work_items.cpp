#include "loops/work_items.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "loops/passes.hpp"
#include "loops/walk.hpp"

namespace rise::loops {
namespace {

const char* mapName(LoopKind kind) {
  return kind == LoopKind::Global ? "mapGlobal" : kind == LoopKind::Local ? "mapLocal" : "mapWorkGroup";
}

bool hasDimension(const Loop& loop) { return loop.kind > LoopKind::Parallel; }

void resolveNesting(Block& block, const Coverage& coverage, bool inWorkGroup) {
  for (Statement& statement : block) {
    auto* loop = statement.as<Loop>();
    if (loop != nullptr && loop->kind == LoopKind::Parallel) {
      const bool isFree = coverage.items.none() && coverage.groups.none() && !anyLoop(loop->body, hasDimension);
      loop->kind = isFree ? LoopKind::Global : LoopKind::Sequential;
    }
    const Coverage own = Coverage().inside(statement);
    if ((own.items & coverage.items).any() || (own.groups & coverage.groups).any()) {
      userError(loop->span,
                fmt::format("this {} is nested in another map across dimension {}, so its work-items would race",
                            mapName(loop->kind), loop->dimension),
                {"use another dimension, or mapSeq"});
    }
    if (loop != nullptr && loop->kind == LoopKind::Local && !inWorkGroup) {
      userError(loop->span, "this mapLocal is not inside a mapWorkGroup", {"mapGlobal needs no work-group"});
    }
    const bool isGroup = loop != nullptr && loop->kind == LoopKind::WorkGroup;
    for (Block* inner : blocksOf(statement)) resolveNesting(*inner, coverage.inside(statement), inWorkGroup || isGroup);
  }
}

/// Roughly the statements that one work-item runs.
double stepsOf(const Block& block) {
  constexpr double many = 1 << 20;
  double steps = 0;
  for (const Statement& statement : block) {
    const auto* loop = statement.as<Loop>();
    const bool repeats = loop != nullptr && loop->kind == LoopKind::Sequential;
    const double rounds = !repeats ? 1 : loop->end.constant() ? static_cast<double>(loop->end.offset()) : many;
    for (const Block* inner : blocksOf(statement)) steps += rounds * stepsOf(*inner);
    ++steps;
  }
  return steps;
}

WorkGroupSize defaultWorkGroupSize(const Target& target, const Kernel& kernel, std::span<const Loop* const> loops) {
  const bool isHeavy = anyLoop(kernel.body, [](const Loop& loop) { return !isParallel(loop.kind); });
  // A CPU runs a work-group as a loop, which pays only where it can become a vector loop.
  const bool isScalarLoop = target.kind == DeviceKind::Cpu && (isHeavy || contains<Allocate>(kernel.body));
  // Or where the work-items are so brief that starting a group for each would take as long as they do.
  constexpr double briefSteps = 256;
  constexpr std::int64_t briefItems = 16;
  const auto isGlobal = [](const Loop* loop) { return loop->kind == LoopKind::Global; };
  if (isScalarLoop && (stepsOf(kernel.body) >= briefSteps || !std::ranges::all_of(loops, isGlobal))) return {1, 1, 1};
  constexpr std::int64_t unknown = 1 << 20;
  WorkGroupSize extents = {1, 1, 1};
  for (const Loop* loop : loops) {
    if (loop->kind == LoopKind::WorkGroup) continue;
    const std::int64_t extent = std::min(kernel.facts.highest(loop->end).value_or(unknown), unknown);
    extents[loop->dimension] = std::max(extents[loop->dimension], extent);
  }
  const bool hasState = anyLoop(kernel.body, [](const Loop& loop) { return loop.iterations == Iterations::Dependent; });
  std::int64_t left = isScalarLoop ? briefItems : hasState ? 128 : 256;
  WorkGroupSize size{};
  for (std::size_t dimension = 0; dimension < size.size(); ++dimension) {
    const bool sharesWithRows = dimension == 0 && extents[0] == unknown && extents[1] > 1;
    size[dimension] =
        std::min<std::int64_t>(sharesWithRows ? left / 2 : left, std::bit_ceil<std::uint64_t>(extents[dimension]));
    left /= size[dimension];
  }
  return size;
}

void addId(Kernel& kernel, LoopKind kind, int dimension, const Size& count) {
  if (count == 1) return;
  const char* name = kind == LoopKind::Global ? "global" : kind == LoopKind::Local ? "local" : "group";
  kernel.ids.push_back({Symbol::fresh(fmt::format("{}_{}", name, "xyz"[dimension])), kind, dimension});
  kernel.facts = kernel.facts.withIndex(kernel.ids.back().symbol, count);
}

void mapLoops(const Kernel& kernel, Block& block) {
  rebuild(block, [&](Statement& statement, Block& out) {
    for (Block* inner : blocksOf(statement)) mapLoops(kernel, *inner);
    const auto* loop = statement.as<Loop>();
    if (loop == nullptr || !isParallel(loop->kind)) return out.push_back(std::move(statement));
    // Unrolled rounds keep each work-item's share of a private array in registers.
    constexpr std::int64_t mostUnrolled = 16;
    Loop rounds{.index = Symbol::fresh("round"), .end = roundsOf(kernel, *loop)};
    const Size index = Size(rounds.index) * strideOf(kernel, *loop) + idOf(kernel, loop->kind, loop->dimension);
    rounds.body = {Branch{less(index, loop->end), cloned(loop->body, {{loop->index, index}})}};
    if (rounds.end.constant() && rounds.end.offset() <= mostUnrolled && !contains<Loop>(loop->body)) {
      for (std::int64_t round = 0; round < rounds.end.offset(); ++round)
        append(out, cloned(rounds.body, {{rounds.index, round}}));
    } else {
      out.emplace_back(std::move(rounds));
    }
  });
}

}  // namespace

Coverage Coverage::inside(const Statement& statement) const {
  const auto* loop = statement.as<Loop>();
  return loop != nullptr ? inside(*loop) : *this;
}

Coverage Coverage::inside(const Loop& loop) const {
  Coverage result = *this;
  if (!hasDimension(loop)) return result;
  if (loop.kind != LoopKind::WorkGroup) result.items.set(loop.dimension);
  if (loop.kind != LoopKind::Local) result.groups.set(loop.dimension);
  return result;
}

Size idOf(const Kernel& kernel, LoopKind kind, int dimension) {
  const auto id = std::ranges::find_if(
      kernel.ids, [&](const WorkItemId& it) { return it.kind == kind && it.dimension == dimension; });
  return id == kernel.ids.end() ? Size(0) : Size(id->symbol);
}

Size strideOf(const Kernel& kernel, const Loop& loop) {
  const std::int64_t items = kernel.workGroupSize[loop.dimension];
  if (loop.kind == LoopKind::Local) return items;
  const Size& groups = kernel.groups[loop.dimension];
  return loop.kind == LoopKind::Global ? groups * items : groups;
}

Size roundsOf(const Kernel& kernel, const Loop& loop) {
  const Size stride = strideOf(kernel, loop);
  if (loop.kind != LoopKind::Local || kernel.facts.proves(atMost(loop.end, stride))) return 1;
  return divideUp(loop.end, stride);
}

std::set<Symbol> divergentIndices(const Kernel& kernel) {
  std::set<Symbol> indices;
  for (const WorkItemId& id : kernel.ids) {
    if (id.kind != LoopKind::WorkGroup && kernel.workGroupSize[id.dimension] > 1) indices.insert(id.symbol);
  }
  visitStatements(kernel.body, [&](const Statement& statement) {
    if (const auto* bind = statement.as<BindIndex>()) indices.insert(bind->index);
  });
  return indices;
}

void resolveNesting(Plan& plan) { resolveNesting(plan.host, {}, false); }

void chooseLaunch(Plan& plan, Kernel& kernel) {
  std::vector<const Loop*> loops;
  visitStatements(kernel.body, [&](const Statement& statement) {
    if (const auto* loop = statement.as<Loop>(); loop != nullptr && isParallel(loop->kind)) loops.push_back(loop);
  });
  const auto asking = std::ranges::find_if(loops, [](const Loop* loop) { return loop->workGroupSize.has_value(); });
  WorkGroupSize& size = kernel.workGroupSize;
  size = asking != loops.end() ? *(*asking)->workGroupSize : defaultWorkGroupSize(plan.target, kernel, loops);
  // Every map is right for any work-group size, so one that the device cannot take is halved until it can.
  constexpr std::int64_t deepest = 64;
  for (std::int64_t& items : size) items = std::min(items, &items == &size[2] ? deepest : plan.target.workGroupSize);
  while (size[0] * size[1] * size[2] > plan.target.workGroupSize) *std::ranges::max_element(size) /= 2;

  for (int dimension = 0; dimension < 3; ++dimension) {
    std::optional<Size> groups;
    for (const Loop* loop : loops) {
      if (loop->dimension != dimension || loop->kind == LoopKind::Local) continue;
      const Size needed = divideUp(loop->end, loop->kind == LoopKind::Global ? size[dimension] : 1);
      groups = max(groups.value_or(needed), needed);
    }
    // Code beside an empty loop must still run.
    kernel.groups[dimension] = kernel.facts.simplify(max(groups.value_or(1), 1));
  }
  for (int dimension = 2; dimension >= 0; --dimension) {
    addId(kernel, LoopKind::WorkGroup, dimension, kernel.groups[dimension]);
    addId(kernel, LoopKind::Global, dimension, kernel.groups[dimension] * size[dimension]);
    addId(kernel, LoopKind::Local, dimension, size[dimension]);
  }
}

void mapToWorkItems(Plan& /*plan*/, Kernel& kernel) { mapLoops(kernel, kernel.body); }

}  // namespace rise::loops
