#include "rewrite/saturation/candidates.hpp"

#include <algorithm>
#include <tuple>

#include "core/support.hpp"
#include "rewrite/properties.hpp"

namespace rise::saturation {
namespace {

Term withoutLets(const Term& term) {
  if (term.is(TermKind::Let)) return withoutLets(substitute(term.body(), {{term.symbol(), term.bound()}}));
  return term.withChildren(mapped(term.children(), withoutLets));
}

/// Each function gives false once the taker has had enough.
class Enumerator {
 public:
  Enumerator(Snapshot& snapshot, const TermPattern& pattern)
      : snapshot_(snapshot), store_(snapshot.store()), pattern_(pattern), left_(withoutLets(pattern.term)) {}

  /// Terms that have this e-node at the top.
  bool at(NodeId member, const Taker& take) { return atMember(left_, member, take); }

 private:
  using Above = std::pair<Term, std::unordered_set<NodeId>>;
  struct Binder {
    Symbol symbol;
    VariableId variable;
  };

  bool atMember(const Term& pattern, NodeId member, const Taker& take) {
    const Call call = callOf(pattern);
    if (isFlexible(call.head)) {
      if (call.arguments.empty()) return member != snapshot_.bestMemberOf(member) || take(snapshot_.bestOf(member));
      return inContext(call, member, take);
    }
    if (!isPossible(pattern, member)) return true;
    if (pattern.is(TermKind::Lambda)) return under(pattern.symbol(), pattern.body(), member, take);
    std::vector<NodeId> children;
    return overChildren(partsOf(pattern), member, children, take);
  }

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

  /// Whether the primitives are there. Asking first saves going through one argument's terms where another has none.
  bool isPossible(const Term& pattern, NodeId member) {
    const auto inChild = [&](const Term& part, NodeId child) { return isPossibleIn(part, child); };
    return hasShape(pattern, store_[member]) && std::ranges::equal(partsOf(pattern), store_[member].children, inChild);
  }

  bool isPossibleIn(const Term& pattern, NodeId id) {
    const std::pair key(pattern.identity(), snapshot_.classOf(id));
    if (const auto known = possible_.find(key); known != possible_.end()) return known->second;
    const Node& best = store_[snapshot_.bestMemberOf(id)];
    const auto atTop = [&](NodeId member) { return isPossible(pattern, member); };
    return possible_[key] = isFlexible(callOf(pattern).head) || std::ranges::any_of(snapshot_.membersOf(id), atTop) ||
                            (best.is(TermKind::Let) && isPossibleIn(pattern, best.children[1]));
  }

  bool inClass(const Term& pattern, NodeId id, const Taker& take) {
    const Call call = callOf(pattern);
    if (isFlexible(call.head) && std::ranges::all_of(call.arguments, [&](const Term& it) { return isBound(it); })) {
      const NodeId best = snapshot_.bestOf(id);
      if (usesOtherBinder(pattern, best)) return true;
      return call.arguments.empty() ? bind(pattern.symbol(), best, take) : take(best);
    }
    // Rules see through a `let`. Following only that of a best term cannot lead round a cycle.
    const NodeId best = snapshot_.bestMemberOf(id);
    if (store_[best].is(TermKind::Let) && !under({}, pattern, best, take)) return false;
    return std::ranges::all_of(snapshot_.membersOf(id), [&](NodeId member) { return atMember(pattern, member, take); });
  }

  /// A variable that the pattern repeats must stand for one term.
  bool bind(const Symbol& variable, NodeId term, const Taker& take) {
    const auto [bound, isNew] = bound_.try_emplace(variable, term);
    if (!isNew) return bound->second != term || take(term);
    const bool wantsMore = take(term);
    bound_.erase(bound);
    return wantsMore;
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

  /// `?g(P)`: the e-node over best terms, or with a term of the shape of `P` anywhere below it.
  bool inContext(const Call& pattern, NodeId member, const Taker& take) {
    const auto sought = std::ranges::find_if(pattern.arguments, [&](const Term& argument) {
      return !isBound(argument) && !isFlexible(callOf(argument).head);
    });
    if (sought == pattern.arguments.end()) return take(snapshot_.overBest(member));
    return below(*sought, member, take);
  }

  /// Each term of the pattern's shape below the e-node, in the smallest context that leads to its class.
  bool below(const Term& pattern, NodeId top, const Taker& take) {
    struct Way {
      double cost;
      NodeId parent;
      std::size_t position;
      /// The class of `parent`, unless that is `top` itself.
      std::optional<NodeId> from;

      bool operator>(const Way& other) const {
        return std::tie(cost, parent, position) > std::tie(other.cost, other.parent, other.position);
      }
    };
    const std::unordered_set<NodeId>& leading = classesAbove(pattern);
    std::unordered_map<NodeId, Way> ways;
    CheapestFirst<Way> offers;
    const auto offerChildren = [&](NodeId parent, double cost, std::optional<NodeId> from) {
      for (std::size_t position = 0; position < store_[parent].children.size(); ++position) {
        const NodeId child = snapshot_.classOf(store_[parent].children[position]);
        if (!leading.contains(child) || ways.contains(child)) continue;
        offers.push({cost + snapshot_.costOfMember(parent) - snapshot_.costOf(child), parent, position, from});
      }
    };
    for (offerChildren(top, 0, {}); !offers.empty();) {
      const Way way = offers.top();
      offers.pop();
      const NodeId id = snapshot_.classOf(store_[way.parent].children[way.position]);
      if (!ways.try_emplace(id, way).second) continue;
      const Taker inPlace = [&](NodeId term) {
        // What uses a variable of its context cannot be taken out of it.
        if (!std::ranges::includes(store_[top].free, store_[term].free)) return true;
        for (std::optional<NodeId> at = id; at; at = ways.at(*at).from) {
          term = snapshot_.overBest(ways.at(*at).parent, {{ways.at(*at).position, term}});
        }
        return take(term);
      };
      for (const NodeId member : snapshot_.membersOf(id)) {
        if (!atMember(pattern, member, inPlace)) return false;
        offerChildren(member, way.cost, id);
      }
    }
    return true;
  }

  /// The classes that have an e-node like the top of the pattern, in them or anywhere below.
  const std::unordered_set<NodeId>& classesAbove(const Term& pattern) {
    const auto known = std::ranges::find(above_, pattern, &Above::first);
    if (known != above_.end()) return known->second;
    std::unordered_set<NodeId>& classes = above_.emplace_back(pattern, std::unordered_set<NodeId>()).second;
    std::vector<NodeId> pending;
    std::ranges::copy_if(snapshot_.eNodes(), std::back_inserter(pending),
                         [&](NodeId member) { return hasShape(pattern, store_[member]); });
    while (!pending.empty()) {
      const NodeId member = pending.back();
      pending.pop_back();
      for (const NodeId id : snapshot_.classesWith(member)) {
        if (classes.insert(id).second) std::ranges::copy(snapshot_.parentsOf(id), std::back_inserter(pending));
      }
    }
    return classes;
  }

  Snapshot& snapshot_;
  Store& store_;
  const TermPattern& pattern_;
  Term left_;
  std::map<std::pair<const void*, NodeId>, bool> possible_;
  std::vector<Binder> binders_;
  std::map<Symbol, NodeId> bound_;
  std::deque<Above> above_;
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
    const bool wantsMore = enumerator ? enumerator->at(member, take) : take(snapshot.overBest(member));
    if (!wantsMore) return member;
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
