#include "lower/evaluator.hpp"

#include <algorithm>

#include "core/support.hpp"
#include "lower/choice.hpp"
#include "lower/primitives.hpp"
#include "lower/storage.hpp"

namespace rise::lowering {
namespace {

bool isTable(const Term& term) {
  if (!term.is(TermKind::Array) || term.children().empty()) return false;
  return std::ranges::all_of(term.children(),
                             [](const Term& part) { return part.is(TermKind::Literal) || isTable(part); });
}

}  // namespace

struct Environment::Binding {
  Symbol symbol;
  Value value;
  std::shared_ptr<const Binding> older;
};

Environment Environment::with(const Symbol& symbol, Value value) const {
  Environment extended;
  extended.newest_ = std::make_shared<const Binding>(Binding{symbol, std::move(value), newest_});
  return extended;
}

const Value& Environment::operator[](const Symbol& symbol) const {
  for (const Binding* binding = newest_.get(); binding != nullptr; binding = binding->older.get()) {
    if (binding->symbol == symbol) return binding->value;
  }
  compilerFault("the variable " + symbol.name() + " is not bound");
}

Value Evaluator::evaluate(const Term& term, const Environment& environment, const std::string& name) {
  const auto children = [&] {
    return mapped(term.children(), [&](const Term& part) { return evaluate(part, environment); });
  };
  switch (term.kind()) {
    case TermKind::Variable: return environment[term.symbol()];
    case TermKind::Literal: return scalarValue(term.value());
    case TermKind::SizeValue: return scalarValue(term.size());
    case TermKind::Primitive: return partial(term, term.type(), {}, name);
    case TermKind::Lambda:
      return {.type = term.type(),
              .function = shared<Value(const Value&)>([this, term, environment](const Value& argument) {
                return evaluate(term.body(), environment.with(term.symbol(), argument));
              }),
              .term = term};
    case TermKind::Apply: return application(term, environment, name);
    case TermKind::Let: {
      Value bound = evaluate(term.bound(), environment, term.symbol().name());
      code_.suggestName(bound.operand, term.symbol().name());
      return evaluate(term.body(), environment.with(term.symbol(), std::move(bound)), name);
    }
    case TermKind::If: return conditional(term, environment);
    case TermKind::Tuple: return listed(term.type(), children());
    case TermKind::Project: return evaluate(term.children()[0], environment).at(term.component());
    case TermKind::Array:
      return isTable(term) ? tableOf(code_, term, tables_) : arrayOf(code_, term.type(), children(), term.span());
  }
  compilerFault("a term of no known kind");
}

Value Evaluator::conditional(const Term& term, const Environment& environment) {
  const Value condition = evaluate(term.children()[0], environment);
  const auto side = [&](std::size_t child) -> Lazy {
    return [this, part = term.children()[child], environment] { return evaluate(part, environment); };
  };
  if (isScalarTuple(term.type()) || !isData(term.type()))
    return chosen(code_, condition, term.type(), side(1), side(2));
  const auto push = [this, condition, whenTrue = side(1), whenFalse = side(2)](const Place& place) {
    const auto writing = [&](const Lazy& value) {
      return [&] {
        write(code_, place, value);
        return std::vector<Value>();
      };
    };
    code_.branch(condition, writing(whenTrue), writing(whenFalse));
  };
  // Choosing for each element would run a side's loops for each element.
  if (hasLoops(term) || hasFolds(term)) return scheduled(code_, term.type(), term.span(), push);
  return withPush(chosen(code_, condition, term.type(), side(1), side(2)), push);
}

Value Evaluator::application(const Term& term, const Environment& environment, const std::string& name) {
  const Call call = callOf(term);
  const auto arguments = [&] {
    return mapped(call.arguments, [&](const Term& part) { return evaluate(part, environment); });
  };
  if (call.saturated() == Primitive::WithLocalSize) {
    return withLocalSize(code_, call.head, [&] { return evaluate(call.arguments[0], environment, name); });
  }
  if (call.saturated()) return applyPrimitive(code_, call.head, arguments(), term.type(), name);
  Value result = evaluate(call.head, environment, name);
  for (const Value& argument : arguments()) result = result(argument);
  if (result.function) result.term = term;
  return result;
}

Value Evaluator::partial(const Term& primitive, const Type& type, const std::vector<Value>& arguments,
                         const std::string& name) {
  if (std::ssize(arguments) == primitive.arity()) return applyPrimitive(code_, primitive, arguments, type, name);
  return {.type = type,
          .function = shared<Value(const Value&)>([=, this](const Value& argument) {
            std::vector<Value> more = arguments;
            more.push_back(argument);
            return partial(primitive, type.result(), more, name);
          }),
          .term = primitive};
}

}  // namespace rise::lowering
