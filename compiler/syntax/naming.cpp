#include "syntax/naming.hpp"

#include <algorithm>
#include <ranges>

#include "syntax/parser.hpp"

namespace rise {
namespace {

std::string identifierFrom(std::string hint) {
  std::ranges::replace_if(hint, std::not_fn(isNameCharacter), '_');
  hint.erase(0, hint.find_first_not_of("_0123456789"));
  return hint.empty() ? "x" : hint;
}

std::vector<std::string> wordsOf(const std::string& name) {
  std::vector<std::string> words;
  for (const auto word : std::views::split(name, '_')) words.emplace_back(word.begin(), word.end());
  return words;
}

}  // namespace

std::optional<Path> pathOf(const Term& term) {
  if (term.is(TermKind::Variable)) return Path{term.symbol(), {}};
  auto path = term.is(TermKind::Project) ? pathOf(term.children()[0]) : std::nullopt;
  if (path) path->components.push_back(term.component());
  return path;
}

Naming::Naming(const Term& term) {
  const auto reserve = [&](std::string_view name) { taken_.emplace(name, name); };
  for (const char* name : {"fst", "snd", "id", "iota", "require", "nat", "inf", "nan", "min", "max"}) reserve(name);
  for (const ScalarType type : scalarTypes) reserve(rise::nameOf(type));
  for (const PrimitiveInfo& info : primitives()) {
    if (term.contains(info.primitive)) reserve(info.name);
  }
  if (term.contains(Primitive::CircularBuffer)) {
    for (const auto space : {AddressSpace::Global, AddressSpace::Local, AddressSpace::Private})
      reserve(rise::nameOf(space));
  }
  std::unordered_set<const void*> visited;
  findUses(term, visited);
}

void Naming::findUses(const Term& term, std::unordered_set<const void*>& visited) {
  if (const auto path = pathOf(term)) {
    Part* part = &uses_[path->variable];
    for (const int component : path->components) part = &part->components[component];
    part->isUsedWhole = true;
  } else if (!term.children().empty() && visited.insert(term.identity()).second) {
    for (const Term& child : term.children()) findUses(child, visited);
  }
}

std::string Naming::take(const std::string& hint) {
  const std::string stem = identifierFrom(hint);
  const std::string separator = std::isdigit(stem.back()) != 0 ? "_" : "";
  for (int number = ++counts_[stem];; ++number) {
    std::string name = number == 1 ? stem : stem + separator + std::to_string(number);
    if (!isReserved(name) && taken_.emplace(name, stem).second) return name;
  }
}

void Naming::release(const Part& part) {
  for (const auto& component : part.components) release(component.second);
  if (const auto name = taken_.find(part.name); name != taken_.end()) {
    --counts_[name->second];
    taken_.erase(name);
  }
}

std::string Naming::nameOf(const Symbol& variable) {
  std::string& name = free_[variable];
  if (name.empty()) name = (variable.name().starts_with('?') ? "?" : "") + take(variable.name());
  return name;
}

void Naming::findLeaves(Part& part, const Type& type, std::vector<Part*>& leaves) {
  if (part.isUsedWhole || part.components.empty() || !type.is(TypeKind::Tuple)) {
    part.isUsedWhole |= !part.components.empty();
    part.components.clear();
    leaves.push_back(&part);
    return;
  }
  part.components.erase(part.components.lower_bound(static_cast<int>(type.children().size())), part.components.end());
  for (int at = 0; at < std::ssize(type.children()); ++at) findLeaves(part.components[at], type.children()[at], leaves);
}

std::string Naming::textOf(const Part& part) {
  if (part.components.empty()) return part.name;
  std::string text;
  for (const auto& component : part.components) text += (text.empty() ? "(" : ", ") + textOf(component.second);
  return text + ")";
}

std::string Naming::bind(const Symbol& variable, const Type& type, Form form) {
  Part root = form == Form::Pattern ? uses_[variable] : Part{.isUsedWhole = true};
  std::vector<Part*> leaves;
  findLeaves(root, type, leaves);
  // The variable of a pattern `(a, b)` is called `a_b`.
  const auto words = leaves.size() == 1 ? std::vector{variable.name()} : wordsOf(variable.name());
  for (std::size_t at = 0; at < leaves.size(); ++at) {
    const std::string hint = words.size() == leaves.size() ? words[at] : variable.name() + std::to_string(at);
    leaves[at]->name = leaves[at]->isUsedWhole ? take(hint) : "_";
  }
  return textOf(scopes_[variable].emplace_back(std::move(root)));
}

void Naming::unbind(const Symbol& variable) {
  release(scopes_.at(variable).back());
  scopes_.at(variable).pop_back();
}

std::optional<std::string> Naming::nameOf(const Term& term) {
  const auto path = pathOf(term);
  if (!path) return std::nullopt;
  const auto& scope = scopes_[path->variable];
  if (scope.empty()) return path->components.empty() ? std::optional(nameOf(path->variable)) : std::nullopt;
  const Part* part = &scope.back();
  for (const int component : path->components) {
    if (part->components.empty()) return std::nullopt;
    part = &part->components.at(component);
  }
  return part->name;
}

}  // namespace rise
