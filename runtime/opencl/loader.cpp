#include "runtime/opencl/loader.hpp"

#include <array>
#include <cstdlib>

#include "runtime/shared_library.hpp"

namespace rise::runtime::opencl {
namespace {

Api load() {
  const char* chosen = std::getenv("RISE_OPENCL_LIBRARY");
  const bool isChosen = chosen != nullptr && *chosen != '\0';
  // Tracers and profilers are preloaded in front of the loader, and look for its functions behind their own.
  const auto names =
      !isChosen && std::getenv("LD_PRELOAD") != nullptr ? SharedLibrary::Names::Shared : SharedLibrary::Names::Own;
  const SharedLibrary library(std::array<std::string, 1>{isChosen ? chosen : "libOpenCL.so.1"}, RISE_NO_DEVICES,
                              "OpenCL is not installed; `sudo apt install ocl-icd-libopencl1 pocl-opencl-icd` adds its "
                              "loader and PoCL, which runs on the CPU",
                              names);
  Api functions{};
#define RISE_BIND(name) library.bind(functions.name, #name);
  RISE_OPENCL_FUNCTIONS(RISE_BIND)
#undef RISE_BIND
  return functions;
}

}  // namespace

const Api& api() {
  static const Api functions = load();
  return functions;
}

}  // namespace rise::runtime::opencl
