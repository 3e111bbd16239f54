// The host's part of one plan as C: the twin of `Launches`.
#pragma once

#include "loops/plan.hpp"

namespace rise::library {

struct Entry {
  /// The library's name.
  std::string prefix;
  /// Low-level, and generic in the sizes that the plan is.
  const Program& program;
  const loops::Plan& plan;
  /// How many kernels and temporaries the entries before it have.
  std::size_t firstKernel;
  std::size_t firstTemporary;
};

struct EntryText {
  /// Of the functions that the header declares.
  std::vector<std::string> names;
  std::string declarations;
  std::string definitions;
};

EntryText printEntry(const Entry& entry);

}  // namespace rise::library
