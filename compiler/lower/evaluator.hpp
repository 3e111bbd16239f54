// Evaluates a term to a `Value`, writing the code of its scalars and folds on the way.
#pragma once

#include "lower/code.hpp"

namespace rise::lowering {

/// The values of the variables in scope.
class Environment {
 public:
  Environment with(const Symbol& symbol, Value value) const;
  const Value& operator[](const Symbol& symbol) const;

 private:
  struct Binding;
  std::shared_ptr<const Binding> newest_;
};

class Evaluator {
 public:
  explicit Evaluator(Code& code) : code_(code) {}

  /// `name` is a hint for a buffer that the term stores its value in.
  Value evaluate(const Term& term, const Environment& environment, const std::string& name = "stored");
  /// The constant arrays that the code reads.
  const std::vector<loops::Buffer>& tables() const { return tables_; }

 private:
  Value conditional(const Term& term, const Environment& environment);
  Value application(const Term& term, const Environment& environment, const std::string& name);
  Value partial(const Term& primitive, const Type& type, const std::vector<Value>& arguments, const std::string& name);

  Code& code_;
  std::vector<loops::Buffer> tables_;
};

}  // namespace rise::lowering
