#include "runtime/error.hpp"

#include <array>
#include <cstdio>
#include <new>
#include <utility>

namespace rise::runtime {
namespace {

/// Reporting that memory has run out must not need any. The message is short enough to lie within the string.
const rise_error outOfMemory = {RISE_TOO_LARGE, "out of memory"};

}  // namespace

void fail(rise_status status, std::string message) { throw rise_error{status, std::move(message)}; }

std::string describeBytes(std::uint64_t bytes) {
  std::array<char, 32> rounded{};
  double amount = static_cast<double>(bytes);
  for (const char* unit : {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}) {
    amount /= 1024;
    if (amount >= 1) std::snprintf(rounded.data(), rounded.size(), " (%.1f %s)", amount, unit);
  }
  return std::to_string(bytes) + " bytes" + rounded.data();
}

rise_error* currentError() noexcept {
  try {
    try {
      throw;
    } catch (rise_error& error) {
      return new rise_error(std::move(error));
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      return new rise_error{RISE_DRIVER_FAILED, error.what()};
    }
  } catch (const std::bad_alloc&) {
    return const_cast<rise_error*>(&outOfMemory);
  }
}

}  // namespace rise::runtime

rise_status rise_error_status(const rise_error* error) { return error->status; }

const char* rise_error_message(const rise_error* error) { return error->message.c_str(); }

void rise_error_free(rise_error* error) {
  if (error != &rise::runtime::outOfMemory) delete error;
}
