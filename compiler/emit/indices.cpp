#include "emit/indices.hpp"

#include <fmt/core.h>

#include <bit>

namespace rise::emit {

using Binding = Text::Binding;

Indices::Indices(Dialect& dialect, loops::IndexWidth width, Facts facts)
    : facts(std::move(facts)),
      dialect_(dialect),
      scalarType_(width == loops::IndexWidth::Bits32 ? ScalarType::I32 : ScalarType::I64),
      type_(dialect.valueType(scalarType_)) {}

/// A number at the end and a small letter at the start keep a user's name from being one of the language's.
const std::string& Indices::name(const Symbol& symbol) {
  auto [entry, isNew] = names_.try_emplace(symbol);
  if (!isNew) return entry->second;
  constexpr std::size_t longest = 40;
  std::string hint = symbol.name().substr(0, longest);
  std::erase_if(hint, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; });
  if (hint.empty() || std::islower(static_cast<unsigned char>(hint[0])) == 0 || hint.starts_with("cl_"))
    hint = "v" + hint;
  return entry->second = fmt::format("{}_{}", hint, counts_[hint]++);
}

std::string Indices::declare(const Symbol& index, const std::string& value) {
  return fmt::format("const {} {} = {};", type_, name(index), value);
}

std::string Indices::division(const Atom& atom) {
  const bool isQuotient = atom.kind == AtomKind::Divide;
  const std::array operands = {(*this)(atom.left), (*this)(atom.right)};
  if (const auto divisor = atom.right.constant(); divisor > 0 && std::has_single_bit<std::uint64_t>(*divisor)) {
    const auto bits = isQuotient ? std::countr_zero<std::uint64_t>(*divisor) : *divisor - 1;
    return infix(operands[0], isQuotient ? ">>" : "&", {std::to_string(bits)}).at(Binding::Tight);
  }
  if (facts.proves(atLeast(atom.left, 0) && atLeast(atom.right, 1))) {
    // Unsigned division needs no corrections.
    const std::string bits = dialect_.valueType(bitsTypeOf(scalarType_));
    const Text divisor = atom.right.constant() ? operands[1] : converted(bits, operands[1]);
    return converted(type_, infix(converted(bits, operands[0]), isQuotient ? "/" : "%", divisor)).code;
  }
  const char* result = isQuotient ? "x / y - (x % y < 0)" : "x % y + (x % y < 0 ? y : 0)";
  const std::string function =
      dialect_.function(type_, isQuotient ? "floor_divide" : "floor_modulo", fmt::format("{0} x, {0} y", type_),
                        fmt::format("{{ return y <= 0 ? 0 : {}; }}", result));
  return call(function, operands).code;
}

Text Indices::operator()(const Size& size) {
  const AtomPrinter printAtom = [&](const Atom& atom) -> std::string {
    if (atom.kind == AtomKind::Variable) return name(atom.variable);
    if (atom.kind == AtomKind::Divide || atom.kind == AtomKind::Modulo) return division(atom);
    const auto typed = [&](const Size& operand) {
      return operand.constant() && scalarType_ != ScalarType::I32 ? converted(type_, (*this)(operand))
                                                                  : (*this)(operand);
    };
    const Primitive primitive = atom.kind == AtomKind::Min ? Primitive::Min : Primitive::Max;
    return dialect_.builtin(primitive, scalarType_, 1, std::array{typed(atom.left), typed(atom.right)}).code;
  };
  return {spell(size, printAtom), size.variable() || size.constant() >= 0 ? Binding::Tight : Binding::Sum};
}

}  // namespace rise::emit
