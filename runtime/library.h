// What the code of `rise compile --library` needs besides `call.h`. Applications use the generated header instead.
#pragma once

#include "call.h"

#ifdef __cplusplus
extern "C" {
#endif

/// A context with a library's kernels, and the message of its last failure.
typedef struct rise_library rise_library;

typedef struct rise_library_code {
  rise_target target;
  /// The kind of device that it is scheduled for, which is chosen where nothing names another.
  rise_device_kind kind;
  /// The kernels' source up to a null, and its build options. The C target has neither.
  const char* const* lines;
  const char* options;
  /// Up to one without a name. Only those of the C target have a function.
  const rise_function* kernels;
} rise_library_code;

/// Uses `shared` if that is not null, else the device that `selector` chooses. Gives a library also where it fails, to
/// hold the message, unless memory has run out.
rise_status rise_library_open(const rise_library_code* code, const char* selector, rise_context* shared,
                              rise_library** library);
void rise_library_free(rise_library* library);

const char* rise_library_message(const rise_library* library);
/// These are null for a library that failed to open.
rise_context* rise_library_context(const rise_library* library);
rise_call* rise_library_call(const rise_library* library);

/// `contents` may be null.
rise_status rise_library_buffer_create(rise_library* library, const void* contents, uint64_t bytes,
                                       rise_buffer** buffer);
rise_status rise_library_buffer_read(rise_library* library, const rise_buffer* buffer, void* to);

/// Keeps the message, and gives the status back.
rise_status rise_library_refuse(rise_library* library, rise_status status, const char* format, ...)
    __attribute__((format(printf, 3, 4)));
/// A number of groups below 0 counts as 0.
void rise_library_launch(rise_library* library, size_t kernel, const int64_t groups[3], const int64_t work_group[3],
                         const rise_argument* arguments, size_t count);
/// Ends the call. `places` has the place in the source of each index check.
rise_status rise_library_end(rise_library* library, const char* const* places);

static inline rise_argument rise_integer(int64_t value) {
  const rise_argument argument = {RISE_INTEGER, NULL, value};  // NOLINT(modernize-use-nullptr): it is C
  return argument;
}

// The arithmetic of sizes: division rounds down, and by 0 both it and the remainder give 0.
static inline int64_t rise_min(int64_t left, int64_t right) { return left < right ? left : right; }
static inline int64_t rise_max(int64_t left, int64_t right) { return left < right ? right : left; }
static inline int64_t rise_divide(int64_t left, int64_t right) {
  return right == 0 ? 0 : left / right - (left % right != 0 && (left < 0) != (right < 0));
}
static inline int64_t rise_modulo(int64_t left, int64_t right) {
  return right == 0 ? 0 : left - right * rise_divide(left, right);
}

#ifdef __cplusplus
}
#endif
