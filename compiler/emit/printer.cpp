#include "emit/printer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/support.hpp"
#include "emit/functions.hpp"
#include "loops/walk.hpp"

namespace rise::emit {

using namespace loops;
using Binding = Text::Binding;

KernelPrinter::KernelPrinter(Dialect& dialect, const Kernel& kernel, IndexWidth width, const Buffers& planBuffers)
    : dialect_(dialect), kernel_(kernel), index_(dialect, width, kernel.facts), operations_(dialect) {
  for (const Symbol& symbol : kernel.buffers) buffers_[symbol] = planBuffers.at(symbol);
  if (dialect.target().floatMode == FloatMode::Default) normal_ = normalValuesOf(kernel.body);
  visitStatements(kernel.body, [&](const Statement& statement) {
    forEachUse(statement, [&](const Symbol& symbol) { ++uses_[symbol]; });
  });
}

std::vector<KernelParameter> KernelPrinter::parameters() {
  using Kind = KernelParameter::Kind;
  const std::set<Symbol> written = writtenBuffers(kernel_.body);
  std::vector<KernelParameter> all;
  for (const Symbol& symbol : kernel_.buffers) {
    const std::string type = dialect_.pointerType(AddressSpace::Global, dialect_.memoryType(buffers_.at(symbol)->type));
    all.push_back({Kind::Buffer, (written.contains(symbol) ? "" : "const ") + type, name(symbol)});
  }
  for (const Symbol& size : kernel_.sizes)
    all.push_back({Kind::Size, "const " + dialect_.hostIntegerType(), index_.argumentFor(size)});
  if (kernel_.canFail) all.push_back({Kind::ErrorRecord, errorRecordType(), "error"});
  return all;
}

std::string KernelPrinter::print() {
  const auto printSizes = [&](const std::set<Symbol>& wanted) {
    for (const Symbol& size : kernel_.sizes) {
      if (wanted.contains(size))
        lines_.add(index_.declare(size, index_.argumentFor(size) + (dialect_.has64Bits() ? "" : lowWord)));
    }
  };
  dialect_.print({kernel_, parameters(), index_, lines_, printSizes, [&] { print(kernel_.body); }});
  return lines_.text();
}

Text KernelPrinter::operand(const Operand& value, int lanes) {
  const auto visitor =
      Overloaded{[&](const Variable& variable) {
                   const auto found = waiting_.find(variable.symbol);
                   if (found == waiting_.end()) return Text{name(variable.symbol)};
                   Waiting used = std::move(waiting_.extract(found).mapped());
                   reads_.merge(used.reads);
                   return used.text;
                 },
                 [&](const Scalar& scalar) { return operations_.literal(scalar); },
                 [&](const Size& size) { return converted(dialect_.valueType(ScalarType::I64), index_(size)); },
                 [&](const Condition& condition) {
                   return Text{toString(condition, [&](const Size& size) { return index_(size).code; }),
                               condition.isComparison() ? Binding::Comparison : Binding::Bits};
                 }};
  const Text text = std::visit(visitor, value);
  return lanesOf(value) < lanes ? operations_.spread(typeOf(value), lanes, text) : text;
}

Text KernelPrinter::castTo(ScalarType type, const Operand& value) {
  const auto* size = std::get_if<Size>(&value);
  return converted(dialect_.valueType(type), size != nullptr ? index_(*size) : operand(value));
}

void KernelPrinter::declare(const Variable& variable, const Text& value) {
  // Integers are not `const`, which would invite the driver to try folding each through all those that it uses.
  lines_.add(fmt::format("{}{} {} = {};", isFloat(variable.type) ? "const " : "",
                         dialect_.valueType(variable.type, variable.lanes), name(variable.symbol), value.code));
}

void KernelPrinter::define(const Variable& variable, Text value) {
  // C fuses a multiply with an add only within one expression, so a product always goes where it is used.
  constexpr std::size_t longest = 72;
  const bool isShort = value.code.size() <= (value.binding == Binding::Product ? 3 * longest : longest);
  if (uses_[variable.symbol] != 1 || !isShort) return declare(variable, value);
  waiting_.try_emplace(variable.symbol, Waiting{variable, std::move(value), std::move(reads_)});
}

void KernelPrinter::flush(const Symbol& buffer) {
  std::erase_if(waiting_, [&](const auto& entry) {
    const bool isDue = !buffer || entry.second.reads.contains(buffer);
    if (isDue) declare(entry.second.variable, entry.second.text);
    return isDue;
  });
}

Text KernelPrinter::pointer(const Address& address) {
  const Text first{name(address.buffer)};
  return address.index == 0 ? first : infix(first, "+", index_(address.index));
}

Text KernelPrinter::pointer(const Address& address, const std::string& type) {
  return converted(dialect_.pointerType(spaceOf(address), type), pointer(address));
}

Text KernelPrinter::element(const Address& address, int lanes) {
  if (lanes == 1) return {fmt::format("{}[{}]", name(address.buffer), index_(address.index).code)};
  const ScalarType type = buffers_.at(address.buffer)->type;
  // A CPU works on its caller's arrays in place, wherever they start.
  const bool isAligned =
      address.isAligned && !(dialect_.target().runsOnHost && spaceOf(address) == AddressSpace::Global);
  return {
      "*" + pointer(address, isAligned ? dialect_.valueType(type, lanes) : dialect_.unalignedType(type, lanes)).code,
      Binding::Prefix};
}

void KernelPrinter::print(const Block& block) {
  for (const Statement& statement : block) {
    reads_.clear();
    const auto visitor = Overloaded{[&](const Loop& loop) { print(statement, loop); },
                                    [&](const Branch& branch) { print(statement, branch); },
                                    [](const Swap& /*swap*/) { compilerFault("a kernel swaps buffers"); },
                                    [](const Launch& /*launch*/) { compilerFault("a kernel launches another"); },
                                    [&](const auto& other) { printOne(other); }};
    std::visit(visitor, static_cast<const StatementKinds&>(statement));
  }
}

void KernelPrinter::printInside(const Statement& statement, const Block& block, const std::function<void()>& after) {
  const Facts outside = std::exchange(index_.facts, factsInside(statement, block, index_.facts));
  const auto angles = angles_;
  print(block);
  after();
  flush();
  angles_ = angles;
  index_.facts = outside;
}

void KernelPrinter::printOne(const Compute& compute) {
  const ScalarType type = compute.result.type;
  const bool castsIndex = compute.primitive == Primitive::Cast && std::holds_alternative<Size>(compute.operands[0]);
  if (castsIndex && compute.result.lanes == 1 && type != ScalarType::Bool && type != ScalarType::F16)
    return define(compute.result, castTo(type, compute.operands[0]));
  // C spreads a scalar beside a vector by itself, though not in a call or a reinterpretation.
  const bool spreads = isFloat(compute.result.type) && compute.primitive <= Primitive::Div;
  const auto operands = mapped(
      compute.operands, [&](const Operand& value) { return operand(value, spreads ? 1 : compute.result.lanes); });
  const auto* first = std::get_if<Variable>(compute.operands.data());
  if (first != nullptr && isSineOrCosine(compute) && dialect_.prefersOwnFunctions()) {
    const char* member = compute.primitive == Primitive::Sin ? ".sine" : ".cosine";
    return define(compute.result, {sineAndCosineOf(*first, operands[0]) + member});
  }
  if (compute.primitive == Primitive::Exp && compute.result.type == ScalarType::F32 && compute.result.lanes > 1 &&
      dialect_.prefersOwnFunctions()) {
    return define(compute.result, call(exponential(dialect_, compute.result.lanes), operands));
  }
  const bool isRoot = compute.primitive == Primitive::Sqrt || compute.primitive == Primitive::Rsqrt;
  if (isRoot && first != nullptr && first->lanes == 1 && normal_.contains(first->symbol) && dialect_.takePtx()) {
    return define(compute.result, call(rootOfNormal(dialect_, compute.primitive), operands));
  }
  define(compute.result, operations_.compute(compute, operands));
}

std::string KernelPrinter::sineAndCosineOf(const Variable& angle, const Text& value) {
  const auto [pair, isNew] = angles_.try_emplace(angle.symbol, Symbol::fresh("angle"));
  if (isNew) {
    const auto [type, function] = sineAndCosine(dialect_, angle.lanes);
    lines_.add(fmt::format("const {} {} = {}({});", type, name(pair->second), function, value.code));
  }
  return name(pair->second);
}

void KernelPrinter::printOne(const Select& select) {
  const Text condition = operand(select.condition);
  const Text whenTrue = operand(select.whenTrue, select.result.lanes);
  const Text chosen = operations_.select(select.result.type, lanesOf(select.condition), condition, whenTrue,
                                         operand(select.whenFalse, select.result.lanes));
  const bool isPromoted = select.result.lanes == 1 && isInteger(select.result.type) && bytesOf(select.result.type) < 4;
  define(select.result, isPromoted ? converted(dialect_.valueType(select.result.type), chosen) : chosen);
}

void KernelPrinter::printOne(const Pack& pack) {
  define(pack.result,
         operations_.pack(pack.result.type, mapped(pack.lanes, [&](const Operand& lane) { return operand(lane); })));
}

void KernelPrinter::printOne(const Extract& extract) {
  const Text lane = dialect_.lane(operand(extract.vector), extract.lane);
  define(extract.result, extract.result.type == ScalarType::Bool ? infix(lane, "!=", {"0"}) : lane);
}

void KernelPrinter::printOne(const Shuffle& shuffle) {
  // It gets a name, since inside a conditional expression only some of the warp would reach it.
  const ScalarType type = shuffle.result.type;
  const Text bits = dialect_.reinterpret(type, ScalarType::U32, 1, operand(shuffle.value));
  declare(shuffle.result, dialect_.reinterpret(ScalarType::U32, type, 1, dialect_.shuffle(bits, index_(shuffle.item))));
}

void KernelPrinter::printOne(const Load& load) {
  const Address& address = load.address;
  reads_.insert(address.buffer);
  if (load.result.type == ScalarType::F16)
    return define(load.result, dialect_.loadHalf(spaceOf(address), pointer(address)));
  const auto isVector = [&](const Symbol& variable) { return vectorIndices_.contains(variable); };
  if (load.result.lanes > 1 && anyVariable(address.index, isVector)) {
    const std::string gather = operations_.gather(load.result, spaceOf(address), index_.scalarType());
    return define(load.result, call(gather, std::array{Text{name(address.buffer)}, index_(address.index)}));
  }
  const Text value = element(address, load.result.lanes);
  define(load.result, load.result.type == ScalarType::Bool ? infix(value, "!=", {"0"}) : value);
}

void KernelPrinter::printOne(const Store& store) {
  const Address& address = store.address;
  const ScalarType type = typeOf(store.value);
  const Text value = operand(store.value, store.lanes);
  flush(address.buffer);
  if (type == ScalarType::F16)
    return lines_.add(dialect_.storeHalf(ScalarType::F32, spaceOf(address), pointer(address), value));
  if (!store.bypassesCache) return lines_.add(fmt::format("{} = {};", element(address, store.lanes).code, value.code));
  lines_.add(call(streamingStore(dialect_, type, store.lanes), std::array{pointer(address), value}).code + ";");
}

void KernelPrinter::printOne(const Allocate& allocate) {
  buffers_[allocate.buffer.symbol] = &allocate.buffer;
  lines_.add(dialect_.declaration(allocate.buffer, name(allocate.buffer.symbol)));
}

void KernelPrinter::printOne(const Barrier& barrier) {
  flush();
  lines_.add(dialect_.barrier(barrier));
}

void KernelPrinter::print(const Statement& statement, const Loop& loop) {
  flush();
  if (loop.unrolling > 1) lines_.add(dialect_.unrollPragma(loop.unrolling));
  const std::string counter = name(loop.index);
  lines_.open(fmt::format("for ({0} {1} = {2}; {1} < {3}; ++{1})", index_.type(), counter, index_(loop.begin).code,
                          index_(loop.end).code));
  printInside(statement, loop.body, [] {});
  lines_.close();
}

void KernelPrinter::print(const Statement& statement, const Branch& branch) {
  const Text condition = operand(branch.condition);
  flush();
  for (const Merge& merge : branch.merges) {
    lines_.add(
        fmt::format("{} {};", dialect_.valueType(merge.result.type, merge.result.lanes), name(merge.result.symbol)));
  }
  const auto side = [&](const Block& block, Operand Merge::* result) {
    printInside(statement, block, [&] {
      for (const Merge& merge : branch.merges) {
        const Text value = operand(merge.*result, merge.result.lanes);
        lines_.add(fmt::format("{} = {};", name(merge.result.symbol), value.code));
      }
    });
  };
  lines_.open(fmt::format("if ({})", condition.code));
  side(branch.whenTrue, &Merge::whenTrue);
  if (!branch.whenFalse.empty() || !branch.merges.empty()) {
    lines_.reopen("else");
    side(branch.whenFalse, &Merge::whenFalse);
  }
  lines_.close();
}

}  // namespace rise::emit
