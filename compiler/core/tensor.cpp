#include "core/tensor.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "core/diagnostic.hpp"

namespace rise {

Tensor Tensor::zeros(ScalarType type, std::vector<std::int64_t> shape) {
  double bytes = bytesOf(type);
  for (const std::int64_t length : shape) bytes *= static_cast<double>(length);
  // Asking is a system call, which each scalar input of a call would pay for.
  static const double memory =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (bytes > memory) {
    throw Diagnostic(Fault::Limit, {},
                     fmt::format("an array of {:.0f} bytes is too large for {:.0f} bytes of memory", bytes, memory));
  }
  return {type, std::move(shape), std::vector<std::byte>(static_cast<std::size_t>(bytes))};
}

}  // namespace rise
