// `reduceByIndex`. Each block of the data gets bins of its own, which a second kernel merges: on a GPU a work-group
// updates them atomically in local memory, and elsewhere a single work-item does. Bins that are too many for that are
// updated atomically in global memory.
#include <algorithm>

#include "core/support.hpp"
#include "rewrite/schedule/passes.hpp"
#include "rewrite/stages/access.hpp"
#include "rewrite/stages/operators.hpp"
#include "rewrite/stages/shapes.hpp"

namespace rise::stages {
namespace {

using enum Primitive;

constexpr std::int64_t groupSize = 512;
constexpr std::int64_t mostLocalBytes = 32768;
constexpr std::int64_t valuesPerStep = 16;
constexpr std::int64_t usualSteps = 4;
constexpr std::int64_t mostSteps = 64;
constexpr double enoughGroups = 512;
constexpr std::int64_t cpuBlock = 16384;
constexpr std::int64_t gpuBlock = 256;
/// A block has at least so many elements for each bin that it clears and merges.
constexpr std::int64_t elementsPerBin = 4;
constexpr std::int64_t fewBins = 256;

class Histogram {
 public:
  Histogram(const Stage& stage, const Scheduling& scheduling)
      : scheduling_(scheduling),
        rebuilder_(scheduling.rebuilder),
        graph_(scheduling.graph),
        stage_(stage),
        source_(stage.reduction()),
        bins_(stage.axes.back().extent),
        monoid_(graph_, source_.op, scheduling.target.floatMode) {}

  Term schedule() const {
    if (monoid_.usesAny(stage_.axes)) return {};
    const double length = estimate(source_.axis.extent);
    const bool isKnown = source_.axis.extent.constant().has_value();
    if (!scheduling_.isGpu())
      return isKnown && length <= cpuBlock
                 ? Term()
                 : perWorkItem(tunable(scheduling_.target, "histogram.block", cpuBlock, {4096, 16384, 65536, 262144}));
    if (isKnown && length <= warp) return {};
    // Components that do not depend on each other can be updated one by one.
    if (!monoid_.commutes() && source_.initial.size() > 1) return perWorkItem(gpuBlock);
    std::int64_t bytes = 0;
    for (Expr value : source_.initial) bytes += bytesOf(atomicType(value->type));
    const std::int64_t fitting = std::min(mostLocalBytes, scheduling_.target.localMemoryBytes) / bytes;
    const bool hasNeutral = monoid_.neutral().size() == source_.initial.size();
    return bySize(
        rebuilder_, bins_, std::array{std::min(fewBins, fitting), fitting}, [&](std::optional<std::int64_t> most) {
          const bool fits = most && *most <= fitting;
          if (fits && hasNeutral) return perWorkGroup(fitting / std::max<std::int64_t>(*most, 1));
          return (fits && *most <= fewBins) || stage_.axes.size() > 1 ? perWorkItem(gpuBlock) : inGlobalMemory();
        });
  }

 private:
  Expr cast(Expr value, ScalarType type) const { return graph_.primitive(Cast, {value}, type); }

  /// The key as a signed integer, or -1 beyond the end, followed by the value.
  Exprs pairAt(const std::vector<Size>& row, const Size& position, const Condition& isReal) const {
    SizeSubstitution indices = bindAxes(stage_.parallelAxes(), row);
    indices.emplace(source_.axis.symbol, position);
    Substitution at(graph_, std::move(indices));
    const ScalarType given = source_.key->type;
    const ScalarType type = bytesOf(given) < 4 || given == ScalarType::I32 ? ScalarType::I32 : ScalarType::I64;
    Exprs pair = monoid_.lifted(at(source_.elements));
    pair.insert(pair.begin(), cast(at(source_.key), type));
    Exprs nothing = monoid_.neutral();
    nothing.insert(nothing.begin(), graph_.literal(Scalar::ofInteger(type, -1)));
    return select(graph_, graph_.test(isReal), pair, nothing);
  }

  /// The pairs of `steps` steps, each of which loads all its vectors before it gives any of them.
  Term pairsInSteps(const Size& steps, std::int64_t lanes,
                    const std::function<Exprs(const Size& vector, const Size& lane)>& load,
                    const std::function<Term(const Exprs& pair)>& arrange) const {
    const std::int64_t vectors = std::max<std::int64_t>(valuesPerStep / lanes, 1);
    return build::call(Join, {mapOver(rebuilder_, MapSeq, "step", steps, [&](const Size& step) {
                         Exprs alike;
                         const auto value = [&](const Size& vector, const Size& lane) {
                           return alike = load(step * vectors + vector, lane);
                         };
                         const Term loaded =
                             build::call(ToPrivate, {vectorsOf(rebuilder_, MapSeqUnroll, vectors, lanes, value)});
                         const Held held(rebuilder_, "pairs", loaded, alike);
                         return mapOver(rebuilder_, MapSeqUnroll, "k", vectors * lanes,
                                        [&](const Size& k) { return arrange(held.at({k})); });
                       })});
  }

  /// `updateByIndex` for bins of values like `alike`.
  Term updated(const Exprs& alike, const std::function<Exprs(const Exprs&, const Exprs&)>& op, const Term& bins,
               const Term& pairs) const {
    const Term function = binaryFunction(rebuilder_, alike, op);
    return build::call(UpdateByIndex, {function, bins, pairs});
  }

  /// The same for one component, in the type that `atomicType` gives it.
  Term updatedAtomically(std::size_t component, const Term& bins, const Term& pairs) const {
    const ScalarType type = source_.initial[component]->type;
    const auto op = [&](const Exprs& left, const Exprs& right) {
      const auto whole = [&](Expr value) {
        Exprs all = monoid_.unlifted(monoid_.neutral());
        all[component] = cast(value, type);
        return all;
      };
      return Exprs{
          cast(applyOperator(graph_, source_.op, whole(left[0]), whole(right[0]))[component], atomicType(type))};
    };
    return updated({graph_.zero(atomicType(type))}, op, bins, pairs);
  }

  Term widened(Expr value) const { return termOf(rebuilder_, {cast(value, atomicType(value->type))}); }

  /// `kernel` gives the bins of each block of each row.
  Term merged(const Size& blockLength, const std::function<Term(std::span<const Axis> blocks)>& kernel) const {
    std::vector<Axis> axes(stage_.parallelAxes().begin(), stage_.parallelAxes().end());
    const Axis block = axes.emplace_back(graph_.axis("block", divideUp(source_.axis.extent, blockLength)));
    const Held partial = Held::inGlobalMemory(rebuilder_, "partial", kernel(axes), monoid_.neutral());
    axes.push_back(stage_.axes.back());
    return scheduleColumnTotals(monoid_, source_.initial, stage_.axes, block, partial.at(indicesOf(axes)), scheduling_);
  }

  Term perWorkItem(std::int64_t leastLength) const {
    const std::int64_t lanes = scheduling_.isGpu() ? 1 : cpuLanes;
    const Size steps =
        rebuilder_.facts().simplify(max(leastLength / valuesPerStep, divideUp(bins_ * elementsPerBin, valuesPerStep)));
    return merged(steps * valuesPerStep, [&](std::span<const Axis> blocks) {
      return globalNest(rebuilder_, blocks, [&] {
        const auto load = [&](const Size& vector, const Size& lane) {
          const Size position = blocks.back().index() * steps * valuesPerStep + vector * lanes + lane;
          return pairAt(indicesOf(stage_.parallelAxes()), position, less(position, source_.axis.extent));
        };
        const Term pairs = pairsInSteps(steps, lanes, load, [&](const Exprs& pair) {
          return Term::tuple({termOf(rebuilder_, {pair[0]}), termOf(rebuilder_, {pair.begin() + 1, pair.end()})});
        });
        const Term empty = mapOver(rebuilder_, MapSeq, "bin", bins_,
                                   [&](const Size& /*bin*/) { return termOf(rebuilder_, monoid_.neutral()); });
        return updated(monoid_.neutral(), std::bind_front(&Monoid::combined, &monoid_), build::call(ToPrivate, {empty}),
                       pairs);
      });
    });
  }

  /// The place of a member's copy of the bin, or -1.
  Expr placeOf(Expr key, std::int64_t copies, const Size& member) const {
    const auto number = [&](std::int64_t value) { return graph_.literal(Scalar::ofInteger(ScalarType::I32, value)); };
    const auto compute = [&](Primitive primitive, Expr left, Expr right) {
      return graph_.primitive(primitive, {left, right}, ScalarType::I32);
    };
    const ScalarType bits = key->type == ScalarType::I32 ? ScalarType::U32 : ScalarType::U64;
    Expr isInside = graph_.primitive(Less, {cast(key, bits), cast(graph_.index(bins_), bits)}, ScalarType::Bool);
    Expr first = compute(Mul, cast(key, ScalarType::I32), number(copies));
    return graph_.ifThenElse(isInside, compute(Add, first, cast(graph_.index(member % copies), ScalarType::I32)),
                             number(-1));
  }

  Term perWorkGroup(std::int64_t mostCopies) const {
    const Size& length = source_.axis.extent;
    const double known = length.constant() ? estimate(length) : groupSize * valuesPerStep * usualSteps * enoughGroups;
    const std::int64_t members =
        groupSizeFor(scheduling_.target,
                     std::clamp(powerOfTwoFrom(known / valuesPerStep), warp,
                                tunable(scheduling_.target, "histogram.items", groupSize, {128, 256, 512, 1024})));
    const double allSteps = known / static_cast<double>(members * valuesPerStep);
    const std::int64_t steps =
        tunable(scheduling_.target, "histogram.steps",
                std::min({powerOfTwoFrom(allSteps * volumeOf(stage_.parallelAxes()) / enoughGroups),
                          powerOfTwoFrom(allSteps), mostSteps}),
                {1, 2, 4, 8, 16, 32, 64});
    const std::int64_t blockLength = members * valuesPerStep * steps;
    const auto worthwhile =
        static_cast<std::int64_t>(static_cast<double>(blockLength) / (elementsPerBin * std::max(estimate(bins_), 1.0)));
    // With a copy of the bins for each work-item of a warp, no two of them meet in a bank.
    const std::int64_t copies = powerOfTwoUpTo(std::min({warp, mostCopies, worthwhile}));
    std::int64_t lanes = gpuLanesFor(stage_.body, source_.axis.symbol);
    while (length % lanes != 0) lanes /= 2;

    const auto ofBlock = [&](std::vector<Size> row) {
      const Size first = row.back() * blockLength;
      row.pop_back();
      std::vector<Held> components;
      for (std::size_t component = 0; component < source_.initial.size(); ++component) {
        const Term pairs = overMembers(rebuilder_, members, [&](const Size& member) {
          const auto load = [&](const Size& vector, const Size& lane) {
            const Size start = first + (vector * members + member) * lanes;
            return pairAt(row, start + lane, less(start, length));
          };
          return pairsInSteps(steps, lanes, load, [&](const Exprs& pair) {
            return Term::tuple({termOf(rebuilder_, {placeOf(pair[0], copies, member)}), widened(pair[component + 1])});
          });
        });
        Expr neutral = monoid_.neutral()[component];
        const Term empty = build::call(ToLocal, {overMembers(rebuilder_, bins_ * copies,
                                                             [&](const Size& /*place*/) { return widened(neutral); })});
        components.emplace_back(rebuilder_, "bins", updatedAtomically(component, empty, build::call(Join, {pairs})),
                                Exprs{graph_.zero(atomicType(neutral->type))});
      }
      // Neighbours start at different copies, and so in different banks.
      return overMembers(rebuilder_, bins_, [&](const Size& bin) {
        return termOf(rebuilder_, totalOf(rebuilder_, monoid_, copies, [&](const Size& copy) {
                        return narrowed(components, bin * copies + (bin + copy) % copies);
                      }));
      });
    };
    return merged(blockLength,
                  [&](std::span<const Axis> blocks) { return overTeams(rebuilder_, blocks, members, 0, 1, ofBlock); });
  }

  Exprs narrowed(const std::vector<Held>& components, const Size& place) const {
    std::size_t component = 0;
    return mapped(components,
                  [&](const Held& bins) { return cast(bins.at({place})[0], source_.initial[component++]->type); });
  }

  Term inGlobalMemory() const {
    const auto everywhere = [&](const Size& count, const std::function<Term(const Size&)>& element) {
      return mapOver(rebuilder_, MapGlobal, "i", count, element, {0});
    };
    std::vector<Held> components;
    for (Expr initial : source_.initial) {
      const std::size_t component = components.size();
      const Term pairs = everywhere(source_.axis.extent, [&](const Size& position) {
        const Exprs pair = pairAt({}, position, {});
        return Term::tuple({termOf(rebuilder_, {pair[0]}), widened(pair[component + 1])});
      });
      const Term bins =
          build::call(ToGlobal, {everywhere(bins_, [&](const Size& /*bin*/) { return widened(initial); })});
      components.emplace_back(rebuilder_, "bins", updatedAtomically(component, bins, pairs),
                              Exprs{graph_.zero(atomicType(initial->type))}, StageKind::Source);
    }
    return everywhere(bins_, [&](const Size& bin) { return termOf(rebuilder_, narrowed(components, bin)); });
  }

  const Scheduling& scheduling_;
  Rebuilder& rebuilder_;
  Graph& graph_;
  const Stage& stage_;
  const Reduction& source_;
  Size bins_;
  Monoid monoid_;
};

}  // namespace

Term scheduleHistogram(const Stage& stage, const Scheduling& scheduling) {
  if (stage.kind != StageKind::ByIndex || stage.reduction().grouping != Grouping::Free) return {};
  return Histogram(stage, scheduling).schedule();
}

}  // namespace rise::stages
