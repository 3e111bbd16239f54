// Value numbering in one walk down the tree of blocks, with what is known of memory carried along.
#include <algorithm>
#include <unordered_map>

#include "core/support.hpp"
#include "loops/passes.hpp"
#include "loops/walk.hpp"

namespace rise::loops {
namespace {

/// What a statement without effects computes.
struct Computation {
  std::size_t kind;
  int detail;
  ScalarType type;
  int lanes;
  std::vector<Operand> operands;

  bool operator==(const Computation& other) const = default;
};

std::size_t hashOf(const Operand& operand) {
  return std::visit(Overloaded{[](const Variable& variable) { return std::size_t{variable.symbol.id()}; },
                               [](const Condition& condition) { return condition.size().hash(); },
                               [](const auto& other) { return other.hash(); }},
                    operand);
}

struct ComputationHash {
  std::size_t operator()(const Computation& computation) const {
    std::size_t hash = computation.detail;
    for (const Operand& operand : computation.operands) hash = combineHashes(hash, hashOf(operand));
    return hash;
  }
};

/// The values that elements of buffers are known to hold.
class Memory {
 public:
  std::optional<Operand> find(const Address& address, int lanes) const {
    const auto buffer = buffers_.find(address.buffer);
    if (buffer == buffers_.end()) return std::nullopt;
    const auto found = buffer->second->find(address.index);
    if (found == buffer->second->end() || lanesOf(found->second) != lanes) return std::nullopt;
    return found->second;
  }

  void remember(const Address& address, const Operand& value) {
    own(address.buffer).insert_or_assign(address.index, value);
  }

  /// Forgets what a store may overlap. Indices that differ by a constant are adjacent in the map.
  void overwrite(const Address& address, int lanes) {
    constexpr int widest = 16;
    Elements& elements = own(address.buffer);
    const Size& index = address.index;
    elements.erase(elements.begin(), elements.lower_bound(index.withOffset(INT64_MIN)));
    elements.erase(elements.upper_bound(index.withOffset(INT64_MAX)), elements.end());
    for (auto at = elements.lower_bound(index - widest);
         at != elements.end() && at->first.offset() < index.offset() + lanes;) {
      at = at->first.offset() + lanesOf(at->second) > index.offset() ? elements.erase(at) : std::next(at);
    }
  }

  void forget(const Symbol& buffer) { buffers_.erase(buffer); }
  void forgetUnless(const std::function<bool(const Symbol&)>& kept) {
    std::erase_if(buffers_, [&](const auto& entry) { return !kept(entry.first); });
  }

 private:
  struct Before {
    bool operator()(const Size& left, const Size& right) const { return std::is_lt(left.order(right)); }
  };
  using Elements = std::map<Size, Operand, Before>;

  /// Nested blocks copy the memory, so elements are shared until they change.
  Elements& own(const Symbol& buffer) {
    auto& elements = buffers_[buffer];
    if (elements.use_count() != 1)
      elements = elements ? std::make_shared<Elements>(*elements) : std::make_shared<Elements>();
    return *elements;
  }

  std::map<Symbol, std::shared_ptr<Elements>> buffers_;
};

bool isCheap(const Block& block) {
  constexpr std::size_t longest = 6;
  return block.size() <= longest && std::ranges::all_of(block, [](const Statement& statement) {
           const auto* compute = statement.as<Compute>();
           if (compute == nullptr) return statement.as<Select>() != nullptr;
           using enum Primitive;
           return compute->primitive != Div && compute->primitive != Rem &&
                  (compute->primitive < Sqrt || compute->primitive > Tanh);
         });
}

bool commutes(Primitive primitive) {
  using enum Primitive;
  return primitive == Add || primitive == Mul || primitive == BitAnd || primitive == BitOr || primitive == BitXor;
}

/// The other operand, where one leaves it exactly as it is.
std::optional<Operand> withoutIdentity(const Compute& compute) {
  if (compute.operands.size() != 2) return std::nullopt;
  const ScalarType type = compute.result.type;
  const auto identity = compute.primitive == Primitive::Mul   ? std::optional(Scalar::ofFloat(type, 1))
                        : compute.primitive == Primitive::Add ? std::optional(Scalar::ofFloat(type, -0.0))
                                                              : std::nullopt;
  for (std::size_t side = 0; identity && side < 2; ++side) {
    if (compute.operands[side] == Operand(*identity)) return compute.operands[1 - side];
  }
  return std::nullopt;
}

class Simplifier {
 public:
  Simplifier(const Block& whole, Facts facts) : written_(writtenBuffers(whole)), facts_(std::move(facts)) {}

  void run(Block& block) {
    rebuild(block, [&](Statement& statement, Block& out) { add(statement, out); });
  }

 private:
  void update(Operand& operand) const {
    if (const auto* variable = std::get_if<Variable>(&operand)) {
      if (const auto found = replacements_.find(variable->symbol); found != replacements_.end())
        operand = found->second;
    }
    if (auto* size = std::get_if<Size>(&operand)) update(*size);
    if (auto* condition = std::get_if<Condition>(&operand))
      *condition = facts_.simplify(substitute(*condition, indices_));
  }

  void update(Size& size) const { size = facts_.simplify(substitute(size, indices_)); }

  void replace(const Variable& variable, const Operand& value, Block& out) {
    if (lanesOf(value) == variable.lanes) {
      replacements_.insert_or_assign(variable.symbol, value);
      return;
    }
    Statement spread = Pack{variable, std::vector(variable.lanes, value)};
    add(spread, out);
  }

  /// Runs `action` in a block of its own, whose values are not available after it.
  void nested(Facts facts, const std::function<void()>& action) {
    const std::size_t outer = order_.size();
    Memory memory = memory_;
    std::swap(facts, facts_);
    action();
    facts_ = std::move(facts);
    memory_ = std::move(memory);
    for (; order_.size() > outer; order_.pop_back()) available_.erase(available_.find(*order_.back()));
  }

  void forgetWrites(const Statement& statement) {
    for (const Symbol& buffer : writtenBuffers(alone(statement))) memory_.forget(buffer);
    if (!contains<Barrier>(alone(statement))) return;
    memory_.forgetUnless([&](const Symbol& buffer) { return private_.contains(buffer); });
  }

  /// The earlier result of the same computation, where there is one.
  std::optional<Operand> earlier(Computation computation, const Operand& result) {
    const auto [entry, isNew] = available_.emplace(std::move(computation), result);
    if (!isNew) return entry->second;
    order_.push_back(&entry->first);
    return std::nullopt;
  }

  void add(Statement& statement, Block& out) {
    if (statement.as<Branch>() != nullptr) return addBranch(statement, out);
    const Parts parts = partsOf(statement);
    for (Size* size : parts.sizes) update(*size);
    if (!blocksOf(statement).empty()) return addLoop(statement, out);
    for (Operand* operand : parts.operands) update(*operand);

    const auto number = [&](const Variable& result, int detail, std::vector<Operand> operands) {
      return earlier({statement.index(), detail, result.type, result.lanes, std::move(operands)}, result);
    };
    const auto known = [&](const Variable& result, const std::optional<Operand>& value) {
      if (value) replace(result, *value, out);
      return value.has_value();
    };
    const auto visitor = Overloaded{
        [&](const Compute& it) {
          std::vector<Operand> operands = it.operands;
          if (commutes(it.primitive) && hashOf(operands[0]) > hashOf(operands[1])) std::swap(operands[0], operands[1]);
          if (it.foreign) operands.emplace_back(Variable{it.foreign->symbol});
          return known(it.result, folded(it)) || known(it.result, withoutIdentity(it)) ||
                 known(it.result, number(it.result, static_cast<int>(it.primitive), std::move(operands)));
        },
        [&](const Select& it) {
          const auto condition = conditionOf(it.condition);
          if (it.whenTrue == it.whenFalse || (condition && condition->isTrue())) return known(it.result, it.whenTrue);
          if (condition && condition->isFalse()) return known(it.result, it.whenFalse);
          return known(it.result, number(it.result, 0, {it.condition, it.whenTrue, it.whenFalse}));
        },
        [&](const Pack& it) {
          packs_.emplace(it.result.symbol, it.lanes);
          return known(it.result, number(it.result, 0, it.lanes));
        },
        [&](const Extract& it) {
          const auto pack = packs_.find(std::get<Variable>(it.vector).symbol);
          return known(it.result,
                       pack != packs_.end() ? pack->second[it.lane] : number(it.result, it.lane, {it.vector}));
        },
        [&](const Load& it) {
          if (!written_.contains(it.address.buffer)) {
            return known(it.result, number(it.result, 0, {Variable{it.address.buffer}, it.address.index}));
          }
          if (known(it.result, memory_.find(it.address, it.result.lanes))) return true;
          memory_.remember(it.address, it.result);
          return false;
        },
        [&](const Store& it) {
          memory_.overwrite(it.address, it.lanes);
          if (lanesOf(it.value) == it.lanes) memory_.remember(it.address, it.value);
          return false;
        },
        [&](const BindIndex& it) {
          const auto same =
              earlier({statement.index(), 0, ScalarType::I64, 1, {it.value, it.length, it.reports}}, Size(it.index));
          if (same) indices_.emplace(it.index, std::get<Size>(*same));
          return same.has_value();
        },
        [&](const Allocate& it) {
          if (it.buffer.space == AddressSpace::Private) private_.insert(it.buffer.symbol);
          return false;
        },
        [&](const auto& /*other*/) {
          forgetWrites(statement);
          return false;
        }};
    if (!std::visit(visitor, static_cast<const StatementKinds&>(statement))) out.push_back(std::move(statement));
  }

  void addLoop(Statement& statement, Block& out) {
    Block& body = *blocksOf(statement)[0];
    if (const auto* loop = statement.as<Loop>()) {
      if (facts_.proves(atLeast(loop->begin, loop->end))) return;
      if (loop->kind == LoopKind::Sequential && loop->end - loop->begin == 1) {
        indices_.emplace(loop->index, loop->begin);
        for (Statement& inner : body) add(inner, out);
        return;
      }
    }
    forgetWrites(statement);
    nested(factsInside(statement, body, facts_), [&] {
      run(body);
      for (Operand* operand : partsOf(statement).operands) update(*operand);
    });
    out.push_back(std::move(statement));
  }

  void addBranch(Statement& statement, Block& out) {
    auto& branch = *statement.as<Branch>();
    update(branch.condition);
    const auto condition = conditionOf(branch.condition);
    const bool isDecided = condition && (condition->isTrue() || condition->isFalse());
    if (isDecided || (!condition && isCheap(branch.whenTrue) && isCheap(branch.whenFalse)) ||
        (branch.whenTrue.empty() && branch.whenFalse.empty())) {
      if (!isDecided || condition->isTrue())
        std::ranges::for_each(branch.whenTrue, [&](Statement& inner) { add(inner, out); });
      if (!isDecided || condition->isFalse())
        std::ranges::for_each(branch.whenFalse, [&](Statement& inner) { add(inner, out); });
      for (const Merge& merge : branch.merges) {
        Statement select = Select{merge.result, branch.condition, merge.whenTrue, merge.whenFalse};
        add(select, out);
      }
      return;
    }
    for (const auto& [side, operand] :
         {std::pair{&branch.whenTrue, &Merge::whenTrue}, {&branch.whenFalse, &Merge::whenFalse}}) {
      nested(factsInside(statement, *side, facts_), [&, block = side, result = operand] {
        run(*block);
        for (Merge& merge : branch.merges) update(merge.*result);
      });
    }
    forgetWrites(statement);
    out.push_back(std::move(statement));
  }

  std::set<Symbol> written_;
  std::set<Symbol> private_;
  Facts facts_;
  Memory memory_;
  std::unordered_map<Symbol, Operand> replacements_;
  SizeSubstitution indices_;
  std::unordered_map<Symbol, std::vector<Operand>> packs_;
  std::unordered_map<Computation, Operand, ComputationHash> available_;
  std::vector<const Computation*> order_;
};

}  // namespace

void simplify(Block& block, const Facts& facts) { Simplifier(block, facts).run(block); }

}  // namespace rise::loops
