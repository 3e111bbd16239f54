// `scatter` in parallel: the last position that names each index is a `reduceByIndex`, and the rest is a gather.
#include "rewrite/normal_form.hpp"
#include "rewrite/schedule/schedules.hpp"
#include "rewrite/stages/shapes.hpp"

namespace rise::stages {
namespace {

using enum Primitive;

/// One work-item writes this many in about the time that the other kernels would take to start.
constexpr std::int64_t mostSequential = 128;

}  // namespace

Term scatterInParallel(const Term& scatter, const Facts& facts) {
  const Call call = callOf(scatter);
  const Term& indices = call.arguments[0];
  const Term& values = call.arguments[1];
  const Term& base = call.arguments[2];
  const Size& count = indices.type().length();
  const Size& length = base.type().length();
  if (facts.proves(atMost(count, mostSequential))) return {};

  const ScalarType type = facts.proves(atMost(count, INT32_MAX)) ? ScalarType::I32 : ScalarType::I64;
  const Term none = Term::literal(Scalar::ofInteger(type, -1));
  const Term pairs = build::generate(count, [&](const Term& position) {
    const Term checked = build::index(iota(length), build::index(indices, position), call.head.span());
    return Term::tuple({checked, build::cast(type, position)});
  });
  const Term later = build::lambda(type, type, [](const Term& a, const Term& b) { return build::call(Max, {a, b}); });
  const Term last = build::call(ReduceByIndex, {length}, {later, none, pairs});
  return betaNormalise(build::map(build::call(Zip, {last, base}), [&](const Term& pair) {
    const Term position = build::fst(pair);
    return Term::ifThenElse(build::call(Equal, {position, none}), build::snd(pair), build::index(values, position));
  }));
}

}  // namespace rise::stages
