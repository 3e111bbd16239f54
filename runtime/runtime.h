// The RISE runtime: devices, buffers, kernel builds and launches behind a C interface, for OpenCL, C and CUDA.
//
// It never prints and never exits. A call that can fail returns null on success, and otherwise an error that the
// caller frees. One thread at a time may use a context and what was made from it; free those things before the context.
// Each `_free` function accepts null.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rise_error rise_error;
typedef struct rise_devices rise_devices;
typedef struct rise_context rise_context;
typedef struct rise_buffer rise_buffer;
typedef struct rise_program rise_program;
typedef struct rise_kernel rise_kernel;
typedef struct rise_event rise_event;
typedef struct rise_text rise_text;

typedef enum rise_status {
  RISE_OK,              ///< No error has this status
  RISE_NO_DEVICES,      ///< The target offers no device at all
  RISE_NO_SUCH_DEVICE,  ///< The selector fits none of the devices
  RISE_TOO_LARGE,       ///< Past a limit that the device states, or past the host's memory
  RISE_BUILD_FAILED,    ///< The message holds the driver's log
  RISE_DRIVER_FAILED,   ///< The message names the call and the driver's error
  RISE_BAD_ARGUMENT,    ///< The arrays or the sizes of a call do not suit the program
  RISE_BAD_INDEX,       ///< The program used an index outside its array
  RISE_UNSUPPORTED      ///< The device lacks a capability that the kernels need
} rise_status;

rise_status rise_error_status(const rise_error* error);
const char* rise_error_message(const rise_error* error);
void rise_error_free(rise_error* error);

/// Sets the environment variables that make drivers faster, where the user has not set them. It changes the whole
/// process, so it is the application's choice: call it before any other thread starts, or not at all.
void rise_configure_drivers(void);

/// What kernels are written in, and so which driver runs them. `RISE_C` has one device: the host's cores.
typedef enum rise_target { RISE_OPENCL, RISE_C, RISE_CUDA } rise_target;
typedef enum rise_device_kind { RISE_GPU, RISE_CPU, RISE_OTHER_DEVICE } rise_device_kind;
typedef enum rise_vendor { RISE_NVIDIA, RISE_OTHER_VENDOR } rise_vendor;

/// What not every device has.
typedef enum rise_capability {
  RISE_INTEGERS_64 = 1 << 0,
  RISE_DOUBLES = 1 << 1,
  RISE_HALVES = 1 << 2,
  RISE_ATOMICS_64 = 1 << 3,
  RISE_EXACT_DIVISION = 1 << 4,
  RISE_ATOMIC_LOADS = 1 << 5,
  RISE_SUB_GROUPS = 1 << 6,
  RISE_INLINE_PTX = 1 << 7
} rise_capability;

typedef struct rise_device_info {
  rise_target target;
  uint32_t platform_index;
  uint32_t device_index;
  const char* platform;
  const char* name;
  const char* version;
  const char* driver;
  rise_device_kind kind;
  rise_vendor vendor;
  /// Bits of `rise_capability`.
  uint32_t capabilities;
  uint64_t compute_units;
  uint64_t work_group_size;
  uint64_t work_item_sizes[3];
  uint64_t local_memory_bytes;
  uint64_t global_memory_bytes;
  uint64_t buffer_bytes;
  /// Whether kernels can work on the host's memory in place.
  int shares_host_memory;
  /// What the address of the caller's memory must be a multiple of, besides the size of its elements.
  uint64_t alignment;
} rise_device_info;

/// Every device of every platform that answers: one at least.
rise_error* rise_devices_find(rise_target target, rise_devices** devices);
size_t rise_devices_count(const rise_devices* devices);
/// Lives as long as `devices`.
const rise_device_info* rise_devices_info(const rise_devices* devices, size_t index);
/// `selector` is `gpu`, `cpu`, `PLATFORM:DEVICE` by index, or part of a device's or a platform's name. Where it is null
/// or empty, RISE_DEVICE stands in for it; without that too, all fit. Of those that fit, it takes a GPU before a CPU,
/// and the hardware's own driver before another.
rise_error* rise_devices_choose(const rise_devices* devices, const char* selector, size_t* index);
/// Whether the device is one of those that fit `selector`, which is not null.
int rise_device_fits(const rise_device_info* device, const char* selector);
/// What a user should hear of that choice: that it fell on PoCL unasked, and what keeps a better device away. Mostly
/// empty.
rise_error* rise_devices_notice(const rise_devices* devices, const char* selector, rise_text** text);
void rise_devices_free(rise_devices* devices);
/// The OpenCL device that `selector`, which is not null, would choose, with null for its texts. It loads no driver
/// where the cache has seen this machine since it started, with these drivers and variables.
rise_error* rise_device_recall(const char* selector, rise_device_info* info);

/// A device with one queue, whose commands run in order.
rise_error* rise_context_create(const rise_devices* devices, size_t index, rise_context** context);
/// CUDA only: later commands go to this `CUstream` of the device's primary context; at first, to the default stream.
/// They still follow the commands before them.
rise_error* rise_context_set_stream(rise_context* context, void* stream);
/// CUDA only: makes the later commands of that stream wait for the context's commands so far.
rise_error* rise_context_precede(rise_context* context, void* stream);
/// Waits for every launch.
rise_error* rise_context_finish(rise_context* context);
void rise_context_free(rise_context* context);

/// `bytes` may be 0. The contents are undefined.
rise_error* rise_buffer_create(rise_context* context, uint64_t bytes, rise_buffer** buffer);
/// A buffer over memory that the caller owns and keeps alive: the device's for CUDA, else the host's, on a device that
/// `shares_host_memory`. Reading such a buffer to that same memory makes the kernels' writes visible, and copies
/// nothing.
rise_error* rise_buffer_wrap(rise_context* context, void* memory, uint64_t bytes, rise_buffer** buffer);
/// On the host for C, on the device for CUDA, and null for OpenCL.
void* rise_buffer_address(const rise_buffer* buffer);
/// These copy the whole buffer, after the launches before them, and return when that is done.
rise_error* rise_buffer_write(rise_buffer* buffer, const void* from);
rise_error* rise_buffer_read(const rise_buffer* buffer, void* to);
/// Any thread may call this at any time.
void rise_buffer_free(rise_buffer* buffer);

/// Builds source in the context's language, or takes the result from the cache in RISE_CACHE_DIR,
/// `$XDG_CACHE_HOME/rise` or `~/.cache/rise`. An empty RISE_CACHE_DIR turns the cache off. OpenCL C may open with a
/// line such as `// needs: doubles cl_khr_fp16`, which is checked first. A source that fails to build is kept in a
/// file.
rise_error* rise_program_build(rise_context* context, const char* source, const char* options, rise_program** program);
/// A kernel of the C target. It takes a pointer to each of its arguments.
typedef struct rise_function {
  const char* name;
  void (*call)(void* const* arguments);
} rise_function;
/// C only: a program of kernels that are already in the process.
rise_error* rise_program_link(rise_context* context, const rise_function* functions, size_t count,
                              rise_program** program);
int rise_program_was_cached(const rise_program* program);
void rise_program_free(rise_program* program);

typedef enum rise_form { RISE_CHECKED, RISE_LLVM, RISE_ASSEMBLY, RISE_OBJECT } rise_form;
/// Compiles without a device: C and OpenCL C by Clang, for the host's processor, and CUDA by NVRTC, whose assembly is
/// PTX. `RISE_CHECKED` gives an empty text. It fails with `RISE_NO_DEVICES` where that compiler is not installed.
rise_error* rise_translate(rise_target target, const char* source, const char* options, rise_form form,
                           rise_text** text);
const char* rise_text_contents(const rise_text* text, size_t* bytes);
void rise_text_free(rise_text* text);

typedef struct rise_kernel_info {
  uint64_t local_memory_bytes;
  /// For each work-item; -1 where the driver does not tell.
  int64_t registers;
  int64_t spilled_bytes;
} rise_kernel_info;

rise_error* rise_kernel_create(rise_program* program, const char* name, rise_kernel** kernel);
const rise_kernel_info* rise_kernel_describe(const rise_kernel* kernel);
void rise_kernel_free(rise_kernel* kernel);

typedef enum rise_argument_kind {
  RISE_BUFFER,
  RISE_INTEGER,
  /// C and CUDA only: the memory at `value`, as `rise_buffer_wrap` would take it. It must not be empty.
  RISE_ADDRESS
} rise_argument_kind;

typedef struct rise_argument {
  rise_argument_kind kind;
  const rise_buffer* buffer;
  /// A `long`.
  int64_t value;
} rise_argument;

typedef struct rise_range {
  /// A launch where one of these is 0 does nothing.
  uint64_t groups[3];
  uint64_t work_group[3];
} rise_range;

/// Queues the kernel; on the C target, runs it. Where `event` is not null it receives one, or null for a launch that
/// does nothing.
rise_error* rise_kernel_launch(rise_kernel* kernel, const rise_argument* arguments, size_t count,
                               const rise_range* range, rise_event** event);

/// Waits for the launch, and tells when it ran, in nanoseconds of the device's clock.
rise_error* rise_event_wait(const rise_event* event, uint64_t* start, uint64_t* end);
void rise_event_free(rise_event* event);

#ifdef __cplusplus
}
#endif
