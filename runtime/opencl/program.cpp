// Builds programs, through the cache.
#include "runtime/cache.hpp"
#include "runtime/opencl/objects.hpp"

namespace rise::runtime::opencl {
namespace {

/// Builds `program.handle`, and keeps the driver's log.
cl_int build(Program& program, const std::string& options) {
  cl_device_id device = program.context.deviceId;
  const cl_int status = api().clBuildProgram(program.handle.get(), 1, &device, options.c_str(), nullptr, nullptr);
  program.log = queryText(api().clGetProgramBuildInfo, program.handle.get(), device, CL_PROGRAM_BUILD_LOG);
  return status;
}

void buildSource(Program& program, const char* source, const std::string& options) {
  const Context& context = program.context;
  program.handle.reset(
      create("clCreateProgramWithSource", api().clCreateProgramWithSource, context.handle.get(), 1, &source, nullptr));
  const cl_int status = build(program, options);
  if (status == CL_SUCCESS) return;
  program.log.erase(program.log.find_last_not_of(" \n") + 1);
  fail(RISE_BUILD_FAILED, "the driver of " + context.device->name + " did not build the kernels with '" + options +
                              "': " + explain(status) + (program.log.empty() ? "" : "\n") + program.log);
}

/// Whether the driver still accepts the binary.
bool buildBinary(Program& program, const BuiltProgram& built, const std::string& options) {
  const Context& context = program.context;
  const std::size_t size = built.binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(built.binary.data());
  program.handle.reset(
      api().clCreateProgramWithBinary(context.handle.get(), 1, &context.deviceId, &size, &bytes, nullptr, nullptr));
  if (!program.handle || build(program, options) != CL_SUCCESS) return false;
  program.log = built.log;
  return true;
}

/// Empty where the driver gives none.
std::string binaryOf(const Program& program) {
  std::size_t size = 0;
  if (api().clGetProgramInfo(program.handle.get(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr) != CL_SUCCESS)
    return {};
  std::string binary(size, '\0');
  char* place = binary.data();
  const cl_int status = api().clGetProgramInfo(program.handle.get(), CL_PROGRAM_BINARIES, sizeof place,
                                               static_cast<void*>(&place), nullptr);
  return status == CL_SUCCESS ? binary : std::string();
}

}  // namespace

std::unique_ptr<rise_program> Context::build(const std::string& source, const std::string& options) {
  // Oclgrind cannot run some of what its own optimiser makes, and runs some of it wrongly. Inlining alone leaves
  // marks that it does not know.
  const bool isSimulator = device->platform == "Oclgrind";
  // Some drivers print their warnings to standard error. NVIDIA's tells of registers only in its log.
  const std::string allOptions = support.optionsFor(source, options, device->name) +
                                 (device->info.vendor == RISE_NVIDIA ? " -cl-nv-verbose" : " -w") +
                                 (isSimulator ? " -cl-opt-disable -Dalways_inline=unused" : "");
  const CacheEntry entry(*device, allOptions, source);
  auto made = std::make_unique<Program>(*this);
  const auto cached = entry.load();
  made->wasCached = cached && buildBinary(*made, *cached, allOptions);
  if (!made->wasCached) {
    buildSource(*made, source.c_str(), allOptions);
    if (entry.prepareFolder()) {
      const BuiltProgram built{made->log, binaryOf(*made)};
      if (!built.binary.empty()) entry.store(built);
    }
  }
  return made;
}

}  // namespace rise::runtime::opencl
