// The part of inference that brings names into scope: patterns, and the size and type variables of annotations.
#include <fmt/core.h>

#include <ranges>

#include "core/support.hpp"
#include "types/builtins.hpp"
#include "types/inference.hpp"
#include "types/signature.hpp"

namespace rise {
namespace {

using ast::Kind;
using checked::Annotation;
using checked::Expression;
using checked::Pattern;
using checked::Unknown;

/// Type variables are no values, so they live under names that no expression can spell.
std::string typeVariableKey(const std::string& name) { return "type " + name; }

/// `int`, `float32` and `f8` are mistakes, where `t` and `element` are type variables.
bool looksLikeScalarType(std::string_view name) {
  const auto stem = name.substr(0, name.find_first_of("0123456789"));
  if (stem == "i" || stem == "u" || stem == "f" || stem == "bf")
    return name.size() > stem.size() + 1 || name.ends_with('8');
  return stem == "int" || stem == "uint" || stem == "float" || stem == "double";
}

}  // namespace

int Inference::declare(const std::string& name, Scheme scheme) {
  const int slot = slotCounts_.back()++;
  if (name == "_") return slot;
  bindings_[name].push_back({static_cast<int>(slotCounts_.size()), slot, std::move(scheme)});
  declared_.push_back(name);
  return slot;
}

void Inference::leaveScope(std::size_t count) {
  for (; declared_.size() > count; declared_.pop_back()) {
    const auto entry = bindings_.find(declared_.back());
    entry->second.pop_back();
    if (entry->second.empty()) bindings_.erase(entry);
  }
}

Expression Inference::reference(const Binding& binding, const Span& span) {
  checked::Local local{static_cast<int>(slotCounts_.size()) - binding.depth, binding.slot, {}};
  auto shape = unifier_.instantiate(binding.scheme, span, local.instance);
  return {std::move(local), span, shape};
}

// Annotations see the `nat`s beside them but no other parameter, so `w: 3.f32` does not disturb `image: h.w.f32`.
checked::Binders Inference::declarePatterns(std::span<const ast::Node> patterns) {
  checked::Binders binders{.patterns = std::vector<Pattern>(patterns.size())};
  for (std::size_t at = 0; at < patterns.size(); ++at) declareNats(patterns[at], binders.patterns[at]);
  for (std::size_t at = 0; at < patterns.size(); ++at) {
    readAnnotations(patterns[at], binders.patterns[at], binders.unknowns);
  }
  std::set<std::string> taken;
  for (Pattern& pattern : binders.patterns) declareNames(pattern, taken);
  return binders;
}

void Inference::declareNats(const ast::Node& node, Pattern& pattern) {
  const ast::Node& bare = node.bare();
  if (bare.kind == Kind::Annotated) userError(node.span, "this has two annotations");
  pattern = {.name = bare.text, .span = bare.span, .shape = unifier_.unknown()};
  if (bare.kind == Kind::Tuple) {
    for (const ast::Node& part : bare.children) {
      declareNats(part, pattern.components.emplace_back());
      const std::string& name = pattern.components.back().name;
      pattern.name += (pattern.name.empty() ? "" : "_") + (name == "_" ? "x" : name);
    }
    pattern.shape = makeShape(ShapeKind::Tuple, mapped(pattern.components, [](auto& part) { return part.shape; }));
  } else if (node.annotation() != nullptr && node.annotation()->isName("nat")) {
    pattern.isNat = true;
    pattern.shape = unifier_.scalar(ScalarType::I64);
    pattern.slot = declare(pattern.name, {pattern.shape});
  }
}

void Inference::readAnnotations(const ast::Node& node, Pattern& pattern, std::vector<Unknown>& unknowns) {
  for (std::size_t at = 0; at < pattern.components.size(); ++at) {
    readAnnotations(node.bare().children[at], pattern.components[at], unknowns);
  }
  if (node.annotation() == nullptr || pattern.isNat) return;
  pattern.annotation = readType(*node.annotation(), unknowns);
  if (!unifier_.unify(pattern.shape, pattern.annotation->shape)) {
    userError(pattern.span, fmt::format("this pattern takes {}, but its annotation is {}", describe(pattern.shape),
                                        describe(pattern.annotation->shape)));
  }
}

void Inference::declareNames(Pattern& pattern, std::set<std::string>& taken) {
  for (Pattern& component : pattern.components) declareNames(component, taken);
  if (!pattern.components.empty()) {
    pattern.slot = declare("_", {});
    return;
  }
  if (pattern.name != "_" && !taken.insert(pattern.name).second) {
    userError(pattern.span, fmt::format("'{}' is bound twice here", pattern.name));
  }
  if (!pattern.isNat) pattern.slot = declare(pattern.name, {pattern.shape});
}

Annotation Inference::readType(const ast::Node& node, std::vector<Unknown>& unknowns) {
  if (node.kind == Kind::Name) return readTypeName(node, unknowns);
  const auto& parts = node.children;
  Annotation type{.span = node.span};
  const auto readParts = [&](TypeKind kind, ShapeKind shapeKind, std::span<const ast::Node> children) {
    type.kind = kind;
    type.children = mapped(children, [&](const ast::Node& child) { return readType(child, unknowns); });
    type.shape = makeShape(shapeKind, mapped(type.children, [](auto& child) { return child.shape; }));
  };
  if (node.kind == Kind::Tuple) {
    readParts(TypeKind::Tuple, ShapeKind::Tuple, parts);
  } else if (node.isBinary("->")) {
    readParts(TypeKind::Function, ShapeKind::Function, parts);
  } else if (node.isBinary(".")) {
    type.length.push_back(readSize(parts[0], unknowns));
    readParts(TypeKind::Array, ShapeKind::Array, {&parts[1], 1});
  } else if (node.kind == Kind::Index && parts[0].isName("vec") && parts.size() == 3) {
    type.length.push_back(readSize(parts[2], unknowns));
    readParts(TypeKind::Vector, ShapeKind::Lanes, {&parts[1], 1});
    const ShapePointer lane = unifier_.lanes(scalarForm, optionsOf(Operands::Any));
    if (!unifier_.unify(lane, type.children[0].shape)) userError(parts[1].span, "a vector's lanes must be scalars");
    type.shape->children = {unifier_.choice(vectorForm), lane->children[1]};
  } else {
    userError(node.span, "expected a type", {"types look like f32, n.f32, (h+4).(w+4).u8, (f32, i32) or vec[f32, 4]"});
  }
  return type;
}

Annotation Inference::readTypeName(const ast::Node& node, std::vector<Unknown>& unknowns) {
  if (const auto scalar = scalarTypeNamed(node.text)) return {TypeKind::Scalar, node.span, unifier_.scalar(*scalar)};
  if (node.text == "nat") userError(node.span, "only a name can be a 'nat'", {"as a value, a size is an i64"});
  if (looksLikeScalarType(node.text)) {
    userError(node.span, fmt::format("unknown type '{}'", node.text),
              {"the scalar types are bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, f32 and f64"});
  }
  const std::string key = typeVariableKey(node.text);
  if (!bindings_.contains(key) || node.text == "_") {
    const ShapePointer shape = unifier_.unknown();
    unknowns.push_back({node.text, declare(key, {shape}), shape});
  }
  const Expression variable = reference(bindings_.at(key).back(), node.span);
  return {TypeKind::Variable, node.span, variable.shape, {}, {}, std::get<checked::Local>(variable.form)};
}

Expression Inference::readSize(const ast::Node& node, std::vector<Unknown>& unknowns) {
  const ShapePointer shape = unifier_.scalar(ScalarType::I64);
  if (node.kind == Kind::Name) return readSizeName(node, unknowns);
  if (node.kind == Kind::Number) return {Numeral::of(node).value(), node.span, shape};

  const bool isCall = node.kind == Kind::Call;
  const auto operands = std::span(node.children).subspan(isCall ? 1 : 0);
  const auto primitive = primitiveSpelled(isCall ? node.children[0].text : node.text);
  if (!primitive || operands.size() != 2 || !sizeArithmetic(*primitive, 1, 1)) {
    userError(node.span, "expected a size", {"a size is made of numbers and names with + - * / %, min and max"});
  }
  Expression call{checked::Compound::Call, node.span, shape, {builtinExpression(*primitive, node.span, unifier_)}};
  for (const ast::Node& operand : operands) call.children.push_back(readSize(operand, unknowns));
  return call;
}

Expression Inference::readSizeName(const ast::Node& node, std::vector<Unknown>& unknowns) {
  const ShapePointer shape = unifier_.scalar(ScalarType::I64);
  if (scalarTypeNamed(node.text)) {
    userError(node.span, fmt::format("expected a size, but '{}' is a type", node.text),
              {"the sizes come first, as in n.f32"});
  }
  std::optional<Expression> known;
  const auto global = surroundings_.visible.find(node.text);
  if (const auto local = bindings_.find(node.text); local != bindings_.end()) {
    for (const Binding& binding : local->second) {
      if (mayBe(binding.scheme.shape, ScalarType::I64)) known = reference(binding, node.span);
    }
  } else if (global != surroundings_.visible.end() && mayBe(global->second->scheme.shape, ScalarType::I64)) {
    known = lookUp(node.text, node.span);
  }
  if (known) {
    expect(*known, shape, "a size");
    return std::move(*known);
  }
  unknowns.push_back({node.text, declare(node.text, {shape}), nullptr});
  return {checked::Local{0, unknowns.back().slot, {}}, node.span, shape};
}

}  // namespace rise
