#include "executor/library/c_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "executor/wording.hpp"

namespace rise::library {
namespace {

/// A polynomial in variables alone, with positive coefficients, that no part of the size exceeds.
Size boundOf(const Size& size) {
  Size bound = std::abs(size.offset());
  for (const Monomial& monomial : size.monomials()) {
    Size term = std::abs(monomial.coefficient);
    for (const AtomPointer& atom : monomial.factors) {
      term = term * (atom->kind == AtomKind::Variable ? Size(atom) : boundOf(atom->left) + boundOf(atom->right));
    }
    bound = bound + term;
  }
  return bound;
}

}  // namespace

std::string stringLiteral(std::string_view text) {
  std::string literal = "\"";
  for (const char character : text) {
    // Two question marks may start a trigraph.
    if (character == '"' || character == '\\' || (character == '?' && literal.back() == '?')) literal += '\\';
    const bool isPrintable = character >= ' ' && character <= '~';
    literal += isPrintable ? std::string(1, character) : fmt::format("\\{:03o}", static_cast<unsigned char>(character));
  }
  return literal + '"';
}

std::string_view cType(ScalarType type) {
  constexpr std::array<std::string_view, scalarTypes.size()> names = {"bool",     "int8_t",   "int16_t",  "int32_t",
                                                                      "int64_t",  "uint8_t",  "uint16_t", "uint32_t",
                                                                      "uint64_t", "uint16_t", "float",    "double"};
  return names[static_cast<std::size_t>(type)];
}

std::string bitsLiteral(const Scalar& value) {
  std::uint64_t bits = 0;
  value.store(reinterpret_cast<std::byte*>(&bits));
  return fmt::format("{:#x}", bits);
}

std::string bitsType(ScalarType type) { return fmt::format("uint{}_t", 8 * bytesOf(type)); }

std::string cText(const Size& size, const Namer& namer) {
  const AtomPrinter printAtom = [&](const Atom& atom) {
    if (atom.kind == AtomKind::Variable) return namer(atom.variable);
    constexpr std::array names = {"", "divide", "modulo", "min", "max"};
    return fmt::format("rise_{}({}, {})", names[static_cast<std::size_t>(atom.kind)], spell(atom.left, printAtom),
                       spell(atom.right, printAtom));
  };
  return spell(size, printAtom);
}

std::string cText(const Condition& condition, const Namer& namer) {
  return toString(condition, [&](const Size& size) { return cText(size, namer); });
}

void Magnitude::include(const Size& size) {
  const Size bound = boundOf(size);
  for (const Monomial& monomial : bound.monomials()) {
    std::multiset<Symbol> variables;
    for (const AtomPointer& atom : monomial.factors) variables.insert(atom->variable);
    terms_[variables] = std::max(terms_[variables], monomial.coefficient);
  }
}

void Magnitude::include(const Condition& condition) {
  forEachComparison(condition, [&](const Condition& comparison) { include(comparison.size()); });
}

std::string Magnitude::text(const Namer& namer) const {
  std::vector<std::string> terms;
  for (const auto& [variables, coefficient] : terms_) {
    std::string& term = terms.emplace_back(fmt::format("{}.0", coefficient));
    for (const Symbol& variable : variables) term += " * (1.0 + " + namer(variable) + ")";
  }
  return joined(terms, " + ");
}

}  // namespace rise::library
