// The part of inference that reads a rule as a function of its pattern variables.
#include <fmt/core.h>

#include <algorithm>

#include "core/support.hpp"
#include "types/inference.hpp"

namespace rise {
namespace {

using ast::Kind;

/// Adds each pattern variable once, with the first annotation that it has.
void collectVariables(const ast::Node& node, std::vector<ast::Node>& variables) {
  const ast::Node& bare = node.bare();
  if (bare.kind != Kind::Name || !bare.text.starts_with('?')) {
    for (const ast::Node& child : bare.children) collectVariables(child, variables);
    return;
  }
  const auto known = std::ranges::find(variables, bare.text, [](const ast::Node& each) { return each.bare().text; });
  if (known == variables.end()) {
    variables.push_back(node);
  } else if (known->annotation() == nullptr) {
    *known = node;
  }
}

}  // namespace

CheckedRule Inference::rule() {
  std::vector<ast::Node> variables = declaration_.parameters;
  for (const ast::Node& parameter : variables) {
    if (parameter.annotation() == nullptr || !parameter.annotation()->isName("nat")) {
      userError(parameter.span, "a rule's parameter must be a 'nat'");
    }
  }
  collectVariables(declaration_.body, variables);

  unifier_.enterLet();
  slotCounts_.push_back(0);
  CheckedRule rule{.function = {declarePatterns(variables)}, .natCount = declaration_.parameters.size()};
  Expression& left = rule.function.body = infer(declaration_.body);
  rule.right = infer(declaration_.right, left.shape);
  if (!unifier_.unify(left.shape, rule.right.shape)) {
    userError(declaration_.span, fmt::format("the sides of rule '{}' differ in type", declaration_.name),
              {"the left side is " + describe(left.shape), "the right side is " + describe(rule.right.shape)});
  }
  if (declaration_.condition) inferCondition(*declaration_.condition, rule);
  unifier_.settle();

  auto& patterns = rule.function.parameters.patterns;
  while (resolved(left.shape)->kind == ShapeKind::Function) {
    const ShapePointer arrow = resolved(left.shape);
    patterns.push_back({"input", left.span, arrow->children[0], declare("_", {})});
    for (Expression* side : {&left, &rule.right}) {
      Expression call{checked::Compound::Call, side->span, arrow->children[1]};
      call.children.push_back(std::move(*side));
      call.children.push_back({checked::Local{0, patterns.back().slot, {}}, call.span, arrow->children[0]});
      *side = std::move(call);
    }
  }
  rule.function.slots = slotCounts_.back();
  auto shapes = mapped(patterns, [](const checked::Pattern& pattern) { return pattern.shape; });
  shapes.push_back(left.shape);
  rule.scheme = unifier_.leaveLet(makeShape(ShapeKind::Tuple, shapes));
  return rule;
}

void Inference::inferCondition(const ast::Node& node, CheckedRule& rule) {
  if (node.isBinary("&&")) {
    for (const ast::Node& part : node.children) inferCondition(part, rule);
    return;
  }
  const bool negated = node.kind == Kind::Unary && node.text == "!";
  const ast::Node& test = negated ? node.children[0] : node;
  const ast::Node& head = test.kind == Kind::Call ? test.children[0] : test;
  if (head.kind != Kind::Name || head.text.starts_with('?') || lookUp(head.text, head.span)) {
    rule.comparisons.push_back(inferAs(node, unifier_.scalar(ScalarType::Bool), "a rule's 'if'"));
    return;
  }
  const auto arguments = std::span(test.children).subspan(test.children.empty() ? 0 : 1);
  rule.predicates.push_back(
      {head.text, head.span, !negated, mapped(arguments, [&](const ast::Node& argument) { return infer(argument); })});
}

}  // namespace rise
