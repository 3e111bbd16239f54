// A question is a device's address on a line, then a case's source. An answer is an outcome's number, then its detail.
#include "executor/doctor/examination.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <future>
#include <thread>

#include "core/log.hpp"
#include "executor/child.hpp"
#include "executor/device.hpp"
#include "executor/values.hpp"

namespace rise::doctor {
namespace {

constexpr unsigned mostUsualJobs = 8;

using Verdict = std::pair<Outcome, std::string>;

Verdict launch(rise_context* context, rise_program* program, const Case& test) {
  const auto kernel = make<Owned<rise_kernel, rise_kernel_free>>(rise_kernel_create, program, "test");
  std::vector<Owned<rise_buffer, rise_buffer_free>> buffers;
  std::vector<rise_argument> arguments;
  for (const auto& [role, contents] : test.buffers) {
    const auto& buffer =
        buffers.emplace_back(make<decltype(buffers)::value_type>(rise_buffer_create, context, contents.bytes.size()));
    const Tensor start = role == CaseBuffer::Role::Input ? contents : Tensor::zeros(contents.type, contents.shape);
    throwIfFailed(rise_buffer_write(buffer.get(), start.bytes.data()));
    arguments.push_back({RISE_BUFFER, buffer.get(), 0});
  }
  rise_range range{};
  std::ranges::copy(test.groups, range.groups);
  std::ranges::copy(test.workGroup, range.work_group);
  throwIfFailed(rise_kernel_launch(kernel.get(), arguments.data(), arguments.size(), &range, nullptr));
  throwIfFailed(rise_context_finish(context));
  for (std::size_t index = 0; index < buffers.size(); ++index) {
    const auto& [role, expected] = test.buffers[index];
    Tensor got = Tensor::zeros(expected.type, expected.shape);
    throwIfFailed(rise_buffer_read(buffers[index].get(), got.bytes.data()));
    // An input that has changed shows a store that went astray.
    if (const auto found = difference(got, expected, role == CaseBuffer::Role::Input ? 0 : test.tolerance)) {
      return {Outcome::Wrong, fmt::format("in argument {}{}, {}", index + 1,
                                          role == CaseBuffer::Role::Input ? ", an input" : "", *found)};
    }
  }
  return {Outcome::Passed, ""};
}

Verdict run(const std::string& address, const Case& test) {
  Devices devices;
  rise_context* context = devices.open(RISE_OPENCL, address);
  rise_program* program = nullptr;
  const Owned<rise_error, rise_error_free> error(
      rise_program_build(context, test.source.c_str(), test.options.c_str(), &program));
  if (error)
    return {rise_error_status(error.get()) == RISE_UNSUPPORTED ? Outcome::Skipped : Outcome::Failed,
            rise_error_message(error.get())};
  const Owned<rise_program, rise_program_free> owner(program);
  const rise_device_info& device = devices.choose(RISE_OPENCL, address);
  const auto& [x, y, z] = test.workGroup;
  if (x * y > device.work_group_size / z)
    return {Outcome::Skipped,
            fmt::format("the device's work-groups have at most {} work-items", device.work_group_size)};
  return launch(context, program, test);
}

Result resultOf(const Case& test, const Child::Reply& reply) {
  Result result{test.name, test.description, test.avoided,
                reply.ending == Child::Ending::Hung ? Outcome::Hung : Outcome::Crashed, reply.text};
  if (reply.ending == Child::Ending::Answered) {
    result.outcome = static_cast<Outcome>(reply.text.at(0) - '0');
    result.detail.erase(0, 1);
  }
  log(LogLevel::Info, "{} {}", nameOf(result.outcome), test.name);
  return result;
}

}  // namespace

DeviceReport examine(const rise_device_info& device, std::span<const Case> cases, const Settings& settings) {
  DeviceReport report{device.name, device.platform, device.version, device.driver, std::vector<Result>(cases.size())};
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < cases.size(); index = next++) {
      const std::string question =
          fmt::format("{}:{}\n{}", device.platform_index, device.device_index, cases[index].source);
      report.results[index] = resultOf(cases[index], Child(settings.worker).ask(question, settings.seconds));
    }
  };
  const unsigned jobs =
      settings.jobs != 0 ? settings.jobs : std::clamp(std::thread::hardware_concurrency(), 1U, mostUsualJobs);
  std::vector<std::future<void>> workers(std::min<std::size_t>(jobs, cases.size()));
  for (auto& worker : workers) worker = std::async(std::launch::async, work);
  for (auto& worker : workers) worker.get();
  return report;
}

void serveCases() {
  // The driver's compiler is under test, and a crash is no reason to fill the disk.
  setenv("RISE_CACHE_DIR", "", 1);
  const rlimit none{0, 0};
  setrlimit(RLIMIT_CORE, &none);
  answerParent([](const std::string& question) {
    const std::size_t end = question.find('\n');
    Verdict verdict;
    try {
      verdict = run(question.substr(0, end), parseCase({"", question.substr(end + 1)}));
    } catch (const Diagnostic& error) {
      verdict = {Outcome::Failed, error.message};
    }
    return std::to_string(static_cast<int>(verdict.first)) + verdict.second;
  });
}

}  // namespace rise::doctor
