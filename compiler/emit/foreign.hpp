// The user's own functions, from C into any dialect.
#pragma once

#include "emit/dialect.hpp"

namespace rise::emit {

/// Defines the function, once, and gives its name.
std::string foreignFunction(Dialect& dialect, const ForeignFunction& function);

}  // namespace rise::emit
