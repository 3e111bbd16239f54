// Decides what is stored. Lowering computes an element of a fused array each time it is read, so the demand on each
// value is followed from the result backwards: layouts pass it on, and a map that works and is read repeatedly is
// stored, which ends it.
#include <algorithm>

#include "core/index_arithmetic.hpp"
#include "core/support.hpp"
#include "rewrite/finish/demand.hpp"
#include "rewrite/finish/steps.hpp"
#include "rewrite/finish/written.hpp"
#include "types/builder.hpp"

namespace rise::plain {
namespace {

using enum Primitive;

/// Reading different parts of an array in different places repeats no work, but it does repeat code, and stage after
/// stage of that grows exponentially. An array is stored rather than be spelled out more often than this.
constexpr std::int64_t mostCopies = 512;

/// Nothing where it is not a constant.
std::optional<std::int64_t> bytesOf(const Type& type) {
  Size bytes;
  for (const Leaf& leaf : leavesOf(type)) bytes = bytes + product(leaf.shape) * rise::bytesOf(leaf.type);
  return bytes.constant();
}

/// What the term's own `toLocal`s and rings take, as far as that is known.
std::int64_t localBytesIn(const Term& term) {
  if (!term.contains(ToLocal) && !term.contains(CircularBuffer)) return 0;
  const Call call = callOf(term);
  std::int64_t bytes = 0;
  if (call.saturated() == ToLocal) bytes = bytesOf(term.type()).value_or(0);
  if (call.saturated() == CircularBuffer && call.head.space() == AddressSpace::Local) {
    bytes = bytesOf(term.type().element()).value_or(0);
  }
  for (const Term& child : term.children()) bytes += localBytesIn(child);
  return bytes;
}

std::vector<Range> shifted(const Demand& demand, const Size& offset, const Size& length) {
  if (demand.ranges.empty()) return {{offset, offset + length}};
  return mapped(demand.ranges, [&](const Range& range) { return Range{range.begin + offset, range.end + offset}; });
}

class Placer {
 public:
  Placer(const Term& root, const Facts& facts, const Target& target)
      : survey_(root), facts_(facts), localBytesLeft_(target.localMemoryBytes - localBytesIn(root)) {}

  Term visitWritten(const Term& term, Scope scope) { return visit(written(term, scope, survey_), {}, scope); }

 private:
  struct Variable {
    /// How many functions lie round its binder.
    int depth = 0;
    Demand demand{Reads::Never, 0};
    bool isNamedArray = false;
  };

  Term visit(const Term& term, const Demand& asked, Scope scope) {
    // A scalar is computed once, however it is used; and what no one asks for may still be evaluated.
    const bool isPlain = !holdsArrays(term.type()) || asked.reads == Reads::Never;
    const Demand demand = isPlain ? Demand{Reads::Once, std::max<std::int64_t>(asked.copies, 1)} : asked;
    const auto& parts = term.children();
    switch (term.kind()) {
      case TermKind::Variable: {
        Variable& variable = variables_[term.symbol()];
        const Demand use = depth_ > variable.depth ? inLoop(demand, term.type()) : demand;
        variable.demand = together(variable.demand, use, term.type());
        return term;
      }
      case TermKind::Let: {
        variables_[term.symbol()] = {.depth = depth_, .isNamedArray = holdsArrays(term.bound().type())};
        const Term body = visit(term.body(), demand, scope);
        return term.withChildren({visit(term.bound(), demandOn(term.symbol()), scope), body});
      }
      case TermKind::If: {
        if (demand.copies > mostCopies && holdsArrays(term.type())) return store(term, scope);
        const Scope sides = scopeOfSides(term, scope);
        return term.withChildren(
            {visit(parts[0], demand.once(), scope), visit(parts[1], demand, sides), visit(parts[2], demand, sides)});
      }
      case TermKind::Array:
        if (demand.copies > mostCopies && readOneArray(parts)) return store(term, scope);
        [[fallthrough]];
      case TermKind::Tuple:
        return term.withChildren(mapped(parts, [&](const Term& part) {
          return visit(part, demand.part(term.is(TermKind::Tuple) ? &part - parts.data() : 0), scope);
        }));
      case TermKind::Project:
        return term.withChildren(
            {visit(parts[0], Demand::ofComponent(parts[0].type(), term.component(), demand), scope)});
      case TermKind::Apply: return visitCall(term, demand, scope);
      default: return term;
    }
  }

  Demand demandOn(const Symbol& variable) { return variables_[variable].demand; }

  Term visitCall(const Term& term, const Demand& demand, Scope scope) {
    const Call call = callOf(term);
    const Primitive primitive = call.head.primitive();
    if (needsStore(term, call, demand)) return store(term, scope);
    if (primitive == ScanTiles) return visitTiles(term, call, scope);
    if (call.arguments[0].is(TermKind::Lambda)) {
      return isLazyLoop(primitive) ? visitFused(term, call, demand, scope) : visitLoop(term, call, demand, scope);
    }
    if (const auto space = storedSpace(primitive)) {
      // Only those that share the memory can fill it together.
      const bool isShared = space == AddressSpace::Global || (space == AddressSpace::Local && scope != Scope::Host);
      const Term contents = written(term.argument(), isShared ? scope : Scope::WorkItem, survey_);
      return term.withChildren({call.head, visit(contents, {}, scope)});
    }
    std::size_t at = 0;
    const auto arguments = mapped(call.arguments, [&](const Term& argument) {
      return visit(argument, demandOnArgument(call, at++, demand, term.type()), scope);
    });
    return applyAll(call.head, arguments, term.span());
  }

  bool needsStore(const Term& term, const Call& call, const Demand& demand) {
    const Primitive primitive = call.head.primitive();
    if (primitive == Concat) return demand.copies > mostCopies;
    if (primitive == Zip)
      return demand.copies > mostCopies && readOneArray(call.arguments) && !survey_.of(term).isStream;
    if (!isLazyLoop(primitive) || survey_.of(term).isStream || !survey_.ownOf(call).works) return false;
    return demand.isRepeated() || demand.copies > mostCopies;
  }

  /// Whether two of these arrays come from the same `let`, so that a chain of such steps doubles the code at each.
  bool readOneArray(std::span<const Term> parts) {
    std::set<Symbol> seen;
    return std::ranges::any_of(parts, [&](const Term& part) {
      const auto isSecondUse = [&](const Symbol& used) {
        return variables_[used].isNamedArray && !seen.insert(used).second;
      };
      return holdsArrays(part.type()) && std::ranges::any_of(part.freeVariables(), isSecondUse);
    });
  }

  Term store(const Term& term, Scope scope) {
    const Term contents = visitWritten(term, scope);
    Primitive primitive = scope == Scope::WorkItem ? ToPrivate : ToGlobal;
    if (scope == Scope::WorkGroup) {
      // Half of what is left leaves room for the copies that an enclosing `mapLocal` or an accumulator needs.
      if (const auto bytes = bytesOf(contents.type()); bytes && *bytes <= localBytesLeft_ / 2) {
        localBytesLeft_ -= *bytes;
        primitive = ToLocal;
      }
    }
    return build::call(primitive, {contents}, contents.span());
  }

  /// The function with `visitBody` applied under all its parameters.
  Term visitFunction(const Term& function, const build::Body& visitBody) {
    if (!function.is(TermKind::Lambda)) return visitBody(function);
    const bool isInnermost = !function.body().is(TermKind::Lambda);
    variables_[function.symbol()] = {depth_ + 1};
    depth_ += static_cast<int>(isInnermost);
    const Term body = visitFunction(function.body(), visitBody);
    depth_ -= static_cast<int>(isInnermost);
    return function.withChildren({body});
  }

  /// A map or a `generate` whose elements are computed where they are read.
  Term visitFused(const Term& term, Call call, const Demand& asked, Scope scope) {
    auto& arguments = call.arguments;
    const Scope inside = scopeInside(call, scope);
    const bool isStream = survey_.of(term).isStream;
    // Parallel maps cannot run inside whoever reads it.
    if (inside != Scope::WorkItem && !isStream && call.head.primitive() != MapStream) return visitWritten(term, scope);

    const Demand demand = isStream && asked.isRepeated() ? asked.once() : asked;
    const Symbol parameter = arguments[0].symbol();
    arguments[0] = visitFunction(arguments[0], [&](const Term& body) { return visit(body, demand.part(), inside); });
    // Only now is it known whether opening a row runs a loop, since that may be a store that was just added.
    if (demand.reads == Reads::Reopened && !isStream && survey_.of(arguments[0]).startsLong) return store(term, scope);
    if (arguments.size() > 1) {
      arguments[1] = visit(arguments[1], Demand::ofArray(demand.reads, demandOn(parameter), demand.ranges), scope);
    }
    return applyAll(call.head, arguments, term.span());
  }

  /// A loop that runs once, whatever reads its result.
  Term visitLoop(const Term& term, Call call, const Demand& demand, Scope scope) {
    const Primitive primitive = call.head.primitive();
    auto& arguments = call.arguments;
    const Scope inside = scopeInside(call, scope);
    // A scalar result is computed in each place that holds a copy of it; an array is stored.
    const Demand each = holdsArrays(term.type()) ? Demand{} : demand.once();
    const Term function = arguments[0];
    arguments[0] =
        visitFunction(function, [&](const Term& body) { return visit(written(body, inside, survey_), each, inside); });

    for (std::size_t at = 1; at < arguments.size(); ++at) {
      if (at == accumulatorOf(primitive)) {
        const Scope owner = inside == Scope::Host ? inside : Scope::WorkItem;
        arguments[at] = visit(written(arguments[at], owner, survey_), each, scope);
        continue;
      }
      Demand source = each;
      if (isMap(primitive) || primitive == CircularBuffer || primitive == RotateValues) {
        source = Demand::ofArray(Reads::Once, demandOn(function.symbol()));
      } else if (accumulatorOf(primitive) && primitive != ReduceByIndex && primitive != UpdateByIndex) {
        source = Demand::ofArray(Reads::Once, demandOn(function.body().symbol()));
      }
      const Size trips = tripCount(call);
      if (!isMap(primitive) && isShort(trips)) source = unrolled(source, trips.constant().value_or(1));
      arguments[at] = visit(arguments[at], source, scope);
    }
    return applyAll(call.head, arguments, term.span());
  }

  /// Of the three functions of a `scanTiles`, only `finish` has its result written out.
  Term visitTiles(const Term& term, Call call, Scope scope) {
    constexpr std::size_t finish = 3;
    for (std::size_t at = 0; at < call.arguments.size(); ++at) {
      const auto visitBody = [&](const Term& body) {
        return at == finish ? visitWritten(body, Scope::WorkGroup) : visit(body, {}, Scope::WorkGroup);
      };
      Term& argument = call.arguments[at];
      argument = argument.is(TermKind::Lambda) ? visitFunction(argument, visitBody) : visit(argument, {}, scope);
    }
    return applyAll(call.head, call.arguments, term.span());
  }

  /// For a primitive that takes no function and gives a `result`.
  Demand demandOnArgument(const Call& call, std::size_t at, const Demand& demand, const Type& result) const {
    const auto& sizes = call.head.sizes();
    const Demand element = demand.part();
    switch (call.head.primitive()) {
      case Slide:
        if (!facts_.proves(atMost(sizes[0], sizes[1]) || atMost(result.length(), 1))) return demand.repeated();
        return element.anywhere();
      case Split: return element.anywhere();
      case AsVector: return Demand::ofArray(demand.isRepeated() ? Reads::Repeated : Reads::Once, demand.once());
      case AsScalar: return demand.repeated();
      case Join: return demand.isRepeated() ? demand : Demand::ofArray(Reads::Reopened, demand.anywhere());
      case Transpose:
        if (element.isRepeated()) return demand.repeated();
        return Demand::ofArray(Reads::Reopened, element.anywhere());
      case Take: return Demand::ofArray(demand.reads, element, shifted(demand, 0, result.length()));
      case Drop: return Demand::ofArray(demand.reads, element, shifted(demand, sizes[0], result.length()));
      case PadCst: return at == 0 ? demand.repeated() : demand.anywhere();
      case Reverse:
      case PadClamp:
      case PadEmpty:
      case Concat: return demand.anywhere();
      case Zip: {
        // A pair is built whole, also where only one side of it is used.
        Demand side = element.part(at);
        if (side.reads == Reads::Never) side.copies = element.copies;
        return Demand::ofArray(demand.reads, side, demand.ranges);
      }
      case Unzip: return demandOnZipped(demand, call.arguments[0].type().element());
      case Index:
      case Peek: {
        const auto position = sizeOf(call.arguments[1], facts_);
        const Term& index = call.arguments[1];
        std::vector<Range> ranges;
        if (position || index.is(TermKind::Literal)) {
          const Size first = position ? *position : index.value().integer();
          ranges.push_back({first, first + 1});
        }
        return Demand::ofArray(Reads::Once, demand, std::move(ranges));
      }
      case Gather: return at == 0 ? demand.once() : demand.repeated();
      case WithLocalSize: return demand;
      default: return demand.once();
    }
  }

  /// Each of the arrays that `unzip` gives evaluates the tuples again.
  static Demand demandOnZipped(const Demand& demand, const Type& tuple) {
    Demand all{Reads::Never, 0};
    const Type pairs = Type::array(0, tuple);
    for (std::size_t at = 0; at < tuple.children().size(); ++at) {
      const Demand column = demand.part(at);
      if (column.reads == Reads::Never) continue;
      all = together(all, Demand::ofArray(column.reads, Demand::ofComponent(tuple, at, column.part())), pairs);
    }
    return all;
  }

  Survey survey_;
  const Facts& facts_;
  std::int64_t localBytesLeft_;
  int depth_ = 0;
  std::unordered_map<Symbol, Variable> variables_;
};

}  // namespace

Term placeStores(const Term& term, const Facts& facts, const Target& target) {
  return Placer(term, facts, target).visitWritten(term, Scope::Host);
}

}  // namespace rise::plain
