#include "types/expander.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/index_arithmetic.hpp"
#include "core/support.hpp"
#include "types/builder.hpp"
#include "types/matching.hpp"
#include "types/signature.hpp"
#include "types/tidy.hpp"

namespace rise::expansion {
namespace {

using checked::Compound;
using checked::Expression;

Type vectorIn(const Type& type) {
  if (!type || type.is(TypeKind::Vector)) return type;
  for (const Type& part : type.children()) {
    if (Type found = vectorIn(part)) return found;
  }
  return {};
}

std::size_t arityOf(const checked::Builtin& builtin) {
  if (const auto* primitive = std::get_if<Primitive>(&builtin)) {
    const Signature& signature = signatureOf(*primitive);
    return (signature.takesSpace ? 1 : 0) + signature.sizes.size() + signature.parameters.size();
  }
  return builtin == checked::Builtin(checked::Special::Require) ? 2 : 1;
}

std::size_t arityOf(const Partial& function) {
  return std::visit(Overloaded{[](const Closure& it) { return it.function->parameters.patterns.size(); },
                               [](const checked::Builtin& it) { return arityOf(it); },
                               [](const Opaque& it) { return parametersOf(it.skeleton).size(); },
                               [](const auto&) { return std::size_t{1}; }},
                    function.callee);
}

/// In `mapWorkGroup(0, reduceSeq(op, toLocal(zeros)))`, each group needs an accumulator of its own.
bool isPlacedAccumulator(const Partial& function, const Value& argument) {
  using enum Primitive;
  constexpr std::array folds = {Reduce, Scan, ReduceSeq, ScanSeq, ReduceSeqUnroll, ReduceByIndex, UpdateByIndex};
  const auto* builtin = std::get_if<checked::Builtin>(&function.callee);
  const auto* term = argument.as<Term>();
  return builtin != nullptr && term != nullptr && term->contains(Level::Low) &&
         std::ranges::any_of(folds, [&](Primitive fold) { return *builtin == checked::Builtin(fold); });
}

/// What the source calls the parameter that is `ahead` after the next one.
std::string parameterName(const Value& function, std::size_t ahead, const std::string& otherwise) {
  if (function.as<FunctionValue>() == nullptr) return otherwise;
  const Partial& partial = **function.as<FunctionValue>();
  const auto* closure = std::get_if<Closure>(&partial.callee);
  const std::size_t position = partial.arguments.size() + ahead;
  if (closure == nullptr || position >= arityOf(partial)) return otherwise;
  return closure->function->parameters.patterns[position].name;
}

}  // namespace

Type vectorAmong(std::span<const Value> values) {
  for (const Value& value : values) {
    Type found;
    if (const auto* term = value.as<Term>()) found = vectorIn(term->type());
    if (const auto* components = value.as<Values>()) found = vectorAmong(*components);
    if (found) return found;
  }
  return {};
}

Value tupleOf(Values components, const Span& span) {
  if (!std::ranges::all_of(components, &Value::as<Term>)) return {std::move(components)};
  return {Term::tuple(mapped(components, [](const Value& component) { return *component.as<Term>(); }), span)};
}

Frame& Expander::enter(const checked::Function& function, Context context) {
  return frames_.emplace_back(Frame{std::move(context), Values(function.slots)});
}

void Expander::step(const Span& span) {
  if (++steps_ <= stepLimit) return;
  throw Diagnostic(Fault::Limit, span,
                   fmt::format("with its definitions expanded, the program exceeds the limit of {} steps", stepLimit),
                   {"'iterate' repeats a function that keeps its sizes without copying it"});
}

Value Expander::given(const Term& term) {
  given_.insert(term.identity());
  return {term};
}

Term Expander::tidied(const Term& term) const { return inlineArguments(term, argumentLets_, given_); }

Value Expander::close(Value value, std::size_t count) {
  auto* splat = std::get_if<Splat>(&value.form);
  Term* term = splat != nullptr ? &splat->scalar : std::get_if<Term>(&value.form);
  if (term == nullptr || term->type().is(TypeKind::Function)) return value;
  for (; pending_.size() > count; pending_.pop_back()) {
    *term = Term::let(pending_.back().symbol, pending_.back().value, *term, pending_.back().value.span());
  }
  return value;
}

Term Expander::whole(const Value& value, const Type& like, const Span& span) {
  return *close({termOf(value, like, span)}, 0).as<Term>();
}

Value Expander::evaluate(const Expression& expression, Frame& frame) {
  step(frame.placeOf(expression.span));
  const std::size_t open = pending_.size();
  return close(evaluateForm(expression, frame), open);
}

Value Expander::evaluateForm(const Expression& expression, Frame& frame) {
  const Span& span = frame.placeOf(expression.span);
  return std::visit(
      Overloaded{
          [&](Compound it) { return evaluateCompound(it, expression, frame); },
          [&](const checked::Local& it) { return evaluateLocal(it, frame, span); },
          [&](const checked::Global& it) { return evaluateGlobal(it, frame, span); },
          [&](const checked::Builtin& it) { return functionValue({it, span}); },
          [&](const Numeral&) { return evaluateNumber(expression, frame, span); },
          [&](checked::Extreme) { return evaluateNumber(expression, frame, span); },
          [&](bool it) { return Value{Term::literal(Scalar::ofBool(it), span)}; },
          [&](AddressSpace it) { return Value{it}; },
          [&](const ForeignPointer& it) {
            const auto argument = [&](const Expression& child) { return termOf(evaluate(child, frame), {}, span); };
            return Value{applyAll(Term::foreignFunction(it, span), mapped(expression.children, argument), span)};
          },
          [&](const std::shared_ptr<const checked::Function>& it) {
            return functionValue({Closure{it.get(), {&frame, frame.context.grounding, frame.context.site}}, span});
          },
          [&](const std::shared_ptr<const checked::Binders>& it) {
            const bool isLet = expression.children.size() == 2;
            const Value value = evaluate(expression.children[0], frame);
            bind(*it, {value}, isLet ? Let::Written : Let::None, frame, frame.placeOf(it->patterns[0].span));
            return isLet ? evaluate(expression.children[1], frame) : frame.slots[it->patterns[0].slot];
          },
      },
      expression.form);
}

Value Expander::evaluateLocal(const checked::Local& local, const Frame& frame, const Span& span) {
  const Frame* owner = &frame;
  for (int level = 0; level < local.up; ++level) owner = owner->context.parent;
  const Value& value = owner->slots[local.slot];
  if (value.as<std::monostate>() != nullptr) userError(span, "no argument decides this size");
  if (const auto* term = value.as<Term>(); term != nullptr && term->children().empty()) return {term->withSpan(span)};
  if (local.instance.empty()) return value;

  Partial function = **value.as<FunctionValue>();
  auto& grounding = std::get<Closure>(function.callee).context.grounding;
  grounding = std::make_shared<Grounding>(extended(*grounding, local.instance, *frame.context.grounding));
  return functionValue(std::move(function));
}

Value Expander::evaluateGlobal(const checked::Global& global, const Frame& frame, const Span& span) {
  const checked::Definition& definition = *global.definition;
  const bool hidesItsPlaces = frame.context.site || definition.origin == checked::Origin::Library;
  Context context{nullptr, std::make_shared<Grounding>(extended({}, global.instance, *frame.context.grounding)),
                  hidesItsPlaces ? std::optional(span) : std::nullopt};
  return valueOf(definition.function, std::move(context), span);
}

Value Expander::valueOf(const checked::Function& function, Context context, const Span& span) {
  Partial partial{Closure{&function, std::move(context)}, span};
  return arityOf(partial) == 0 ? invoke(partial, {}) : functionValue(std::move(partial));
}

Value Expander::evaluateNumber(const Expression& expression, const Frame& frame, const Span& span) {
  const Type type = ground(expression.shape, *frame.context.grounding);
  const Type lane = build::laneType(type);
  const auto* numeral = std::get_if<Numeral>(&expression.form);
  const auto* extreme = std::get_if<checked::Extreme>(&expression.form);
  Term term;
  if (lane.is(TypeKind::Variable)) {
    term = Term::variable(Symbol::fresh(numeral != nullptr ? numeral->text : "extreme"), lane, span);
    if (numeral != nullptr) openLiterals_.emplace(term.symbol(), *numeral);
  } else if (extreme != nullptr) {
    term =
        Term::literal((*extreme == checked::Extreme::Lowest ? Scalar::lowest : Scalar::highest)(lane.scalar()), span);
  } else if (const auto value = numeral->as(lane.scalar())) {
    term = Term::literal(*value, span);
  } else {
    userError(span, fmt::format("{} does not fit in {}", numeral->text, nameOf(lane.scalar())));
  }
  return type.is(TypeKind::Vector) ? Value{Splat{term}} : Value{term};
}

Value Expander::evaluateCompound(Compound compound, const Expression& expression, Frame& frame) {
  const Span& span = frame.placeOf(expression.span);
  const auto& parts = expression.children;
  if (compound == Compound::And || compound == Compound::Or) return evaluateLogical(expression, frame);
  if (compound == Compound::If) {
    return choose(
        termOf(evaluate(parts[0], frame), {}, span), [&] { return evaluate(parts[1], frame); },
        [&] { return evaluate(parts[2], frame); }, span);
  }

  Values values = mapped(parts, [&](const Expression& part) { return evaluate(part, frame); });
  switch (compound) {
    case Compound::Call: return apply(values[0], {values.begin() + 1, values.end()}, span);
    case Compound::Compose: return functionValue({Composition{values[0], values[1]}, span});
    case Compound::Tuple: return tupleOf(std::move(values), span);
    default: break;
  }
  const Type like = vectorAmong(values);
  auto elements = mapped(values, [&](const Value& value) { return termOf(value, like, span); });
  const Type element =
      elements.empty() ? ground(expression.shape, *frame.context.grounding).element() : elements[0].type();
  return {Term::array(element, std::move(elements), span)};
}

Value Expander::evaluateLogical(const Expression& expression, Frame& frame) {
  const Span& span = frame.placeOf(expression.span);
  const bool isAnd = std::get<Compound>(expression.form) == Compound::And;
  const auto combine = [&](const Term& left, const std::function<Value()>& right) {
    const std::function<Value()> decided = [&] { return Value{Term::literal(Scalar::ofBool(!isAnd), span)}; };
    return termOf(choose(left, isAnd ? right : decided, isAnd ? decided : right, span), {}, span);
  };
  const auto right = [&] { return evaluate(expression.children[1], frame); };
  const Value left = evaluate(expression.children[0], frame);
  if (!ground(expression.shape, *frame.context.grounding).is(TypeKind::Vector)) {
    return {combine(termOf(left, {}, span), right)};
  }
  const Values sides = {left, right()};
  const Term vectors = termOf({sides}, vectorAmong(sides), span);
  const auto eachLane = [&](const Term& pair) {
    return combine(build::fst(pair), [&] { return Value{build::snd(pair)}; });
  };
  const Term function = build::lambda("a_b", build::laneType(vectors.type()), eachLane, span);
  return {build::call(Primitive::MapLanes, {function, vectors}, span)};
}

Value Expander::apply(Value function, const Values& arguments, const Span& span) {
  step(span);
  const std::size_t open = pending_.size();
  for (auto next = arguments.begin(); next != arguments.end();) {
    if (const auto* term = function.as<Term>()) {
      function = applyTerm(*term, *next++, span);
      continue;
    }
    const FunctionValue partial = *function.as<FunctionValue>();
    const auto missing = static_cast<std::ptrdiff_t>(arityOf(*partial) - partial->arguments.size());
    Values known = partial->arguments;
    if (arguments.end() - next >= missing) {
      known.insert(known.end(), next, next + missing);
      next += missing;
      function = invoke(*partial, known);
      continue;
    }
    // These are computed here, once, however often the rest is supplied.
    for (std::size_t ahead = 0; next != arguments.end(); ++ahead) {
      const Value& argument = *next++;
      known.push_back(isPlacedAccumulator(*partial, argument)
                          ? argument
                          : share(argument, parameterName(function, ahead, "value"), Let::Argument));
    }
    function = functionValue({partial->callee, partial->span, std::move(known)});
  }
  return close(std::move(function), open);
}

Value Expander::invoke(const Partial& function, const Values& arguments) {
  const Span& span = function.span;
  return std::visit(
      Overloaded{
          [&](const Closure& it) {
            if (auto result = resultByContract(it, arguments, span)) return Value{std::move(*result)};
            Frame& frame = enter(*it.function, it.context);
            bind(it.function->parameters, arguments, Let::Argument, frame, span);
            return evaluate(it.function->body, frame);
          },
          [&](const checked::Builtin& it) {
            if (const auto* special = std::get_if<checked::Special>(&it)) return callSpecial(*special, arguments, span);
            const auto* primitive = std::get_if<Primitive>(&it);
            if (primitive == nullptr || infoOf(*primitive).level == Level::Scalar)
              return callScalar(it, arguments, span);
            return callPrimitive(*primitive, arguments, span);
          },
          [&](const Composition& it) { return apply(it.second, {apply(it.first, arguments, span)}, span); },
          [&](const Choice& it) {
            const Values shared = {share(arguments[0], "value", Let::Argument)};
            return choose(
                it.test, [&] { return apply(it.whenTrue, shared, span); },
                [&] { return apply(it.whenFalse, shared, span); }, span);
          },
          [&](const Constrained& it) {
            const Value result = apply(it.function, {constrain(arguments[0], it.type.parameter(), span)}, span);
            return constrain(result, it.type.result(), span);
          },
          [&](const Opaque& it) {
            const auto likes = parametersOf(withFreshSizes(it.skeleton));
            std::vector<Term> terms;
            for (const Value& argument : arguments) terms.push_back(termOf(argument, likes[terms.size()], span));
            return Value{applyAll(variableFor(it, mapped(terms, std::mem_fn(&Term::type)), span), terms, span)};
          },
      },
      function.callee);
}

Value Expander::applyTerm(const Term& function, const Value& argument, const Span& span) {
  const Term term = termOf(argument, function.type().parameter(), span);
  if (!function.is(TermKind::Lambda)) return {build::apply(function, term, span)};
  const Value shared =
      share(constrain({term}, function.type().parameter(), span), function.symbol().name(), Let::Argument);
  return {substitute(function.body(), {{function.symbol(), *shared.as<Term>()}})};
}

Term Expander::variableFor(const Opaque& function, std::span<const Type> parameters, const Span& span) {
  for (const Term& use : *function.uses) {
    if (std::ranges::equal(parametersOf(use.type()), parameters)) return use;
  }
  const Type type = curried(parameters, withFreshSizes(finalResultOf(function.skeleton)));
  return function.uses->emplace_back(Term::variable(function.symbol, type, span));
}

Term Expander::lambdaOf(const Value& function, std::span<const Type> parameters, const Type& like, const Span& span) {
  if (const auto* term = function.as<Term>()) return *term;
  const Partial& partial = **function.as<FunctionValue>();
  const auto* opaque = std::get_if<Opaque>(&partial.callee);
  if (opaque != nullptr && partial.arguments.empty() && arityOf(partial) == parameters.size()) {
    return variableFor(*opaque, parameters, span);
  }

  Values variables;
  for (const Type& type : parameters) {
    const char* plain =
        parameters.size() > 1 ? (variables.empty() ? "a" : "b") : (type.is(TypeKind::Array) ? "row" : "x");
    variables.push_back({Term::variable(Symbol::fresh(parameterName(function, variables.size(), plain)), type, span)});
  }
  const std::size_t open = pending_.size();
  ++lambdas_;
  const Value result = apply(function, variables, partial.span);
  Term term = *close({termOf(result, like ? like : vectorAmong(variables), partial.span)}, open).as<Term>();
  --lambdas_;
  for (; !variables.empty(); variables.pop_back()) {
    const Term& variable = *variables.back().as<Term>();
    term = Term::lambda(variable.symbol(), variable.type(), term, partial.span);
  }
  return term;
}

Term Expander::termOf(const Value& value, const Type& like, const Span& span) {
  if (const auto* term = value.as<Term>()) return *term;
  if (const auto* splat = value.as<Splat>()) {
    const Type vector = vectorIn(like);
    if (!vector) {
      userError(splat->scalar.span(), "this number stands for a vector, but nothing says of how many lanes",
                {"write vectorFromScalar(lanes, x)"});
    }
    return build::call(Primitive::VectorFromScalar, {vector.length()}, {splat->scalar}, splat->scalar.span());
  }
  if (const auto* components = value.as<Values>()) {
    const bool isAlike = like && like.is(TypeKind::Tuple) && like.children().size() == components->size();
    std::vector<Term> terms;
    for (const Value& part : *components)
      terms.push_back(termOf(part, isAlike ? like.children()[terms.size()] : like, span));
    return Term::tuple(std::move(terms), span);
  }
  if (value.as<FunctionValue>() == nullptr) userError(span, "an address space can only be passed to a function");
  if (!like || !like.is(TypeKind::Function)) {
    userError(span, "this gives a function where data is needed", {"is an argument missing?"});
  }
  return lambdaOf(value, parametersOf(like), finalResultOf(like), span);
}

Facts Expander::facts() {
  if (!guarded_ || guarded_->changes != stated_.changes())
    guarded_ = {stated_.facts().assuming(guard_), stated_.changes()};
  return guarded_->facts;
}

std::optional<Condition> Expander::sizeTest(const Term& test) {
  return test.freeVariables().empty() ? conditionOf(test, facts()) : std::nullopt;
}

Value Expander::choose(const Term& test, const std::function<Value()>& whenTrue,
                       const std::function<Value()>& whenFalse, const Span& span) {
  const auto condition = sizeTest(test);
  if (condition && purpose_ != Purpose::Pattern && (condition->isTrue() || condition->isFalse())) {
    return condition->isTrue() ? whenTrue() : whenFalse();
  }
  const auto branch = [&](const std::function<Value()>& side, const Condition& reached) {
    const auto outerFacts = guarded_;
    if (condition) guarded_ = {facts().assuming(reached), stated_.changes()};
    Condition outer = std::exchange(guard_, guard_ && reached);
    ++branches_;
    Value value = side();
    --branches_;
    guard_ = std::move(outer);
    guarded_ = outerFacts;
    return value;
  };
  const Value first = branch(whenTrue, condition.value_or(Condition()));
  return merge(test, first, branch(whenFalse, condition ? !*condition : Condition()), span);
}

Value Expander::merge(const Term& test, const Value& whenTrue, const Value& whenFalse, const Span& span) {
  const Values sides = {whenTrue, whenFalse};
  if (std::ranges::all_of(sides, &Value::as<Splat>)) {
    return {Splat{Term::ifThenElse(test, whenTrue.as<Splat>()->scalar, whenFalse.as<Splat>()->scalar, span)}};
  }
  const auto sharedTest = [&] { return *share({test}, "test", Let::Argument).as<Term>(); };
  if (std::ranges::any_of(sides, &Value::as<FunctionValue>)) {
    return functionValue({Choice{sharedTest(), whenTrue, whenFalse}, span});
  }
  if (std::ranges::all_of(sides, &Value::as<Values>)) {
    const Term shared = sharedTest();
    Values components;
    for (const Value& first : *whenTrue.as<Values>()) {
      components.push_back(merge(shared, first, (*whenFalse.as<Values>())[components.size()], span));
    }
    return tupleOf(std::move(components), span);
  }

  const Term first = termOf(whenTrue, vectorAmong(sides), span);
  const Term second = termOf(whenFalse, vectorAmong(sides), span);
  // An `if` has its first side's type. In `if n % 4 == 0 then join(split(4, xs)) else xs`, only the second side's
  // is right for every size.
  const Condition alike = equalSizes(first.type(), second.type());
  if (const auto condition = alike.isTrue() ? std::nullopt : sizeTest(test)) {
    if (facts().assuming(*condition).proves(alike) && !facts().assuming(!*condition).proves(alike)) {
      return {Term::ifThenElse(build::call(Primitive::Not, {test}, span), second, first, span)};
    }
  }
  return {Term::ifThenElse(test, first, second, span)};
}

}  // namespace rise::expansion
