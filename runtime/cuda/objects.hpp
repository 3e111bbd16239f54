// The CUDA back end's objects. They live in the device's primary context, which PyTorch, JAX and CuPy use too.
#pragma once

#include "runtime/backend.hpp"
#include "runtime/cuda/api.hpp"

namespace rise::runtime::cuda {

/// Makes a context the calling thread's for a while, and then gives the thread its own back.
class Current {
 public:
  explicit Current(void* context) { driver().contextPush(context); }
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current() { driver().contextPop(nullptr); }
};

/// Frees one of a context's objects.
struct Release {
  void operator()(void* object) const {
    const Current current(context);
    release(object);
  }

  void* context = nullptr;
  int (*release)(void*) = nullptr;
};

using Handle = std::unique_ptr<void, Release>;

struct Context final : rise_context {
  Context(int deviceId, std::string architecture);
  ~Context() override;
  void finish() override;
  void setStream(void* next) override;
  void precede(void* other) override;
  std::unique_ptr<rise_buffer> allocate(std::uint64_t bytes) override;
  std::unique_ptr<rise_buffer> wrap(void* memory, std::uint64_t bytes) override;
  std::unique_ptr<rise_program> build(const std::string& source, const std::string& options) override;

  /// Calls one of the driver's functions that take the place for a new object first.
  template <class Create, class... Arguments>
  Handle create(std::string_view call, Create function, int (*release)(void*), Arguments... arguments) const {
    const Current current(handle);
    void* object = nullptr;
    driver().check(function(&object, arguments...), call);
    return {object, {handle, release}};
  }

  /// An event that the stream passes after its commands so far.
  Handle mark(unsigned flags) const;

  int deviceId;
  /// `sm_90`
  std::string architecture;
  void* handle = nullptr;
  void* stream = nullptr;
  /// The driver tells only the time between two events, as a `float`, so each is measured from the last one read.
  std::shared_ptr<void> lastRead;
  double lastReadNanoseconds = 0;
};

}  // namespace rise::runtime::cuda
