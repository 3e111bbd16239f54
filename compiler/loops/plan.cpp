// What the host needs to know of finished kernels: their arguments, their temporaries and the width of their indices.
#include "loops/plan.hpp"

#include <algorithm>
#include <cmath>

#include "loops/passes.hpp"
#include "loops/walk.hpp"

namespace rise::loops {
namespace {

/// Bounds the magnitude of every index expression, and of each partial sum and product in it.
class Magnitudes {
 public:
  Magnitudes(const Plan& plan, const SizeValues& sizes) : plan_(plan), sizes_(sizes) {
    for (const auto& [size, value] : sizes) bounds_[size] = static_cast<double>(value);
  }

  double largestIn(const Block& block) {
    for (const Statement& statement : block) {
      if (const auto* launch = statement.as<Launch>()) visit(plan_.kernels[launch->kernel]);
      if (const auto* loop = statement.as<Loop>()) bounds_[loop->index] = of(loop->end);
      if (const auto* bind = statement.as<BindIndex>()) bounds_[bind->index] = of(bind->length);
      forEachSize(statement, [&](const Size& size) { of(size); });
      for (const Block* inner : blocksOf(statement)) {
        if (!isSkipped(statement, *inner)) largestIn(*inner);
      }
    }
    return largest_;
  }

 private:
  /// Whether it is the side of a branch between kernels that these sizes do not take.
  bool isSkipped(const Statement& statement, const Block& side) const {
    const auto* branch = statement.as<Branch>();
    const auto condition = branch != nullptr && contains<Launch>(side) ? conditionOf(branch->condition) : std::nullopt;
    if (!condition) return false;
    std::set<Symbol> variables;
    collectVariables(*condition, variables);
    return std::ranges::all_of(variables, [&](const Symbol& variable) { return sizes_.contains(variable); }) &&
           evaluate(*condition, sizes_) != (&side == &branch->whenTrue);
  }

  void visit(const Kernel& kernel) {
    for (const WorkItemId& id : kernel.ids) {
      const double groups = id.kind == LoopKind::Local ? 1 : of(kernel.groups[id.dimension]);
      const double items = id.kind == LoopKind::WorkGroup ? 1 : static_cast<double>(kernel.workGroupSize[id.dimension]);
      largest_ = std::max(largest_, bounds_[id.symbol] = groups * items);
    }
    largestIn(kernel.body);
  }

  double of(const Atom& atom) {
    if (atom.kind == AtomKind::Variable) return bounds_[atom.variable];
    const double left = of(atom.left);
    const double right = of(atom.right);
    if (atom.kind == AtomKind::Modulo) return right;
    if (atom.kind != AtomKind::Divide) return std::max(left, right);
    const bool isKnown = !anyVariable(atom.right, [&](const Symbol& variable) { return !sizes_.contains(variable); });
    return std::ceil(left / std::max(1.0, isKnown ? static_cast<double>(evaluate(atom.right, sizes_)) : 1.0));
  }

  double of(const Size& size) {
    double total = std::abs(static_cast<double>(size.offset()));
    for (const Monomial& monomial : size.monomials()) {
      double term = std::abs(static_cast<double>(monomial.coefficient));
      for (const AtomPointer& atom : monomial.factors) term *= std::max(1.0, of(*atom));
      total += term;
    }
    largest_ = std::max(largest_, total);
    return total;
  }

  const Plan& plan_;
  const SizeValues& sizes_;
  std::map<Symbol, double> bounds_;
  double largest_ = 0;
};

/// The buffers that a statement of the host touches, through the kernels that it launches too.
std::set<Symbol> symbolsOf(const Plan& plan, const Statement& statement) {
  std::set<Symbol> symbols = freeSymbols(alone(statement));
  visitStatements(alone(statement), [&](const Statement& inner) {
    if (const auto* launch = inner.as<Launch>()) symbols.merge(freeSymbols(plan.kernels[launch->kernel].body));
  });
  return symbols;
}

}  // namespace

IndexWidth indexWidthFor(const Plan& plan, const SizeValues& sizes) {
  if (!std::ranges::all_of(plan.sizes, [&](const Symbol& size) { return sizes.contains(size); }))
    return IndexWidth::Bits64;
  const double largest = Magnitudes(plan, sizes).largestIn(plan.host);
  if (largest >= std::ldexp(1.0, 63)) {
    throw Diagnostic(Fault::Limit, {}, "an index would be too large at these sizes: the limit is 2^63 - 1");
  }
  // Where strides are not constants, a CPU would widen each index for each access. Gathers gain more from narrow ones.
  const auto gathers = [](const Kernel& kernel) { return contains<BindIndex>(kernel.body); };
  if (plan.target.runsOnHost && plan.target.kind == DeviceKind::Cpu && !plan.sizes.empty() &&
      std::ranges::none_of(plan.kernels, gathers)) {
    return IndexWidth::Bits64;
  }
  return largest < std::ldexp(1.0, 31) - 64 ? IndexWidth::Bits32 : IndexWidth::Bits64;
}

void reuseTemporaries(Plan& plan) {
  std::map<Symbol, std::pair<std::size_t, std::size_t>> lives;
  std::set<Symbol> swapped = writtenBuffers(plan.host);
  for (std::size_t step = 0; step < plan.host.size(); ++step) {
    for (const Symbol& symbol : symbolsOf(plan, plan.host[step]))
      lives.try_emplace(symbol, step, step).first->second.second = step;
  }
  std::erase_if(plan.temporaries, [&](const Buffer& buffer) { return !lives.contains(buffer.symbol); });
  std::ranges::sort(plan.temporaries, {},
                    [&](const Buffer& buffer) { return std::pair{lives.at(buffer.symbol).first, buffer.symbol}; });

  std::vector<Buffer> kept;
  std::map<Symbol, Symbol> renaming;
  const auto isPlain = [&](const Buffer& buffer) { return !buffer.contents && !swapped.contains(buffer.symbol); };
  for (const Buffer& buffer : plan.temporaries) {
    const auto [first, last] = lives.at(buffer.symbol);
    const auto free = std::ranges::find_if(kept, [&, begin = first](const Buffer& other) {
      return lives.at(other.symbol).second < begin && other.type == buffer.type && isPlain(other) && isPlain(buffer) &&
             (plan.facts.proves(atMost(buffer.length, other.length)) ||
              plan.facts.proves(atLeast(buffer.length, other.length)));
    });
    if (free == kept.end()) {
      kept.push_back(buffer);
      continue;
    }
    free->length = plan.facts.simplify(max(free->length, buffer.length));
    lives.at(free->symbol).second = last;
    renaming.emplace(buffer.symbol, free->symbol);
  }
  plan.temporaries = std::move(kept);
  for (Kernel& kernel : plan.kernels) {
    forEachAddress(kernel.body, [&](Address& address) {
      if (const auto found = renaming.find(address.buffer); found != renaming.end()) address.buffer = found->second;
    });
  }
}

void findArguments(Plan& plan) {
  std::set<Symbol> buffers;
  for (const auto* list : {&plan.inputs, &plan.outputs, &plan.temporaries}) {
    for (const Buffer& buffer : *list) buffers.insert(buffer.symbol);
  }
  for (Kernel& kernel : plan.kernels) {
    std::set<Symbol> free = freeSymbols(kernel.body);
    // Only OpenCL tells a kernel how many groups it has.
    for (const Size& groups : kernel.groups) {
      if (plan.target.language != Language::OpenCl) collectVariables(groups, free);
    }
    std::erase_if(kernel.ids, [&](const WorkItemId& id) { return free.erase(id.symbol) == 0; });
    for (const Symbol& symbol : free) (buffers.contains(symbol) ? kernel.buffers : kernel.sizes).push_back(symbol);
    forEachStatement(kernel.body, [&](Statement& statement) {
      auto* bind = statement.as<BindIndex>();
      if (bind == nullptr || conditionOf(bind->reports) == Condition::constant(false)) return;
      kernel.canFail = true;
      plan.checks.push_back(bind->span);
      bind->check = static_cast<int>(plan.checks.size());
    });
  }
}

}  // namespace rise::loops
