// A GPU has vectors only for aligned accesses to memory; as scalars, the rest can share work between lanes and drop
// the lanes that nothing uses. A CPU keeps every vector operation that OpenCL C has.
#include <algorithm>

#include "core/support.hpp"
#include "loops/passes.hpp"
#include "loops/walk.hpp"

namespace rise::loops {
namespace {

bool hasVectorForm(const Compute& compute, Language language) {
  const ScalarType type = typeOf(compute.operands[0]);
  if (compute.foreign) return false;
  if (type == ScalarType::F16 || compute.result.type == ScalarType::F16) {
    const auto isNarrowFloat = [](ScalarType each) { return each == ScalarType::F16 || each == ScalarType::F32; };
    return compute.primitive == Primitive::Cast
               ? isNarrowFloat(type) && isNarrowFloat(compute.result.type)
               : compute.primitive <= Primitive::Sqrt && compute.primitive != Primitive::Rem;
  }
  // PoCL 3 gets these wrong in a small lane beside a large one.
  if (language == Language::OpenCl && compute.primitive >= Primitive::Sin && compute.primitive <= Primitive::Tan)
    return false;
  const bool divides = compute.primitive == Primitive::Div || compute.primitive == Primitive::Rem;
  return !divides || isFloat(type) || (sizeOf(compute.operands[1]) && sizeOf(compute.operands[1])->constant() > 0);
}

class VectorSplitter {
 public:
  VectorSplitter(const Target& target, const Block& body)
      : device_(target.kind),
        language_(target.language),
        floatMode_(target.floatMode),
        private_(privateBuffers(body)) {}

  void run(Block& block, const Facts& facts) {
    rebuild(block, [&](Statement& statement, Block& out) {
      for (Block* inner : blocksOf(statement)) run(*inner, factsInside(statement, *inner, facts));
      const auto* bind = statement.as<BindIndex>();
      if (bind != nullptr && lanesOf(bind->value) > 1 && device_ == DeviceKind::Gpu) return splitCheck(*bind, out);
      if (keepsVectors(statement, facts)) return out.push_back(std::move(statement));
      split(statement, out);
    });
  }

 private:
  bool keepsAccess(Address& address, ScalarType type, int lanes, const Facts& facts) const {
    if (lanes == 1) return true;
    if (type == ScalarType::Bool || type == ScalarType::F16) return false;
    if (device_ == DeviceKind::Cpu) return true;
    address.isAligned = !private_.contains(address.buffer) && isMultiple(address.index, lanes, facts);
    return address.isAligned;
  }

  bool keepsVectors(Statement& statement, const Facts& facts) const {
    const bool isCpu = device_ == DeviceKind::Cpu;
    const auto visitor = Overloaded{
        [&](Load& load) { return keepsAccess(load.address, load.result.type, load.result.lanes, facts); },
        [&](Store& store) { return keepsAccess(store.address, typeOf(store.value), store.lanes, facts); },
        [&](Compute& compute) {
          return compute.result.lanes == 1 || (isCpu && hasVectorForm(compute, language_)) ||
                 (isSineOrCosine(compute) && floatMode_ != FloatMode::Fast);
        },
        [&](Select& select) { return select.result.lanes == 1 || isCpu; }, [](auto& /*other*/) { return true; }};
    return std::visit(visitor, static_cast<StatementKinds&>(statement));
  }

  /// A GPU gathers lane by lane, so nothing reads the vector of indices.
  static void splitCheck(const BindIndex& bind, Block& out) {
    for (int lane = 0; lane < lanesOf(bind.value); ++lane) {
      BindIndex one = bind;
      one.index = Symbol::fresh(bind.index.name());
      one.value = laneOf(bind.value, lane, out);
      one.reports = laneOf(bind.reports, lane, out);
      out.emplace_back(std::move(one));
    }
  }

  static void split(Statement& statement, Block& out) {
    const auto resultOf = Overloaded{[](Store& /*store*/) -> Variable* { return nullptr; },
                                     [](auto& other) -> Variable* {
                                       if constexpr (requires { other.result; }) return &other.result;
                                       return nullptr;
                                     }};
    const Variable* whole = std::visit(resultOf, static_cast<StatementKinds&>(statement));
    Pack pack{whole != nullptr ? *whole : Variable()};
    const int lanes = whole != nullptr ? whole->lanes : statement.as<Store>()->lanes;
    for (int lane = 0; lane < lanes; ++lane) {
      Statement one = statement;
      const Parts parts = partsOf(one);
      for (Operand* operand : parts.operands) *operand = laneOf(*operand, lane, out);
      if (parts.address != nullptr) parts.address->index = parts.address->index + lane;
      if (Variable* result = std::visit(resultOf, static_cast<StatementKinds&>(one))) {
        *result = {Symbol::fresh(result->symbol.name()), result->type};
        pack.lanes.emplace_back(*result);
      } else {
        one.as<Store>()->lanes = 1;
      }
      out.push_back(std::move(one));
    }
    if (whole != nullptr) out.emplace_back(std::move(pack));
  }

  DeviceKind device_;
  Language language_;
  FloatMode floatMode_;
  std::set<Symbol> private_;
};

}  // namespace

void splitVectors(Plan& plan, Kernel& kernel) {
  VectorSplitter(plan.target, kernel.body).run(kernel.body, kernel.facts);
}

}  // namespace rise::loops
