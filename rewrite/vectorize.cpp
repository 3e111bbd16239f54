// A map over scalars becomes one over vectors of them. Any other loop becomes a map over vectors of its indices, so
// that its function may read tuples, windows and rows.
#include "rewrite/loop_rules.hpp"
#include "rewrite/properties.hpp"
#include "types/builder.hpp"

namespace rise {
namespace {

using enum Failure::Closeness;

/// An array of vectors, or of tuples of vectors, as the array of their lanes.
Term lanesOf(const Term& vectors, const Span& span) {
  const Type& element = vectors.type().element();
  if (element.is(TypeKind::Vector)) return build::call(Primitive::AsScalar, {vectors}, span);
  const auto rezip = [&](const Term& components) {
    const int width = static_cast<int>(element.children().size());
    Term pairs = lanesOf(Term::project(width - 1, components, span), span);
    for (int index = width - 2; index >= 0; --index) {
      pairs = build::call(Primitive::Zip, {lanesOf(Term::project(index, components, span), span), pairs}, span);
    }
    if (width == 2) return pairs;
    const auto flatten = [&](Term rest) {
      std::vector<Term> flat;
      for (int index = 1; index < width; ++index, rest = build::snd(rest)) flat.push_back(build::fst(rest));
      flat.push_back(rest);
      return Term::tuple(std::move(flat), span);
    };
    return build::call(Primitive::Map, {build::lambda("pairs", pairs.type().element(), flatten, span), pairs}, span);
  };
  return build::let("components", build::call(Primitive::Unzip, {vectors}, span), rezip, span);
}

bool isStreaming(Primitive primitive) {
  return primitive == Primitive::MapStream || primitive == Primitive::IterateStream;
}

}  // namespace

Outcome vectorize(const Term& term, std::int64_t lanes) {
  const auto primitive = calledPrimitive(term);
  if (!primitive || (primitive != Primitive::Generate && !isMap(*primitive)) || isStreaming(*primitive)) {
    return refusal(Mismatch, term, "it needs a map or a `generate`");
  }
  const Call call = callOf(term);
  const Term& function = call.arguments[0];
  const Span& span = term.span();
  if (lanes < 1) return refusal(Blocked, term, "a vector needs 1 lane or more");
  if (!isScalarTuple(term.type().element())) {
    return refusal(Blocked, term, "its elements are of the type " + toString(term.type().element()) + ", not scalars");
  }
  for (const Primitive inner :
       {Primitive::MapLanes, Primitive::AsVector, Primitive::MapGlobal, Primitive::MapWorkGroup, Primitive::MapLocal}) {
    if (function.contains(inner)) {
      return refusal(Blocked, term, "its function has a `" + std::string(infoOf(inner).name) + "` in it");
    }
  }

  const Size& length = term.type().length();
  const auto inVectors = [&](const Term& perLane, const Term& scalars) {
    const Term vectors = build::call(Primitive::AsVector, {lanes}, {scalars}, span);
    // Tuples are zipped again inside the loop: after it, the whole result would have to be stored first.
    const bool givesTuples = term.type().element().is(TypeKind::Tuple);
    const auto everyLane = [&](const Term& vector) {
      const Term result = build::call(Primitive::MapLanes, {perLane, vector}, span);
      return givesTuples ? lanesOf(Term::array(result.type(), {result}, span), span) : result;
    };
    const Term perVector = build::lambda("lanes", vectors.type().element(), everyLane, span);
    const Term loop = primitive == Primitive::Generate
                          ? build::call(Primitive::Map, {perVector, vectors}, span)
                          : build::call(*primitive, call.head.sizes(), {perVector, vectors}, span);
    const Term elements = givesTuples ? build::call(Primitive::Join, {loop}, span) : lanesOf(loop, span);
    return build::call(Primitive::Take, {length}, {elements}, span);
  };
  const auto iota = [&](const Size& count) { return build::generate(count, [](const Term& i) { return i; }, span); };

  Term result;
  if (primitive == Primitive::Generate) {
    result = inVectors(function, paddedToMultiple(iota(length), lanes, span));
  } else if (function.type().parameter().is(TypeKind::Scalar)) {
    result = inVectors(function, paddedToMultiple(term.argument(), lanes, span));
  } else {
    const auto overIndices = [&](const Term& elements) {
      const auto atIndex = [&](const Term& i) {
        return Term::apply(function, build::call(Primitive::Peek, {elements, i}, span), span);
      };
      return inVectors(build::lambda("i", ScalarType::I64, atIndex, span), iota(roundUp(length, lanes)));
    };
    result = build::let("elements", term.argument(), overIndices, span);
  }
  return {result};
}

}  // namespace rise
