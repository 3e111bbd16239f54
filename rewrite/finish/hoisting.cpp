// Loop-invariant code motion. What leaves a loop that may be empty, or an `if` on sizes, takes that test with it where
// it could otherwise fail.
#include <algorithm>
#include <ranges>

#include "core/support.hpp"
#include "rewrite/finish/steps.hpp"
#include "rewrite/finish/traits.hpp"
#include "types/builder.hpp"

namespace rise::plain {
namespace {

using enum Primitive;

/// Some value of a data type, for where none is needed.
Term placeholder(const Type& type) {
  switch (type.kind()) {
    case TypeKind::Array:
      return build::generate(type.length(), [&](const Term&) { return placeholder(type.element()); });
    case TypeKind::Vector: return build::call(VectorFromScalar, {type.length()}, {placeholder(type.element())});
    case TypeKind::Tuple: return Term::tuple(mapped(type.children(), placeholder));
    default: return Term::literal(Scalar::ofInteger(type.scalar(), 0));
  }
}

/// A loop's function, or a side of an `if`, round the place being visited.
struct Enclosure {
  enum class Kind {
    Loop,
    SizeBranch,   ///< Its contents may have requirements that hold only there
    DataBranch,   ///< Its contents may have checks that hold only there
    MixedBranch,  ///< Either
  };
  Kind kind;
  /// Whether it runs at all. No term for a loop that always does, or for a branch on data.
  Term runs;
  /// Of a loop: the `let`s that go just outside it.
  std::vector<std::pair<Symbol, Term>> hoisted;
};

struct Binding {
  /// How many enclosures lie round the binder, and the fewest that could.
  std::size_t depth = 0;
  std::size_t leastDepth = 0;
  /// Of a `let`.
  Term bound;
  bool mayFail = false;
};

class Hoister {
 public:
  Hoister(const Term& root, const Facts& facts) : survey_(root), facts_(facts) {}

  Term visit(const Term& term) {
    Term result = visitParts(term);
    if (!isWorthHoisting(term)) return result;
    const bool mayFail = survey_.of(term).mayFail;
    const auto depth = leastDepth(result, mayFail);
    if (depth == enclosures_.size()) return result;
    const Symbol symbol = Symbol::fresh("invariant");
    bindings_[symbol] = {enclosures_.size(), depth, result, mayFail};
    hoist(symbol);
    return Term::variable(symbol, term.type(), term.span());
  }

 private:
  bool isWorthHoisting(const Term& term) {
    if (enclosures_.empty() || !term.is(TermKind::Apply) || survey_.of(term).isStream) return false;
    const Call call = callOf(term);
    const Primitive primitive = call.head.primitive();
    if (primitive == ToGlobal) return true;
    return (infoOf(primitive).level == Level::High || primitive == Reduce1) && survey_.ownOf(call).isLong;
  }

  /// The depth just outside the outermost loop that the term could leave.
  std::size_t leastDepth(const Term& term, bool mayFail) {
    std::size_t least = enclosures_.size();
    // Local and private memory belong to the iteration that names them.
    if (term.contains(MapLocal) || term.contains(ToLocal) || term.contains(ToPrivate)) return least;
    std::size_t needed = 0;
    for (const Symbol& variable : term.freeVariables()) needed = std::max(needed, bindings_[variable].leastDepth);
    for (std::size_t depth = least; depth > needed; --depth) {
      const auto kind = enclosures_[depth - 1].kind;
      if (kind == Enclosure::Kind::MixedBranch || (kind == Enclosure::Kind::DataBranch && mayFail)) break;
      if (kind == Enclosure::Kind::Loop) least = depth - 1;
    }
    return least;
  }

  /// Moves a `let` as far out as it can go, after the `let`s that it needs.
  void hoist(const Symbol& symbol) {
    const Binding binding = bindings_[symbol];
    for (const Symbol& variable : binding.bound.freeVariables()) {
      if (bindings_[variable].depth > binding.leastDepth) hoist(variable);
    }
    Term value = binding.bound;
    for (std::size_t depth = binding.depth; depth > binding.leastDepth; --depth) {
      const Enclosure& left = enclosures_[depth - 1];
      if (left.runs && (binding.mayFail || left.kind == Enclosure::Kind::SizeBranch)) {
        value = Term::ifThenElse(left.runs, value, placeholder(value.type()), value.span());
      }
    }
    enclosures_[binding.leastDepth].hoisted.emplace_back(symbol, value);
    bindings_[symbol].depth = binding.leastDepth;
  }

  Term visitParts(const Term& term) {
    switch (term.kind()) {
      case TermKind::Apply: return visitCall(term);
      case TermKind::Let: return visitLet(term);
      case TermKind::If: return visitIf(term);
      case TermKind::Lambda: bindings_[term.symbol()] = {enclosures_.size(), enclosures_.size()}; break;
      default: break;
    }
    return term.withChildren(mapped(term.children(), [&](const Term& child) { return visit(child); }));
  }

  Term visitLet(const Term& let) {
    const auto depth = enclosures_.size();
    const Traits traits = survey_.of(let.bound());
    const Term bound = visit(let.bound());
    bindings_[let.symbol()] = {depth, traits.isStream ? depth : leastDepth(bound, traits.mayFail), bound,
                               traits.mayFail};
    const Term body = visit(let.body());
    return bindings_[let.symbol()].depth < depth ? body : let.withChildren({bound, body});
  }

  Term visitIf(const Term& choice) {
    const auto& parts = choice.children();
    const Term test = visit(parts[0]);
    const auto visitSide = [&](const Term& side, bool isFirst) {
      if (sizeTestOf(choice)) {
        enclosures_.push_back({Enclosure::Kind::SizeBranch, isFirst ? test : build::call(Not, {test})});
      } else {
        enclosures_.push_back({testsSizes(choice) ? Enclosure::Kind::MixedBranch : Enclosure::Kind::DataBranch});
      }
      Term result = visit(side);
      enclosures_.pop_back();
      return result;
    };
    return choice.withChildren({test, visitSide(parts[1], true), visitSide(parts[2], false)});
  }

  Term visitCall(const Term& term) {
    Call call = callOf(term);
    auto& arguments = call.arguments;
    const bool loops = arguments[0].is(TermKind::Lambda);
    for (std::size_t at = loops ? 1 : 0; at < arguments.size(); ++at) {
      // An accumulator lives where its start value is stored, so that store stays.
      const bool stays = at == accumulatorOf(call.head.primitive()) && callOf(arguments[at]).saturated() == ToGlobal;
      arguments[at] = stays ? visitParts(arguments[at]) : visit(arguments[at]);
    }
    if (!loops) return applyAll(call.head, arguments, term.span());

    enclosures_.push_back({Enclosure::Kind::Loop, whetherItRuns(call)});
    arguments[0] = visit(arguments[0]);
    const auto hoisted = std::move(enclosures_.back().hoisted);
    enclosures_.pop_back();
    Term result = applyAll(call.head, arguments, term.span());
    for (const auto& [symbol, value] : std::views::reverse(hoisted))
      result = Term::let(symbol, value, result, term.span());
    return result;
  }

  Term whetherItRuns(const Call& call) const {
    const Primitive primitive = call.head.primitive();
    const Size calls = primitive == Reduce1 ? tripCount(call) - 1 : tripCount(call);
    if (facts_.proves(atLeast(calls, 1))) return {};
    return build::call(Greater, {build::integer(calls), build::integer(0)});
  }

  Survey survey_;
  const Facts& facts_;
  std::vector<Enclosure> enclosures_;
  std::unordered_map<Symbol, Binding> bindings_;
};

}  // namespace

Term hoistInvariants(const Term& term, const Facts& facts) { return Hoister(term, facts).visit(term); }

}  // namespace rise::plain
