// Strategies are run from their syntax trees. An argument is passed as its expression, so strategies may take
// strategies and may recurse.
#include "rewrite/evaluator.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/support.hpp"
#include "rewrite/matches.hpp"
#include "rewrite/saturation/sketch_reader.hpp"
#include "rewrite/traversal.hpp"

namespace rise {
namespace {

/// How often declared strategies may be called, for each step that the derivation may take.
constexpr std::uint64_t callsPerStep = 1000;
/// How often they may call each other at one place before a step is made.
constexpr int idleDepthLimit = 200;

struct Scope;

struct Argument {
  const ast::Node* node;
  const Scope* scope;
  /// Of a `nat`, worked out at the call.
  std::optional<Size> number;
};

struct Scope {
  const Catalogue& catalogue;
  std::map<std::string, Argument> arguments;
};

/// What the node stands for, where it names a parameter.
Argument resolve(const ast::Node& node, const Scope& scope) {
  const auto argument = node.kind == ast::Kind::Name ? scope.arguments.find(node.text) : scope.arguments.end();
  return argument != scope.arguments.end() ? argument->second : Argument{&node, &scope};
}

using NamedSizes = std::map<std::string, Size>;

Size sizeOf(const ast::Node& expression, const Scope& outer, const NamedSizes& sizes) {
  const auto [node, scope, known] = resolve(expression, outer);
  if (known) return *known;
  std::optional<Size> value;
  if (const auto numeral = Numeral::of(*node); numeral && numeral->isInteger()) {
    if (const auto scalar = numeral->as(ScalarType::I32)) value = scalar->integer();
  } else if (node->kind == ast::Kind::Name && sizes.contains(node->text)) {
    value = sizes.at(node->text);
  } else if (isArithmetic(*node)) {
    const auto operands = std::span(node->children).last(2);
    const Size left = sizeOf(operands[0], *scope, sizes);
    const Size right = sizeOf(operands[1], *scope, sizes);
    switch (node->kind == ast::Kind::Call ? 'm' : node->text.front()) {
      case '+': value = left + right; break;
      case '-': value = left - right; break;
      case '*': value = left * right; break;
      case '/': value = left / right; break;
      case '%': value = left % right; break;
      default: value = calleeOf(*node).isName("min") ? min(left, right) : max(left, right); break;
    }
  }
  const std::int64_t constant = value ? value->constant().value_or(0) : -1;
  if (constant < 0 || !std::in_range<std::int32_t>(constant)) expected("a natural number below 2^31", *node);
  return *value;
}

std::int64_t constantOf(const Size& size, const ast::Node& node) {
  if (const auto constant = size.constant()) return *constant;
  userError(node.span, fmt::format("expected a constant, not the size {}", toString(size)),
            {"`--size NAME=VALUE` fixes a size"});
}

const std::string& nameOf(const ast::Node& node, const Scope& scope) {
  const ast::Node& name = *resolve(node, scope).node;
  if (name.kind != ast::Kind::String) expected("a name in double quotes", name);
  return name.text;
}

/// The scope of the body of a declared strategy, in this call of it.
Scope scopeWithin(const Catalogue::Entry& entry, const ast::Node& call, const Scope& scope, const NamedSizes& sizes) {
  const auto arguments = argumentsOf(call);
  const std::vector<ParameterKind> kinds = entry.parameters(arguments.size()).value();
  Scope inner{*entry.home, {}};
  for (std::size_t position = 0; position < arguments.size(); ++position) {
    Argument argument = resolve(arguments[position], scope);
    if (kinds[position] == ParameterKind::Size) argument.number = sizeOf(arguments[position], scope, sizes);
    inner.arguments.insert_or_assign(entry.declaration->parameters[position].bare().text, argument);
  }
  return inner;
}

/// The expression with the arguments in place of its parameters.
ast::Node withArguments(const ast::Node& expression, const Scope& outer) {
  const auto [node, scope, number] = resolve(expression, outer);
  ast::Node result = *node;
  for (ast::Node& child : result.children) child = withArguments(child, *scope);
  return result;
}

class Evaluator {
 public:
  Evaluator(const Catalogue& user, const CheckedStrategy& checked, Derivation& derivation)
      : user_(user), checked_(checked), derivation_(derivation) {}

  Outcome run(const ast::Node& expression, const Scope& scope, const Term& term, const Place& place) {
    const Derivation::Mark start = derivation_.mark();
    Outcome outcome = runForm(expression, scope, term, place);
    if (outcome) return outcome;
    if (!outcome.failure.history) outcome.failure.history = start.history;
    derivation_.abandon(start);
    return outcome;
  }

  /// Takes a choice apart, through the strategies that it names.
  void addAlternatives(const ast::Node& expression, const std::shared_ptr<const Scope>& outer, int depth,
                       std::vector<Alternative>& found) {
    const Argument resolved = resolve(expression, *outer);
    const ast::Node& node = *resolved.node;
    const std::shared_ptr<const Scope> scope(outer, resolved.scope);
    if (node.isBinary("<+")) {
      for (const ast::Node& side : node.children) addAlternatives(side, scope, depth, found);
      return;
    }
    const bool isCall = !resolved.number && calleeOf(node).kind == ast::Kind::Name;
    const Catalogue::Entry entry = isCall ? scope->catalogue.find(calleeOf(node)) : Catalogue::Entry();
    const ast::Declaration* declaration = entry.declaration;
    if (declaration != nullptr && declaration->kind == ast::DeclarationKind::Strategy &&
        (declaration->body.isBinary("<+") || calleeOf(declaration->body).kind == ast::Kind::Name)) {
      if (depth > idleDepthLimit || ++calls_ > callsPerStep * derivation_.stepLimit()) {
        userError(declaration->span, fmt::format("the choice `{}` has itself as an alternative", declaration->name));
      }
      const auto both = std::make_shared<const std::pair<std::shared_ptr<const Scope>, Scope>>(
          scope, scopeWithin(entry, node, *scope, checked_.sizes));
      addAlternatives(declaration->body, {both, &both->second}, depth + 1, found);
      return;
    }

    const auto apply = [&node, scope, &user = user_, &checked = checked_, &derivation = derivation_](
                           const Term& term, const Place& place) {
      Derivation unrecorded(term, {}, derivation.target(), {});
      return Evaluator(user, checked, unrecorded).run(node, *scope, term, place);
    };
    Alternative& added = found.emplace_back(Alternative{std::string(ast::textOf(node)), nullptr, apply});
    if (declaration == nullptr || declaration->kind != ast::DeclarationKind::Rule) return;
    added.pattern = &checked_.rules.at(declaration).pattern();
    const auto numbers = mapped(argumentsOf(node),
                                [&](const ast::Node& size) { return toString(sizeOf(size, *scope, checked_.sizes)); });
    if (!numbers.empty()) added.name = fmt::format("{}({})", declaration->name, fmt::join(numbers, ", "));
  }

 private:
  /// A side of `;` or the body of a declared strategy: what a failure names on its way out.
  Outcome runPart(const ast::Node& part, const Scope& scope, const Term& term, const Place& place) {
    Outcome outcome = run(part, scope, term, place);
    if (!outcome && !part.isBinary(";") && &scope.catalogue == &user_) {
      outcome.failure.parts.push_back(part.span);
    }
    return outcome;
  }

  Outcome runForm(const ast::Node& expression, const Scope& outer, const Term& term, const Place& place) {
    const auto [node, scope, number] = resolve(expression, outer);
    if (node->isBinary("@")) return runAt(*node, *scope, term, place);
    if (node->isBinary(";")) {
      Outcome first = runPart(node->children[0], *scope, term, place);
      if (!first) return first;
      const bool mayBeUnsettled = place.isRoot() && first.term.identity() != term.identity();
      return runPart(node->children[1], *scope, mayBeUnsettled ? derivation_.settled(first.term) : first.term, place);
    }
    if (node->isBinary("<+")) {
      Outcome first = run(node->children[0], *scope, term, place);
      if (first) return first;
      Outcome second = run(node->children[1], *scope, term, place);
      if (!second) keepCloser(second.failure, std::move(first.failure));
      return second;
    }
    if (number || calleeOf(*node).kind != ast::Kind::Name) expected("a strategy", *node);
    return runCall(*node, *scope, term, place);
  }

  Strategy strategyOf(const ast::Node& node, const Scope& scope) {
    return [this, &node, &scope](const Term& term, const Place& place) { return run(node, scope, term, place); };
  }

  /// Any strategy can stand for a predicate, and then its steps are dropped.
  Strategy predicateOf(const ast::Node& node, const Scope& scope) {
    return [this, &node, &scope](const Term& term, const Place& place) {
      const Derivation::Mark start = derivation_.mark();
      Outcome outcome = run(node, scope, term, place);
      derivation_.abandon(start);
      return outcome;
    };
  }

  Outcome runAt(const ast::Node& node, const Scope& scope, const Term& term, const Place& place) {
    const Strategy s = strategyOf(node.children[0], scope);
    const ast::Node& where = calleeOf(node.children[1]);
    if (where.isName("everywhere")) return traverse::everywhere(s, traverse::Direction::Up, term, place);
    const ast::Node& argument = argumentsOf(node.children[1]).front();
    if (where.isName("outermost")) return traverse::outermost(s, predicateOf(argument, scope), term, place);
    if (where.isName("innermost")) return traverse::innermost(s, predicateOf(argument, scope), term, place);
    if (where.isName("match")) {
      return blamed(atMatch(s, constantOf(sizeOf(argument, scope, checked_.sizes), argument), term, place, derivation_),
                    std::string(ast::textOf(node)));
    }
    return blamed(traverse::named(s, nameOf(argument, scope), term, place), std::string(ast::textOf(node.children[1])));
  }

  static Outcome blamed(Outcome outcome, const std::string& name) {
    if (!outcome && outcome.failure.name.empty()) outcome.failure.name = name;
    return outcome;
  }

  Outcome runCall(const ast::Node& node, const Scope& scope, const Term& term, const Place& place) {
    const Catalogue::Entry& entry = scope.catalogue.find(calleeOf(node));
    const auto arguments = argumentsOf(node);
    const std::vector<ParameterKind> kinds = entry.parameters(arguments.size()).value();
    if (entry.declaration != nullptr && entry.declaration->kind == ast::DeclarationKind::Strategy) {
      Outcome outcome = runDeclared(*entry.declaration, scopeWithin(entry, node, scope, checked_.sizes), term, place);
      // A user knows a choice among the library's rules by its own name.
      const bool isChoice = entry.home != &scope.catalogue && entry.declaration->body.isBinary("<+");
      if (!outcome && isChoice) outcome.failure.name = entry.declaration->name;
      return outcome;
    }

    Invocation use{calleeOf(node).text, {}, {}, term, place, derivation_};
    for (std::size_t position = 0; position < arguments.size(); ++position) {
      const ParameterKind kind = kinds[position];
      if (kind == ParameterKind::Number || kind == ParameterKind::Size) {
        use.sizes.push_back(sizeOf(arguments[position], scope, checked_.sizes));
        if (kind == ParameterKind::Number) use.numbers.push_back(constantOf(use.sizes.back(), arguments[position]));
      } else if (kind == ParameterKind::Name) {
        use.names.push_back(nameOf(arguments[position], scope));
      } else if (kind == ParameterKind::Sketch) {
        use.sketch =
            saturation::readSketch(withArguments(arguments[position], scope), user_.module(), checked_.sizes, term);
      } else if (kind == ParameterKind::Alternatives) {
        addAlternatives(arguments[position], std::make_shared<const Scope>(scope), 0, use.alternatives);
      } else {
        use.strategies.push_back(strategyOf(arguments[position], scope));
      }
    }
    if (use.sizes.size() + use.names.size() < arguments.size()) {
      use.name = ast::textOf(node);
    } else if (!use.names.empty()) {
      use.name += fmt::format("(\"{}\")", use.names.front());
    } else if (!use.sizes.empty()) {
      use.name +=
          fmt::format("({})", fmt::join(mapped(use.sizes, [](const Size& size) { return toString(size); }), ", "));
    }
    if (entry.builtin != nullptr) return blamed(entry.builtin->apply(use), use.name);

    const PatternRule& rule = checked_.rules.at(entry.declaration);
    const auto step = [&](const Term& target, const Place& at) {
      return derivation_.record(use.name, target, at,
                                rule.apply(target, at, use.sizes, derivation_.kept(), derivation_.target()));
    };
    return traverse::underLets(step, term, place);
  }

  Outcome runDeclared(const ast::Declaration& declaration, const Scope& scope, const Term& term, const Place& place) {
    const Descent outer = descent_;
    descent_ = {term.identity(), term.identity() == outer.term ? outer.idleDepth + 1 : 0};
    if (descent_.idleDepth > idleDepthLimit || ++calls_ > callsPerStep * derivation_.stepLimit()) {
      userError(
          declaration.span,
          fmt::format("the strategy never ends: `{}` passes the limit on calls that make no steps", declaration.name));
    }
    Outcome outcome = runPart(declaration.body, scope, term, place);
    descent_ = outer;
    return outcome;
  }

  /// The term of the innermost call of a declared strategy, and how many calls round it have the same.
  struct Descent {
    const void* term = nullptr;
    int idleDepth = 0;
  };

  /// Of the module, as opposed to the library.
  const Catalogue& user_;
  const CheckedStrategy& checked_;
  Derivation& derivation_;
  Descent descent_;
  std::uint64_t calls_ = 0;
};

}  // namespace

Outcome evaluateStrategy(const ast::Node& strategy, const Catalogue& catalogue, const CheckedStrategy& checked,
                         Derivation& derivation, const Term& term, const Place& place) {
  return Evaluator(catalogue, checked, derivation).run(strategy, {catalogue, {}}, term, place);
}

std::vector<Alternative> alternativesOf(const ast::Node& choice, const Catalogue& catalogue,
                                        const CheckedStrategy& checked, Derivation& derivation) {
  std::vector<Alternative> found;
  Evaluator(catalogue, checked, derivation)
      .addAlternatives(choice, std::make_shared<const Scope>(Scope{catalogue, {}}), 0, found);
  return found;
}

}  // namespace rise
