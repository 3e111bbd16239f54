#include "rewrite/aliases.hpp"

#include <algorithm>

#include "core/support.hpp"

namespace rise {
namespace {

/// The variable of a pattern `(a, b)` is called `a_b`.
bool hasComponent(const Term& let, const std::string& name) {
  return let.bound().type().is(TypeKind::Tuple) &&
         ("_" + let.symbol().name() + "_").find("_" + name + "_") != std::string::npos;
}

class Renamer {
 public:
  explicit Renamer(const KeptNames& names) : names_(names) {}

  Term rename(const Term& term) {
    if (term.children().empty()) return term;
    if (const auto known = renamed_.find(term.identity()); known != renamed_.end()) return known->second;
    Term result = term.withChildren(mapped(term.children(), [&](const Term& child) { return rename(child); }));
    if (const std::string name = term.is(TermKind::Let) ? newNameOf(result) : ""; !name.empty()) {
      const Term variable = Term::variable(Symbol::fresh(name), result.bound().type());
      result = Term::let(variable.symbol(), result.bound(), substitute(result.body(), {{term.symbol(), variable}}),
                         term.span());
    }
    return renamed_[term.identity()] = result;
  }

 private:
  /// Empty where the `let` keeps its name. Those in its body have been seen.
  std::string newNameOf(const Term& let) {
    const std::string& own = let.symbol().name();
    std::string wanted = names_.contains(own) ? own : aliases_[let.symbol()];
    if (let.bound().is(TermKind::Variable)) {
      if (!wanted.empty()) aliases_[let.bound().symbol()] = wanted;
      return "";
    }
    if (!wanted.empty()) return wanted == own ? "" : wanted;
    const auto component =
        std::ranges::find_if(names_, [&](const std::string& name) { return hasComponent(let, name); });
    return component != names_.end() ? *component : "";
  }

  const KeptNames& names_;
  std::unordered_map<Symbol, std::string> aliases_;
  std::unordered_map<const void*, Term> renamed_;
};

}  // namespace

Term withAliasesResolved(const Term& term, const KeptNames& names) {
  return names.empty() ? term : Renamer(names).rename(term);
}

}  // namespace rise
