// Prints one kernel in any dialect. A value that is used once, before anything changes memory, is written where it is
// used; the rest get names.
#pragma once

#include <map>

#include "emit/indices.hpp"
#include "emit/operations.hpp"

namespace rise::emit {

using Buffers = std::unordered_map<Symbol, const loops::Buffer*>;

class KernelPrinter {
 public:
  /// `planBuffers` are the plan's inputs, outputs and temporaries.
  KernelPrinter(Dialect& dialect, const loops::Kernel& kernel, loops::IndexWidth width, const Buffers& planBuffers);

  std::string print();

 private:
  /// A value that is not yet written anywhere.
  struct Waiting {
    loops::Variable variable;
    Text text;
    std::set<Symbol> reads;
  };

  const std::string& name(const Symbol& symbol) { return index_.name(symbol); }
  std::vector<KernelParameter> parameters();
  Text operand(const loops::Operand& value, int lanes = 1);
  /// C's cast of a scalar. An index does not pass through 64 bits, which a device may lack.
  Text castTo(ScalarType type, const loops::Operand& value);
  void declare(const loops::Variable& variable, const Text& value);
  void define(const loops::Variable& variable, Text value);
  /// Names the values that still wait for their use: all of them, or those that read this buffer.
  void flush(const Symbol& buffer = {});
  AddressSpace spaceOf(const loops::Address& address) const { return buffers_.at(address.buffer)->space; }
  Text pointer(const loops::Address& address);
  Text pointer(const loops::Address& address, const std::string& type);
  Text element(const loops::Address& address, int lanes);
  /// The name of the pair, which is computed once for an angle.
  std::string sineAndCosineOf(const loops::Variable& angle, const Text& value);

  void print(const loops::Block& block);
  void printInside(const loops::Statement& statement, const loops::Block& block, const std::function<void()>& after);
  void print(const loops::Statement& statement, const loops::Loop& loop);
  void print(const loops::Statement& statement, const loops::Branch& branch);
  void printOne(const loops::Compute& compute);
  void printOne(const loops::Select& select);
  void printOne(const loops::Pack& pack);
  void printOne(const loops::Extract& extract);
  void printOne(const loops::Shuffle& shuffle);
  void printOne(const loops::Load& load);
  void printOne(const loops::Store& store);
  void printOne(const loops::Allocate& allocate);
  void printOne(const loops::Barrier& barrier);

  // In atomics.cpp.
  void printOne(const loops::AtomicUpdate& update);
  /// The update as one instruction, where the device has it.
  bool printNative(const loops::AtomicUpdate& update);
  void printMessage(const loops::AtomicUpdate& access);

  // In checks.cpp.
  void printOne(const loops::BindIndex& bind);
  void printLanes(const loops::BindIndex& bind, int lanes);
  void printReport(const loops::BindIndex& bind, const std::string& failed, const std::string& wanted);
  /// The type in which an index is compared with the length.
  ScalarType checkedType(const loops::BindIndex& bind) const;
  std::string errorRecordType();

  Dialect& dialect_;
  const loops::Kernel& kernel_;
  Indices index_;
  Operations operations_;
  Lines lines_;
  Buffers buffers_;
  std::unordered_map<Symbol, int> uses_;
  std::set<Symbol> vectorIndices_;
  std::map<Symbol, Waiting> waiting_;
  /// The buffers that the text of the current statement reads.
  std::set<Symbol> reads_;
  std::map<Symbol, Symbol> angles_;
  std::set<Symbol> normal_;
};

}  // namespace rise::emit
