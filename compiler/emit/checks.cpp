// Indices that come from data, and the report of the first that lies outside its array.
#include <fmt/core.h>

#include "emit/printer.hpp"

namespace rise::emit {

using namespace loops;

std::string KernelPrinter::errorRecordType() {
  const char* record =
      "typedef struct {\n  int check;\n  int is_unsigned;\n  long index;\n  long length;\n} error_record;\n";
  return "volatile " + dialect_.pointerType(AddressSpace::Global, dialect_.need("error_record", record));
}

void KernelPrinter::printReport(const BindIndex& bind, const std::string& failed, const std::string& wanted) {
  const Text claim = dialect_.compareAndSwap(ScalarType::I32, {"&error->check", Text::Binding::Prefix}, {"0"},
                                             {std::to_string(bind.check)});
  lines_.open(fmt::format("if ({}{} == 0)", failed, claim.code));
  lines_.add(fmt::format("error->is_unsigned = {};", typeOf(bind.value) == ScalarType::U64 ? 1 : 0));
  lines_.add(fmt::format("error->index = {};", wanted));
  lines_.add(fmt::format("error->length = {};", index_(bind.length).code));
  lines_.close();
}

/// One test for all lanes, before any looks for the one that failed.
void KernelPrinter::printLanes(const BindIndex& bind, int lanes) {
  vectorIndices_.insert(bind.index);
  const Variable indices{bind.index, index_.scalarType(), lanes};
  const auto narrowed = [&](const Text& vector) { return dialect_.convert(indices.type, lanes, vector); };
  if (bind.isInside) return declare(indices, narrowed(operand(bind.value)));
  const Variable wide{Symbol::fresh("wanted"), ScalarType::U64, lanes};
  declare(wide, dialect_.convert(wide.type, lanes, operand(bind.value)));
  const Text length = converted(dialect_.valueType(wide.type), index_(bind.length));
  const Variable inside{Symbol::fresh("inside"), ScalarType::Bool, lanes};
  declare(inside, dialect_.convert(inside.type, lanes, infix(operand(wide), "<", length)));
  if (uses_[bind.index] != 0) declare(indices, infix(narrowed(operand(wide)), "&", narrowed(operand(inside))));
  if (bind.check == 0) return;

  const Variable fails{Symbol::fresh("fails"), ScalarType::Bool, lanes};
  declare(fails, infix(operand(bind.reports, lanes), "&", prefix("~", operand(inside))));
  lines_.open(fmt::format("if ({})", dialect_.any(lanes, operand(fails)).code));
  Text wanted = dialect_.lane(operand(wide), lanes - 1);
  for (int lane = lanes - 2; lane >= 0; --lane) {
    wanted.code = fmt::format("{} ? {} : {}", dialect_.lane(operand(fails), lane).code,
                              dialect_.lane(operand(wide), lane).code, wanted.code);
  }
  printReport(bind, "", wanted.code);
  lines_.close();
}

void KernelPrinter::printOne(const BindIndex& bind) {
  if (lanesOf(bind.value) > 1) return printLanes(bind, lanesOf(bind.value));
  if (bind.isInside) return lines_.add(index_.declare(bind.index, operand(bind.value).code));
  const Variable wide{Symbol::fresh("wanted"), ScalarType::I64};
  declare(wide, converted("long", operand(bind.value)));
  const std::string wanted = name(wide.symbol);
  const std::string bits = dialect_.valueType(ScalarType::U64);
  const Text inside = infix(converted(bits, {wanted}), "<", converted(bits, index_(bind.length)));
  if (uses_[bind.index] != 0) lines_.add(index_.declare(bind.index, conditional(inside, {wanted}, {"0"}).code));
  if (bind.check == 0) return;
  const std::string reports =
      conditionOf(bind.reports) == Condition() ? "" : operand(bind.reports).at(Text::Binding::Comparison) + " && ";
  printReport(bind, fmt::format("{}!({}) && ", reports, inside.code), wanted);
}

}  // namespace rise::emit
