// Libraries that are loaded on demand, so that a program which does not use them starts without them.
#pragma once

#include <span>
#include <string>

#include "runtime/error.hpp"

namespace rise::runtime {

/// It stays loaded until the process ends, since drivers leave threads and exit handlers behind.
class SharedLibrary {
 public:
  enum class Names {
    Own,    ///< Hidden from others, since drivers load other versions of the same libraries
    Shared  ///< As if it were linked, so that a preloaded library comes before it
  };

  /// Loads the first of `names` that loads. Where none does, it fails with `status` and `remedy`.
  SharedLibrary(std::span<const std::string> names, rise_status status, const std::string& remedy,
                Names scope = Names::Own);

  /// Sets `function` to the one of this name, or fails.
  template <class Function>
  void bind(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(find(name));
  }

 private:
  void* find(const char* name) const;

  void* handle_ = nullptr;
};

}  // namespace rise::runtime
