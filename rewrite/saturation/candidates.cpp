#include "rewrite/saturation/candidates.hpp"

#include <algorithm>

#include "rewrite/properties.hpp"

namespace rise::saturation {
namespace {

/// Each function gives false once the taker has had enough.
class Enumerator {
 public:
  Enumerator(Snapshot& snapshot, const TermPattern& pattern)
      : snapshot_(snapshot), store_(snapshot.store()), pattern_(pattern) {}

  /// Terms that have this e-node at the top.
  bool atMember(const Term& pattern, NodeId member, const Taker& take) {
    if (pattern.is(TermKind::Let)) return atMember(withoutLet(pattern), member, take);
    const Call call = callOf(pattern);
    if (isFlexible(call.head)) {
      if (call.arguments.empty()) return member != snapshot_.bestMemberOf(member) || take(snapshot_.bestOf(member));
      return inContext(call, member, take);
    }
    if (!hasShape(pattern, store_[member])) return true;
    if (pattern.is(TermKind::Lambda)) return under(pattern.symbol(), pattern.body(), member, take);
    std::vector<NodeId> children;
    return overChildren(partsOf(pattern), member, children, take);
  }

 private:
  struct Binder {
    Symbol symbol;
    VariableId variable;
  };

  static Term withoutLet(const Term& let) { return substitute(let.body(), {{let.symbol(), let.bound()}}); }

  bool isFlexible(const Term& head) const {
    return head.is(TermKind::Variable) && pattern_.variables.contains(head.symbol());
  }

  /// A variable of one of the pattern's own functions, or a component of one.
  bool isBound(const Term& pattern) const {
    if (pattern.is(TermKind::Project)) return isBound(pattern.children()[0]);
    return pattern.is(TermKind::Variable) && !isFlexible(pattern) && !pattern_.literals.contains(pattern.symbol());
  }

  bool hasShape(const Term& pattern, const Node& node) const {
    if (pattern.is(TermKind::Variable) && pattern_.literals.contains(pattern.symbol())) {
      return node.is(TermKind::Literal) &&
             pattern_.literals.at(pattern.symbol()).as(node.type.scalar()) == node.head.value();
    }
    if (!node.is(pattern.kind())) return false;
    switch (pattern.kind()) {
      case TermKind::Apply: return node.primitive() == calledPrimitive(pattern);
      case TermKind::Literal: return node.head.value() == pattern.value();
      case TermKind::Project: return node.operation->component == pattern.component();
      default: return node.children.size() == pattern.children().size();
    }
  }

  bool inClass(const Term& pattern, NodeId id, const Taker& take) {
    if (pattern.is(TermKind::Let)) return inClass(withoutLet(pattern), id, take);
    const Call call = callOf(pattern);
    if (isFlexible(call.head) && std::ranges::all_of(call.arguments, [&](const Term& it) { return isBound(it); })) {
      const NodeId best = snapshot_.bestOf(id);
      return usesOtherBinder(pattern, best) || take(best);
    }
    // Rules see through a `let`. Following only that of a best term cannot lead round a cycle.
    const NodeId best = snapshot_.bestMemberOf(id);
    if (store_[best].is(TermKind::Let) && !under({}, pattern, best, take)) return false;
    return std::ranges::all_of(snapshot_.membersOf(id), [&](NodeId member) { return atMember(pattern, member, take); });
  }

  /// The binder over each term of its body's class. `symbol` is the pattern's variable for it, if it has one.
  bool under(const Symbol& symbol, const Term& body, NodeId binder, const Taker& take) {
    const Node& node = store_[binder];
    const Binder entered{symbol, node.operation->variable.value()};
    binders_.push_back(entered);
    const bool wantsMore = inClass(body, node.children.back(), [&](NodeId found) {
      // The taker goes on to match what lies beside the binder.
      binders_.pop_back();
      const bool more = take(snapshot_.overBest(binder, {{node.children.size() - 1, found}}));
      binders_.push_back(entered);
      return more;
    });
    binders_.pop_back();
    return wantsMore;
  }

  /// Whether the term uses a variable of the pattern's that this part of the pattern is not given.
  bool usesOtherBinder(const Term& pattern, NodeId term) const {
    return std::ranges::any_of(store_[term].free, [&](VariableId variable) {
      const auto binder = std::ranges::find(binders_.rbegin(), binders_.rend(), variable, &Binder::variable);
      return binder != binders_.rend() && binder->symbol && !pattern.uses(binder->symbol);
    });
  }

  bool overChildren(const std::vector<Term>& parts, NodeId member, std::vector<NodeId>& chosen, const Taker& take) {
    const std::size_t position = chosen.size();
    if (position == parts.size()) return take(store_.withChildren(member, chosen));
    return inClass(parts[position], store_[member].children[position], [&](NodeId child) {
      chosen.push_back(child);
      const bool wantsMore = overChildren(parts, member, chosen, take);
      chosen.pop_back();
      return wantsMore;
    });
  }

  /// `?g(P)`: the e-node over best terms, with a term of the shape of `P` at any one place in them.
  bool inContext(const Call& pattern, NodeId member, const Taker& take) {
    const auto sought = std::ranges::find_if(pattern.arguments, [&](const Term& argument) {
      return !isBound(argument) && !isFlexible(callOf(argument).head);
    });
    if (sought == pattern.arguments.end()) return take(snapshot_.overBest(member));
    return below(*sought, member, take);
  }

  bool below(const Term& pattern, NodeId member, const Taker& take) {
    const std::vector<NodeId>& children = store_[member].children;
    for (std::size_t position = 0; position < children.size(); ++position) {
      if (!occursIn(pattern, children[position])) continue;
      const Taker inPlace = [&](NodeId child) { return take(snapshot_.overBest(member, {{position, child}})); };
      const auto here = [&](NodeId candidate) { return atMember(pattern, candidate, inPlace); };
      if (!std::ranges::all_of(snapshot_.membersOf(children[position]), here) ||
          !below(pattern, snapshot_.bestMemberOf(children[position]), inPlace)) {
        return false;
      }
    }
    return true;
  }

  /// Whether the class, or one on the way down its best term, has an e-node like the top of the pattern.
  bool occursIn(const Term& pattern, NodeId id) {
    const std::pair key(pattern.hash(), snapshot_.classOf(id));
    if (const auto known = occurrences_.find(key); known != occurrences_.end()) return known->second;
    return occurrences_[key] =
               std::ranges::any_of(snapshot_.membersOf(id), [&](NodeId it) { return hasShape(pattern, store_[it]); }) ||
               std::ranges::any_of(store_[snapshot_.bestMemberOf(id)].children,
                                   [&](NodeId child) { return occursIn(pattern, child); });
  }

  Snapshot& snapshot_;
  Store& store_;
  const TermPattern& pattern_;
  std::vector<Binder> binders_;
  std::map<std::pair<std::size_t, NodeId>, bool> occurrences_;
};

}  // namespace

std::optional<NodeId> forEachCandidate(Snapshot& snapshot, const TermPattern* pattern, std::optional<NodeId> after,
                                       const Taker& take) {
  std::optional<Enumerator> enumerator;
  if (pattern != nullptr) enumerator.emplace(snapshot, *pattern);
  const std::vector<NodeId>& members = snapshot.eNodes();
  const std::size_t first = after ? std::ranges::upper_bound(members, *after) - members.begin() : 0;
  for (std::size_t turn = 0; turn < members.size(); ++turn) {
    const NodeId member = members[(first + turn) % members.size()];
    if (snapshot.store()[member].is(TermKind::Lambda)) continue;
    if (!(enumerator ? enumerator->atMember(pattern->term, member, take) : take(snapshot.overBest(member))))
      return member;
  }
  return std::nullopt;
}

void forEachUntidy(Snapshot& snapshot, const Taker& take) {
  const Store& store = snapshot.store();
  for (const NodeId member : snapshot.eNodes()) {
    const Node& node = store[member];
    const auto isLet = [&](NodeId child) { return store[snapshot.bestMemberOf(child)].is(TermKind::Let); };
    if (node.is(TermKind::Let) || (!node.is(TermKind::Lambda) && std::ranges::any_of(node.children, isLet))) {
      if (!take(snapshot.overBest(member))) return;
    }
    if (!node.is(TermKind::Project)) continue;
    for (const NodeId tuple : snapshot.membersOf(node.children[0])) {
      if (store[tuple].is(TermKind::Tuple) && !take(snapshot.overBest(member, {{0, snapshot.overBest(tuple)}}))) return;
    }
  }
}

}  // namespace rise::saturation
