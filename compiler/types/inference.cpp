#include "types/inference.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/support.hpp"
#include "types/builtins.hpp"
#include "types/signature.hpp"

namespace rise {
namespace {

using ast::Kind;
using checked::Compound;
using checked::Expression;

/// Moves where a braced list would copy whole trees.
template <class... Children>
std::vector<Expression> listOf(Children... children) {
  std::vector<Expression> list;
  (list.push_back(std::move(children)), ...);
  return list;
}

bool is(const ShapePointer& shape, ShapeKind kind) { return shape && resolved(shape)->kind == kind; }

ShapePointer shapeOf(const checked::Function& function) {
  return curried(mapped(function.parameters.patterns, [](auto& pattern) { return pattern.shape; }),
                 function.body.shape);
}

std::vector<std::string> hintsFor(const ShapePointer& wanted, const ShapePointer& actual) {
  if (is(wanted, ShapeKind::Lanes) && is(actual, ShapeKind::Array)) return {"'map' applies a function to each element"};
  if (is(wanted, ShapeKind::Lanes) && is(actual, ShapeKind::Lanes)) {
    const auto formOf = [](const ShapePointer& shape) { return resolved(resolved(shape)->children[0])->options; };
    if ((formOf(wanted) & formOf(actual)) == 0) return {"'vectorFromScalar' and 'mapLanes' go between the two"};
    return {"nothing is converted by itself: write a cast, such as f32(x)"};
  }
  if (is(wanted, ShapeKind::Function) && is(actual, ShapeKind::Function) &&
      is(resolved(wanted)->children[0], ShapeKind::Tuple) != is(resolved(actual)->children[0], ShapeKind::Tuple)) {
    return {"'fun (a, b) => ...' takes one pair, and 'fun a b => ...' takes two arguments"};
  }
  if (is(actual, ShapeKind::Function) && !is(wanted, ShapeKind::Function)) return {"is an argument missing?"};
  if (is(actual, ShapeKind::Unknown) || is(wanted, ShapeKind::Unknown)) return {"a type cannot contain itself"};
  return {};
}

}  // namespace

checked::Definition Inference::definition() {
  unifier_.enterLet();
  const ast::Node* resultType = declaration_.resultType ? &*declaration_.resultType : nullptr;
  checked::Function function = inferFunction(declaration_.parameters, declaration_.body, resultType, {});
  Scheme scheme = unifier_.leaveLet(shapeOf(function));
  return {declaration_.name, declaration_.span, surroundings_.origin, std::move(function), std::move(scheme)};
}

Expression Inference::infer(const ast::Node& node, const ShapePointer& hint) {
  const auto& parts = node.children;
  switch (node.kind) {
    case Kind::Name:
      if (auto found = lookUp(node.text, node.span)) return std::move(*found);
      unknownName(node);
    case Kind::Number: return numberExpression(Numeral::of(node).value(), node.span, unifier_);
    case Kind::Bool: return {node.text == "true", node.span, unifier_.scalar(ScalarType::Bool)};
    case Kind::Unary: return inferUnary(node);
    case Kind::Binary: return inferBinary(node);
    case Kind::Call: return inferCall(node, {}, node.span);
    case Kind::Index:
      return inferArguments(builtinExpression(Primitive::Index, node.span, unifier_), "indexing",
                            {parts.data(), &parts[1]}, node.span);
    case Kind::Array: return inferArray(node);
    case Kind::Annotated: return inferAnnotated(parts[0], parts[1], "the annotation");
    case Kind::Let: return inferLet(node, hint);
    case Kind::If: return inferIf(node, hint);
    case Kind::Tuple: {
      auto components = mapped(parts, [&](const ast::Node& part) { return infer(part); });
      auto shape = makeShape(ShapeKind::Tuple, mapped(components, [](auto& component) { return component.shape; }));
      return {Compound::Tuple, node.span, shape, std::move(components)};
    }
    case Kind::Lambda: {
      auto function = std::make_shared<const checked::Function>(
          inferFunction(std::span(parts).first(parts.size() - 1), parts.back(), nullptr, hint));
      return {function, node.span, shapeOf(*function)};
    }
    case Kind::String: break;
  }
  return inferForeign(node);
}

Expression Inference::inferAs(const ast::Node& node, const ShapePointer& wanted, const std::string& who) {
  Expression result = infer(node, wanted);
  expect(result, wanted, who);
  return result;
}

void Inference::expect(const Expression& actual, const ShapePointer& wanted, const std::string& who) {
  if (!unifier_.unify(actual.shape, wanted)) {
    userError(actual.span, fmt::format("{} expects {}, but this is {}", who, describe(wanted), describe(actual.shape)),
              hintsFor(wanted, actual.shape));
  }
  unifier_.propagate();
}

std::optional<Expression> Inference::lookUp(const std::string& name, const Span& span) {
  if (const auto local = bindings_.find(name); local != bindings_.end()) return reference(local->second.back(), span);
  const auto global = surroundings_.visible.find(name);
  if (global == surroundings_.visible.end()) return builtinNamed(name, span, surroundings_.origin, unifier_);
  checked::Global use{global->second, {}};
  auto shape = unifier_.instantiate(use.definition->scheme, span, use.instance);
  return Expression{std::move(use), span, shape};
}

void Inference::unknownName(const ast::Node& node) const {
  const std::string& name = node.text;
  if (name.starts_with('?')) {
    userError(node.span, declaration_.kind == ast::DeclarationKind::Rule
                             ? fmt::format("'{}' does not occur on the rule's left side", name)
                             : fmt::format("'{}' is a pattern variable, which only a rule may have", name));
  }
  for (const ast::Declaration& other : surroundings_.file) {
    if (other.kind != ast::DeclarationKind::Definition || other.name != name) continue;
    if (&other == &declaration_) {
      userError(node.span, fmt::format("'{}' cannot use itself: there is no recursion", name),
                {"'iterate' and 'reduceSeq' repeat a function"});
    }
    userError(node.span, fmt::format("'{}' is defined further down", name), {"move its definition above this one"});
  }
  std::vector<std::string> candidates = declared_;
  for (const auto& entry : surroundings_.visible) candidates.push_back(entry.first);
  std::ranges::move(builtinNames(), std::back_inserter(candidates));
  std::vector<std::string> hints;
  if (const auto closest = closestName(name, candidates)) hints.push_back(fmt::format("did you mean '{}'?", *closest));
  userError(node.span, fmt::format("unknown name '{}'", name), hints);
}

Expression Inference::inferUnary(const ast::Node& node) {
  // The sign belongs to the number: -128 is an i8, and 128 is not.
  if (const auto numeral = Numeral::of(node)) return numberExpression(*numeral, node.span, unifier_);
  const Primitive primitive = node.text == "-" ? Primitive::Neg : Primitive::Not;
  Expression call = inferArguments(builtinExpression(primitive, node.span, unifier_), "'" + node.text + "'",
                                   {node.children.data()}, node.span);
  const auto* operand = std::get_if<Numeral>(&call.children[1].form);
  if (operand != nullptr && operand->text == "inf") return {Numeral{"-inf", {}}, node.span, call.shape};
  return call;
}

Expression Inference::inferBinary(const ast::Node& node) {
  const ast::Node& left = node.children[0];
  const ast::Node& right = node.children[1];
  if (node.text == "|>") return inferCall(right, {&left}, node.span);
  if (node.text == ">>") return inferComposition(node);
  const std::string who = "'" + node.text + "'";
  if (const auto primitive = primitiveSpelled(node.text)) {
    return inferArguments(builtinExpression(*primitive, node.span, unifier_), who, {&left, &right}, node.span);
  }
  const ShapePointer truth = unifier_.lanes(anyForm, only(ScalarType::Bool));
  Expression first = inferAs(left, truth, who);
  return {node.text == "&&" ? Compound::And : Compound::Or, node.span, truth,
          listOf(std::move(first), inferAs(right, truth, who))};
}

Expression Inference::inferComposition(const ast::Node& node) {
  const ShapePointer input = unifier_.unknown();
  const ShapePointer middle = unifier_.unknown();
  const ShapePointer output = unifier_.unknown();
  Expression first = inferAs(node.children[0], curried({input}, middle), "'>>'");
  Expression second = inferAs(node.children[1], curried({middle}, output), "'>>'");
  return {Compound::Compose, node.span, curried({input}, output), listOf(std::move(first), std::move(second))};
}

Expression Inference::inferCall(const ast::Node& function, Nodes arguments, const Span& span) {
  if (function.kind != Kind::Call) {
    const std::string who = function.kind == Kind::Name ? "'" + function.text + "'" : "the function";
    return inferArguments(infer(function), who, arguments, span);
  }
  const auto earlier = mapped(std::span(function.children).subspan(1), [](const ast::Node& node) { return &node; });
  arguments.insert(arguments.begin(), earlier.begin(), earlier.end());
  return inferCall(function.children[0], std::move(arguments), span);
}

Expression Inference::inferArguments(Expression function, const std::string& who, const Nodes& arguments,
                                     const Span& span) {
  Expression call{Compound::Call, span, function.shape};
  std::vector<ShapePointer> parameters;
  for (std::size_t position = 0; position < arguments.size(); ++position) {
    if (is(call.shape, ShapeKind::Unknown))
      unifier_.unify(call.shape, curried({unifier_.unknown()}, unifier_.unknown()));
    if (!is(call.shape, ShapeKind::Function)) {
      if (position == 0) userError(function.span, fmt::format("this is {}, not a function", describe(call.shape)));
      userError(function.span, fmt::format("{} takes {} argument{}, but gets {}", who, position,
                                           position == 1 ? "" : "s", arguments.size()));
    }
    const ShapePointer arrow = resolved(call.shape);
    parameters.push_back(arrow->children[0]);
    call.shape = arrow->children[1];
  }

  // The data comes before the functions, so that a fault in a function is found inside it.
  std::vector<std::size_t> order(arguments.size());
  for (std::size_t position = 0; position < order.size(); ++position) order[position] = position;
  std::ranges::sort(order, {}, [&](std::size_t position) {
    const bool isFunction = arguments[position]->kind == Kind::Lambda || is(parameters[position], ShapeKind::Function);
    return std::pair(isFunction, arguments[position]->span.begin);
  });
  call.children.resize(arguments.size() + 1);
  for (const std::size_t position : order) {
    call.children[position + 1] = inferAs(*arguments[position], parameters[position], who);
  }
  call.children[0] = std::move(function);
  return call;
}

Expression Inference::inferForeign(const ast::Node& body) {
  const auto scalarType = [&](const ast::Node* type, const Span& span) {
    const auto scalar = type != nullptr && type->kind == Kind::Name ? scalarTypeNamed(type->text) : std::nullopt;
    if (!scalar)
      userError(type != nullptr ? type->span : span, "a foreign function needs a scalar type here, such as f32");
    return *scalar;
  };
  if (declaration_.parameters.empty()) userError(declaration_.span, "a foreign function needs a parameter");
  ForeignFunction function{.symbol = Symbol::fresh(declaration_.name), .span = declaration_.span, .body = body.text};
  std::vector<Expression> arguments;
  for (const ast::Node& parameter : declaration_.parameters) {
    function.parameters.push_back({parameter.bare().text, scalarType(parameter.annotation(), parameter.span)});
    arguments.push_back(infer(parameter.bare()));
  }
  function.result = scalarType(&declaration_.resultType.value(), {});
  const ShapePointer shape = unifier_.scalar(function.result);
  return {std::make_shared<const ForeignFunction>(std::move(function)), body.span, shape, std::move(arguments)};
}

Expression Inference::inferIf(const ast::Node& node, const ShapePointer& hint) {
  Expression test = inferAs(node.children[0], unifier_.scalar(ScalarType::Bool), "'if'");
  Expression whenTrue = infer(node.children[1], hint);
  const ShapePointer shape = whenTrue.shape;
  Expression whenFalse = inferAs(node.children[2], shape, "after its 'then', this 'if'");
  return {Compound::If, node.span, shape, listOf(std::move(test), std::move(whenTrue), std::move(whenFalse))};
}

Expression Inference::inferArray(const ast::Node& node) {
  const ShapePointer element = unifier_.unknown();
  const std::string who = "after its first element, this array";
  return {Compound::Array, node.span, makeShape(ShapeKind::Array, {element}),
          mapped(node.children, [&](const ast::Node& child) { return inferAs(child, element, who); })};
}

Expression Inference::inferLet(const ast::Node& node, const ShapePointer& hint) {
  const ast::Node& pattern = node.children[0];
  // Only a function is expanded at each use, so only a function can have several types.
  const bool generalises = pattern.kind == Kind::Name && node.children[1].kind == Kind::Lambda;
  if (generalises) unifier_.enterLet();
  Expression bound = infer(node.children[1]);
  Scheme scheme = generalises ? unifier_.leaveLet(bound.shape) : Scheme{bound.shape};

  const std::size_t scope = declared_.size();
  const auto binders = std::make_shared<const checked::Binders>(declarePatterns({&pattern, 1}));
  if (generalises && declared_.size() > scope) {
    bindings_.at(pattern.text).back().scheme = std::move(scheme);
  } else {
    expect(bound, binders->patterns[0].shape, "the pattern");
  }
  Expression body = infer(node.children[2], hint);
  leaveScope(scope);
  const ShapePointer shape = body.shape;
  return {binders, node.span, shape, listOf(std::move(bound), std::move(body))};
}

Expression Inference::inferAnnotated(const ast::Node& value, const ast::Node& type, const std::string& who) {
  const std::size_t scope = declared_.size();
  const ast::Node pattern{Kind::Annotated, type.span, {}, {{Kind::Name, type.span, "_", {}}, type}};
  const auto binders = std::make_shared<const checked::Binders>(declarePatterns({&pattern, 1}));
  leaveScope(scope);
  const ShapePointer shape = binders->patterns[0].shape;
  return {binders, value.span, shape, listOf(inferAs(value, shape, who))};
}

checked::Function Inference::inferFunction(std::span<const ast::Node> parameters, const ast::Node& body,
                                           const ast::Node* resultType, ShapePointer hint) {
  const std::size_t scope = declared_.size();
  slotCounts_.push_back(0);
  checked::Function function{.parameters = declarePatterns(parameters)};
  for (const checked::Pattern& pattern : function.parameters.patterns) {
    const bool fits = is(hint, ShapeKind::Function) && unifier_.unify(pattern.shape, resolved(hint)->children[0]);
    hint = fits ? ShapePointer(resolved(hint)->children[1]) : nullptr;
  }
  function.body = resultType == nullptr
                      ? infer(body, hint)
                      : inferAnnotated(body, *resultType, fmt::format("the result type of '{}'", declaration_.name));
  function.slots = slotCounts_.back();
  slotCounts_.pop_back();
  leaveScope(scope);
  return function;
}

}  // namespace rise
