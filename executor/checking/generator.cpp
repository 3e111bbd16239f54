#include "executor/checking/generator.hpp"

#include <algorithm>
#include <ranges>

#include "core/support.hpp"

namespace rise::checking {

using enum ScalarType;

Scope Scope::deeper() const {
  Scope inner = *this;
  --inner.depth;
  return inner;
}

Scope Scope::operand() const {
  Scope inner = deeper();
  inner.isWritten = false;
  return inner;
}

Scope Scope::sequential() const {
  Scope inner = operand();
  inner.isSequential = true;
  inner.onHost = false;
  return inner;
}

Scope Scope::shallow() const {
  Scope inner = operand();
  inner.depth = std::min(inner.depth, 1);
  return inner;
}

std::string fill(std::string_view pattern, std::initializer_list<std::string> parts) {
  std::string text;
  const std::string* part = parts.begin();
  for (const char letter : pattern) text += letter == '$' ? *part++ : std::string(1, letter);
  return text;
}

std::string cast(const std::string& value, ScalarType type) {
  return fill(isFloat(type) ? "$(i32($) % 16)" : "$($)", {std::string(nameOf(type)), value});
}

std::string Generator::produce(const Type& type, const Scope& scope) {
  Text text;
  for (int attempt = 0; scope.depth > 0 && !text && attempt < 8; ++attempt) {
    if (taste_.ownForm) text = taste_.ownForm(*this, type, scope);
    if (text) break;
    text = type.is(TypeKind::Tuple) || random.oneIn(3) ? anyForm(*this, type, scope)
           : type.is(TypeKind::Array)                  ? arrayForm(*this, type, scope)
                                                       : scalarForm(*this, type, scope);
  }
  if (!text) text = leaf(type, scope);
  produced_.push_back({*text, type});
  return *text;
}

std::string Generator::leaf(const Type& type, const Scope& scope) {
  for (const Expression& variable : scope.variables | std::views::reverse) {
    const bool isAlike = variable.type.kind() == type.kind() || type.is(TypeKind::Scalar);
    if (variable.type == type ? !random.oneIn(4) : isAlike && random.oneIn(2)) return adapted(variable, type, scope);
  }
  if (type.is(TypeKind::Scalar) && !random.oneIn(3)) return literal(type.scalar());
  if (const Text name = input(type)) return *name;
  if (type.is(TypeKind::Tuple))
    return fill("($, $)", {leaf(type.children()[0], scope), leaf(type.children()[1], scope)});
  const Type source = Type::array(type.length(), someScalar());
  return adapted({*input(source), source}, type, scope);
}

Text Generator::input(const Type& type) {
  Type element = type;
  while (element.is(TypeKind::Array)) element = Type(element.element());
  if (!element.is(TypeKind::Scalar)) return std::nullopt;
  const auto earlier = std::ranges::find(inputs_, type, &Expression::type);
  if (earlier != inputs_.end() && random.oneIn(2)) return earlier->text;
  return inputs_.emplace_back(Expression{fill("in$_", {std::to_string(inputs_.size())}), type}).text;
}

std::string Generator::fitted(const Expression& array, const Size& length, const Scope& scope) {
  const Size spare = array.type.length() - length;
  if (spare == 0) return array.text;
  const std::int64_t before = random.between(0, std::min<std::int64_t>(std::abs(valueOf(spare)), 2));
  if (valueOf(spare) >= 0) return fill("take($, drop($, $))", {toString(length), std::to_string(before), array.text});
  const std::string widths = fill("$, $", {std::to_string(before), toString(-spare - before)});
  if (valueOf(array.type.length()) > 0 && random.oneIn(2)) return fill("padClamp($, $)", {widths, array.text});
  return fill("padCst($, $, $)", {widths, leaf(array.type.element(), {.budget = scope.budget}), array.text});
}

std::string Generator::adapted(const Expression& from, const Type& type, const Scope& scope) {
  if (from.type == type) return from.text;
  if (type.is(TypeKind::Tuple)) {
    return fill("($, $)", {adapted(from, type.children()[0], scope), adapted(from, type.children()[1], scope)});
  }
  if (from.type.is(TypeKind::Tuple)) {
    const std::int64_t side = random.between(0, 1);
    return adapted({fill(side == 0 ? "fst($)" : "snd($)", {from.text}), from.type.children()[side]}, type, scope);
  }
  if (type.is(TypeKind::Array)) {
    const bool isArray = from.type.is(TypeKind::Array);
    const Type element = isArray ? from.type.element() : I64;
    std::string source = isArray ? fitted(from, type.length(), scope) : fill("iota($)", {toString(type.length())});
    if (element == type.element()) return source;
    const Body convert = [&](const auto& names, const Scope& inner) {
      const std::string value = isArray ? names[0] : fill("($ + i64($))", {names[0], from.text});
      return adapted({value, element}, type.element(), inner);
    };
    return fill("map($, $)", {function({element}, scope, type.length(), convert), source});
  }
  if (from.type.is(TypeKind::Scalar)) return cast(from.text, type.scalar());
  const Size& length = from.type.length();
  const Type& element = from.type.element();
  if (valueOf(length) == 0 || (countOf(from.type) <= scope.budget && random.oneIn(2))) {
    const std::string total = fill("reduce($, $, $)", {associativeOperator(element, Commutes::Mostly),
                                                       leaf(element, {.budget = scope.budget}), from.text});
    return adapted({total, element}, type, scope);
  }
  Scope scalars = scope;
  std::erase_if(scalars.variables, [](const Expression& variable) { return !variable.type.is(TypeKind::Scalar); });
  scalars.depth = 0;
  return adapted({fill("$[$]", {from.text, index(length, scalars)}), element}, type, scope);
}

std::string Generator::bind(const Type& type, Scope& scope) {
  return scope.variables.emplace_back(Expression{fill("x$_", {std::to_string(names_++)}), type}).text;
}

std::string Generator::function(const std::vector<Type>& parameters, Scope scope, const Size& times, const Body& body) {
  scope.budget /= std::max<std::int64_t>(valueOf(times), 1);
  const auto names = mapped(parameters, [&](const Type& type) { return bind(type, scope); });
  std::string text = "(fun";
  for (const std::string& name : names) text += " " + name;
  return fill("$ => $)", {text, body(names, scope)});
}

std::string Generator::function(const std::vector<Type>& parameters, const Type& result, Scope scope,
                                const Size& times) {
  return function(parameters, std::move(scope), times, [&](const auto& names, const Scope& inner) {
    const bool isFree = !result.is(TypeKind::Scalar) || random.oneIn(4);
    return isFree ? produce(result, inner) : mixed(names, parameters, result, inner);
  });
}

std::string Generator::mixed(const std::vector<std::string>& names, const std::vector<Type>& types, const Type& type,
                             const Scope& scope) {
  if (type.is(TypeKind::Tuple)) {
    return fill("($, $)",
                {mixed(names, types, type.children()[0], scope), mixed(names, types, type.children()[1], scope)});
  }
  if (type.is(TypeKind::Array)) {
    const std::int64_t source = random.between(0, std::ssize(names) - 1);
    const Body element = [&](const auto& own, const Scope& inner) {
      auto allNames = names;
      auto allTypes = types;
      allNames[source] = own[0];
      allTypes[source] = type.element();
      return mixed(allNames, allTypes, type.element(), inner);
    };
    return fill("map($, $)", {function({type.element()}, scope, type.length(), element),
                              adapted({names[source], types[source]}, type, scope)});
  }
  std::string text = produce(type, scope);
  for (std::size_t at = 0; at < names.size(); ++at) {
    text = operation(type.scalar(), adapted({names[at], types[at]}, type, scope), text);
  }
  return text;
}

std::string Generator::let(const Expression& bound, const Scope& scope,
                           const std::function<std::string(const std::string&, const Scope&)>& body) {
  Scope inner = scope;
  const std::string name = bind(bound.type, inner);
  return fill("(let $ = $ in $)", {name, bound.text, body(name, inner)});
}

std::string Generator::literal(ScalarType type) {
  if (type == Bool) return random.pick({"true", "false"});
  const std::int64_t value = random.pick({0, 1, 1, 2, 3, 5, 7, isFloat(type) || isSigned(type) ? -3 : 8});
  return fill(value < 0 ? "($$)" : "$$", {std::to_string(value), std::string(nameOf(type))});
}

std::string Generator::operation(ScalarType type, const std::string& left, const std::string& right) {
  if (type == Bool) return fill(random.pick({"($ && $)", "($ || $)", "($ != $)", "($ != !$)"}), {left, right});
  if (!random.oneIn(3)) return fill(random.pick({"($ + $)", "($ - $)"}), {left, right});
  if (isFloat(type)) return fill(random.pick({"(($ % 8) * ($ % 8))", "min($, $)", "max($, -$)"}), {left, right});
  return fill(random.pick({"($ * $)", "($ * $)", "($ / $)", "($ % $)", "min($, $)", "max($, $)", "bxor($, $)",
                           "shr($, $)", "(abs($) - $)"}),
              {left, right});
}

std::string Generator::index(const Size& length, const Scope& scope) {
  const std::string size = fill("nat($)", {toString(length)});
  switch (random.between(0, 3)) {
    case 0: return std::to_string(random.between(0, valueOf(length) - 1));
    case 1: return fill("(u32($) % u32($))", {produce(someInteger(), scope), size});
    case 2: return fill("abs($ % $)", {produce(I64, scope), size});
    default: return fill("max(min($, $ - 1), 0)", {produce(I64, scope), size});
  }
}

std::string Generator::associativeOperator(const Type& type, Commutes commutes) {
  const bool isFree = commutes != Commutes::Always && random.oneIn(commutes == Commutes::Mostly ? 4 : 2);
  if (type.is(TypeKind::Array)) {
    return fill("(fun p q => map(fun (u, v) => $(u, v), zip(p, q)))", {associativeOperator(type.element(), commutes)});
  }
  if (type.is(TypeKind::Tuple)) {
    const Type& first = type.children()[0];
    const bool isCounted = first.is(TypeKind::Scalar) && isInteger(first.scalar());
    if (isFree && isCounted) {
      return first == type.children()[1] ? "(fun (a, b) (c, d) => (a * c, b * c + d))"
                                         : "(fun (a, b) (c, d) => if c > a then (c, d) else (a, b))";
    }
    return fill("(fun (a, b) (c, d) => ($(a, c), $(b, d)))",
                {associativeOperator(first, commutes), associativeOperator(type.children()[1], commutes)});
  }
  if (isFree) return "(fun p q => if bool(q) then q else p)";
  if (type == Bool) return random.pick({"(fun p q => p && q)", "(fun p q => p || q)", "(fun p q => p != q)"});
  if (type == F16) return random.pick({"min", "max"});
  if (isFloat(type.scalar())) return random.pick({"add", "add", "add", "min", "max"});
  return random.pick({"add", "add", "add", "add", "min", "max", "mul", "bxor", "bor", "(fun p q => p + q + 1)"});
}

ScalarType Generator::someScalar() { return random.oneIn(3) ? random.pick(scalarTypes) : random.pick({I32, F32}); }

ScalarType Generator::someInteger() { return random.pick({I8, I32, I32, I64, U8, U16, U32, U64}); }

std::int64_t Generator::countOf(const Type& type) const {
  std::int64_t count = 0;
  for (const Leaf& leaf : leavesOf(type)) {
    count += valueOf(product(mapped(leaf.shape, [](const Size& length) { return max(length, 1); })));
  }
  return count;
}

Size Generator::someLength(const Type& beside, const Scope& scope) {
  for (int attempt = 0; attempt < 4; ++attempt) {
    const bool isConstant = sizes_.empty() || random.oneIn(taste_.constantLengthOdds);
    const Size length = isConstant ? Size(random.pick({1, 2, 3, 3, 4, 5, 8, 17}))
                                   : Size(random.pick(sizes_).first) + (random.oneIn(6) ? 1 : 0);
    if (valueOf(length) * countOf(beside) <= scope.budget) return length;
  }
  return random.between(1, 2);
}

Type Generator::someType(const Type& beside, const Scope& scope) {
  Scope rest = scope;
  rest.budget /= countOf(beside);
  // What is at hand then flows into the result more often.
  if (!scope.variables.empty() && random.oneIn(3)) {
    const Type known = (random.oneIn(2) ? scope.variables.back() : random.pick(scope.variables)).type;
    Type part = known.is(TypeKind::Array) && !random.oneIn(4) ? known.element() : known;
    if (countOf(part) <= rest.budget) return part;
  }
  Type type = someScalar();
  for (int level = 0; level < 2 && random.oneIn(2); ++level) {
    type = random.oneIn(3) ? Type::tuple({someScalar(), type}) : Type::array(someLength(type, rest), type);
  }
  return type;
}

}  // namespace rise::checking
