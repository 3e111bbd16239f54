#include "interpreter/evaluator.hpp"

#include <algorithm>
#include <unordered_map>

#include "core/support.hpp"

namespace rise::interpreter {
namespace {

/// The variables of one call of a routine.
struct Frame {
  std::span<const Value> captured;
  std::span<const Value> arguments;
  /// The `let`s that are open, outermost first.
  Values locals;
};

using Code = std::function<Value(Frame&)>;

/// A term as a function of its free variables, in their sorted order, and of its leading lambdas' parameters.
struct Routine {
  Code body;
  std::size_t arity = 0;
  /// The last call of a routine without parameters.
  Values lastCaptured;
  std::optional<Value> lastResult;
};

Values valuesOf(const std::vector<Code>& codes, Frame& frame) {
  Values values;
  for (const Code& code : codes) values.push_back(code(frame));
  return values;
}

Code constant(const Value& value) {
  return [value](Frame& /*frame*/) { return value; };
}

class Closure : public Function {
 public:
  Closure(const Routine& routine, Values captured)
      : Function(routine.arity), routine_(routine), captured_(std::move(captured)) {}

  Value invoke(std::span<const Value> arguments) const override {
    Frame frame{spanOf(captured_), arguments};
    return routine_.body(frame);
  }

 private:
  const Routine& routine_;
  Values captured_;
};

/// Where the variables of one routine are.
struct Scope {
  struct Binding {
    Code read;
    /// Whether it depends on the routine's arguments.
    bool varies = false;
  };

  bool varies(const Term& term) const {
    return std::ranges::any_of(term.freeVariables(), [&](const Symbol& free) { return bindings.at(free).varies; });
  }

  std::unordered_map<Symbol, Binding> bindings;
  std::size_t locals = 0;
  bool hasParameters = false;
};

class Translator {
 public:
  Translator(const Term& root, Machine& machine) : machine_(machine) { countUses(root); }

  Routine& routineOf(const Term& term) {
    const auto [entry, isNew] = routines_.try_emplace(term.identity());
    Routine& routine = entry->second;
    if (!isNew) return routine;
    Scope scope;
    for (const Symbol& free : term.freeVariables()) {
      const auto at = scope.bindings.size();
      scope.bindings[free] = {[at](Frame& frame) { return frame.captured[at]; }};
    }
    const Term* body = &term;
    for (; body->is(TermKind::Lambda); body = &body->body()) {
      scope.bindings[body->symbol()] = {[at = routine.arity++](Frame& frame) { return frame.arguments[at]; }, true};
      scope.hasParameters = true;
    }
    routine.body = scope.hasParameters ? translate(*body, scope) : translateNode(*body, scope);
    return routine;
  }

 private:
  void countUses(const Term& term) {
    if (++uses_[term.identity()] > 1) return;
    for (const Term& child : term.children()) countUses(child);
  }

  /// A node that several others share, or array work that is the same in each call of the function round it.
  bool isWorthRemembering(const Term& term, const Scope& scope) const {
    constexpr std::uint64_t smallestShared = 16;
    if (term.children().empty() || term.is(TermKind::Lambda)) return false;
    if (uses_.at(term.identity()) > 1 && term.nodeCount() >= smallestShared) return true;
    const bool hasArrays = term.is(TermKind::Array) || term.contains(Level::High) || term.contains(Level::Low);
    return scope.hasParameters && hasArrays && !scope.varies(term);
  }

  static std::vector<Code> captures(const Term& term, const Scope& scope) {
    return mapped(term.freeVariables(), [&](const Symbol& free) { return scope.bindings.at(free).read; });
  }

  Code translate(const Term& term, Scope& scope) {
    if (!isWorthRemembering(term, scope)) return translateNode(term, scope);
    // Terms are pure: while its free variables stay the same, so does its value.
    return [&routine = routineOf(term), reads = captures(term, scope)](Frame& frame) {
      Values captured = valuesOf(reads, frame);
      if (!routine.lastResult || captured != routine.lastCaptured) {
        Frame inner{spanOf(captured)};
        routine.lastResult = routine.body(inner);
        routine.lastCaptured = std::move(captured);
      }
      return *routine.lastResult;
    };
  }

  std::vector<Code> translateAll(const std::vector<Term>& terms, Scope& scope) {
    return mapped(terms, [&](const Term& term) { return translate(term, scope); });
  }

  Code translateNode(const Term& term, Scope& scope) {
    switch (term.kind()) {
      case TermKind::Variable: return scope.bindings.at(term.symbol()).read;
      case TermKind::Literal: return constant(term.value());
      case TermKind::SizeValue:
        return constant(Scalar::ofInteger(ScalarType::I64, evaluate(term.size(), machine_.sizes)));
      case TermKind::Primitive: return constant(primitiveValue(term, machine_));
      case TermKind::Lambda:
        return [&routine = routineOf(term), reads = captures(term, scope)](Frame& frame) {
          return Value::make<Closure>(routine, valuesOf(reads, frame));
        };
      case TermKind::Apply: return translateCall(term, scope);
      case TermKind::Let: return translateLet(term, scope);
      case TermKind::If: return translateIf(term, scope);
      case TermKind::Tuple:
        return [parts = translateAll(term.children(), scope)](Frame& frame) {
          return Value::tuple(spanOf(valuesOf(parts, frame)));
        };
      case TermKind::Project:
        return [tuple = translate(term.body(), scope), at = term.component()](Frame& frame) {
          return tuple(frame).component(at);
        };
      case TermKind::Array:
        return [parts = translateAll(term.children(), scope), shape = Shape(term.type(), machine_.sizes),
                &memory = machine_.memory](Frame& frame) {
          return memory.store(shape, [&](std::int64_t index) { return parts[index](frame); });
        };
    }
    compilerFault("the interpreter met an unknown kind of term");
  }

  Code translateCall(const Term& term, Scope& scope) {
    const Call call = callOf(term);
    if (call.saturated() == Primitive::Generate && ignoresParameter(call.arguments[0])) {
      return translateReplicate(term, call.arguments[0].body(), scope);
    }
    Code function = translate(call.head, scope);
    return [function = std::move(function), arguments = translateAll(call.arguments, scope)](Frame& frame) {
      return function(frame).call(spanOf(valuesOf(arguments, frame)));
    };
  }

  static bool ignoresParameter(const Term& f) { return f.is(TermKind::Lambda) && !f.body().uses(f.symbol()); }

  /// Equal elements are computed and kept once.
  Code translateReplicate(const Term& term, const Term& element, Scope& scope) {
    const auto length = evaluate(term.type().length(), machine_.sizes);
    return [element = translate(element, scope), length](Frame& frame) {
      return repeated(length > 0 ? element(frame) : Value(), length);
    };
  }

  Code translateLet(const Term& term, Scope& scope) {
    Code bound = translate(term.bound(), scope);
    Scope::Binding binding{[at = scope.locals++](Frame& frame) { return frame.locals[at]; },
                           scope.hasParameters && scope.varies(term.bound())};
    std::swap(scope.bindings[term.symbol()], binding);
    Code body = translate(term.body(), scope);
    std::swap(scope.bindings[term.symbol()], binding);
    --scope.locals;
    return [bound = std::move(bound), body = std::move(body)](Frame& frame) {
      frame.locals.push_back(bound(frame));
      Value result = body(frame);
      frame.locals.pop_back();
      return result;
    };
  }

  Code translateIf(const Term& term, Scope& scope) {
    auto parts = translateAll(term.children(), scope);
    const auto chosen = [](const Scalar& condition) { return condition.integer() != 0 ? 1 : 2; };
    if (!term.children()[0].type().is(TypeKind::Vector)) {
      return [parts = std::move(parts), chosen](Frame& frame) {
        const auto condition = parts[0](frame).scalar();
        return condition ? parts[chosen(*condition)](frame) : Value();
      };
    }
    // A vector of conditions chooses lane by lane.
    return [parts = std::move(parts), chosen, shape = Shape(term.type(), machine_.sizes),
            &memory = machine_.memory](Frame& frame) {
      const Values vectors = valuesOf(parts, frame);
      return memory.store(shape, [&](std::int64_t lane) {
        const auto condition = vectors[0][lane].scalar();
        return condition ? vectors[chosen(*condition)][lane] : Value();
      });
    };
  }

  Machine& machine_;
  std::unordered_map<const void*, int> uses_;
  std::unordered_map<const void*, Routine> routines_;
};

}  // namespace

Value valueOf(const Term& term, const std::map<Symbol, Value>& inputs, Machine& machine) {
  Translator translator(term, machine);
  const auto captured = mapped(term.freeVariables(), [&](const Symbol& free) {
    if (!inputs.contains(free)) compilerFault("the program uses the unbound variable " + free.name());
    return inputs.at(free);
  });
  Frame frame{captured};
  return translator.routineOf(term).body(frame);
}

}  // namespace rise::interpreter
