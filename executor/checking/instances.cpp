#include "executor/checking/instances.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/support.hpp"
#include "executor/wording.hpp"
#include "rewrite/place.hpp"
#include "rewrite/properties.hpp"
#include "syntax/printer.hpp"
#include "types/requirements.hpp"

namespace rise::checking {
namespace {

using enum ScalarType;

void collectNumbers(const ast::Node& node, std::vector<std::int64_t>& numbers) {
  const auto numeral = node.kind == ast::Kind::Number ? Numeral::of(node) : std::nullopt;
  const auto value = numeral ? Numeral{numeral->text}.as(F64) : std::nullopt;
  if (value && value->real() > 2) numbers.push_back(value->castTo(I32).integer());
  for (const ast::Node& child : node.children) collectNumbers(child, numbers);
}

Duty dutyOfOperator(Primitive primitive) {
  using enum Primitive;
  if (primitive == ReduceByIndex || primitive == UpdateByIndex) return Duty::Commutative;
  const bool regroups = primitive == Reduce || primitive == Reduce1 || primitive == Scan || primitive == ScanTiles;
  return regroups ? Duty::Associative : Duty::None;
}

void replaceAll(std::string& text, const std::string& part, const std::string& replacement) {
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + replacement.size())) {
    text.replace(at, part.size(), replacement);
  }
}

}  // namespace

Instances::Instances(const Module& module, const ast::Declaration& rule) : rule_(module.rule(rule)) {
  collectNumbers(rule.body, hints_);
  collectNumbers(rule.right, hints_);
  if (rule.condition) collectNumbers(*rule.condition, hints_);
  survey(rule_.left, Duty::None);
  for (const Term& variable : rule_.variables) survey(variable.type());
  constantSizes_.insert(rule_.parameters.begin(), rule_.parameters.end());
  sizeVariables_.insert(constantSizes_.begin(), constantSizes_.end());
  sizeSearch_.emplace(sizeVariables_, conditions(), hints_);
}

void Instances::survey(const Type& type) {
  if (type.is(TypeKind::Variable)) typeVariables_.insert(type.symbol());
  if (type.isSequence()) collectVariables(type.length(), sizeVariables_);
  if (type.is(TypeKind::Vector)) collectVariables(type.length(), constantSizes_);
  if (type.isSequence() && isData(type) && std::ranges::count(dataTypes_, type) == 0) dataTypes_.push_back(type);
  for (const Type& part : type.children()) survey(part);
}

void Instances::survey(const Term& term, Duty duty) {
  survey(term.type());
  if (term.is(TermKind::Variable) && rule_.left.uses(term.symbol())) {
    freeVariables_[term.symbol()] = term.type();
    duties_[term.symbol()] = std::max(duties_[term.symbol()], duty);
  }
  if (term.is(TermKind::SizeValue)) collectVariables(term.size(), sizeVariables_);
  const Term head = callOf(term).head;
  if (head.is(TermKind::Primitive)) {
    for (const Size& size : head.sizes()) collectVariables(size, constantSizes_);
  }
  const auto primitive = calledPrimitive(term);
  for (const Term& part : primitive ? partsOf(term) : term.children()) {
    const bool isFunction = primitive && part.type().is(TypeKind::Function);
    survey(part, isFunction ? std::max(duty, dutyOfOperator(*primitive)) : duty);
  }
}

std::map<Symbol, Type> Instances::someTypes(Random& random) const {
  Generator make(random, {});
  const ScalarType common = make.someScalar();
  const std::int64_t variety = random.between(0, 2);
  std::map<Symbol, Type> types;
  for (const Symbol& variable : typeVariables_) {
    types[variable] = variety == 0 ? common : variety == 1 ? make.someScalar() : make.someType(I32, {.budget = 6});
  }
  return types;
}

/// What the sizes must meet for the left side to be a program, and for the rule to apply to it.
std::vector<Condition> Instances::conditions() const {
  std::vector<Condition> all;
  const auto add = [&](const std::vector<Requirement>& requirements) {
    for (const Requirement& requirement : requirements) all.push_back(requirement.condition);
  };
  add(requirementsOf(rule_.left, {}));
  for (const Type& type : dataTypes_) all.push_back(atLeast(type.length(), type.is(TypeKind::Vector) ? 1 : 0));
  // They are the same at all types, but the right side exists only at those that the rule takes.
  constexpr int attempts = 200;
  Random random(1);
  for (int attempt = 0; attempt < attempts; ++attempt) {
    const TypeSubstitution types{{}, someTypes(random)};
    RuleMatch match{.type = substitute(rule_.left.type(), types)};
    for (const Term& variable : rule_.variables) match.terms[variable.symbol()] = substitute(variable, types);
    for (const Symbol& size : sizeVariables_) match.sizes[size] = Size(size);
    if (const auto instance = rule_.instantiate(match)) {
      add(requirementsOf(instance->right.term, {}));
      add(instance->right.stated);
      all.insert(all.end(), {instance->condition, equalSizes(match.type, instance->right.term.type())});
      break;
    }
  }
  return all;
}

std::optional<Choices> Instances::any(Random& random, std::int64_t mostElements) const {
  Choices choices{someTypes(random)};
  const auto sizes = sizeSearch_->any(random);
  if (!sizes) return std::nullopt;
  choices.sizes = *sizes;
  const Generator make(random, choices.sizes);
  const auto fits = [&](const Type& type) {
    return make.countOf(substitute(type, {{}, choices.types})) <= mostElements;
  };
  const auto isSmall = [&](const auto& size) { return size.second <= mostElements; };
  if (!std::ranges::all_of(choices.sizes, isSmall) || !std::ranges::all_of(dataTypes_, fits)) return std::nullopt;
  choices.isGeneric = random.oneIn(3);
  while (choices.pieces.size() < rule_.variables.size()) {
    choices.pieces.push_back({random.seed(), random.pick({0, 0, 0, 1, 1, 2})});
  }
  return choices;
}

Choices Instances::simpler(Choices choices, Random& random) const {
  choices.isGeneric = choices.isGeneric && random.oneIn(2);
  const std::int64_t kind = random.between(0, 4);
  if (kind == 0 && !choices.types.empty()) {
    const Type old = random.pick(choices.types).second;
    const Type simple = random.pick({I32, I32, F32});
    const bool everywhere = random.oneIn(2);
    for (auto& entry : choices.types) entry.second = everywhere || entry.second == old ? simple : entry.second;
  } else if (kind <= 2 && !choices.pieces.empty()) {
    Choices::Piece& piece = choices.pieces[random.between(0, std::ssize(choices.pieces) - 1)];
    piece = {random.seed(), random.oneIn(4) ? piece.depth : 0};
  } else {
    choices.sizes = sizeSearch_->lowered(choices.sizes, random).value_or(choices.sizes);
  }
  return choices;
}

std::optional<Instance> Instances::build(const Choices& choices) const {
  Instance instance;
  instance.arguments = mapped(rule_.parameters, [&](const Symbol& size) { return choices.sizes.at(size); });
  std::vector<std::string> parameters;
  TypeSubstitution concrete{{}, choices.types};
  SizeValues open;
  for (const auto& [size, value] : choices.sizes) {
    concrete.sizes[size] = value;
    if (!choices.isGeneric || constantSizes_.contains(size)) continue;
    // Lengths that must be equal are one variable.
    auto alike = std::ranges::find(open, value, &SizeValues::value_type::second);
    if (alike == open.end()) {
      alike = open.emplace(Symbol::fresh(fmt::format("n{}", open.size())), value).first;
      instance.sizes[alike->first.name()] = value;
      parameters.push_back(alike->first.name() + ": nat");
    }
    concrete.sizes[size] = Size(alike->first);
  }

  std::map<Symbol, Term> replacements;
  for (const auto& [symbol, numeral] : rule_.literals) {
    if (!freeVariables_.contains(symbol)) continue;
    const Type type = substitute(freeVariables_.at(symbol), concrete);
    const auto value = type.is(TypeKind::Scalar) ? numeral.as(type.scalar()) : std::nullopt;
    if (!value) return std::nullopt;
    replacements[symbol] = Term::literal(*value);
  }
  Random random(0);
  Generator make(random, open);
  std::vector<std::pair<std::string, std::string>> pieces;
  for (const Term& variable : rule_.variables) {
    const auto [seed, depth] = choices.pieces[pieces.size()];
    const Type type = substitute(variable.type(), concrete);
    const auto duty = duties_.find(variable.symbol());
    random = Random(seed);
    pieces.emplace_back(fmt::format("piece{}of", pieces.size()),
                        pieceOf(make, type, duty != duties_.end() ? duty->second : Duty::None, depth));
    replacements[variable.symbol()] = Term::variable(Symbol::fresh(pieces.back().first), type);
  }

  const Term left = substitute(substitute(rule_.left, concrete), replacements);
  std::string body = asPlain({toString(left), left.type()});
  instance.isWrapped = plainType(left.type()) != left.type();
  for (const auto& [name, text] : pieces) replaceAll(body, name, "(" + text + ")");
  for (const auto& [name, type] : make.inputs()) {
    if (body.find(name) != std::string::npos) parameters.push_back(name + ": " + toString(type));
  }
  // A whole file begins with the `foreign` functions that it calls.
  const std::string file = foreignFunctionsOf(left).empty() ? "" : print({.name = "main", .body = left});
  instance.source = fmt::format("{}def main{} = {}\n", file.substr(0, file.rfind("def main")),
                                parameters.empty() ? "" : "(" + joined(parameters) + ")", body);
  // The generator ends each name with `_`, so that none is a part of another.
  for (char digit = '0'; digit <= '9'; ++digit) replaceAll(instance.source, {digit, '_'}, {digit});
  return instance;
}

}  // namespace rise::checking
