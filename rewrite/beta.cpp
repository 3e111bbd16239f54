// Beta-eta normalisation by evaluation (Berger and Schwichtenberg), with `let` insertion so that no work is repeated.
// Functions and tuples are evaluated away; data stays a term.
#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/support.hpp"
#include "rewrite/normal_form.hpp"

namespace rise {
namespace {

/// Functions are expanded at each call, so a few nested definitions can ask for more than any machine holds.
constexpr std::uint64_t expansionLimit = 5'000'000;
/// A node that several parents share gets a `let` from this many nodes up, and is copied below it.
constexpr std::uint64_t sharingThreshold = 64;

struct Value;
using Function = std::function<Value(const Value& argument, const Span& call)>;

/// A term of a data type, a tuple whose components are known, or a function.
struct Value {
  Term term;
  std::vector<Value> components;
  std::shared_ptr<const Function> function;
  /// Of a function: names its parameter, and gives the place where it was written.
  Symbol parameter;
  Span span;
};

Value functionValue(Function function, const Symbol& parameter, const Span& span) {
  return {.function = std::make_shared<const Function>(std::move(function)), .parameter = parameter, .span = span};
}

/// The value of a node with several parents. It holds inside `block`, while no free variable has been bound anew.
struct SharedNode {
  Value value;
  std::uint64_t block;
  std::uint64_t time;
};

/// The variables of one call of a function. Its free variables are copied in, so a look-up never walks a chain.
struct Frame {
  std::unordered_map<Symbol, Value> variables;
  std::unordered_map<Symbol, std::uint64_t> changedAt;
  std::unordered_map<const void*, SharedNode> sharedNodes;
};

class Normaliser {
 public:
  explicit Normaliser(const KeptNames& kept) : kept_(kept) {}

  Term run(const Term& term) {
    countParents(term);
    Frame frame;
    return inBlock(term, frame);
  }

 private:
  struct Binding {
    Symbol symbol;
    Term bound;
    Span span;
  };

  void countParents(const Term& term) {
    if (term.nodeCount() < sharingThreshold || ++parents_[term.identity()] > 1) return;
    for (const Term& child : term.children()) countParents(child);
  }

  /// Runs `build`, and puts the `let`s that it asks for round its result.
  Term inBlock(const std::function<Term()>& build) {
    std::vector<Binding> outer = std::exchange(block_, {});
    openBlocks_.push_back(++clock_);
    Term result = build();
    openBlocks_.pop_back();
    for (const Binding& binding : std::views::reverse(block_)) {
      result = Term::let(binding.symbol, binding.bound, result, binding.span);
    }
    block_ = std::move(outer);
    return result;
  }

  Term inBlock(const Term& term, Frame& frame) {
    return inBlock([&] { return reify(evaluate(term, frame), term.type()); });
  }

  /// The same value in a form that is free to repeat.
  Value share(Value value, const std::string& name, const Span& span) {
    for (Value& component : value.components) component = share(std::move(component), name, span);
    if (!value.term || isAtomic(value.term)) return value;
    block_.push_back({Symbol::fresh(name), value.term, span});
    return {Term::variable(block_.back().symbol, value.term.type(), value.term.span())};
  }

  Term reify(const Value& value, const Type& type) {
    if (value.term) return value.term;
    if (!value.function) {
      std::vector<Term> components;
      components.reserve(value.components.size());
      for (const Value& component : value.components) {
        components.push_back(reify(component, type.children()[components.size()]));
      }
      return Term::tuple(std::move(components), value.span);
    }
    const Symbol parameter = Symbol::fresh(value.parameter ? value.parameter.name() : "x");
    const Term body = inBlock([&] {
      const Value argument = reflect(Term::variable(parameter, type.parameter(), value.span));
      return reify((*value.function)(argument, value.span), type.result());
    });
    return Term::lambda(parameter, type.parameter(), body, value.span);
  }

  /// The value of a term that cannot be evaluated further, applied to `arguments`.
  Value reflect(const Term& head, const std::vector<Value>& arguments = {}, const Span* call = nullptr) {
    const Span& span = call != nullptr ? *call : head.span();
    Type type = head.type();
    for (std::size_t count = arguments.size(); count > 0; --count) type = Type(type.result());
    if (!type.is(TypeKind::Function)) {
      Term result = head;
      for (const Value& argument : arguments) {
        result = Term::apply(result, reify(argument, result.type().parameter()), span);
      }
      return {result};
    }
    const auto held = mapped(arguments, [&](const Value& argument) { return share(argument, "value", span); });
    const auto takeNext = [this, head, held, span](const Value& argument, const Span& /*call*/) {
      std::vector<Value> all = held;
      all.push_back(argument);
      return reflect(head, all, &span);
    };
    return functionValue(takeNext, {}, span);
  }

  Value evaluate(const Term& term, Frame& frame) {
    if (++steps_ > expansionLimit) {
      throw Diagnostic(Fault::Limit, term.span(),
                       fmt::format("with its functions expanded the program has over {} nodes", expansionLimit));
    }
    const bool isShared = term.nodeCount() >= sharingThreshold && parents_[term.identity()] > 1;
    if (!isShared) return evaluateNode(term, frame);
    if (const auto known = frame.sharedNodes.find(term.identity()); known != frame.sharedNodes.end()) {
      const SharedNode& node = known->second;
      const auto isUnchanged = [&](const Symbol& variable) { return frame.changedAt[variable] < node.time; };
      if (std::ranges::binary_search(openBlocks_, node.block) &&
          std::ranges::all_of(term.freeVariables(), isUnchanged)) {
        return node.value;
      }
    }
    Value value = share(evaluateNode(term, frame), "shared", term.span());
    frame.sharedNodes[term.identity()] = {value, openBlocks_.back(), ++clock_};
    return value;
  }

  Value evaluateNode(const Term& term, Frame& frame) {
    const auto evaluateChild = [&](const Term& child) { return evaluate(child, frame); };
    switch (term.kind()) {
      case TermKind::Variable: {
        const auto known = frame.variables.find(term.symbol());
        return known != frame.variables.end() ? known->second : reflect(term);
      }
      case TermKind::Lambda: return closure(term, frame);
      case TermKind::Apply: return evaluateCall(term, frame);
      case TermKind::Let: return evaluateLet(term, frame);
      case TermKind::If: return evaluateIf(term, frame);
      case TermKind::Tuple: return {.components = mapped(term.children(), evaluateChild), .span = term.span()};
      case TermKind::Project: {
        const Value tuple = evaluateChild(term.children()[0]);
        return tuple.term ? reflect(term.withChildren({tuple.term})) : tuple.components[term.component()];
      }
      case TermKind::Array:
        return {term.withChildren(
            mapped(term.children(), [&](const Term& child) { return reify(evaluateChild(child), child.type()); }))};
      default: return reflect(term);
    }
  }

  Value closure(const Term& lambda, const Frame& frame) {
    Frame captured;
    for (const Symbol& variable : lambda.freeVariables()) {
      if (const auto known = frame.variables.find(variable); known != frame.variables.end()) {
        captured.variables.insert(*known);
      }
    }
    const auto enter = [this, lambda, captured = std::move(captured)](const Value& argument, const Span& call) {
      Frame inner = captured;
      inner.variables[lambda.symbol()] = share(argument, parameterName(lambda.symbol()), call);
      return evaluate(lambda.body(), inner);
    };
    return functionValue(enter, lambda.symbol(), lambda.span());
  }

  /// A parameter must not pass for the `let` that a kept name means.
  std::string parameterName(const Symbol& parameter) const {
    return kept_.contains(parameter.name()) ? parameter.name() + "Argument" : parameter.name();
  }

  Value evaluateCall(const Term& term, Frame& frame) {
    const Call call = callOf(term);
    if (call.saturated() == Primitive::WithLocalSize && isData(term.type())) {
      return {term.withChildren({call.head, inBlock(term.argument(), frame)})};
    }
    const auto arguments = mapped(call.arguments, [&](const Term& argument) { return evaluate(argument, frame); });
    if (call.head.is(TermKind::Primitive)) return reflect(call.head, arguments, &term.span());
    Value result = evaluate(call.head, frame);
    for (const Value& argument : arguments) result = Value((*result.function)(argument, term.span()));
    return result;
  }

  Value evaluateLet(const Term& let, Frame& frame) {
    const Term& bound = let.bound();
    const std::string& name = let.symbol().name();
    const bool staysWhole = kept_.contains(name) && bound.type().is(TypeKind::Array);
    Value value = share(staysWhole ? Value{inBlock(bound, frame)} : evaluate(bound, frame), name, let.span());

    const auto [slot, isNew] = frame.variables.try_emplace(let.symbol());
    Value hidden = std::exchange(slot->second, std::move(value));
    frame.changedAt[let.symbol()] = ++clock_;
    Value result = evaluate(let.body(), frame);
    frame.changedAt[let.symbol()] = ++clock_;
    if (isNew) {
      frame.variables.erase(let.symbol());
    } else {
      frame.variables[let.symbol()] = std::move(hidden);
    }
    return result;
  }

  Value evaluateIf(const Term& term, Frame& frame) {
    const auto& parts = term.children();
    if (isData(term.type())) {
      const Term condition = evaluate(parts[0], frame).term;
      const Term whenTrue = inBlock(parts[1], frame);
      return {term.withChildren({condition, whenTrue, inBlock(parts[2], frame)})};
    }
    // A choice between functions becomes a function that chooses.
    const Symbol test = Symbol::fresh("test");
    const auto choose = [&](const std::function<Term(const Term&)>& use) {
      return Term::ifThenElse(Term::variable(test, parts[0].type()), use(parts[1]), use(parts[2]), term.span());
    };
    Term expanded;
    if (term.type().is(TypeKind::Function)) {
      const Term x = Term::variable(Symbol::fresh("x"), term.type().parameter());
      const Term body = choose([&](const Term& side) { return Term::apply(side, x, term.span()); });
      expanded = Term::lambda(x.symbol(), x.type(), body, term.span());
    } else if (term.type().is(TypeKind::Tuple)) {
      std::vector<Term> components;
      for (int index = 0; std::cmp_less(index, term.type().children().size()); ++index) {
        components.push_back(choose([&](const Term& side) { return Term::project(index, side, term.span()); }));
      }
      expanded = Term::tuple(std::move(components), term.span());
    } else {
      userError(term.span(), "an `if` cannot choose between arrays of functions");
    }
    return evaluate(Term::let(test, parts[0], expanded, term.span()), frame);
  }

  const KeptNames& kept_;
  std::unordered_map<const void*, int> parents_;
  std::vector<Binding> block_;
  /// When each of the blocks round this place was opened.
  std::vector<std::uint64_t> openBlocks_;
  std::uint64_t clock_ = 0;
  std::uint64_t steps_ = 0;
};

}  // namespace

bool isAtomic(const Term& term) {
  if (term.is(TermKind::Project)) return isAtomic(term.children()[0]);
  return term.children().empty();
}

Term betaNormalise(const Term& term, const KeptNames& kept) { return Normaliser(kept).run(term); }

}  // namespace rise
