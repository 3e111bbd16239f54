#include "executor/large_stack.hpp"

#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>
#include <cfenv>
#include <cstring>
#include <future>

#include "core/diagnostic.hpp"

namespace rise {
namespace {

/// Address space only: a page takes memory once it is touched. Batch systems limit address space too.
std::size_t stackBytes() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &limit);
  return std::min<rlim_t>(limit.rlim_cur / 4, rlim_t{1} << 30);
}

}  // namespace

void onLargeStack(const std::function<void()>& work) {
  using Task = std::packaged_task<void()>;
  Task task(work);
  auto outcome = task.get_future();
  const auto start = [](void* argument) -> void* {
    // Constants are folded, and programs interpreted, whatever rounding the caller has set.
    std::fesetenv(FE_DFL_ENV);
    (*static_cast<Task*>(argument))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stackBytes());
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, start, &task);
  pthread_attr_destroy(&attributes);
  if (error != 0) {
    throw Diagnostic(Fault::Limit, {},
                     std::string("cannot reserve memory for the compiler's stack: ") + std::strerror(error));
  }
  pthread_join(thread, nullptr);
  outcome.get();
}

}  // namespace rise
