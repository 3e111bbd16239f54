#include "rewrite/finish/written.hpp"

#include <algorithm>

#include "core/support.hpp"
#include "types/builder.hpp"

namespace rise::plain {
namespace {

using enum Primitive;

bool isWritableChain(const Term& term, const Symbol& source);

/// Whether each element of the call's last argument has at most one place in its result.
bool isWritableLayout(const Call& call) {
  const Primitive primitive = call.head.primitive();
  if (primitive == Map) return isWritableChain(call.arguments[0].body(), call.arguments[0].symbol());
  const auto& layout = infoOf(primitive).layout;
  return primitive == Unzip || (layout && layout->result != nullptr);
}

bool isWritableChain(const Term& term, const Symbol& source) {
  if (term.is(TermKind::Variable)) return term.symbol() == source;
  return term.is(TermKind::Apply) && isWritableLayout(callOf(term)) && isWritableChain(term.argument(), source);
}

/// Whether a loop in the call's last argument can write straight to where the call's result goes.
bool passesWrites(const Call& call) { return call.head.primitive() == PadEmpty || isWritableLayout(call); }

bool joinsArrays(Primitive primitive) { return primitive == Zip || primitive == Concat; }

/// Whether it only rearranges arrays that are there already.
bool isRearrangement(const Term& term) {
  if (!term.is(TermKind::Apply)) return term.is(TermKind::Variable) || term.is(TermKind::Project);
  const Call call = callOf(term);
  const Primitive primitive = call.head.primitive();
  if (joinsArrays(primitive)) return std::ranges::all_of(call.arguments, isRearrangement);
  if (passesWrites(call)) return isRearrangement(term.argument());
  return infoOf(primitive).layout || storedSpace(primitive) || primitive == Gather || primitive == Index ||
         primitive == Peek;
}

Term identity(const Term& x) { return x; }

class Writer {
 public:
  Writer(Scope scope, Survey& survey) : scope_(scope), survey_(survey) {}

  Term write(const Term& term) const {
    if (!holdsArrays(term.type())) return term;
    switch (term.kind()) {
      case TermKind::Let: return term.withChildren({term.bound(), write(term.body())});
      case TermKind::Tuple:
      case TermKind::Array:
        return term.withChildren(mapped(term.children(), [&](const Term& part) { return write(part); }));
      case TermKind::If: return writeChoice(term);
      case TermKind::Apply: return writeCall(term);
      default: return copy(term);
    }
  }

 private:
  Term loop(const Term& f, const Term& xs, const Span& span) const {
    if (scope_ == Scope::WorkGroup) return build::call(MapLocal, {0}, {f, xs}, span);
    return build::call(scope_ == Scope::Host ? MapPar : MapSeq, {f, xs}, span);
  }

  /// One work-item needs no help to copy.
  Term copy(const Term& term) const {
    if (scope_ == Scope::WorkItem || !holdsArrays(term.type())) return term;
    if (term.type().is(TypeKind::Array)) {
      return loop(build::lambda("x", term.type().element(), identity, term.span()), term, term.span());
    }
    return build::let("parts", term, [&](const Term& tuple) {
      std::vector<Term> parts;
      while (parts.size() < tuple.type().children().size()) {
        parts.push_back(copy(Term::project(static_cast<int>(parts.size()), tuple, term.span())));
      }
      return Term::tuple(std::move(parts), term.span());
    });
  }

  Term writeChoice(const Term& choice) const {
    const auto& parts = choice.children();
    const Writer sides(scopeOfSides(choice, scope_), survey_);
    // Each work-item can make a choice between short things for itself.
    if (sides.scope_ != scope_ && !survey_.of(parts[1]).isLong && !survey_.of(parts[2]).isLong) return copy(choice);
    return choice.withChildren({parts[0], sides.write(parts[1]), sides.write(parts[2])});
  }

  Term writeCall(const Term& term) const {
    const Call call = callOf(term);
    const Primitive primitive = call.head.primitive();
    if (storedSpace(primitive)) return term;
    if (survey_.of(term).isStream) {
      return primitive == Map ? build::call(MapSeq, call.arguments, term.span()) : term;
    }
    if (isRearrangement(term)) return primitive == Map ? writeMap(term, call) : copy(term);
    if (primitive == WithLocalSize || passesWrites(call)) return writeThrough(term);
    if (joinsArrays(primitive)) {
      return applyAll(call.head, mapped(call.arguments, [&](const Term& part) { return write(part); }), term.span());
    }
    return primitive == Map || primitive == Generate ? writeMap(term, call) : term;
  }

  /// Passes a whole chain of layouts at once, since it is known to end in a loop.
  Term writeThrough(const Term& term) const {
    const Term& source = term.argument();
    const bool goesOn =
        source.is(TermKind::Apply) && callOf(term).saturated() != WithLocalSize && isWritableLayout(callOf(source));
    return term.withChildren({term.function(), goesOn ? writeThrough(source) : write(source)});
  }

  Term writeMap(const Term& term, const Call& call) const {
    const Term& f = call.arguments[0];
    const bool isGenerate = call.head.primitive() == Generate;
    if (scope_ == Scope::WorkItem && (isGenerate || !survey_.of(f).works)) return term;
    const Term xs = isGenerate ? build::generate(term.type().length(), identity, term.span()) : call.arguments[1];
    return containsParallelMap(f) ? build::call(MapSeq, {f, xs}, term.span()) : loop(f, xs, term.span());
  }

  Scope scope_;
  Survey& survey_;
};

}  // namespace

Term written(const Term& term, Scope scope, Survey& survey) { return Writer(scope, survey).write(term); }

}  // namespace rise::plain
