#include "runtime/host/clang.hpp"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <filesystem>

#include "runtime/shared_library.hpp"

namespace rise::runtime::host {
namespace {

/// The folder of the program or library that holds the runtime.
std::filesystem::path ownFolder() {
  Dl_info symbol{};
  void* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&ownFolder), &symbol, &object, RTLD_DL_LINKMAP);
  const std::string path = static_cast<const link_map*>(object)->l_name;
  return std::filesystem::canonical(path.empty() ? "/proc/self/exe" : path).parent_path();
}

const Clang* loadModule() {
  const std::filesystem::path folder = ownFolder();
  const char* file = "librise_clang.so";
  const SharedLibrary library(std::array<std::string, 3>{folder / file, folder / "../lib/rise" / file, file},
                              RISE_NO_DEVICES,
                              "this needs the Clang module, which is built where the packages libclang-cpp19-dev, "
                              "libclang-19-dev, llvm-19-dev and libomp-19-dev are installed:");
  decltype(&rise_clang_module) module = nullptr;
  library.bind(module, "rise_clang_module");
  return module();
}

}  // namespace

const Clang& clang() {
  static const Clang* const module = loadModule();
  return *module;
}

}  // namespace rise::runtime::host
