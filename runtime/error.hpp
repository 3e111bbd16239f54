// Inside the runtime a failure is an exception; `guarded` turns it into a value at the C interface.
#pragma once

#include <string>

#include "runtime/runtime.h"

struct rise_error {
  rise_status status;
  std::string message;
};

namespace rise::runtime {

[[noreturn]] void fail(rise_status status, std::string message);

/// `3221225472 bytes (3.0 GiB)`
std::string describeBytes(std::uint64_t bytes);

/// The exception that is being handled.
rise_error* currentError() noexcept;

template <class Work>
rise_error* guarded(const Work& work) noexcept {
  try {
    work();
    return nullptr;
  } catch (...) {
    return currentError();
  }
}

}  // namespace rise::runtime
