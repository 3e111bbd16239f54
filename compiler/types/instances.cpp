#include "types/instances.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/support.hpp"
#include "types/builtins.hpp"
#include "types/expander.hpp"

namespace rise {
namespace {

using expansion::Expander;

bool isInput(const Type& type) {
  return type.is(TypeKind::Scalar) || (type.is(TypeKind::Array) && isInput(type.element()));
}

bool isOutput(const Type& type) {
  if (type.is(TypeKind::Vector) || type.is(TypeKind::Function)) return false;
  return std::ranges::all_of(type.children(), isOutput);
}

void checkEntryHead(const checked::Definition& entry) {
  const checked::Binders& binders = entry.function.parameters;
  for (const checked::Pattern& pattern : binders.patterns) {
    if (pattern.isNat || pattern.annotation) continue;
    userError(pattern.span, fmt::format("each parameter of the entry '{}' needs a name and a type", entry.name),
              {"for example xs: n.f32, scale: f32 or k: nat"});
  }
  for (const checked::Unknown& unknown : binders.unknowns) {
    if (!unknown.shape) continue;
    userError(entry.span, fmt::format("the entry '{}' cannot have the type variable '{}'", entry.name, unknown.name),
              {"name an element type, such as f32"});
  }
}

}  // namespace

std::shared_ptr<const Grounding> openGrounding(const Scheme& scheme, const Span& span) {
  Unifier unifier(span);
  Instance instance;
  unifier.enterLet();
  unifier.instantiate(scheme, span, instance);
  unifier.settle();
  const auto copies = makeShape(ShapeKind::Tuple, mapped(instance, [](const auto& entry) { return entry.second; }));
  Grounding variables;
  for (const ShapePointer& open : unifier.leaveLet(copies).quantified) {
    if (open->options != anyForm) variables.emplace(open.get(), Type::variable(Symbol::fresh("t")));
  }
  return std::make_shared<Grounding>(extended({}, instance, variables));
}

std::shared_ptr<const Grounding> groundingFor(const Scheme& scheme, std::span<const Type> types, const Span& span) {
  Unifier unifier(span);
  Instance instance;
  const ShapePointer shape = unifier.instantiate(scheme, span, instance);
  std::map<Symbol, ShapePointer> variables;
  const auto shapes = mapped(types, [&](const Type& type) { return unifier.shapeOf(type, variables); });
  const bool isTuple = resolved(shape)->kind == ShapeKind::Tuple && !shapes.empty();
  if (!unifier.unify(shape, isTuple ? makeShape(ShapeKind::Tuple, shapes) : curried(shapes, unifier.unknown()))) {
    return nullptr;
  }
  unifier.settle();
  // What shows in a result has the plain defaults, even if it also serves as an index.
  for (const auto& entry : instance) entry.second->prefersWide = false;
  return std::make_shared<Grounding>(extended({}, instance, {}));
}

Program entryOf(const checked::Definition& definition) {
  checkEntryHead(definition);
  const checked::Function& function = definition.function;
  Expander expander(expansion::Purpose::Program);
  auto& frame = expander.enter(function, {nullptr, groundingFor(definition.scheme, {}, definition.span), {}});
  expander.bindVariables(function.parameters, frame);

  Program program{.name = definition.name};
  for (const checked::Pattern& pattern : function.parameters.patterns) {
    const Term& variable = *frame.slots[pattern.slot].as<Term>();
    if (pattern.isNat) {
      program.sizes.push_back(variable.size().variable().value());
      program.parameters.push_back({program.sizes.back(), {}, variable.size(), pattern.span});
    } else if (isInput(variable.type())) {
      program.parameters.push_back({variable.symbol(), variable.type(), {}, pattern.span});
    } else {
      userError(pattern.span, "the entry takes only scalars and arrays of them, not " + toString(variable.type()),
                {"pass each component as a parameter of its own"});
    }
  }
  for (const checked::Unknown& unknown : function.parameters.unknowns) {
    program.sizes.push_back(frame.slots[unknown.slot].as<Term>()->size().variable().value());
  }

  const Term body = expander.whole(expander.evaluate(function.body, frame), {}, function.body.span);
  if (!isOutput(body.type())) {
    userError(function.body.span, "the entry gives only scalars, arrays and tuples, not " + toString(body.type()),
              {"'asScalar' turns an array of vectors into one of scalars"});
  }
  // Before unused arguments are dropped, so that what is accepted does not depend on that.
  program.requirements = expander.requirementsWith(body);
  program.body = expander.tidied(body);
  return program;
}

Expansion expandCall(const checked::Definition& definition, const std::vector<Term>& arguments, const Span& span) {
  const auto grounding = groundingFor(definition.scheme, mapped(arguments, std::mem_fn(&Term::type)), span);
  if (!grounding) compilerFault(fmt::format("the arguments of '{}' have the wrong types", definition.name));
  Expander expander(expansion::Purpose::Program);
  const auto function = expander.valueOf(definition.function, {nullptr, grounding, span}, span);
  const auto values = mapped(arguments, [&](const Term& argument) { return expander.given(argument); });
  const Term result = expander.whole(expander.apply(function, values, span), {}, span);
  return {expander.tidied(result), expander.stated().all()};
}

}  // namespace rise
