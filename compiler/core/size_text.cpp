// Prints sizes in the infix notation that RISE and C share.
#include <fmt/core.h>

#include "core/size.hpp"

namespace rise {
namespace {

std::string operandText(const Size& size, const AtomPrinter& printAtom) {
  const std::string text = spell(size, printAtom);
  return size.variable() || size.constant() >= 0 ? text : "(" + text + ")";
}

std::string magnitudeText(const Monomial& monomial, const AtomPrinter& printAtom) {
  const std::int64_t magnitude = std::abs(monomial.coefficient);
  const bool alone = magnitude == 1 && monomial.factors.size() == 1;
  std::string text = magnitude == 1 ? "" : std::to_string(magnitude);
  for (const AtomPointer& factor : monomial.factors) {
    const bool infix = factor->kind == AtomKind::Divide || factor->kind == AtomKind::Modulo;
    if (!text.empty()) text += " * ";
    text += infix && !alone ? "(" + printAtom(*factor) + ")" : printAtom(*factor);
  }
  return text;
}

}  // namespace

std::string infixText(const Atom& atom, const AtomPrinter& printAtom) {
  if (atom.kind == AtomKind::Min || atom.kind == AtomKind::Max) {
    return fmt::format("{}({}, {})", atom.kind == AtomKind::Min ? "min" : "max", spell(atom.left, printAtom),
                       spell(atom.right, printAtom));
  }
  return fmt::format("{} {} {}", operandText(atom.left, printAtom), atom.kind == AtomKind::Divide ? '/' : '%',
                     operandText(atom.right, printAtom));
}

std::string spell(const Size& size, const AtomPrinter& printAtom) {
  // What is added comes first: a leading minus would bind tighter than a division after it.
  std::string text;
  for (const Monomial& monomial : size.monomials()) {
    if (monomial.coefficient > 0) text += (text.empty() ? "" : " + ") + magnitudeText(monomial, printAtom);
  }
  if (text.empty()) {
    text = std::to_string(size.offset());
  } else if (size.offset() != 0) {
    text += fmt::format(" {} {}", size.offset() > 0 ? '+' : '-', std::abs(size.offset()));
  }
  for (const Monomial& monomial : size.monomials()) {
    if (monomial.coefficient < 0) text += " - " + magnitudeText(monomial, printAtom);
  }
  return text;
}

std::string toString(const Size& size, const Namer& namer) {
  const AtomPrinter printAtom = [&](const Atom& atom) {
    if (atom.kind != AtomKind::Variable) return infixText(atom, printAtom);
    return namer ? namer(atom.variable) : atom.variable.name();
  };
  return spell(size, printAtom);
}

}  // namespace rise
