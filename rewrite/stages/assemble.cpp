#include "rewrite/stages/assemble.hpp"

#include <ranges>

#include "core/index_arithmetic.hpp"
#include "core/support.hpp"
#include "rewrite/place.hpp"
#include "rewrite/properties.hpp"
#include "rewrite/stages/shapes.hpp"

namespace rise::stages {
namespace {

class Assembler {
 public:
  Assembler(Graph& graph, const Pipeline& pipeline, const Assembly& assembly)
      : graph_(graph), pipeline_(pipeline), assembly_(assembly) {}

  Term run() {
    Term result = tupleOrSingle(mapped(pipeline_.outputs, [&](const Output& part) { return output(part); }));
    for (const auto& [symbol, value] : lets_ | std::views::reverse) result = Term::let(symbol, value, result);
    return result;
  }

 private:
  Term rebuild(const std::function<Term(Rebuilder&)>& body) {
    Rebuilder rebuilder(graph_, [&](const Stage& stage) { return locate(stage); });
    return rebuilder.close(body(rebuilder));
  }

  Term rebuild(const Value& value) {
    return rebuild([&](Rebuilder& rebuilder) { return rebuilder.build(value); });
  }

  Term output(const Output& part) {
    if (part.stage == nullptr) return rebuild(part.value);
    const bool isReadElsewhere = pipeline_.readers.at(part.stage).size() > 1;
    return underLets(isReadElsewhere ? locate(*part.stage) : compute(*part.stage), [&](const Term& whole) {
      Term result = permute(whole, part.order);
      for (int depth = part.zipped - 1; depth >= 0; --depth) {
        result = mapAtDepth(depth, result, [](const Term& pairs) { return build::call(Primitive::Unzip, {pairs}); });
      }
      return result;
    });
  }

  static Term underLets(const Term& term, const build::Body& function) {
    if (!term.is(TermKind::Let)) return function(term);
    return Term::let(term.symbol(), term.bound(), underLets(term.body(), function));
  }

  Term compute(const Stage& stage) {
    if (stage.kind == StageKind::Source) return stage.term;
    if (stage.kind != StageKind::Opaque) {
      return rebuild([&](Rebuilder& rebuilder) { return assembly_.compute(stage, rebuilder); });
    }
    std::map<Symbol, Term> operands;
    for (const auto& [symbol, value] : stage.captures) {
      // Sizes are written out, so that an `if` on them is still seen to be one.
      const bool isSize =
          value.scalar != nullptr && (value.scalar->is(NodeKind::Index) || value.scalar->is(NodeKind::Test));
      operands[symbol] = isSize ? rebuild(value) : bind(symbol.name(), rebuild(value));
    }
    return refine(substitute(stage.term, operands));
  }

  /// Schedules the parts of an opaque term that the host runs: the body of a loop, and the sides of an `if` on sizes.
  Term refine(const Term& term) const {
    std::vector<Term> parts = partsOf(term);
    const Facts& facts = graph_.facts();
    if (calledPrimitive(term) == Primitive::Scatter && assembly_.scatter) {
      if (const Term other = assembly_.scatter(term, facts)) return assembly_.recurse(other, facts);
    }
    if (calledPrimitive(term) == Primitive::Iterate && parts[0].is(TermKind::Lambda)) {
      parts[0] = parts[0].withChildren({assembly_.recurse(parts[0].body(), facts)});
    } else if (const auto test = term.is(TermKind::If) ? conditionOf(parts[0], facts) : std::nullopt) {
      parts[1] = assembly_.recurse(parts[1], facts.assuming(*test));
      parts[2] = assembly_.recurse(parts[2], facts.assuming(!*test));
    }
    return withParts(term, parts);
  }

  Term bind(const std::string& name, const Term& value) {
    if (build::isTrivial(value)) return value;
    lets_.emplace_back(Symbol::fresh(name.empty() ? "stage" : name), value);
    return Term::variable(lets_.back().first, value.type());
  }

  Term locate(const Stage& stage) {
    if (const auto found = located_.find(&stage); found != located_.end()) return found->second;
    const Term value = compute(stage);
    return located_[&stage] =
               bind(stage.name, stage.kind == StageKind::Source ? value : underLets(value, assembly_.store));
  }

  Graph& graph_;
  const Pipeline& pipeline_;
  const Assembly& assembly_;
  std::vector<std::pair<Symbol, Term>> lets_;
  std::unordered_map<const Stage*, Term> located_;
};

}  // namespace

Term assemble(Graph& graph, const Pipeline& pipeline, const Assembly& assembly) {
  return Assembler(graph, pipeline, assembly).run();
}

Term pointOf(const Stage& stage, Rebuilder& rebuilder) {
  if (stage.kind == StageKind::Map || stage.kind == StageKind::Turned)
    return rebuilder.build(stage.body, stage.element);
  if (stage.kind == StageKind::ByIndex) {
    return rebuilder.fold(stage.body[0], Primitive::ReduceByIndex, {stage.axes.back().extent});
  }
  return rebuilder.fold(stage.body[0],
                        stage.reduction().grouping == Grouping::Free ? Primitive::Scan : Primitive::ScanSeq);
}

Term generateNest(Rebuilder& rebuilder, std::span<const Axis> axes, const std::function<Term()>& element) {
  if (axes.empty()) return element();
  const auto inner = [&] { return generateNest(rebuilder, axes.subspan(1), element); };
  return build::call(Primitive::Generate, {axes[0].extent}, {rebuilder.indexFunction(axes[0], inner, Hoisting::Stops)});
}

}  // namespace rise::stages
