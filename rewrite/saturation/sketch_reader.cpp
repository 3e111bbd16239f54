// A small evaluator: definitions, sketches with parameters, `fun`, `|>` and `>>` are applied away, as they are in the
// programs that the sketch is to fit. An argument that is left out is a hole.
#include "rewrite/saturation/sketch_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/support.hpp"
#include "rewrite/saturation/sketch_forms.hpp"
#include "rewrite/strategy_check.hpp"
#include "types/builtins.hpp"
#include "types/signature.hpp"

namespace rise::saturation {
namespace {

using ast::DeclarationKind;
using ast::Kind;

constexpr int depthLimit = 1000;
constexpr int expansionLimit = 20'000;

/// A sketch, which may also be a size, a space or a tuple; or else a function.
struct Value {
  SketchPointer sketch;
  std::optional<Size> size;
  /// Arithmetic with a hole in it, which where a size is wanted stands for any.
  bool isOpenSize = false;
  std::optional<AddressSpace> space;
  std::vector<Value> components;
  std::function<Value(const Value&)> function;
  /// What a function is given where it stands for the one that a primitive takes.
  SketchPointer parameter;

  bool isHole() const { return sketch && sketch->kind == Sketch::Kind::Hole; }
  bool canBeSize() const { return size || isOpenSize || isHole(); }
};

using Values = std::vector<Value>;

SketchPointer sketchOf(const Value& value) {
  return value.function ? sketchOf(value.function({value.parameter})) : value.sketch;
}

Value sizeValue(const Size& size) { return {form::size(size), size}; }

form::SizeSketch sizeOf(const Value& value, const Span& span) {
  if (!value.canBeSize()) userError(span, "a size or `_` is needed here");
  return value.size;
}

/// Calls `body` once it has this many arguments.
Value taking(std::size_t count, const SketchPointer& parameter, const std::function<Value(const Values&)>& body,
             const Values& given = {}) {
  if (given.size() == count) return body(given);
  const auto takeNext = [=](const Value& argument) {
    Values all = given;
    all.push_back(argument);
    return taking(count, parameter, body, all);
  };
  return {.function = takeNext, .parameter = parameter};
}

Value applied(const Value& function, const Value& argument, const Span& span) {
  if (function.function) return function.function(argument);
  // A hole for a function is a hole for whatever it makes of its argument.
  if (function.isHole()) return argument.isHole() ? argument : Value{form::contains(sketchOf(argument))};
  userError(span, "this part of the sketch takes no further argument");
}

Value componentOf(const Value& tuple, std::size_t position) {
  if (position < tuple.components.size()) return tuple.components[position];
  return {form::component(static_cast<int>(position), sketchOf(tuple))};
}

/// These two wait for the arguments that their parts still take.
Value letValue(const SketchPointer& bound, const Value& body) {
  if (!body.function) return {form::node(TermKind::Let, {bound, body.sketch})};
  return {.function = [=](const Value& x) { return letValue(bound, body.function(x)); }, .parameter = body.parameter};
}

Value eitherValue(const Value& first, const Value& second) {
  if (!first.function || !second.function) return {form::either(sketchOf(first), sketchOf(second))};
  return {.function = [=](const Value& x) { return eitherValue(first.function(x), second.function(x)); },
          .parameter = first.parameter};
}

Value primitiveValue(Primitive primitive, const Span& span) {
  const Signature& signature = signatureOf(primitive);
  const std::size_t firstSize = signature.takesSpace ? 1 : 0;
  const std::size_t firstArgument = firstSize + signature.sizes.size();
  return taking(firstArgument + signature.parameters.size(), form::hole(), [=](const Values& all) {
    if (firstSize == 1 && !all[0].space && !all[0].isHole()) userError(span, "an address space or `_` is needed here");
    const auto sizes = mapped(std::span(all).first(firstArgument).subspan(firstSize),
                              [&](const Value& size) { return sizeOf(size, span); });
    Value result{form::call(primitive, all[0].space, sizes, mapped(std::span(all).subspan(firstArgument), sketchOf))};
    if (all.size() != 2 || !all[0].canBeSize() || !all[1].canBeSize()) return result;
    result.isOpenSize = !all[0].size || !all[1].size;
    if (!result.isOpenSize) result.size = sizeArithmetic(primitive, *all[0].size, *all[1].size);
    if (result.size) result.sketch = form::either(result.sketch, form::size(*result.size));
    return result;
  });
}

std::optional<Value> builtinValue(const std::string& name, const Span& span) {
  const auto unary = [](const std::function<Value(const Value&)>& body) {
    return Value{.function = body, .parameter = form::hole()};
  };
  if (name == "contains") return unary([](const Value& part) { return Value{form::contains(sketchOf(part))}; });
  if (name == "fst" || name == "snd") {
    return unary([position = name == "fst" ? 0 : 1](const Value& tuple) { return componentOf(tuple, position); });
  }
  if (name == "nat") return unary([](const Value& size) { return size; });
  if (name == "require") return taking(2, form::hole(), [](const Values& all) { return all[1]; });
  if (name == "inf" || name == "nan") return Value{form::number({name, {}})};
  if (name == "pi" || name == "lowest" || name == "highest") return Value{form::node(TermKind::Literal)};
  if (const auto primitive = primitiveSpelled(name)) return primitiveValue(*primitive, span);
  if (const auto type = scalarTypeNamed(name)) {
    return unary([to = *type](const Value& operand) { return Value{form::cast(to, sketchOf(operand))}; });
  }
  for (const auto space : {AddressSpace::Global, AddressSpace::Local, AddressSpace::Private}) {
    if (name == nameOf(space)) return Value{.sketch = form::hole(), .space = space};
  }
  return std::nullopt;
}

/// Whether the expression has a name that the pattern binds.
bool mentions(const ast::Node& expression, const ast::Node& pattern) {
  const ast::Node& bare = pattern.bare();
  if (bare.kind != Kind::Name) {
    return std::ranges::any_of(bare.children, [&](const ast::Node& part) { return mentions(expression, part); });
  }
  return (bare.text != "_" && expression.isName(bare.text)) ||
         std::ranges::any_of(expression.children, [&](const ast::Node& part) { return mentions(part, bare); });
}

class Reader {
 public:
  struct Scope {
    Module module;
    /// Whether the source is a definition's, which is an ordinary expression, or a sketch's.
    DeclarationKind kind;
    std::map<std::string, Value> values;
  };

  Reader(const std::map<std::string, Size>& sizes, const Term& term) {
    for (const auto& [name, size] : sizes) program_[name] = sizeValue(size);
    for (const Symbol& variable : term.freeVariables())
      program_[variable.name()] = {form::outerVariable(variable.name())};
    for (const ForeignPointer& function : foreignFunctionsOf(term)) {
      const auto call = [function](const Values& all) {
        return Value{form::foreignCall(function, mapped(all, sketchOf))};
      };
      program_[function->symbol.name()] = taking(function->parameters.size(), form::hole(), call);
    }
  }

  Value read(const ast::Node& node, const Scope& scope) {
    if (++depth_ > depthLimit || ++expanded_ > expansionLimit) {
      userError(node.span, fmt::format("the sketch has over {} parts or {} levels", expansionLimit, depthLimit),
                {"a sketch cannot use itself"});
    }
    Value value = readNode(node, scope);
    --depth_;
    return value;
  }

 private:
  Value readNode(const ast::Node& node, const Scope& scope) {
    const auto& parts = node.children;
    const auto readPart = [&](const ast::Node& part) { return read(part, scope); };
    const auto sketches = [&] { return mapped(mapped(parts, readPart), sketchOf); };
    const auto call = [&](Value function, std::span<const ast::Node> arguments) {
      for (const ast::Node& argument : arguments) function = applied(function, readPart(argument), argument.span);
      return function;
    };
    if (const auto numeral = Numeral::of(node)) {
      const auto whole = numeral->isInteger() ? numeral->as(ScalarType::I64) : std::nullopt;
      return {form::number(*numeral), whole ? std::optional<Size>(whole->integer()) : std::nullopt};
    }
    switch (node.kind) {
      case Kind::Name: return readName(node, scope);
      case Kind::Bool: return {form::truth(node.text == "true")};
      case Kind::Unary:
        return call(primitiveValue(node.text == "-" ? Primitive::Neg : Primitive::Not, node.span), parts);
      case Kind::Binary: return readBinary(node, readPart(parts[0]), readPart(parts[1]), scope);
      case Kind::Call: return call(readPart(parts[0]), argumentsOf(node));
      case Kind::Index: return call(primitiveValue(Primitive::Index, node.span), parts);
      case Kind::Tuple: {
        const Values components = mapped(parts, readPart);
        return {.sketch = form::node(TermKind::Tuple, mapped(components, sketchOf)), .components = components};
      }
      case Kind::Array: return {form::node(TermKind::Array, sketches())};
      case Kind::If: return {form::node(TermKind::If, sketches())};
      case Kind::Lambda:
        return function(std::span(parts).first(parts.size() - 1), parts.back(), form::variable(), scope);
      case Kind::Let: return readLet(node, scope);
      case Kind::Annotated: {
        if (scope.kind == DeclarationKind::Definition) return readPart(parts[0]);
        const auto readSize = [&](const ast::Node& size) { return sizeOf(readPart(size), size.span); };
        return {form::typed(sketchOf(readPart(parts[0])), parts[1], readSize)};
      }
      default: expected("a sketch", node);
    }
  }

  static Value readBinary(const ast::Node& node, const Value& left, const Value& right, const Scope& scope) {
    if (node.text == "|>") return applied(right, left, node.children[1].span);
    if (node.text == ">>") {
      const auto both = [=, span = node.span](const Value& x) { return applied(right, applied(left, x, span), span); };
      return {.function = both, .parameter = form::hole()};
    }
    if (node.text == "&&") return {form::node(TermKind::If, {sketchOf(left), sketchOf(right), form::truth(false)})};
    if (node.text == "||" && scope.kind == DeclarationKind::Sketch) return eitherValue(left, right);
    if (node.text == "||") return {form::node(TermKind::If, {sketchOf(left), form::truth(true), sketchOf(right)})};
    const auto primitive = primitiveSpelled(node.text);
    if (!primitive) expected("a sketch", node);
    return primitiveValue(*primitive, node.span).function(left).function(right);
  }

  /// The program may have the `let`, or its value in the place of its one use.
  Value readLet(const ast::Node& node, const Scope& scope) {
    const Value value = read(node.children[1], scope);
    const Value body = function(std::span(node.children).first(1), node.children[2], {}, scope);
    if (value.function || value.size) return body.function(value);
    const Value kept = letValue(value.sketch, body.function({form::variable()}));
    return mentions(node.children[2], node.children[0]) ? eitherValue(kept, body.function(value)) : kept;
  }

  Value function(std::span<const ast::Node> patterns, const ast::Node& body, const SketchPointer& parameter,
                 const Scope& scope) {
    return taking(patterns.size(), parameter, [this, patterns, &body, scope](const Values& arguments) {
      Scope inner = scope;
      for (std::size_t position = 0; position < patterns.size(); ++position) {
        bind(patterns[position], arguments[position], inner);
      }
      return read(body, inner);
    });
  }

  static void bind(const ast::Node& pattern, const Value& value, Scope& scope) {
    const ast::Node& bare = pattern.bare();
    if (bare.kind == Kind::Name) scope.values[bare.text] = value;
    for (std::size_t position = 0; position < bare.children.size(); ++position) {
      bind(bare.children[position], value.isHole() ? value : componentOf(value, position), scope);
    }
  }

  Value readName(const ast::Node& node, const Scope& scope) {
    const std::string& name = node.text;
    if (name == "_") return {form::hole()};
    if (const auto bound = scope.values.find(name); bound != scope.values.end()) return bound->second;
    const bool isSketch = scope.kind == DeclarationKind::Sketch;
    auto source = isSketch ? scope.module.sourceOf(DeclarationKind::Sketch, name) : std::nullopt;
    if (isSketch && !source) {
      if (const auto own = program_.find(name); own != program_.end()) return own->second;
      source = ruleLibrary().sourceOf(DeclarationKind::Sketch, name);
    }
    if (!source) source = scope.module.sourceOf(DeclarationKind::Definition, name);
    if (source) {
      const auto& [declaration, home] = *source;
      return function(declaration->parameters, declaration->body, form::hole(), {home, declaration->kind, {}});
    }
    if (auto builtin = builtinValue(name, node.span)) return std::move(*builtin);
    // A definition has been checked, so this is a size that one of its types binds, or a foreign function.
    if (!isSketch) return {form::hole()};
    const auto closest = closestName(name, builtinNames());
    userError(node.span, fmt::format("`{}` is no sketch, function, input or size", name),
              {closest && !name.starts_with('?') ? fmt::format("did you mean `{}`?", *closest)
                                                 : "a hole for any term, size or type is written `_`"});
  }

  std::map<std::string, Value> program_;
  int depth_ = 0;
  int expanded_ = 0;
};

}  // namespace

bool namesSketch(const std::string& name, const Module& module) {
  return name == "contains" || module.sourceOf(DeclarationKind::Sketch, name) ||
         ruleLibrary().sourceOf(DeclarationKind::Sketch, name);
}

SketchPointer readSketch(const ast::Node& source, const Module& module, const std::map<std::string, Size>& sizes,
                         const Term& term) {
  Reader reader(sizes, term);
  return sketchOf(reader.read(source, {module, DeclarationKind::Sketch, {}}));
}

}  // namespace rise::saturation
