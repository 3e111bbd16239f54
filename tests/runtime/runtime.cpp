#include "runtime/runtime.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <future>
#include <memory>
#include <utility>

#include "runtime/build_log.hpp"
#include "support/catch.hpp"
#include "support/folder.hpp"

namespace {

void succeeds(rise_error* error) {
  const std::unique_ptr<rise_error, decltype(&rise_error_free)> owner(error, rise_error_free);
  if (error != nullptr) FAIL(rise_error_message(error));
}

std::string failsWith(rise_status status, rise_error* error) {
  const std::unique_ptr<rise_error, decltype(&rise_error_free)> owner(error, rise_error_free);
  REQUIRE(error != nullptr);
  CHECK(rise_error_status(error) == status);
  return rise_error_message(error);
}

constexpr const char* addSource = R"(
  kernel void add(global int* values, long amount) {
    local int scratch[SCRATCH];
    scratch[get_local_id(0)] = values[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    values[get_global_id(0)] = scratch[1 - get_local_id(0)] + (int)amount * SCALE;
  })";

using Values = std::array<int, 4>;

struct Objects {
  Objects() = default;
  Objects(const Objects&) = delete;
  Objects& operator=(const Objects&) = delete;
  ~Objects() {
    rise_kernel_free(kernel);
    rise_program_free(program);
    rise_buffer_free(buffer);
    rise_context_free(context);
    rise_devices_free(devices);
  }

  rise_error* launch(const rise_range& range, rise_event** event = nullptr) const {
    const std::array<rise_argument, 2> arguments = {{{RISE_BUFFER, buffer, 0}, {RISE_INTEGER, nullptr, 10}}};
    return rise_kernel_launch(kernel, arguments.data(), arguments.size(), &range, event);
  }

  rise_devices* devices = nullptr;
  std::size_t index = 0;
  rise_context* context = nullptr;
  rise_buffer* buffer = nullptr;
  rise_program* program = nullptr;
  rise_kernel* kernel = nullptr;
};

/// The default device, with a cache of its own.
struct Machine : Objects {
  Machine() {
    setenv("RISE_CACHE_DIR", cache.path().c_str(), 1);
    succeeds(rise_devices_find(RISE_OPENCL, &devices));
    succeeds(rise_devices_choose(devices, nullptr, &index));
    succeeds(rise_context_create(devices, index, &context));
    succeeds(rise_buffer_create(context, sizeof(Values), &buffer));
  }

  const rise_device_info& info() const { return *rise_devices_info(devices, index); }

  /// Whether it came from the cache.
  bool build(int scale = 1, std::uint64_t scratch = 2) {
    const std::string options = "-DSCALE=" + std::to_string(scale) + " -DSCRATCH=" + std::to_string(scratch);
    rise_kernel_free(std::exchange(kernel, nullptr));
    rise_program_free(std::exchange(program, nullptr));
    succeeds(rise_program_build(context, addSource, options.c_str(), &program));
    succeeds(rise_kernel_create(program, "add", &kernel));
    return rise_program_was_cached(program) != 0;
  }

  Values run(std::uint64_t groups = 2, rise_event** event = nullptr) const {
    Values values = {1, 2, 3, 4};
    succeeds(rise_buffer_write(buffer, values.data()));
    succeeds(launch({{groups, 1, 1}, {2, 1, 1}}, event));
    succeeds(rise_buffer_read(buffer, values.data()));
    return values;
  }

  Folder cache;
};

constexpr Values added = {12, 11, 14, 13};

}  // namespace

TEST_CASE_METHOD(Machine, "a device is chosen by address or by part of its name", "[runtime][devices]") {
  const std::string address = std::to_string(info().platform_index) + ":" + std::to_string(info().device_index);
  std::size_t chosen = 99;
  succeeds(rise_devices_choose(devices, address.c_str(), &chosen));
  CHECK(chosen == index);
  succeeds(rise_devices_choose(devices, info().name + 1, &chosen));
  CHECK(std::string(rise_devices_info(devices, chosen)->name) == info().name);
  const std::string message = failsWith(RISE_NO_SUCH_DEVICE, rise_devices_choose(devices, "99:0", &chosen));
  CHECK_THAT(message, ContainsSubstring("99:0") && ContainsSubstring(address + "  " + info().name));
}

TEST_CASE("threads that start together each find the device and use a context of their own", "[runtime][threads]") {
  const Folder cache;
  setenv("RISE_CACHE_DIR", cache.path().c_str(), 1);
  // Catch2's assertions are for one thread only.
  const auto work = [] {
    const auto must = [](rise_error* error) {
      if (error != nullptr) throw std::runtime_error(rise_error_message(error));
    };
    Objects made;
    Values values = {1, 2, 3, 4};
    must(rise_devices_find(RISE_OPENCL, &made.devices));
    must(rise_devices_choose(made.devices, nullptr, &made.index));
    must(rise_context_create(made.devices, made.index, &made.context));
    must(rise_buffer_create(made.context, sizeof values, &made.buffer));
    must(rise_program_build(made.context, addSource, "-DSCALE=1 -DSCRATCH=2", &made.program));
    must(rise_kernel_create(made.program, "add", &made.kernel));
    must(rise_buffer_write(made.buffer, values.data()));
    must(made.launch({{2, 1, 1}, {2, 1, 1}}));
    must(rise_buffer_read(made.buffer, values.data()));
    return values;
  };
  std::array<std::future<Values>, 6> threads;
  for (auto& thread : threads) thread = std::async(std::launch::async, work);
  for (auto& thread : threads) CHECK(thread.get() == added);
}

TEST_CASE_METHOD(Machine, "a launch runs and is timed, and an empty one does nothing", "[runtime][launch]") {
  build();
  rise_event* event = nullptr;
  CHECK(run(2, &event) == added);
  std::uint64_t start = 1;
  std::uint64_t end = 0;
  succeeds(rise_event_wait(event, &start, &end));
  CHECK(start <= end);
  rise_event_free(event);
  CHECK(run(0, &event) == Values{1, 2, 3, 4});
  CHECK(event == nullptr);
}

TEST_CASE_METHOD(Machine, "what exceeds a limit is refused with both numbers", "[runtime][limits]") {
  const auto names = [](rise_error* error, std::uint64_t limit, std::uint64_t excess = 1) {
    CHECK_THAT(failsWith(RISE_TOO_LARGE, error),
               ContainsSubstring(std::to_string(limit + excess)) && ContainsSubstring(std::to_string(limit)));
  };
  rise_buffer* large = nullptr;
  names(rise_buffer_create(context, info().buffer_bytes + 1, &large), info().buffer_bytes);
  build();
  names(launch({{1, 1, 1}, {info().work_group_size + 1, 1, 1}}), info().work_group_size);
  // A CPU's driver builds such a kernel; a GPU's refuses it earlier.
  if (info().kind != RISE_CPU) return;
  build(1, info().local_memory_bytes / sizeof(int) + 32);
  names(launch({{1, 1, 1}, {2, 1, 1}}), info().local_memory_bytes, 32 * sizeof(int));
}

TEST_CASE_METHOD(Machine, "a failed build shows the log and keeps the source", "[runtime][build]") {
  rise_error* error = rise_program_build(context, "kernel void f() { undeclared_name = 1; }", "", &program);
  const std::string message = failsWith(RISE_BUILD_FAILED, error);
  CHECK_THAT(message, ContainsSubstring("CL_BUILD_PROGRAM_FAILURE") && ContainsSubstring("undeclared_name"));
  REQUIRE(cache.count() == 1);
  const std::filesystem::path kept = std::filesystem::directory_iterator(cache.path())->path();
  CHECK_THAT(message, ContainsSubstring("kept in " + kept.string()));
  CHECK(cache.read(kept.filename()) == "kernel void f() { undeclared_name = 1; }");
}

TEST_CASE_METHOD(Machine, "the cache tells options apart and survives damage", "[runtime][cache]") {
  CHECK_FALSE(build());
  CHECK(build());
  CHECK(run() == added);

  const std::string name = std::filesystem::directory_iterator(cache.path())->path().filename();
  const std::string whole = cache.read(name);
  std::string flipped = whole;
  flipped[flipped.size() - 20] ^= 1;
  for (const std::string& damaged : {flipped, whole.substr(0, whole.size() / 2), std::string()}) {
    cache.write(name, damaged);
    CHECK_FALSE(build());
    CHECK(run() == added);
  }
  CHECK(build());
  CHECK_FALSE(build(2));
  CHECK(run() == Values{22, 21, 24, 23});
}

TEST_CASE_METHOD(Machine, "the cache runs nothing that another user could have written", "[runtime][cache]") {
  namespace fs = std::filesystem;
  CHECK_FALSE(build());
  const fs::path file = fs::directory_iterator(cache.path())->path();
  const Folder elsewhere;
  const fs::path other = elsewhere.path() / "other";
  const auto isReplaced = [&] { return !build() && build() && run() == added; };

  for (const fs::perms writer : {fs::perms::group_write, fs::perms::others_write}) {
    fs::permissions(file, writer, fs::perm_options::add);
    CHECK(isReplaced());
  }
  // Only root can give a file away.
  if (chown(file.c_str(), geteuid() + 1, -1) == 0) CHECK(isReplaced());
  fs::rename(file, other);
  fs::create_symlink(other, file);
  CHECK(isReplaced());
  fs::remove(file);
  REQUIRE(mkfifo(file.c_str(), S_IRWXU) == 0);
  CHECK(isReplaced());
  CHECK(cache.count() == 1);
}

TEST_CASE_METHOD(Machine, "a cache that cannot be written does no harm", "[runtime][cache]") {
  setenv("RISE_CACHE_DIR", (cache.write("file", "") / "below").c_str(), 1);
  CHECK_FALSE(build());
  CHECK_FALSE(build());
  CHECK(run() == added);
}

TEST_CASE("registers and spills are read for the right kernel", "[runtime][build]") {
  const std::string log =
      "ptxas info    : Compiling entry function 'step_1' for 'sm_90'\n"
      "ptxas info    : Function properties for step_1\n"
      "ptxas         .     8 bytes stack frame, 24 bytes spill stores, 16 bytes spill loads\n"
      "ptxas info    : Used 255 registers\n"
      "ptxas info    : Compiling entry function 'step' for 'sm_90'\n"
      "ptxas         .     0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\n"
      "ptxas info    : Used 32 registers, 128 bytes smem\n";
  using rise::runtime::readBuildLog;
  CHECK(readBuildLog(log, "step_1").registers == 255);
  CHECK(readBuildLog(log, "step_1").spilled_bytes == 24);
  CHECK(readBuildLog(log, "step").registers == 32);
  CHECK(readBuildLog(log, "step").spilled_bytes == 0);
  CHECK(readBuildLog(log, "other").registers == -1);
}
