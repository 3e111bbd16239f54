// One call of a compiled program on the caller's arrays. The executor and the code of `rise compile --library` both
// run their plans through this, so it alone decides what is used in place and what is copied.
//
// A call names its inputs, then its outputs, then launches, and ends with `rise_call_end`. After a failure the other
// functions do nothing, and `rise_call_end` gives the error. A `rise_call` serves one call after another, and keeps
// its temporaries and its room for copies in between.
#pragma once

#include "runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rise_call rise_call;

typedef enum rise_place {
  RISE_ON_HOST,    ///< An address of the host
  RISE_ON_DEVICE,  ///< An address of the device; CUDA only
  RISE_IN_BUFFER   ///< A `rise_buffer` of the same context
} rise_place;

typedef struct rise_array {
  /// For messages.
  const char* name;
  rise_place place;
  const void* memory;
  uint64_t bytes;
  /// What the kernels assume of its address. An array that falls short of it is copied.
  uint64_t alignment;
} rise_array;

/// The first index check of a call that failed, as kernels write it.
typedef struct rise_failed_check {
  /// From 1; 0 where none has failed.
  int32_t check;
  int32_t is_unsigned;
  int64_t index;
  int64_t length;
} rise_failed_check;

rise_error* rise_call_create(rise_context* context, rise_call** call);
void rise_call_free(rise_call* call);

/// These give what a kernel takes for the array. An output may overlap inputs, but no other output.
rise_argument rise_call_input(rise_call* call, rise_array array);
rise_argument rise_call_output(rise_call* call, rise_array array);
/// The temporary with this number. `contents` is null, or constants that outlive the `rise_call`.
rise_argument rise_call_temporary(rise_call* call, size_t number, uint64_t bytes, const void* contents);
void rise_call_swap(rise_call* call, size_t first, size_t second);
/// The `rise_failed_check` of kernels that check indices.
rise_argument rise_call_error_record(rise_call* call);

/// As `rise_kernel_launch`.
void rise_call_launch(rise_call* call, rise_kernel* kernel, const rise_argument* arguments, size_t count,
                      const rise_range* range, rise_event** event);
int rise_call_has_failed(const rise_call* call);

/// Waits if the call checks indices or uses arrays of the host; otherwise its work may still be queued. Where it
/// fails, or a check does, the outputs are undefined, but the inputs that they overlap are unchanged.
rise_error* rise_call_end(rise_call* call, rise_failed_check* failed);
/// Ends the call early, and writes back no copies.
void rise_call_abandon(rise_call* call);

#ifdef __cplusplus
}
#endif
