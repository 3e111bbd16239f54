#include "types/tidy.hpp"

#include <algorithm>
#include <unordered_map>

#include "core/support.hpp"

namespace rise {
namespace {

bool isConstantTable(const Term& term) {
  return term.is(TermKind::Literal) ||
         (term.is(TermKind::Array) && std::ranges::all_of(term.children(), isConstantTable));
}

class Inliner {
 public:
  Inliner(const std::unordered_set<Symbol>& arguments, const std::unordered_set<const void*>& finished)
      : arguments_(arguments), finished_(finished) {}

  /// A region is the body of a lambda or a branch, without those inside it.
  void count(const Term& term, int region) {
    if (term.is(TermKind::Variable)) {
      note(term.symbol(), region, 1);
    } else if (isFinished(term)) {
      return;
    } else if (!counted_.insert(term.identity()).second) {
      for (const Symbol& variable : term.freeVariables()) note(variable, region, 2);
    } else if (bindsArgument(term)) {
      Uses& uses = uses_[term.symbol()];
      uses.region = region;
      count(term.body(), region);
      if (uses.count > 0) count(term.bound(), region);
    } else {
      for (const Term& child : term.children()) {
        const bool isBranch = term.is(TermKind::If) && &child != term.children().data();
        count(child, isBranch || term.is(TermKind::Lambda) ? ++regions_ : region);
      }
    }
  }

  Term rebuild(const Term& term) {
    if (term.is(TermKind::Variable)) {
      const auto found = uses_.find(term.symbol());
      return found != uses_.end() && found->second.value ? found->second.value : term;
    }
    if (isFinished(term)) return term;
    Term& result = rebuilt_[term.identity()];
    if (!result) result = rebuildParts(term);
    return result;
  }

 private:
  struct Uses {
    int count = 0;
    int region = 0;
    bool leavesRegion = false;
    /// Where it is inlined.
    Term value;
  };

  bool isFinished(const Term& term) const { return term.children().empty() || finished_.contains(term.identity()); }
  bool bindsArgument(const Term& term) const { return term.is(TermKind::Let) && arguments_.contains(term.symbol()); }

  void note(const Symbol& variable, int region, int times) {
    const auto found = uses_.find(variable);
    if (found == uses_.end()) return;
    found->second.count += times;
    found->second.leavesRegion |= found->second.region != region;
  }

  Term rebuildParts(const Term& term) {
    if (bindsArgument(term)) {
      Uses& uses = uses_.at(term.symbol());
      if (uses.count == 1 && (!uses.leavesRegion || isConstantTable(term.bound()))) uses.value = rebuild(term.bound());
      if (uses.count == 0 || uses.value) return rebuild(term.body());
    }
    return term.withChildren(mapped(term.children(), [&](const Term& child) { return rebuild(child); }));
  }

  const std::unordered_set<Symbol>& arguments_;
  const std::unordered_set<const void*>& finished_;
  std::unordered_set<const void*> counted_;
  std::unordered_map<Symbol, Uses> uses_;
  std::unordered_map<const void*, Term> rebuilt_;
  int regions_ = 0;
};

}  // namespace

Term inlineArguments(const Term& term, const std::unordered_set<Symbol>& arguments,
                     const std::unordered_set<const void*>& finished) {
  if (arguments.empty()) return term;
  Inliner inliner(arguments, finished);
  inliner.count(term, 0);
  return inliner.rebuild(term);
}

}  // namespace rise
