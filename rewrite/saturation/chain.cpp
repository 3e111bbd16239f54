#include "rewrite/saturation/chain.hpp"

#include <algorithm>

namespace rise::saturation {
namespace {

class Player {
 public:
  Player(Search& search, const Link& link, const std::function<void(const ChainStep&)>& visit)
      : store_(search.graph().store), rule_(search.rules()[link.rule]), link_(link), visit_(visit) {}

  /// Goes down the link's path in a node and in its term together, and changes both.
  Term play(NodeId& id, const Term& term, const Place& place, std::size_t depth) {
    if (depth == link_.path.size()) {
      id = link_.after;
      Term after = store_.termOf(id, bound_);
      const auto isBound = [&](VariableId variable) { return bound_.contains(variable); };
      visit_({rule_, link_, term, after, place, std::ranges::all_of(store_[id].free, isBound)});
      return after;
    }
    const std::size_t position = link_.path[depth];
    const Node& node = store_[id];
    std::vector<NodeId> children = node.children;
    std::vector<Term> parts = node.is(TermKind::Apply) ? partsOf(term) : term.children();
    if (node.binds() && position + 1 == parts.size()) {
      const Type& type = node.is(TermKind::Let) ? term.bound().type() : term.type().parameter();
      bound_[node.operation->variable.value()] = Term::variable(term.symbol(), type, term.span());
    }
    parts[position] = play(children[position], Term(parts[position]), Place(place, term, parts, position), depth + 1);
    id = store_.withChildren(id, std::move(children));
    return withParts(term, parts);
  }

 private:
  Store& store_;
  const Rule& rule_;
  const Link& link_;
  const std::function<void(const ChainStep&)>& visit_;
  std::map<VariableId, Term> bound_;
};

}  // namespace

void playChain(Search& search, NodeId from, std::span<const Link> links, const Place& place,
               const std::function<void(const ChainStep&)>& visit) {
  Term term = search.graph().store.termOf(from);
  for (const Link& link : links) term = Player(search, link, visit).play(from, term, place, 0);
}

bool replays(const Rule& rule, const Term& from, const Term& to, const Place& place) {
  const Outcome outcome = rule.apply(from, place);
  if (!outcome) return false;
  Store spellings(place.facts());
  return spellings.add(outcome.term) == spellings.add(to);
}

}  // namespace rise::saturation
