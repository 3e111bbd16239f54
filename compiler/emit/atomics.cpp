// Accesses that may meet those of other work-items.
#include <fmt/core.h>

#include <algorithm>

#include "emit/printer.hpp"

namespace rise::emit {

using namespace loops;

namespace {

std::string wordsParameter(Dialect& dialect) {
  return "volatile " + dialect.pointerType(AddressSpace::Global, dialect.valueType(ScalarType::U32)) + " words";
}

// OpenCL 1.2 orders nothing between work-groups, so each word of a message carries half a word of the value beside its
// own mark of having been written.
std::string sendFunction(Dialect& dialect, ScalarType type) {
  const std::string bits = dialect.valueType(bitsTypeOf(type));
  const std::string store =
      dialect.storeAtomically({"words + i", Text::Binding::Sum}, {"0x10000u | (uint)((bits >> 16 * i) & 0xffff)"});
  return dialect.function("void", "send_" + bits, fmt::format("{}, {} bits", wordsParameter(dialect), bits),
                          fmt::format("{{\n  for (int i = 0; i < {}; ++i) {}\n}}", wordsToSend(type), store));
}

std::string awaitFunction(Dialect& dialect, ScalarType type) {
  constexpr const char* body = R"({{
  {0} bits;
  uint written;
  do {{
    bits = 0;
    written = 0x10000u;
    for (int i = 0; i < {1}; ++i) {{
      const uint word = {2};
      bits |= ({0})(word & 0xffff) << 16 * i;
      written &= word;
    }}
  }} while (written == 0);
  return bits;
}})";
  const std::string bits = dialect.valueType(bitsTypeOf(type));
  const Text load = dialect.loadAtomically({"words + i", Text::Binding::Sum});
  return dialect.function(bits, "await_" + bits, wordsParameter(dialect),
                          fmt::format(body, bits, wordsToSend(type), load.code));
}

}  // namespace

bool KernelPrinter::printNative(const AtomicUpdate& update) {
  const ScalarType type = update.old.type;
  const auto* compute = update.body.size() == 1 ? update.body[0].as<Compute>() : nullptr;
  if (compute == nullptr || update.updated != Operand(compute->result) || compute->operands.size() != 2) return false;
  if (std::ranges::count(compute->operands, Operand(update.old)) != 1 || bytesOf(type) != 4) return false;
  const Text value = operand(compute->operands[compute->operands[0] == Operand(update.old) ? 1 : 0]);
  const Text target = pointer(update.address, dialect_.valueType(type));
  std::optional<std::string> statement;
  if (isFloat(type)) {
    // NVIDIA's own addition flushes denormals in global memory.
    if (compute->primitive == Primitive::Add && dialect_.target().floatMode != FloatMode::Strict)
      statement = dialect_.addToFloat(spaceOf(update.address), target, value);
  } else if (const auto old = dialect_.update(compute->primitive, type, target, value)) {
    statement = old->code + ";";
  }
  if (statement) lines_.add(*statement);
  return statement.has_value();
}

void KernelPrinter::printMessage(const AtomicUpdate& access) {
  const ScalarType type = access.old.type;
  const Text words = pointer(access.address, dialect_.valueType(ScalarType::U32));
  if (access.kind == Atomic::Send) {
    const Text value = converted(dialect_.valueType(type), operand(access.updated));
    const Text bits = dialect_.reinterpret(type, bitsTypeOf(type), 1, value);
    return lines_.add(call(sendFunction(dialect_, type), std::array{words, bits}).code + ";");
  }
  const Text bits = access.kind == Atomic::Count
                        ? dialect_.update(Primitive::Add, ScalarType::U32, words, {"1u"}).value()
                        : call(awaitFunction(dialect_, type), words);
  declare(access.old, dialect_.reinterpret(bitsTypeOf(type), type, 1, bits));
  print(access.body);
}

void KernelPrinter::printOne(const AtomicUpdate& update) {
  flush();
  if (update.kind != Atomic::Update) return printMessage(update);
  if (spaceOf(update.address) == AddressSpace::Private) compilerFault("an atomic update of private memory");
  if (spaceOf(update.address) == AddressSpace::Local && kernel_.workGroupSize == WorkGroupSize{1, 1, 1}) {
    printOne(Load{update.old, update.address});
    print(update.body);
    return printOne(Store{update.address, update.updated});
  }
  if (printNative(update)) return;
  const ScalarType type = update.old.type;
  const ScalarType bits = bitsTypeOf(type);
  const std::string word = dialect_.valueType(bits);
  // The first guess is not read from memory: a plain read would race with the other updates, and an atomic one costs
  // more than it saves.
  lines_.open(fmt::format("for ({} expected = 0;;)", word));
  declare(update.old, dialect_.reinterpret(bits, type, 1, {"expected"}));
  print(update.body);
  const Text updated = dialect_.reinterpret(type, bits, 1, operand(update.updated));
  flush();
  const Text found = dialect_.compareAndSwap(bits, pointer(update.address, word), {"expected"}, updated);
  lines_.add(fmt::format("const {} found = {};", word, found.code));
  lines_.add("if (found == expected) break;");
  lines_.add("expected = found;");
  lines_.close();
}

}  // namespace rise::emit
