#include "rewrite/saturation/cost.hpp"

#include <algorithm>
#include <cmath>

namespace rise::saturation {
namespace {

/// What a size that is not fixed is taken to be.
constexpr double usualLength = 1024;
/// In units of one addition. Every node costs a little, so that the smaller of two terms of equal work wins.
constexpr double nodeCost = 1.0 / 64;
constexpr double iterationCost = 0.25;
constexpr double slowOperationCost = 8;

/// In floating point, where products of large sizes cannot overflow.
double estimate(const Size& size) {
  const auto ofAtom = [](const Atom& atom) {
    if (atom.kind == AtomKind::Variable) return usualLength;
    const double left = estimate(atom.left);
    const double right = estimate(atom.right);
    switch (atom.kind) {
      case AtomKind::Min: return std::min(left, right);
      case AtomKind::Max: return std::max(left, right);
      case AtomKind::Divide: return right > 0 ? std::floor(left / right) : 0;
      default: return right > 0 ? std::fmod(left, right) : 0;
    }
  };
  auto sum = static_cast<double>(size.offset());
  for (const Monomial& monomial : size.monomials()) {
    auto product = static_cast<double>(monomial.coefficient);
    for (const AtomPointer& atom : monomial.factors) product *= ofAtom(*atom);
    sum += product;
  }
  return sum;
}

double scalarsIn(const Type& type) {
  double sum = type.children().empty() ? 1 : 0;
  for (const Type& part : type.children()) sum += scalarsIn(part);
  return type.isSequence() ? sum * std::max(estimate(type.length()), 1.0) : sum;
}

/// How often a call calls its functions.
double tripsOf(const Store& store, const Node& call) {
  const auto primitive = call.primitive();
  if (primitive == Primitive::Generate || primitive == Primitive::Iterate) return estimate(call.head.size());
  const Type& data = store[call.children.back()].type;
  return data.is(TypeKind::Array) ? estimate(data.length()) : 1;
}

double workOf(const Node& node) {
  using enum Primitive;
  const auto primitive = node.primitive();
  if (!primitive) return node.is(TermKind::If) ? 1 : 0;
  if (storedSpace(*primitive)) return scalarsIn(node.type);
  if (infoOf(*primitive).level != Level::Scalar) return 0;
  constexpr std::array slow = {Div, Rem, Sqrt, Rsqrt, Exp, Log, Pow, Sin, Cos, Tan, Tanh, Foreign};
  return std::ranges::count(slow, *primitive) > 0 ? slowOperationCost : 1;
}

}  // namespace

double costOf(const Store& store, const Node& node, Measure measure, const std::function<double(NodeId)>& ofChild) {
  double cost = measure == Measure::Size ? 1 : nodeCost + workOf(node);
  for (const NodeId child : node.children) {
    const bool repeats = measure == Measure::Work && node.is(TermKind::Apply) && store[child].is(TermKind::Lambda);
    cost += repeats ? std::max(tripsOf(store, node), 1.0) * (iterationCost + ofChild(child)) : ofChild(child);
  }
  return cost;
}

}  // namespace rise::saturation
