// Indices that come from data, and the report of the first that lies outside its array.
#include <fmt/core.h>

#include "emit/printer.hpp"

namespace rise::emit {

using namespace loops;

std::string KernelPrinter::errorRecordType() {
  const std::string record = fmt::format(
      "typedef struct {{\n  int check;\n  int is_unsigned;\n  {0} index;\n  {0} length;\n}} error_record;\n",
      dialect_.hostIntegerType());
  return "volatile " + dialect_.pointerType(AddressSpace::Global, dialect_.need("error_record", record));
}

ScalarType KernelPrinter::checkedType(const BindIndex& bind) const {
  const bool isNarrow = bytesOf(typeOf(bind.value)) <= 4 || std::holds_alternative<Size>(bind.value);
  return isNarrow && !dialect_.has64Bits() ? index_.scalarType() : ScalarType::I64;
}

void KernelPrinter::printReport(const BindIndex& bind, const std::string& failed, const std::string& wanted) {
  const Text claim = dialect_.compareAndSwap(ScalarType::I32, {"&error->check", Text::Binding::Prefix}, {"0"},
                                             {std::to_string(bind.check)});
  lines_.open(fmt::format("if ({}{} == 0)", failed, claim.code));
  lines_.add(fmt::format("error->is_unsigned = {};", typeOf(bind.value) == ScalarType::U64 ? 1 : 0));
  const auto store = [&](const char* member, const std::string& value, bool hasSign) {
    if (dialect_.has64Bits()) return lines_.add(fmt::format("error->{} = {};", member, value));
    if (hasSign) lines_.add(fmt::format("error->{} = (int2)((int)({}) >> 31);", member, value));
    lines_.add(fmt::format("error->{}{} = {};", member, lowWord, value));
  };
  store("index", wanted, isSigned(typeOf(bind.value)));
  store("length", index_(bind.length).code, false);
  lines_.close();
}

/// One test for all lanes, before any looks for the one that failed.
void KernelPrinter::printLanes(const BindIndex& bind, int lanes) {
  vectorIndices_.insert(bind.index);
  const Variable indices{bind.index, index_.scalarType(), lanes};
  const auto narrowed = [&](const Text& vector) { return dialect_.convert(indices.type, lanes, vector); };
  if (bind.isInside) return declare(indices, narrowed(operand(bind.value)));
  const Variable wide{Symbol::fresh("wanted"), bitsTypeOf(checkedType(bind)), lanes};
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
  if (bind.isInside) return lines_.add(index_.declare(bind.index, castTo(index_.scalarType(), bind.value).code));
  const Variable wide{Symbol::fresh("wanted"), checkedType(bind)};
  declare(wide, castTo(wide.type, bind.value));
  const std::string wanted = name(wide.symbol);
  const std::string bits = dialect_.valueType(bitsTypeOf(wide.type));
  const Text inside = infix(converted(bits, {wanted}), "<", converted(bits, index_(bind.length)));
  if (uses_[bind.index] != 0) lines_.add(index_.declare(bind.index, conditional(inside, {wanted}, {"0"}).code));
  if (bind.check == 0) return;
  const std::string reports =
      conditionOf(bind.reports) == Condition() ? "" : operand(bind.reports).at(Text::Binding::Comparison) + " && ";
  printReport(bind, fmt::format("{}!({}) && ", reports, inside.code), wanted);
}

}  // namespace rise::emit
