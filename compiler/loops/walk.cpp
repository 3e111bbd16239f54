#include "loops/walk.hpp"

#include <algorithm>
#include <unordered_map>

#include "core/support.hpp"

namespace rise::loops {
namespace {

/// The traversals that only look share the one list of parts, which is of pointers that could change them.
Statement& unchanged(const Statement& statement) { return const_cast<Statement&>(statement); }

void collectAccesses(std::span<const Statement> block, const Access& round, std::vector<Access>& accesses) {
  for (const Statement& statement : block) {
    if (const Address* address = addressOf(statement)) {
      accesses.push_back({*address, statement.as<Load>() == nullptr, statement.as<AtomicUpdate>() != nullptr,
                          round.loops, round.sides});
    }
    for (const Block* inner : blocksOf(statement)) {
      Access inside = round;
      if (const auto* loop = statement.as<Loop>()) inside.loops.push_back(loop);
      if (statement.as<Branch>() != nullptr) inside.sides.push_back(inner);
      collectAccesses(*inner, inside, accesses);
    }
  }
}

}  // namespace

std::vector<Block*> blocksOf(Statement& statement) {
  if (auto* loop = statement.as<Loop>()) return {&loop->body};
  if (auto* branch = statement.as<Branch>()) return {&branch->whenTrue, &branch->whenFalse};
  if (auto* update = statement.as<AtomicUpdate>()) return {&update->body};
  return {};
}

std::vector<const Block*> blocksOf(const Statement& statement) {
  const auto blocks = blocksOf(unchanged(statement));
  return {blocks.begin(), blocks.end()};
}

void forEachStatement(std::span<Statement> block, const std::function<void(Statement&)>& visit) {
  for (Statement& statement : block) {
    visit(statement);
    for (Block* inner : blocksOf(statement)) forEachStatement(*inner, visit);
  }
}

bool anyStatement(std::span<const Statement> block, const std::function<bool(const Statement&)>& wanted) {
  return std::ranges::any_of(block, [&](const Statement& statement) {
    return wanted(statement) ||
           std::ranges::any_of(blocksOf(statement), [&](const Block* inner) { return anyStatement(*inner, wanted); });
  });
}

void visitStatements(std::span<const Statement> block, const std::function<void(const Statement&)>& visit) {
  anyStatement(block, [&](const Statement& statement) {
    visit(statement);
    return false;
  });
}

bool anyLoop(std::span<const Statement> block, const std::function<bool(const Loop&)>& wanted) {
  return anyStatement(block, [&](const Statement& statement) {
    return statement.as<Loop>() != nullptr && wanted(*statement.as<Loop>());
  });
}

Parts partsOf(Statement& statement) {
  const auto pointers = [](std::vector<Operand>& operands) {
    Parts::Few<Operand> result;
    result.reserve(operands.size());
    for (Operand& operand : operands) result.push_back(&operand);
    return result;
  };
  const auto visitor = Overloaded{
      [&](Compute& it) { return Parts{pointers(it.operands), {}, nullptr, {&it.result.symbol}}; },
      [](Select& it) { return Parts{{&it.condition, &it.whenTrue, &it.whenFalse}, {}, nullptr, {&it.result.symbol}}; },
      [&](Pack& it) { return Parts{pointers(it.lanes), {}, nullptr, {&it.result.symbol}}; },
      [](Extract& it) { return Parts{{&it.vector}, {}, nullptr, {&it.result.symbol}}; },
      [](Shuffle& it) { return Parts{{&it.value}, {&it.item}, nullptr, {&it.result.symbol}}; },
      [](Load& it) { return Parts{{}, {&it.address.index}, &it.address, {&it.result.symbol}}; },
      [](Store& it) { return Parts{{&it.value}, {&it.address.index}, &it.address, {}}; },
      [](AtomicUpdate& it) { return Parts{{&it.updated}, {&it.address.index}, &it.address, {&it.old.symbol}}; },
      [](BindIndex& it) { return Parts{{&it.value, &it.reports}, {&it.length}, nullptr, {&it.index}}; },
      [](Allocate& it) { return Parts{{}, {&it.buffer.length}, nullptr, {&it.buffer.symbol}}; },
      [](Loop& it) { return Parts{{}, {&it.begin, &it.end}, nullptr, {&it.index}}; },
      [](Branch& it) {
        Parts parts{{&it.condition}};
        for (Merge& merge : it.merges) {
          parts.operands.insert(parts.operands.end(), {&merge.whenTrue, &merge.whenFalse});
          parts.definitions.push_back(&merge.result.symbol);
        }
        return parts;
      },
      [](auto& /*other*/) { return Parts{}; }};
  return std::visit(visitor, static_cast<StatementKinds&>(statement));
}

void forEachSize(const Statement& statement, const std::function<void(const Size&)>& visit) {
  const Parts parts = partsOf(unchanged(statement));
  for (const Size* size : parts.sizes) visit(*size);
  for (const Operand* operand : parts.operands) {
    if (const auto* size = std::get_if<Size>(operand)) visit(*size);
    if (const auto* condition = std::get_if<Condition>(operand)) {
      forEachComparison(*condition, [&](const Condition& comparison) { visit(comparison.size()); });
    }
  }
}

void forEachUse(const Statement& statement, const std::function<void(const Symbol&)>& use) {
  for (const Operand* operand : partsOf(unchanged(statement)).operands) {
    if (const auto* variable = std::get_if<Variable>(operand)) use(variable->symbol);
  }
  forEachSize(statement, [&](const Size& size) {
    anyVariable(size, [&](const Symbol& variable) {
      use(variable);
      return false;
    });
  });
  if (const Address* address = addressOf(statement)) use(address->buffer);
  if (const auto* swap = statement.as<Swap>()) {
    use(swap->first);
    use(swap->second);
  }
}

void forEachDefinition(const Statement& statement, const std::function<void(const Symbol&)>& define) {
  for (const Symbol* symbol : partsOf(unchanged(statement)).definitions) define(*symbol);
}

std::set<Symbol> freeSymbols(std::span<const Statement> block) {
  std::set<Symbol> used;
  visitStatements(block, [&](const Statement& statement) {
    forEachUse(statement, [&](const Symbol& symbol) { used.insert(symbol); });
  });
  visitStatements(block, [&](const Statement& statement) {
    forEachDefinition(statement, [&](const Symbol& symbol) { used.erase(symbol); });
  });
  return used;
}

const Address* addressOf(const Statement& statement) {
  if (const auto* load = statement.as<Load>()) return &load->address;
  if (const auto* store = statement.as<Store>()) return &store->address;
  if (const auto* update = statement.as<AtomicUpdate>()) return &update->address;
  return nullptr;
}

void forEachAddress(std::span<Statement> block, const std::function<void(Address&)>& visit) {
  forEachStatement(block, [&](Statement& statement) {
    if (addressOf(statement) != nullptr) visit(*partsOf(statement).address);
  });
}

std::set<Symbol> writtenBuffers(std::span<const Statement> block) {
  std::set<Symbol> written;
  visitStatements(block, [&](const Statement& statement) {
    const Address* address = addressOf(statement);
    if (address != nullptr && statement.as<Load>() == nullptr) written.insert(address->buffer);
    if (const auto* swap = statement.as<Swap>()) written.insert({swap->first, swap->second});
  });
  return written;
}

std::set<Symbol> privateBuffers(std::span<const Statement> block) {
  std::set<Symbol> buffers;
  visitStatements(block, [&](const Statement& statement) {
    const auto* allocate = statement.as<Allocate>();
    if (allocate != nullptr && allocate->buffer.space == AddressSpace::Private) buffers.insert(allocate->buffer.symbol);
  });
  return buffers;
}

std::vector<Access> accessesOf(std::span<const Statement> block) {
  std::vector<Access> accesses;
  collectAccesses(block, {}, accesses);
  return accesses;
}

Facts factsInside(const Statement& statement, const Block& block, const Facts& outside) {
  if (const auto* loop = statement.as<Loop>()) return outside.withRange(loop->index, loop->begin, loop->end - 1);
  const auto* branch = statement.as<Branch>();
  const auto condition = branch != nullptr ? conditionOf(branch->condition) : std::nullopt;
  if (!condition || block.empty()) return outside;
  return outside.assuming(&block == &branch->whenTrue ? *condition : !*condition);
}

bool isMultiple(const Size& index, std::int64_t factor, const Facts& facts) {
  const Size inMultiples = replaceAtoms(index, [&](const AtomPointer& atom) {
    const bool divisible = atom->kind == AtomKind::Variable && facts.proves(divides(factor, Size(atom)));
    return divisible ? Size(0) : Size(atom);
  });
  return inMultiples % factor == 0;
}

bool isSineOrCosine(const Compute& compute) {
  return (compute.primitive == Primitive::Sin || compute.primitive == Primitive::Cos) &&
         compute.result.type == ScalarType::F32;
}

Block cloned(const Block& block, const SizeSubstitution& indices, const std::map<Symbol, std::string>& names) {
  Block copy = block;
  std::unordered_map<Symbol, Symbol> renamed;
  SizeSubstitution sizes = indices;
  forEachStatement(copy, [&](Statement& statement) {
    for (Symbol* symbol : partsOf(statement).definitions) {
      const auto name = names.find(*symbol);
      const Symbol fresh = Symbol::fresh(name != names.end() ? name->second : symbol->name());
      if (statement.as<Loop>() != nullptr || statement.as<BindIndex>() != nullptr) sizes.emplace(*symbol, Size(fresh));
      renamed.emplace(*symbol, fresh);
      *symbol = fresh;
    }
  });
  const auto rename = [&](Symbol& symbol) {
    if (const auto found = renamed.find(symbol); found != renamed.end()) symbol = found->second;
  };
  forEachStatement(copy, [&](Statement& statement) {
    const Parts parts = partsOf(statement);
    for (Size* size : parts.sizes) *size = substitute(*size, sizes);
    for (Operand* operand : parts.operands) {
      std::visit(Overloaded{[&](Variable& variable) { rename(variable.symbol); }, [](Scalar& /*scalar*/) {},
                            [&](auto& symbolic) { symbolic = substitute(symbolic, sizes); }},
                 *operand);
    }
    if (parts.address != nullptr) rename(parts.address->buffer);
    if (auto* swap = statement.as<Swap>()) {
      rename(swap->first);
      rename(swap->second);
    }
  });
  return copy;
}

void append(Block& block, Block more) { std::ranges::move(more, std::back_inserter(block)); }

Operand laneOf(const Operand& operand, int lane, Block& block) {
  if (lanesOf(operand) == 1) return operand;
  Variable result{Symbol::fresh("t"), typeOf(operand)};
  block.emplace_back(Extract{result, operand, lane});
  return result;
}

void rebuild(Block& block, const std::function<void(Statement&, Block&)>& replace) {
  Block result;
  result.reserve(block.size());
  for (Statement& statement : block) replace(statement, result);
  block = std::move(result);
}

}  // namespace rise::loops
