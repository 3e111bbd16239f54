#include "runtime/library.h"

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "runtime/backend.hpp"

using namespace rise::runtime;

namespace {

void throwIfFailed(rise_error* error) {
  if (error == nullptr) return;
  rise_error failure = *error;
  rise_error_free(error);
  fail(failure.status, std::move(failure.message));
}

bool isEmpty(const char* text) { return text == nullptr || *text == '\0'; }

std::unique_ptr<rise_context> openDevice(const rise_library_code& code, const char* selector) {
  rise_devices* found = nullptr;
  throwIfFailed(rise_devices_find(code.target, &found));
  const std::unique_ptr<rise_devices> devices(found);
  const auto suits = [&](const auto& device) { return device->info.kind == code.kind; };
  if (isEmpty(selector) && isEmpty(std::getenv("RISE_DEVICE")) && std::ranges::any_of(devices->all, suits)) {
    selector = code.kind == RISE_CPU ? "cpu" : "gpu";
  }
  std::size_t index = 0;
  throwIfFailed(rise_devices_choose(devices.get(), selector, &index));
  rise_context* context = nullptr;
  throwIfFailed(rise_context_create(devices.get(), index, &context));
  return std::unique_ptr<rise_context>(context);
}

std::unique_ptr<rise_program> build(rise_context& context, const rise_library_code& code,
                                    std::span<const rise_function> functions) {
  if (code.target == RISE_C) return context.link(functions);
  std::string source;
  for (const char* const* line = code.lines; *line != nullptr; ++line) source.append(*line).push_back('\n');
  rise_program* program = nullptr;
  throwIfFailed(rise_program_build(&context, source.c_str(), code.options, &program));
  return std::unique_ptr<rise_program>(program);
}

}  // namespace

struct rise_library {
  void open(const rise_library_code& code, const char* selector, rise_context* shared) {
    if (shared == nullptr) ownContext = openDevice(code, selector);
    rise_context* chosen = shared != nullptr ? shared : ownContext.get();
    if (chosen->device->info.target != code.target) fail(RISE_BAD_ARGUMENT, "the context is of another target");
    std::size_t count = 0;
    while (code.kernels[count].name != nullptr) ++count;
    if (count != 0) program = build(*chosen, code, {code.kernels, count});
    for (std::size_t index = 0; index < count; ++index) kernels.push_back(program->kernel(code.kernels[index].name));
    rise_call* made = nullptr;
    throwIfFailed(rise_call_create(chosen, &made));
    call.reset(made);
    context = chosen;
  }

  template <class Work>
  rise_status report(const Work& work) noexcept {
    error.reset(guarded(work));
    return error ? error->status : RISE_OK;
  }

  std::unique_ptr<rise_context> ownContext;
  rise_context* context = nullptr;
  std::unique_ptr<rise_program> program;
  std::vector<std::unique_ptr<rise_kernel>> kernels;
  std::unique_ptr<rise_call, decltype(&rise_call_free)> call{nullptr, rise_call_free};
  std::unique_ptr<rise_error, decltype(&rise_error_free)> error{nullptr, rise_error_free};
};

rise_status rise_library_open(const rise_library_code* code, const char* selector, rise_context* shared,
                              rise_library** library) {
  *library = new (std::nothrow) rise_library;
  if (*library == nullptr) return RISE_TOO_LARGE;
  return (*library)->report([&] { (*library)->open(*code, selector, shared); });
}

void rise_library_free(rise_library* library) {
  if (rise_library_context(library) != nullptr) rise_error_free(rise_context_finish(library->context));
  delete library;
}

const char* rise_library_message(const rise_library* library) {
  if (library == nullptr) return "there is no context";
  return library->error ? library->error->message.c_str() : "";
}

rise_context* rise_library_context(const rise_library* library) {
  return library != nullptr ? library->context : nullptr;
}

rise_call* rise_library_call(const rise_library* library) { return library != nullptr ? library->call.get() : nullptr; }

rise_status rise_library_buffer_create(rise_library* library, const void* contents, uint64_t bytes,
                                       rise_buffer** buffer) {
  *buffer = nullptr;
  if (rise_library_context(library) == nullptr) return RISE_BAD_ARGUMENT;
  return library->report([&] {
    auto made = createBuffer(*library->context, bytes);
    if (contents != nullptr) throwIfFailed(rise_buffer_write(made.get(), contents));
    *buffer = made.release();
  });
}

rise_status rise_library_buffer_read(rise_library* library, const rise_buffer* buffer, void* to) {
  if (rise_library_context(library) == nullptr) return RISE_BAD_ARGUMENT;
  return library->report([&] {
    if (buffer == nullptr) fail(RISE_BAD_ARGUMENT, "the buffer is null");
    throwIfFailed(rise_buffer_read(buffer, to));
  });
}

rise_status rise_library_refuse(rise_library* library, rise_status status, const char* format, ...) {
  std::va_list values;
  va_start(values, format);
  char* text = nullptr;
  const int length = vasprintf(&text, format, values);
  va_end(values);
  const std::unique_ptr<char, decltype(&std::free)> owner(length < 0 ? nullptr : text, std::free);
  return library->report([&] { fail(status, owner ? owner.get() : format); });
}

void rise_library_launch(rise_library* library, size_t kernel, const int64_t groups[3], const int64_t work_group[3],
                         const rise_argument* arguments, size_t count) {
  rise_range range{};
  std::transform(groups, groups + 3, range.groups, [](std::int64_t number) { return rise_max(number, 0); });
  std::copy_n(work_group, 3, range.work_group);
  rise_call_launch(library->call.get(), library->kernels[kernel].get(), arguments, count, &range, nullptr);
}

rise_status rise_library_end(rise_library* library, const char* const* places) {
  return library->report([&] {
    rise_failed_check failed{};
    throwIfFailed(rise_call_end(library->call.get(), &failed));
    if (failed.check == 0) return;
    const std::string index = failed.is_unsigned != 0 ? std::to_string(static_cast<std::uint64_t>(failed.index))
                                                      : std::to_string(failed.index);
    fail(RISE_BAD_INDEX, places[failed.check - 1] + (": the index " + index) + " is outside an array of length " +
                             std::to_string(failed.length));
  });
}
