// Builds programs, through the cache.
#include "runtime/cache.hpp"
#include "runtime/objects.hpp"

using namespace rise::runtime;

namespace {

/// Builds `program.handle`, and keeps the driver's log.
cl_int build(rise_program& program, const std::string& options) {
  cl_device_id device = program.context->device->id;
  const cl_int status = clBuildProgram(program.handle.get(), 1, &device, options.c_str(), nullptr, nullptr);
  program.log = queryText(clGetProgramBuildInfo, program.handle.get(), device, CL_PROGRAM_BUILD_LOG);
  return status;
}

void buildSource(rise_program& program, const char* source, const std::string& options) {
  const rise_context& context = *program.context;
  program.handle.reset(
      create("clCreateProgramWithSource", clCreateProgramWithSource, context.handle.get(), 1, &source, nullptr));
  const cl_int status = build(program, options);
  if (status == CL_SUCCESS) return;
  fail(RISE_BUILD_FAILED, "the driver of " + context.device->name + " did not build the kernels (" + errorName(status) +
                              "):\n" + program.log);
}

/// Whether the driver still accepts the binary.
bool buildBinary(rise_program& program, const BuiltProgram& built, const std::string& options) {
  const rise_context& context = *program.context;
  const std::size_t size = built.binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(built.binary.data());
  program.handle.reset(
      clCreateProgramWithBinary(context.handle.get(), 1, &context.device->id, &size, &bytes, nullptr, nullptr));
  if (!program.handle || build(program, options) != CL_SUCCESS) return false;
  program.log = built.log;
  return true;
}

/// Empty where the driver gives none.
std::string binaryOf(const rise_program& program) {
  std::size_t size = 0;
  if (clGetProgramInfo(program.handle.get(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr) != CL_SUCCESS)
    return {};
  std::string binary(size, '\0');
  char* place = binary.data();
  const cl_int status =
      clGetProgramInfo(program.handle.get(), CL_PROGRAM_BINARIES, sizeof place, static_cast<void*>(&place), nullptr);
  return status == CL_SUCCESS ? binary : std::string();
}

}  // namespace

rise_error* rise_program_build(rise_context* context, const char* source, const char* options, rise_program** program) {
  return guarded([&] {
    const Device& device = *context->device;
    // Some drivers print their warnings to standard error. NVIDIA's tells of registers only in its log.
    const std::string allOptions =
        std::string(options) + (device.info.vendor == RISE_NVIDIA ? " -cl-nv-verbose" : " -w");
    const CacheEntry entry(device.platform + '\n' + device.name + '\n' + device.version + '\n' + device.driver + '\n' +
                           allOptions + '\n' + source);
    auto made = std::make_unique<rise_program>();
    made->context = context;
    const auto cached = entry.load();
    made->wasCached = cached && buildBinary(*made, *cached, allOptions);
    if (!made->wasCached) {
      buildSource(*made, source, allOptions);
      if (entry.prepareFolder()) {
        const BuiltProgram built{made->log, binaryOf(*made)};
        if (!built.binary.empty()) entry.store(built);
      }
    }
    *program = made.release();
  });
}

int rise_program_was_cached(const rise_program* program) { return program->wasCached ? 1 : 0; }

void rise_program_free(rise_program* program) { delete program; }
