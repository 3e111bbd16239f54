// The parts of statements, and traversals that every pass shares.
#pragma once

#include <boost/container/small_vector.hpp>

#include "core/facts.hpp"
#include "loops/statement.hpp"

namespace rise::loops {

/// The blocks directly inside a statement.
std::vector<Block*> blocksOf(Statement& statement);
std::vector<const Block*> blocksOf(const Statement& statement);

/// In pre-order, through nested blocks.
void forEachStatement(std::span<Statement> block, const std::function<void(Statement&)>& visit);
bool anyStatement(std::span<const Statement> block, const std::function<bool(const Statement&)>& wanted);
void visitStatements(std::span<const Statement> block, const std::function<void(const Statement&)>& visit);
bool anyLoop(std::span<const Statement> block, const std::function<bool(const Loop&)>& wanted);

template <class Kind>
bool contains(std::span<const Statement> block) {
  return anyStatement(block, [](const Statement& statement) { return statement.as<Kind>() != nullptr; });
}

/// One statement as a block.
inline std::span<const Statement> alone(const Statement& statement) { return {&statement, 1}; }

/// What a statement itself reads and defines, apart from its blocks.
struct Parts {
  /// Every pass asks for the parts of every statement, so the usual few take no allocation.
  template <class Part>
  using Few = boost::container::small_vector<Part*, 4>;

  /// Those of a branch's merges and of an atomic update's result come last: they are read after the blocks.
  Few<Operand> operands;
  Few<Size> sizes;
  Address* address = nullptr;
  /// Values, indices and buffers.
  Few<Symbol> definitions;
};
Parts partsOf(Statement& statement);

/// Every value, index and buffer that the statement itself reads or writes.
void forEachUse(const Statement& statement, const std::function<void(const Symbol&)>& use);
void forEachDefinition(const Statement& statement, const std::function<void(const Symbol&)>& define);
/// Every index expression of the statement itself, also those in conditions.
void forEachSize(const Statement& statement, const std::function<void(const Size&)>& visit);
/// What the block uses and does not define.
std::set<Symbol> freeSymbols(std::span<const Statement> block);

const Address* addressOf(const Statement& statement);
void forEachAddress(std::span<Statement> block, const std::function<void(Address&)>& visit);
std::set<Symbol> writtenBuffers(std::span<const Statement> block);
/// Those that the block allocates in private memory.
std::set<Symbol> privateBuffers(std::span<const Statement> block);

struct Access {
  Address address;
  bool writes;
  bool isAtomic;
  /// The loops round it within the block, outermost first.
  std::vector<const Loop*> loops;
  /// The sides of branches round it, likewise.
  std::vector<const Block*> sides;
};
/// In the order in which they are written.
std::vector<Access> accessesOf(std::span<const Statement> block);

/// What is known in one of the statement's blocks.
Facts factsInside(const Statement& statement, const Block& block, const Facts& outside);

/// Whether `factor` is known to divide the index.
bool isMultiple(const Size& index, std::int64_t factor, const Facts& facts);
/// Whether it is `sin` or `cos` of `f32`, which stays a vector on any device: its lanes share one test of their range.
bool isSineOrCosine(const Compute& compute);

/// A copy in which everything that the block defines is new, and the given indices are replaced.
Block cloned(const Block& block, const SizeSubstitution& indices = {}, const std::map<Symbol, std::string>& names = {});
void append(Block& block, Block more);
/// One lane of the operand, extracted at the end of `block` where it is a vector.
Operand laneOf(const Operand& operand, int lane, Block& block);
/// Replaces each statement by what `replace` appends for it.
void rebuild(Block& block, const std::function<void(Statement&, Block&)>& replace);

}  // namespace rise::loops
