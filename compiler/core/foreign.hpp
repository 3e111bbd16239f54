// A scalar function whose body the user gives in C.
#pragma once

#include <memory>
#include <vector>

#include "core/diagnostic.hpp"
#include "core/scalar.hpp"
#include "core/symbol.hpp"

namespace rise {

struct ForeignFunction {
  struct Parameter {
    std::string name;
    ScalarType type;

    bool operator==(const Parameter&) const = default;
  };

  Symbol symbol;
  Span span;
  std::vector<Parameter> parameters;
  ScalarType result;
  /// What stands between its braces.
  std::string body;
};

using ForeignPointer = std::shared_ptr<const ForeignFunction>;

/// Whether both are null, or are the same C under any name.
inline bool isSame(const ForeignPointer& left, const ForeignPointer& right) {
  return left == right || (left && right && left->parameters == right->parameters && left->result == right->result &&
                           left->body == right->body);
}

}  // namespace rise
