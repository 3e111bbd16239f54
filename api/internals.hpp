// What stands behind the public handles, and the ways between the public types and the compiler's.
#pragma once

#include <atomic>

#include "api/pool.hpp"
#include "executor/job.hpp"

// The public names come last, so that they cannot make one in the compiler's headers ambiguous.
#include "api/rise.hpp"

namespace rise {
inline namespace v1 {

struct Context::State {
  State(Backend backend, std::string chosen);

  /// Holds the context for one piece of work on this stream.
  std::unique_lock<std::mutex> enter(Stream stream);

  const Backend backend;
  const std::string selector;
  Devices devices;
  /// Both are null for the interpreter.
  const rise_device_info* info;
  rise_context* context;
  /// Where its own arrays are.
  const Memory memory;
  Pool hostPool;
  Pool devicePool;
  std::mutex mutex;
};

struct Array::Storage {
  Storage(std::shared_ptr<Context::State> owner, Memory wanted, std::uint64_t bytes);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  Pool& pool() const { return memory == Memory::Host ? owner->hostPool : owner->devicePool; }

  const std::shared_ptr<Context::State> owner;
  const Memory memory;
  const std::uint64_t bytes;
  OwnedBuffer buffer;
  /// Whether other queues may still use it when it is dropped.
  std::atomic<bool> isShared = false;
};

/// Where an argument is, as `runtime/call.h` takes it.
struct Location {
  rise_place place;
  const void* memory;
};

/// The one friend of the public classes.
struct Internals {
  static Array newArray(const std::shared_ptr<Context::State>& owner, ArrayType type, Memory wanted);
  static Function functionOf(std::shared_ptr<Function::State> state) { return Function(std::move(state)); }
  static const std::shared_ptr<Array::Storage>& storageOf(const Array& array) { return array.storage_; }
  static const ArrayType& typeOf(const Argument& argument) { return argument.type_; }
  static Location locationOf(const Argument& argument);
};

inline ScalarType scalarTypeOf(Element element) { return static_cast<ScalarType>(element); }
inline Element elementOf(ScalarType type) { return static_cast<Element>(type); }
static_assert(static_cast<int>(Element::F64) == static_cast<int>(ScalarType::F64));

/// Throws for a negative length, and for a size past any memory.
std::uint64_t byteCountOf(const ArrayType& type);
/// A tensor with no elements, to describe the array or to solve sizes from.
inline Tensor outlineOf(const ArrayType& type) { return {scalarTypeOf(type.element), type.shape, {}}; }

Backend backendNamed(const std::string& target);
Options optionsOf(const CompileOptions& options, Backend backend, const std::string& selector);
Module moduleOf(const std::vector<SourceFile>& files);
Function compileModule(const std::shared_ptr<Context::State>& context, const std::function<Module()>& read,
                       const CompileOptions& options);

/// Throws for a mistake in the strategy. Says whether it has parameters with no value, which a search may yet find.
bool isLeftOpen(const Job& job, const CompileOptions& options);

enum class SearchKind { Tune, Explore };
/// `values` has one for each parameter. Call it inside `onLargeStack`.
Finding searchWith(SearchKind kind, const Job& original, std::vector<Tensor> values, const SearchOptions& options);

/// Throws the exception that is being handled as an `Error`.
[[noreturn]] void rethrowAsError();

template <class Work>
decltype(auto) publicly(const Work& work) try {
  return work();
} catch (...) {
  rethrowAsError();
}

}  // namespace v1
}  // namespace rise
