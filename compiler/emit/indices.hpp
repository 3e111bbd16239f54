// The names in one kernel, and its index expressions.
#pragma once

#include <unordered_map>

#include "emit/dialect.hpp"

namespace rise::emit {

class Indices {
 public:
  Indices(Dialect& dialect, loops::IndexWidth width, Facts facts);

  ScalarType scalarType() const { return scalarType_; }
  const std::string& type() const { return type_; }
  const std::string& name(const Symbol& symbol);
  /// The parameter that brings a size in 64 bits.
  std::string argumentFor(const Symbol& size) { return name(size) + "_argument"; }
  std::string declare(const Symbol& index, const std::string& value);
  Text operator()(const Size& size);

  /// What is known where the next expression stands.
  Facts facts;

 private:
  std::string division(const Atom& atom);

  Dialect& dialect_;
  ScalarType scalarType_;
  std::string type_;
  std::unordered_map<Symbol, std::string> names_;
  std::unordered_map<std::string, int> counts_;
};

}  // namespace rise::emit
