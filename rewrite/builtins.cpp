#include "rewrite/builtins.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "rewrite/lambda_rules.hpp"
#include "rewrite/loop_rules.hpp"
#include "rewrite/placeholders.hpp"
#include "rewrite/properties.hpp"
#include "rewrite/saturation/strategies.hpp"
#include "rewrite/schedule/schedule.hpp"
#include "rewrite/separation.hpp"
#include "rewrite/traversal.hpp"

namespace rise {
namespace {

using Apply = std::function<Outcome(const Invocation&)>;
using Use = const Invocation&;
constexpr ParameterKind number = ParameterKind::Number;
constexpr ParameterKind strategy = ParameterKind::Strategy;

Outcome verdict(bool holds, const Term& term) {
  return holds ? Outcome{term} : refusal(Failure::Closeness::Untrue, term, {});
}

Apply predicate(std::function<bool(const Term&, Use)> test) {
  return [test = std::move(test)](Use use) {
    const auto ask = [&](const Term& term, const Place& /*place*/) { return verdict(test(term, use), term); };
    return traverse::underLets(ask, use.term, use.place);
  };
}

Apply calls(std::function<bool(Primitive)> test) {
  return predicate([test = std::move(test)](const Term& term, Use /*use*/) {
    const auto primitive = calledPrimitive(term);
    return primitive && test(*primitive);
  });
}

Apply traversal(Outcome (*walk)(const Strategy&, const Term&, const Place&)) {
  return [walk](Use use) { return walk(use.strategies[0], use.term, use.place); };
}

using Rule = std::function<Outcome(const Term&, const Place&, Use)>;

/// A rule on one term that is no `let`.
Apply localRule(Rule rule) {
  return [rule = std::move(rule)](Use use) {
    const auto step = [&](const Term& term, const Place& place) {
      return use.derivation.record(use.name, term, place, rule(term, place, use));
    };
    return traverse::underLets(step, use.term, use.place);
  };
}

/// A rule on one call. It sees the array that the call takes last only as a variable.
Apply loopRule(Rule rule) {
  return localRule([rule = std::move(rule)](const Term& term, const Place& place, Use use) {
    Placeholders placeholders;
    const bool takesArray = term.is(TermKind::Apply) && term.argument().type().is(TypeKind::Array);
    Outcome outcome =
        rule(takesArray ? term.withChildren({term.function(), placeholders.add("input", term.argument())}) : term,
             place, use);
    if (outcome) outcome.term = placeholders.fill(outcome.term, use.derivation.kept());
    return outcome;
  });
}

Apply bigStep(std::function<Scheduled(const Term&, Use)> schedule) {
  return [schedule = std::move(schedule)](Use use) {
    const Scheduled scheduled = schedule(betaNormalise(use.term), use);
    if (!scheduled.term) return refusal(Failure::Closeness::Blocked, use.term, scheduled.reason);
    const Term result = normalise(scheduled.term, use.derivation.kept());
    if (result == use.term) return Outcome{use.term};
    return use.derivation.recordBigStep(use.name, use.term, use.place, result);
  };
}

Outcome attempt(const Outcome& outcome, const Term& term) { return outcome ? outcome : Outcome{term}; }

Outcome normalizeBy(Use use) {
  // Whole passes, rather than a search from the top after each step, keep a long pipeline near linear time.
  const auto pass = [&](const Term& term, const Place& place) {
    return traverse::everywhere(use.strategies[0], traverse::Direction::Down, term, place);
  };
  return {use.derivation.untilDone(pass, use.term, use.place)};
}

void addCombinators(std::vector<Builtin>& table) {
  table.insert(
      table.end(),
      {
          {"id", {}, [](Use use) { return Outcome{use.term}; }},
          {"fail", {}, [](Use use) { return refusal(Failure::Closeness::Untrue, use.term, "it always fails"); }},
          {"try", {strategy}, [](Use use) { return attempt(use.strategies[0](use.term, use.place), use.term); }},
          {"not", {strategy}, [](Use use) { return verdict(!use.strategies[0](use.term, use.place), use.term); }},
          {"repeat",
           {strategy},
           [](Use use) { return Outcome{use.derivation.untilDone(use.strategies[0], use.term, use.place)}; }},
          {"normalize", {strategy}, normalizeBy},
          {"tryAll",
           {strategy},
           [](Use use) {
             return attempt(traverse::everywhere(use.strategies[0], traverse::Direction::Up, use.term, use.place),
                            use.term);
           }},
          {"topDown", {strategy}, traversal(traverse::topDown)},
          {"bottomUp", {strategy}, traversal(traverse::bottomUp)},
          {"allTopDown", {strategy}, traversal(traverse::allTopDown)},
          {"allBottomUp", {strategy}, traversal(traverse::allBottomUp)},
          {"all", {strategy}, traversal(traverse::all)},
          {"one", {strategy}, traversal(traverse::one)},
          {"some", {strategy}, traversal(traverse::some)},
          {"body", {strategy}, traversal(traverse::body)},
          {"function", {strategy}, traversal(traverse::function)},
          {"argument",
           {strategy},
           [](Use use) { return traverse::argument(use.strategies[0], 0, use.term, use.place); }},
          {"argumentFromLast",
           {number, strategy},
           [](Use use) { return traverse::argument(use.strategies[0], use.numbers[0], use.term, use.place); }},
      });
}

bool isReduction(Primitive primitive) {
  using enum Primitive;
  return primitive == Reduce || primitive == ReduceSeq || primitive == ReduceSeqUnroll || primitive == Reduce1;
}

void addPredicates(std::vector<Builtin>& table) {
  table.insert(
      table.end(),
      {
          {"mapNest", {number}, predicate([](const Term& term, Use use) { return isMapNest(term, use.numbers[0]); })},
          {"loopNest", {number}, predicate([](const Term& term, Use use) { return isLoopNest(term, use.numbers[0]); })},
          {"isReduce", {}, calls(isReduction)},
          {"isLoop", {}, calls([](Primitive primitive) {
             return isMap(primitive) || primitive == Primitive::Generate;
           })},
          {"isIf", {}, predicate([](const Term& term, Use /*use*/) { return term.is(TermKind::If); })},
          {"isLayout", {}, predicate([](const Term& term, Use /*use*/) { return isLayout(term); })},
      });
  using enum Primitive;
  const std::map<Primitive, std::string_view> symbols = {{Index, "index"},     {Cast, "cast"},
                                                         {Rem, "rem"},         {Not, "not"},
                                                         {Equal, "equal"},     {NotEqual, "notEqual"},
                                                         {Less, "less"},       {LessEqual, "lessEqual"},
                                                         {Greater, "greater"}, {GreaterEqual, "greaterEqual"}};
  for (const PrimitiveInfo& info : primitives()) {
    if (info.primitive == Reduce) continue;
    const std::string_view word = symbols.contains(info.primitive) ? symbols.at(info.primitive) : info.name;
    const std::string name =
        fmt::format("is{:c}{}", std::toupper(static_cast<unsigned char>(word.front())), word.substr(1));
    table.push_back({name, {}, calls([&info](Primitive primitive) { return primitive == info.primitive; })});
  }
}

void addLocalRules(std::vector<Builtin>& table) {
  using At = const Place&;
  const auto separation = [](FirstPass first) {
    return localRule([first](const Term& term, At place, Use use) {
      return separateDot(term, first, place, use.derivation.kept(), use.derivation.target());
    });
  };
  const auto reduction = [](Use use) {
    const Term result = beta(use.term, use.derivation.kept());
    return result == use.term ? Outcome{use.term} : use.derivation.record(use.name, use.term, use.place, {result});
  };
  const auto inlining = [](Use use) {
    return use.derivation.record(use.name, use.term, use.place,
                                 inlineLets(use.term, use.names[0], use.derivation.kept()));
  };
  table.insert(
      table.end(),
      {
          {"beta", {}, reduction},
          {"inline", {ParameterKind::Name}, inlining},
          {"letOut", {}, localRule([](const Term& term, At, Use use) { return letOut(term, use.derivation.kept()); })},
          {"letIn", {}, localRule([](const Term& term, At at, Use use) {
             return letIn(term, at, use.derivation.kept());
           })},
          {"indexLiteral", {}, localRule([](const Term& term, At at, Use use) {
             return indexLiteral(term, at, use.derivation.kept());
           })},
          {"rotateColumnSums", {}, localRule([](const Term& term, At at, Use use) {
             return rotateColumnSums(term, at, use.derivation.kept(), use.derivation.target());
           })},
          {"separateRows", {}, separation(FirstPass::Rows)},
          {"separateColumns", {}, separation(FirstPass::Columns)},
          {"tile",
           {ParameterKind::Size},
           loopRule([](const Term& term, At at, Use use) { return tile(term, use.sizes, at.facts()); }),
           true},
          {"reorder",
           {number},
           loopRule([](const Term& term, At, Use use) { return reorder(term, use.numbers); }),
           true},
          {"vectorize", {number}, loopRule([](const Term& term, At, Use use) {
             return vectorize(term, use.numbers[0]);
           })},
      });
}

void addRules(std::vector<Builtin>& table) {
  const auto buffering = [](const Term& term, Use use) {
    const std::int64_t lanes = use.numbers.empty() ? 1 : use.numbers[0];
    return circularBuffering(term, lanes, use.place.facts(), use.derivation.target());
  };
  const auto overlapped = [](const Term& term, Use use) {
    return tileOverlapped(term, use.sizes, use.place.facts(), use.derivation.target());
  };
  const auto automatic = [](const Term& term, Use use) {
    return Scheduled{scheduleAutomatically(term, use.place.facts(), use.derivation.target())};
  };
  table.insert(table.end(),
               {
                   {"tileOverlapped", {ParameterKind::Size}, bigStep(overlapped), true},
                   {"parallelTiles", {}, bigStep([](const Term& term, Use /*use*/) { return parallelTiles(term); })},
                   {"circularBuffering", {}, bigStep(buffering)},
                   {"vectorCircularBuffering", {number}, bigStep(buffering)},
                   {"auto", {}, bigStep(automatic)},
               });
}

}  // namespace

std::span<const Builtin> builtins() {
  static const std::vector<Builtin> table = [] {
    std::vector<Builtin> all;
    addCombinators(all);
    addPredicates(all);
    addLocalRules(all);
    addRules(all);
    saturation::addStrategies(all);
    return all;
  }();
  return table;
}

}  // namespace rise
