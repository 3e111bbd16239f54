#include "types/shape.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "core/support.hpp"

namespace rise {
namespace {

/// Pairing a value with itself doubles its type, so a few lines could outgrow any memory.
constexpr int typeSizeLimit = 10000;

Options optionsWhere(bool (*test)(ScalarType)) {
  Options options = 0;
  for (const ScalarType type : scalarTypes) options |= test(type) ? only(type) : 0;
  return options;
}

Options optionsAt(const Shape& lanes, std::size_t child) { return resolved(lanes.children[child])->options; }

ScalarType defaultOf(const Shape& choice) {
  const auto preferred =
      choice.prefersWide ? std::array{ScalarType::I64, ScalarType::F64} : std::array{ScalarType::I32, ScalarType::F32};
  for (const ScalarType type : preferred) {
    if ((choice.options & only(type)) != 0) return type;
  }
  return static_cast<ScalarType>(std::countr_zero(choice.options));
}

enum class Count { One, Many };

std::string describe(const ShapePointer& pointer, Count count) {
  const Shape& shape = *resolved(pointer);
  const auto noun = [&](std::string_view article, std::string_view word) {
    return count == Count::One ? fmt::format("{} {}", article, word) : fmt::format("{}s", word);
  };
  switch (shape.kind) {
    case ShapeKind::Unknown: return noun("a", "value");
    case ShapeKind::Space: return "an address space ('global', 'local' or 'private')";
    case ShapeKind::Choice:
      if (!shape.isOpen()) return std::string(nameOf(defaultOf(shape)));
      if (shape.options == optionsOf(Operands::Float)) return noun("a", "float");
      if (shape.options == optionsOf(Operands::Integer)) return noun("an", "integer");
      return noun("a", shape.options == optionsOf(Operands::Any) ? "scalar" : "number");
    case ShapeKind::Lanes:
      if (optionsAt(shape, 0) != vectorForm) return describe(shape.children[1], count);
      return noun("a", "vector") + " of " + describe(shape.children[1], Count::Many);
    case ShapeKind::Array:
      if (resolved(shape.children[0])->kind == ShapeKind::Unknown) return noun("an", "array");
      return noun("an", "array") + " of " + describe(shape.children[0], Count::Many);
    case ShapeKind::Function: {
      if (resolved(shape.children[0])->kind == ShapeKind::Unknown) return noun("a", "function");
      std::string text = noun("a", "function");
      ShapePointer rest = resolved(pointer);
      for (const char* word = " from "; rest->kind == ShapeKind::Function; word = " and ") {
        text += word + describe(rest->children[0], Count::One);
        rest = ShapePointer(resolved(rest->children[1]));
      }
      return rest->kind == ShapeKind::Unknown ? text : text + " to " + describe(rest, Count::One);
    }
    case ShapeKind::Tuple: break;
  }
  std::string parts;
  for (const ShapePointer& part : shape.children) parts += (parts.empty() ? "" : ", ") + describe(part, Count::One);
  return fmt::format("{} ({})", noun("a", shape.children.size() == 2 ? "pair" : "tuple"), parts);
}

bool narrow(const ShapePointer& left, const ShapePointer& right) {
  const Options common = left->options & right->options;
  // A settled choice may belong to the prelude, which every module shares, so it is never written to.
  if (common == 0 || (!left->isOpen() && !right->isOpen())) return common != 0;
  if (!left->isOpen()) return narrow(right, left);
  if (right->isOpen()) {
    right->options = common;
    right->prefersWide |= left->prefersWide;
    right->level = std::min(left->level, right->level);
  }
  left->link = right;
  return true;
}

}  // namespace

Options optionsOf(Operands operands) {
  switch (operands) {
    case Operands::Float: return optionsWhere(isFloat);
    case Operands::Integer: return optionsWhere(isInteger);
    case Operands::Number: return optionsWhere(isFloat) | optionsWhere(isInteger);
    case Operands::Bool: return only(ScalarType::Bool);
    case Operands::Any: break;
  }
  return optionsOf(Operands::Number) | only(ScalarType::Bool);
}

bool Shape::isOpen() const {
  return kind == ShapeKind::Unknown || (kind == ShapeKind::Choice && !std::has_single_bit(options));
}

const ShapePointer& resolved(const ShapePointer& shape) {
  const ShapePointer* end = &shape;
  while ((*end)->link) end = &(*end)->link;
  if (!shape->link || end == &shape->link) return *end;
  // Shortens the path, so that a long array literal does not walk it once for each element.
  const ShapePointer root = *end;
  for (ShapePointer step = shape; step->link != root;) step = std::exchange(step->link, root);
  return shape->link;
}

ShapePointer makeShape(ShapeKind kind, std::vector<ShapePointer> children) {
  return std::make_shared<Shape>(Shape{.kind = kind, .children = std::move(children)});
}

bool mayBe(const ShapePointer& shape, ScalarType type) {
  const Shape& known = *resolved(shape);
  return known.kind == ShapeKind::Lanes && (optionsAt(known, 1) & only(type)) != 0;
}

std::string describe(const ShapePointer& shape) { return describe(shape, Count::One); }

ShapePointer Unifier::unknown() const { return std::make_shared<Shape>(Shape{.level = level_}); }

ShapePointer Unifier::choice(Options options) const {
  return std::make_shared<Shape>(Shape{.kind = ShapeKind::Choice, .options = options, .level = level_});
}

ShapePointer Unifier::lanes(Options form, Options scalars) const {
  return makeShape(ShapeKind::Lanes, {choice(form), choice(scalars)});
}

ShapePointer Unifier::shapeOf(const Type& type, std::map<Symbol, ShapePointer>& variables) {
  auto parts = mapped(type.children(), [&](const Type& part) { return shapeOf(part, variables); });
  switch (type.kind()) {
    case TypeKind::Scalar: return scalar(type.scalar());
    case TypeKind::Array: return makeShape(ShapeKind::Array, std::move(parts));
    case TypeKind::Tuple: return makeShape(ShapeKind::Tuple, std::move(parts));
    case TypeKind::Function: return makeShape(ShapeKind::Function, std::move(parts));
    case TypeKind::Variable: return variables.try_emplace(type.symbol(), unknown()).first->second;
    case TypeKind::Vector: break;
  }
  const ShapePointer lane = lanes(scalarForm, optionsOf(Operands::Any));
  unify(lane, parts[0]);
  return makeShape(ShapeKind::Lanes, {choice(vectorForm), lane->children[1]});
}

void Unifier::visitOpen(const ShapePointer& shape, const std::function<void(const ShapePointer&)>& visit) const {
  std::vector<ShapePointer> waiting = {shape};
  for (int parts = 0; !waiting.empty();) {
    const ShapePointer next = resolved(waiting.back());
    waiting.pop_back();
    if (next->kind != ShapeKind::Choice && ++parts > typeSizeLimit) {
      throw Diagnostic(Fault::Limit, place_, fmt::format("a type here exceeds the limit of {} parts", typeSizeLimit));
    }
    if (next->isOpen()) visit(next);
    waiting.insert(waiting.end(), next->children.rbegin(), next->children.rend());
  }
}

bool Unifier::bind(const ShapePointer& unknown, const ShapePointer& shape) const {
  bool occurs = false;
  visitOpen(shape, [&](const ShapePointer& part) {
    occurs = occurs || part == unknown;
    part->level = std::min(part->level, unknown->level);
  });
  if (!occurs) unknown->link = shape;
  return !occurs;
}

bool Unifier::unify(const ShapePointer& left, const ShapePointer& right) {
  const ShapePointer first = resolved(left);
  const ShapePointer second = resolved(right);
  if (first == second) return true;
  if (first->kind == ShapeKind::Unknown) return bind(first, second);
  if (second->kind == ShapeKind::Unknown) return bind(second, first);
  if (first->kind != second->kind || first->children.size() != second->children.size()) return false;
  if (first->kind == ShapeKind::Choice) return narrow(first, second);
  return std::ranges::equal(first->children, second->children, [&](auto& a, auto& b) { return unify(a, b); });
}

bool Unifier::apply(const Relation& relation) {
  const ShapePointer known = resolved(resolved(relation.from)->isOpen() ? relation.to : relation.from);
  if (known->isOpen()) return false;
  const bool columns = relation.kind == Relation::Kind::Columns;
  ShapePointer from = lanes(scalarForm, optionsOf(Operands::Any));
  ShapePointer to = makeShape(ShapeKind::Lanes, {choice(vectorForm), from->children[1]});
  if (known->kind == ShapeKind::Tuple) {
    from = makeShape(ShapeKind::Tuple, mapped(known->children, [&](auto&) { return unknown(); }));
    to = makeShape(ShapeKind::Tuple, mapped(from->children, [&](const ShapePointer& part) {
                     if (columns) return makeShape(ShapeKind::Array, {part});
                     relate({relation.kind, part, unknown(), relation.span});
                     return relations_.back().to;
                   }));
  } else if (columns) {
    userError(relation.span,
              "'unzip' takes an array of tuples to a tuple of arrays, but here it meets " + describe(known));
  }
  if (!unify(from, relation.from) || !unify(to, relation.to)) {
    userError(relation.span, fmt::format("'{}' cannot relate {} to {}", columns ? "unzip" : "mapLanes",
                                         describe(relation.from), describe(relation.to)));
  }
  return true;
}

void Unifier::propagate() {
  for (bool progress = !relations_.empty(); std::exchange(progress, false);) {
    for (const Relation& relation : std::exchange(relations_, {})) {
      if (apply(relation)) {
        progress = true;
      } else {
        relate(relation);
      }
    }
  }
}

void Unifier::settle() {
  for (propagate(); !relations_.empty(); propagate()) {
    const Relation& relation = relations_.front();
    unify(relation.from, relation.kind == Relation::Kind::Columns ? makeShape(ShapeKind::Tuple, {unknown(), unknown()})
                                                                  : lanes(scalarForm, optionsOf(Operands::Any)));
  }
}

Scheme Unifier::leaveLet(const ShapePointer& shape) {
  propagate();
  --level_;
  Scheme scheme{.shape = shape};
  std::set<const Shape*> seen;
  const auto quantify = [&](const ShapePointer& part) {
    if (part->level > level_ && seen.insert(part.get()).second) scheme.quantified.push_back(part);
  };
  visitOpen(shape, quantify);
  std::erase_if(relations_, [&](const Relation& relation) {
    if (std::max(resolved(relation.from)->level, resolved(relation.to)->level) <= level_) return false;
    visitOpen(makeShape(ShapeKind::Tuple, {relation.from, relation.to}), quantify);
    scheme.relations.push_back(relation);
    return true;
  });
  return scheme;
}

ShapePointer Unifier::instantiate(const Scheme& scheme, const Span& span, Instance& instance) {
  if (scheme.quantified.empty()) return scheme.shape;
  std::map<const Shape*, ShapePointer> copies;
  for (const ShapePointer& original : scheme.quantified) {
    const auto copy = std::make_shared<Shape>(*original);
    copy->level = level_;
    copies.emplace(original.get(), copy);
    instance.emplace_back(original.get(), copy);
  }
  const std::function<ShapePointer(const ShapePointer&)> copy = [&](const ShapePointer& pointer) {
    const ShapePointer shape = resolved(pointer);
    if (const auto found = copies.find(shape.get()); found != copies.end()) return found->second;
    return shape->children.empty() ? shape : makeShape(shape->kind, mapped(shape->children, copy));
  };
  for (const Relation& relation : scheme.relations)
    relate({relation.kind, copy(relation.from), copy(relation.to), span});
  if (relations_.size() > typeSizeLimit) {
    throw Diagnostic(Fault::Limit, span,
                     fmt::format("the open tuple types here exceed the limit of {}", typeSizeLimit));
  }
  return copy(scheme.shape);
}

Type ground(const ShapePointer& pointer, const Grounding& grounding) {
  const Shape& shape = *resolved(pointer);
  if (const auto found = grounding.find(&shape); found != grounding.end()) return found->second;
  auto parts = mapped(shape.children, [&](const ShapePointer& part) { return ground(part, grounding); });
  switch (shape.kind) {
    case ShapeKind::Array: return Type::array(0, parts[0]);
    case ShapeKind::Tuple: return Type::tuple(std::move(parts));
    case ShapeKind::Function: return Type::function(parts[0], parts[1]);
    case ShapeKind::Lanes: return parts[0].is(TypeKind::Vector) ? Type::vector(0, parts[1]) : parts[1];
    case ShapeKind::Choice:
      // Any type of a form stands for that form.
      if (shape.options == vectorForm) return Type::vector(0, ScalarType::I32);
      return (shape.options & scalarForm) != 0 ? ScalarType::I32 : defaultOf(shape);
    default: return ScalarType::I32;
  }
}

Grounding extended(Grounding base, const Instance& instance, const Grounding& context) {
  for (const auto& [quantified, shape] : instance) base[quantified] = ground(shape, context);
  return base;
}

}  // namespace rise
