// Where the buffers that a kernel allocates live, and which work-items share each.
#include <algorithm>

#include "loops/passes.hpp"
#include "loops/walk.hpp"
#include "loops/work_items.hpp"

namespace rise::loops {
namespace {

/// Private memory is a stack. A CPU's thread holds that of a whole work-group, and a GPU reserves it for every
/// work-item that it could run.
std::int64_t privateBytesLimit(const Target& target, const Kernel& kernel) {
  constexpr std::int64_t perGroup = 1 << 20;
  constexpr std::int64_t perGpuItem = 1 << 14;
  const std::int64_t share = perGroup / (kernel.workGroupSize[0] * kernel.workGroupSize[1] * kernel.workGroupSize[2]);
  return target.kind == DeviceKind::Gpu ? std::min(share, perGpuItem) : share;
}

bool sameAxis(const Loop& left, const Loop& right) {
  return left.kind == right.kind && left.dimension == right.dimension;
}

/// The facts at each access to a buffer, in the order of `accessesOf`.
void collectFacts(std::span<const Statement> block, const Symbol& buffer, Facts facts, std::vector<Facts>& result) {
  const auto isAccess = [&](const Statement& statement) {
    return addressOf(statement) != nullptr && addressOf(statement)->buffer == buffer;
  };
  for (const Statement& statement : block) {
    if (const auto* bind = statement.as<BindIndex>()) facts = facts.withIndex(bind->index, max(bind->length, 1));
    if (isAccess(statement)) result.push_back(facts);
    for (const Block* inner : blocksOf(statement)) {
      if (anyStatement(*inner, isAccess)) collectFacts(*inner, buffer, factsInside(statement, *inner, facts), result);
    }
  }
}

class Placer {
 public:
  Placer(const Target& target, Kernel& kernel)
      : kernel_(kernel), privateLeft_(privateBytesLimit(target, kernel)), localLeft_(target.localMemoryBytes) {}

  void run(Block& block, const Facts& facts, const Coverage& coverage) {
    const bool isSpread = anyLoop(block, [](const Loop& loop) { return isParallel(loop.kind); });
    for (Statement& statement : block) {
      if (auto* allocate = statement.as<Allocate>())
        place(allocate->buffer, isSpread ? &block : nullptr, facts, coverage);
      for (Block* inner : blocksOf(statement))
        run(*inner, factsInside(statement, *inner, facts), coverage.inside(statement));
    }
  }

 private:
  struct Use {
    Access access;
    Facts facts;
  };

  /// `scope` is the buffer's block, where that has parallel loops.
  void place(Buffer& buffer, Block* scope, const Facts& facts, const Coverage& coverage) {
    std::vector<Use> uses = scope != nullptr ? usesOf(buffer, *scope, facts) : std::vector<Use>();
    const bool isUpdated = std::ranges::any_of(uses, [](const Use& use) { return use.access.isAtomic; });
    if (buffer.space == AddressSpace::Private && isUpdated) buffer.space = AddressSpace::Local;

    Size length = buffer.length;
    for (const Loop* axis : writingAxes(uses)) {
      if (axis->kind == LoopKind::Local && buffer.space != AddressSpace::Private) continue;
      keepOwnElements(buffer, *axis, uses, length);
    }
    if (buffer.space == AddressSpace::Private) {
      const auto bound = facts.highest(length);
      if (bound && *bound <= privateLeft_ / bytesOf(buffer.type)) {
        privateLeft_ -= *bound * bytesOf(buffer.type);
        buffer.length = std::max<std::int64_t>(*bound, 1);
        auto use = uses.begin();
        if (scope == nullptr) return;
        forEachAddress(*scope, [&](Address& address) {
          if (address.buffer == buffer.symbol) address.index = use++->access.address.index;
        });
        return;
      }
      buffer.space = AddressSpace::Global;
    }
    if (buffer.space == AddressSpace::Local) placeLocal(buffer, facts, coverage);
  }

  /// Local memory that is too large, or of a size that only the run knows, is global memory of the work-group.
  void placeLocal(Buffer& buffer, const Facts& facts, const Coverage& coverage) {
    constexpr std::int64_t alignment = 128;
    std::int64_t elementBytes = bytesOf(buffer.type);
    for (int dimension = 0; dimension < 3; ++dimension) {
      if (coverage.items[dimension]) elementBytes *= kernel_.workGroupSize[dimension];
    }
    const auto bound = facts.highest(buffer.length);
    if (!bound || *bound > localLeft_ / elementBytes) {
      buffer.space = AddressSpace::Global;
      return;
    }
    buffer.length = std::max<std::int64_t>(*bound, 1);
    const Size bytes = roundUp(buffer.length * elementBytes, alignment);
    localLeft_ -= bytes.offset();
    kernel_.localMemoryBytes = kernel_.localMemoryBytes + bytes;
  }

  static std::vector<Use> usesOf(const Buffer& buffer, const Block& scope, const Facts& facts) {
    std::vector<Facts> known;
    collectFacts(scope, buffer.symbol, facts, known);
    std::vector<Use> uses;
    for (Access& access : accessesOf(scope)) {
      if (access.address.buffer == buffer.symbol) uses.push_back({std::move(access), known[uses.size()]});
    }
    return uses;
  }

  /// One loop for each kind and dimension across which the buffer is written.
  static std::vector<const Loop*> writingAxes(std::span<const Use> uses) {
    std::vector<const Loop*> axes;
    for (const Use& use : uses) {
      for (const Loop* loop : use.access.loops) {
        const auto isSame = [&](const Loop* axis) { return sameAxis(*axis, *loop); };
        if (use.access.writes && isParallel(loop->kind) && std::ranges::none_of(axes, isSame)) axes.push_back(loop);
      }
    }
    return axes;
  }

  /// Checks that the index of the loop across `axis` is the same digit of each index, so that no work-item reads
  /// another's element, and where all accesses have that digit replaces it by the work-item's round.
  void keepOwnElements(const Buffer& buffer, const Loop& axis, std::vector<Use>& uses, Size& length) const {
    const auto loopOf = [&](const Use& use) {
      const auto found =
          std::ranges::find_if(use.access.loops, [&](const Loop* loop) { return sameAxis(*loop, axis); });
      return found == use.access.loops.end() ? nullptr : *found;
    };
    const Use& writer = *std::ranges::find(uses, &axis, loopOf);
    const Size unit = coefficientOf(writer.access.address.index, axis.index).value_or(0);
    const bool isReversed = writer.facts.proves(less(unit, 0));
    const Size weight = isReversed ? -unit : unit;
    bool canShrink = buffer.space == AddressSpace::Private && !isReversed;
    std::vector<Size> indices;
    for (const Use& use : uses) {
      const Loop* loop = loopOf(use);
      canShrink = canShrink && loop != nullptr;
      if (loop == nullptr && use.access.writes) continue;
      if (loop == nullptr || weight == 0) refuse(buffer, axis);
      const Size own(loop->index);
      const Size rest = use.access.address.index - (isReversed ? axis.end - 1 - own : own) * weight;
      const Size low = use.facts.simplify(rest % weight);
      const auto [high, between] = separateMultiples(rest - low, weight * axis.end);
      if (mentions(rest, loop->index) || !use.facts.proves(equal(between, 0)) || !use.facts.proves(less(own, axis.end)))
        refuse(buffer, axis);
      const Size rounds = roundsOf(kernel_, axis);
      indices.push_back((high * rounds + (rounds == 1 ? 0 : own / strideOf(kernel_, axis))) * weight + low);
    }
    if (!canShrink) return;
    for (std::size_t position = 0; position < uses.size(); ++position)
      uses[position].access.address.index = indices[position];
    length = divideUp(length, weight * axis.end) * weight * roundsOf(kernel_, axis);
  }

  [[noreturn]] static void refuse(const Buffer& buffer, const Loop& axis) {
    const Span& span = buffer.span.source ? buffer.span : axis.span;
    if (axis.kind == LoopKind::Local) {
      userError(span, "a work-item reads a private element that mapLocal left with another work-item",
                {"store it with toLocal, or read it under the same mapLocal that wrote it"});
    }
    userError(span, "an element that another work-group writes is read in the same kernel, which would race",
              {"store it outside every parallel map, so that it is a kernel of its own"});
  }

  Kernel& kernel_;
  std::int64_t privateLeft_;
  std::int64_t localLeft_;
};

class Separator {
 public:
  Separator(Plan& plan, Kernel& kernel) : plan_(plan), kernel_(kernel) {}

  void run() {
    separate(kernel_.body, {});
    append(locals_, std::move(kernel_.body));
    kernel_.body = std::move(locals_);
  }

 private:
  void separate(Block& block, const Coverage& coverage) {
    rebuild(block, [&](Statement& statement, Block& out) {
      if (const auto* allocate = statement.as<Allocate>()) {
        if (allocate->buffer.space != AddressSpace::Private) return hoist(allocate->buffer, coverage);
        private_.insert(allocate->buffer.symbol);
      }
      for (Block* inner : blocksOf(statement)) separate(*inner, coverage.inside(statement));
      Address* address = partsOf(statement).address;
      if (address == nullptr || private_.contains(address->buffer)) return out.push_back(std::move(statement));
      const auto offset = offsets_.find(address->buffer);
      if (offset != offsets_.end()) address->index = address->index + offset->second;
      Size others = 0;
      for (int dimension = 0; dimension < 3 && statement.as<Load>() == nullptr; ++dimension) {
        if (!coverage.items[dimension]) others = others + idOf(kernel_, LoopKind::Local, dimension);
        if (!coverage.groups[dimension] && offset == offsets_.end())
          others = others + idOf(kernel_, LoopKind::WorkGroup, dimension);
      }
      if (others == 0) return out.push_back(std::move(statement));
      out.emplace_back(Branch{equal(others, 0), {std::move(statement)}});
    });
  }

  void hoist(Buffer buffer, const Coverage& coverage) {
    Size copy = 0;
    Size copies = 1;
    const auto repeat = [&](LoopKind kind, int dimension, const Size& count) {
      copy = copy + idOf(kernel_, kind, dimension) * copies;
      copies = copies * count;
    };
    for (int dimension = 0; dimension < 3; ++dimension) {
      if (coverage.items[dimension]) repeat(LoopKind::Local, dimension, kernel_.workGroupSize[dimension]);
    }
    for (int dimension = 0; dimension < 3 && buffer.space == AddressSpace::Global; ++dimension) {
      repeat(LoopKind::WorkGroup, dimension, kernel_.groups[dimension]);
    }
    offsets_.emplace(buffer.symbol, copy * buffer.length);
    buffer.length = buffer.length * copies;
    if (buffer.space == AddressSpace::Global) {
      plan_.temporaries.push_back(std::move(buffer));
    } else {
      locals_.emplace_back(Allocate{std::move(buffer)});
    }
  }

  Plan& plan_;
  Kernel& kernel_;
  std::set<Symbol> private_;
  std::map<Symbol, Size> offsets_;
  /// OpenCL declares local memory only at the top of a kernel.
  Block locals_;
};

}  // namespace

void placeBuffers(Plan& plan, Kernel& kernel) { Placer(plan.target, kernel).run(kernel.body, kernel.facts, {}); }

void separateWorkItems(Plan& plan, Kernel& kernel) { Separator(plan, kernel).run(); }

}  // namespace rise::loops
