// Counts the uses of variables, and moves a `let` that is used once to its use.
#include "rewrite/normal_form.hpp"

#include "core/support.hpp"

namespace rise {
namespace {

/// How many `fun`s, and how many branches, lie round a place.
struct Depth {
  int lambdas = 0;
  int branches = 0;
};

class UseCounter {
 public:
  void count(const Term& term, Depth depth) {
    switch (term.kind()) {
      case TermKind::Variable: {
        const Depth binder = binders_[term.symbol()];
        Uses& found = uses[term.symbol()];
        ++found.count;
        found.underLambda |= depth.lambdas > binder.lambdas;
        found.underBranch |= depth.branches > binder.branches;
        return;
      }
      case TermKind::Let:
        binders_[term.symbol()] = depth;
        count(term.body(), depth);
        if (uses[term.symbol()].count > 0) count(term.bound(), depth);
        return;
      case TermKind::Lambda:
        ++depth.lambdas;
        binders_[term.symbol()] = depth;
        break;
      default: break;
    }
    const bool branches =
        term.is(TermKind::If) || (term.is(TermKind::Apply) && term.function().is(TermKind::Primitive) &&
                                  term.function().primitive() == Primitive::WithLocalSize);
    for (const Term& child : term.children()) {
      count(child, depth);
      if (branches && &child == term.children().data()) ++depth.branches;
    }
  }

  std::unordered_map<Symbol, Uses> uses;

 private:
  std::unordered_map<Symbol, Depth> binders_;
};

class Inliner {
 public:
  Inliner(const Term& term, const KeptNames& kept) : uses_(countUses(term)), kept_(kept) {}

  Term rebuild(const Term& term) {
    if (term.is(TermKind::Variable)) {
      const auto moved = moved_.find(term.symbol());
      return moved != moved_.end() ? moved->second : term;
    }
    if (!term.is(TermKind::Let)) {
      return term.withChildren(mapped(term.children(), [&](const Term& child) { return rebuild(child); }));
    }
    const Uses uses = uses_[term.symbol()];
    if (uses.count == 0) return rebuild(term.body());
    const Term bound = rebuild(term.bound());
    // What says how to compute a value also says where: a barrier or a kernel must not slip into a branch.
    const bool isPinned = uses.underBranch && bound.contains(Level::Low);
    if (uses.count > 1 || uses.underLambda || isPinned) return term.withChildren({bound, rebuild(term.body())});
    moved_[term.symbol()] = kept_.contains(term.symbol().name())
                                ? term.withChildren({bound, Term::variable(term.symbol(), bound.type(), bound.span())})
                                : bound;
    return rebuild(term.body());
  }

 private:
  std::unordered_map<Symbol, Uses> uses_;
  const KeptNames& kept_;
  std::unordered_map<Symbol, Term> moved_;
};

}  // namespace

std::unordered_map<Symbol, Uses> countUses(const Term& term) {
  UseCounter counter;
  counter.count(term, {});
  return std::move(counter.uses);
}

Term normalise(const Term& term, const KeptNames& kept) {
  const Term flat = betaNormalise(term, kept);
  return Inliner(flat, kept).rebuild(flat);
}

const Term& unlabelled(const Term& term) {
  const bool isLabel =
      term.is(TermKind::Let) && term.body().is(TermKind::Variable) && term.body().symbol() == term.symbol();
  return isLabel ? unlabelled(term.bound()) : term;
}

}  // namespace rise
