#include "rewrite/strategy_check.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "rewrite/saturation/sketch_reader.hpp"

namespace rise {
namespace {

class Checker {
 public:
  explicit Checker(const SizeNames& sizes) : sizes_(sizes) {}

  /// The names in scope, and the parameters of the declaration that is being checked.
  struct Scope {
    const Catalogue& catalogue;
    std::span<const ast::Node> parameters;

    bool isParameter(const ast::Node& node) const {
      return std::ranges::any_of(parameters, [&](const ast::Node& each) { return node.isName(each.bare().text); });
    }
  };

  void check(const ast::Node& node, ParameterKind kind, const Scope& scope) {
    if (scope.isParameter(node)) return;
    if (kind == ParameterKind::Alternatives) kind = ParameterKind::Strategy;
    // A sketch is checked when it is read, since it may use the names of the program.
    const bool isSketch = saturation::namesSketch(calleeOf(node).text, scope.catalogue.module());
    if (kind == ParameterKind::Sketch || (kind == ParameterKind::Any && isSketch)) {
      if (sizes_ && result.sizes.empty()) result.sizes = sizes_();
      return;
    }
    const bool wantsNumber = kind == ParameterKind::Number || kind == ParameterKind::Size;
    const bool mayBeSize = wantsNumber || (kind == ParameterKind::Any && !scope.catalogue.contains(node.text));
    if (mayBeSize && namesSize(node)) return;
    if (node.kind == ast::Kind::String && (kind == ParameterKind::Any || kind == ParameterKind::Name)) {
      result.names.insert(node.text);
    } else if (kind == ParameterKind::Name) {
      expected("a name in double quotes", node);
    } else if (node.kind == ast::Kind::Number ||
               (isArithmetic(node) && (wantsNumber || !scope.catalogue.contains(calleeOf(node).text)))) {
      if (kind == ParameterKind::Strategy) expected("a strategy", node);
      for (const ast::Node& operand : node.kind == ast::Kind::Call ? argumentsOf(node) : std::span(node.children)) {
        check(operand, ParameterKind::Size, scope);
      }
    } else if (wantsNumber) {
      expected("a number or a size of the program", node);
    } else if (node.isBinary(";") || node.isBinary("<+")) {
      for (const ast::Node& side : node.children) check(side, ParameterKind::Strategy, scope);
    } else if (node.isBinary("@")) {
      check(node.children[0], ParameterKind::Strategy, scope);
      checkPlace(node.children[1], scope);
    } else {
      checkCall(node, scope);
    }
  }

  CheckedStrategy result;

 private:
  bool namesSize(const ast::Node& node) {
    if (node.kind != ast::Kind::Name || !sizes_) return false;
    if (result.sizes.empty()) result.sizes = sizes_();
    return result.sizes.contains(node.text);
  }

  void checkPlace(const ast::Node& node, const Scope& scope) {
    const ast::Node& name = calleeOf(node);
    const auto arguments = argumentsOf(node);
    if (node.isName("everywhere")) return;
    if ((name.isName("outermost") || name.isName("innermost")) && arguments.size() == 1) {
      check(arguments[0], ParameterKind::Strategy, scope);
    } else if (name.isName("match") && arguments.size() == 1) {
      check(arguments[0], ParameterKind::Number, scope);
    } else if (name.isName("named") && arguments.size() == 1) {
      if (arguments[0].kind != ast::Kind::String && !scope.isParameter(arguments[0])) {
        expected("a name in double quotes", arguments[0]);
      }
      check(arguments[0], ParameterKind::Any, scope);
    } else {
      expected("`outermost(p)`, `innermost(p)`, `everywhere`, `match(i)` or `named(\"x\")`", node);
    }
  }

  void checkCall(const ast::Node& node, const Scope& scope) {
    const ast::Node& name = calleeOf(node);
    const auto arguments = argumentsOf(node);
    if (name.kind != ast::Kind::Name) expected("a strategy", node);
    if (scope.isParameter(name)) userError(node.span, fmt::format("the parameter `{}` takes no arguments", name.text));
    const Catalogue::Entry& entry = scope.catalogue.find(name);
    const auto kinds = entry.parameters(arguments.size());
    if (!kinds) {
      const bool isBuiltin = entry.builtin != nullptr;
      const auto most = isBuiltin ? entry.builtin->parameters.size() : entry.declaration->parameters.size();
      const auto count = isBuiltin && arguments.size() < most ? most - entry.builtin->optional : most;
      userError(node.span, fmt::format("`{}` takes {}{} argument{}, not {}", name.text,
                                       isBuiltin && entry.builtin->repeatsLast ? "at least " : "", count,
                                       count == 1 ? "" : "s", arguments.size()));
    }
    for (std::size_t position = 0; position < arguments.size(); ++position) {
      check(arguments[position], (*kinds)[position], scope);
    }
    if (entry.declaration == nullptr || !seen_.insert(entry.declaration).second) return;
    if (entry.declaration->kind == ast::DeclarationKind::Rule) {
      result.rules.try_emplace(entry.declaration, entry.home->module(), *entry.declaration);
    } else {
      check(entry.declaration->body, ParameterKind::Strategy, {*entry.home, entry.declaration->parameters});
    }
  }

  const SizeNames& sizes_;
  std::set<const ast::Declaration*> seen_;
};

}  // namespace

const ast::Node& calleeOf(const ast::Node& node) { return node.kind == ast::Kind::Call ? node.children[0] : node; }

std::span<const ast::Node> argumentsOf(const ast::Node& node) {
  return node.kind == ast::Kind::Call ? std::span(node.children).subspan(1) : std::span<const ast::Node>();
}

bool isArithmetic(const ast::Node& node) {
  if (node.kind == ast::Kind::Call) {
    return node.children.size() == 3 && (calleeOf(node).isName("min") || calleeOf(node).isName("max"));
  }
  return node.kind == ast::Kind::Binary && node.text.size() == 1 &&
         std::string_view("+-*/%").find(node.text) != std::string_view::npos;
}

void expected(std::string_view what, const ast::Node& node) {
  userError(node.span, fmt::format("expected {}, not `{}`", what, ast::textOf(node)));
}

CheckedStrategy checkStrategy(const ast::Node& strategy, const Catalogue& catalogue, const SizeNames& sizes) {
  Checker checker(sizes);
  checker.check(strategy, ParameterKind::Strategy, {catalogue, {}});
  return std::move(checker.result);
}

}  // namespace rise
