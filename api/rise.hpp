// RISE's C++ interface: compile a program, and call it on your own arrays. It needs C++17.
//
//   rise::Context context("c");
//   rise::Function total = context.compile("def main(xs: n.f32) = sum(xs)");
//   float sum = total(std::vector{1.0F, 2.0F})[0].toVector<float>()[0];
//
// `Context`, `Function` and `Array` are handles: a copy is the same thing, and each keeps alive what it needs. Any
// thread may use them. Calls in one context take turns, and calls in separate contexts run side by side.
#pragma once

#include <cstdint>
#include <functional>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace rise {
inline namespace v1 {

/// Every failure, but for `std::bad_alloc`. `what()` is the diagnostic as the `rise` command prints it.
class Error : public std::runtime_error {
 public:
  enum class Kind {
    Program,   ///< The program, the strategy, an option or an input is at fault
    Limit,     ///< A valid job is past a limit of the compiler or the device
    Device,    ///< The device or its driver is missing, or has failed
    Compiler,  ///< A fault of the compiler
  };

  Error(Kind kind, const std::string& diagnostic) : std::runtime_error(diagnostic), kind(kind), message(diagnostic) {}

  Kind kind;
  /// Without the place, the source line and the hints.
  std::string message;
  /// From 1; empty and 0 where it has no place.
  std::string file;
  int line = 0;
  int column = 0;
};

enum class Element { Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, F32, F64 };

template <class T>
constexpr Element elementOf() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "RISE has no such scalar type");
  if (std::is_same_v<std::remove_cv_t<T>, bool>) return Element::Bool;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? Element::F32 : Element::F64;
  const int width = sizeof(T) == 8 ? 3 : static_cast<int>(sizeof(T) / 2);
  return static_cast<Element>(static_cast<int>(std::is_signed_v<T> ? Element::I8 : Element::U8) + width);
}

/// From the outermost dimension inward; empty for a scalar.
using Lengths = std::vector<std::int64_t>;

/// Every array is dense and row-major.
struct ArrayType {
  Element element;
  Lengths shape;

  /// The number of elements.
  std::size_t count() const;
};

/// A CPU device has only the host's.
enum class Memory { Host, Device };

/// A `CUstream` or `cudaStream_t`; null for the default stream. Only the CUDA target has others.
using Stream = void*;

/// An array in memory that RISE owns.
class Array {
 public:
  const ArrayType& type() const { return type_; }
  Memory memory() const;

  /// Waits until it is computed, and copies it to the host.
  void read(void* to) const;
  template <class T>
  std::vector<T> toVector() const {
    if (elementOf<T>() != type_.element) throw Error(Error::Kind::Program, "the array has another element type");
    std::vector<T> values(type_.count());
    read(values.data());
    return values;
  }

  /// Its address, which is good while any handle to it lives. The later work of `stream` waits until it is computed.
  /// An array on an OpenCL GPU has none.
  void* share(Stream stream = nullptr) const;

  struct Storage;

 private:
  friend struct Internals;
  Array(ArrayType type, std::shared_ptr<Storage> storage) : type_(std::move(type)), storage_(std::move(storage)) {}

  ArrayType type_;
  std::shared_ptr<Storage> storage_;
};

/// Refers to an array for one call. `Input` and `Output` say how to make one.
class Argument {
 protected:
  Argument(ArrayType type, const void* address, Memory memory)
      : type_(std::move(type)), address_(address), memory_(memory) {}
  explicit Argument(const Array& array);
  /// Throws unless the shape has `count` elements.
  Argument(ArrayType type, const void* address, std::size_t count);

  template <class Range>
  using Item = std::remove_pointer_t<decltype(std::data(std::declval<Range&>()))>;

  friend struct Internals;
  ArrayType type_;
  const void* address_ = nullptr;
  Memory memory_ = Memory::Host;
  std::shared_ptr<const void> scalar_;
  std::shared_ptr<Array::Storage> storage_;
};

/// On the host, another element type than the parameter's is converted: always to a float, else where every value fits.
class Input : public Argument {
 public:
  /// A scalar, or the value of a `nat`.
  template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
  Input(T value) : Argument({elementOf<T>(), {}}, nullptr, Memory::Host) {
    scalar_ = std::make_shared<const T>(value);
    address_ = scalar_.get();
  }
  /// A vector, an array or a span, as one dimension or in this shape.
  template <class Range, class T = Item<const Range>>
  Input(const Range& values) : Input(values, {static_cast<std::int64_t>(std::size(values))}) {}
  template <class Range, class T = Item<const Range>>
  Input(const Range& values, Lengths shape)
      : Argument({elementOf<T>(), std::move(shape)}, std::data(values), std::size(values)) {}
  /// An address of the device is CUDA's.
  Input(ArrayType type, const void* address, Memory memory = Memory::Host)
      : Argument(std::move(type), address, memory) {}
  Input(const Array& array) : Argument(array) {}
};

/// It has the result's own type. It may overlap inputs, but no other output.
class Output : public Argument {
 public:
  template <class Range, class T = Item<Range>>
  Output(Range& values) : Output(values, {static_cast<std::int64_t>(std::size(values))}) {}
  template <class Range, class T = Item<Range>>
  Output(Range& values, Lengths shape)
      : Argument({elementOf<T>(), std::move(shape)}, static_cast<T*>(std::data(values)), std::size(values)) {
    static_assert(!std::is_const_v<T>, "an output must be writable");
  }
  Output(ArrayType type, void* address, Memory memory = Memory::Host) : Argument(std::move(type), address, memory) {}
  Output(const Array& array) : Argument(array) {}
};

/// Each means what the option of the `rise` command does.
struct CompileOptions {
  enum class Floats { Default, Fast, Strict };
  enum class Schedule { ForDevice, ForGpu, ForCpu };

  std::string entry = "main";
  /// Empty for `auto`.
  std::string strategy;
  std::map<std::string, std::int64_t> sizes;
  /// Compile once, for any sizes. Otherwise each of the first few sets of shapes gets code of its own.
  bool generic = false;
  Floats floats = Floats::Default;
  Schedule schedule = Schedule::ForDevice;
  /// Values for the strategy's parameters, as `--set` gives them.
  std::map<std::string, std::int64_t> parameters;
  /// The same from `Function::tune`. Those that the schedule for some sizes lacks are passed over.
  std::map<std::string, std::int64_t> tuned;
  /// Empty for none. By default, the one beside the program's file if `load` reads it.
  std::optional<std::string> tuningFile;
};

/// Each means what the option of `rise tune` or `rise explore` does.
struct SearchOptions {
  std::map<std::string, std::vector<std::int64_t>> ranges;
  std::vector<std::string> constraints;
  int budget = 50;
  /// 0 for no limit.
  double seconds = 0;
  std::uint64_t seed = 0;
  double timeout = 60;
  /// Empty for none.
  std::string csv;
  std::string plot;
  /// Is told, on another thread, the share of the budget that is spent. False ends the search with an `Error`.
  std::function<bool(double)> progress;
  /// For `tune`: whether the result goes to the function's tuning file.
  bool saves = false;
  /// For `explore`.
  std::vector<std::string> moves;
  int depth = 4;
  std::string then;
};

/// The fastest candidate of a search, as `CompileOptions::strategy` and `tuned` take it.
struct Finding {
  std::string strategy;
  std::map<std::string, std::int64_t> tuned;
  double microseconds = 0;
  /// 0 where the baseline did not run.
  double baselineMicroseconds = 0;
};

struct SourceFile {
  /// Messages show it, and imports are relative to its folder.
  std::string name;
  std::string text;
};

/// Is asked at each round of a loop of kernels, such as a long `iterate`. True ends the call with an `Error`, and
/// leaves its outputs undefined. It must not use the context.
using StopCheck = std::function<bool()>;

/// A compiled entry. A call takes one input for each parameter, and has one result for each array or scalar in the
/// entry's result.
///
/// A call may return while the device still works, unless it involves arrays of the host or checks indices. It runs in
/// the order of `stream`, and after the context's earlier calls. The stream must last until a call on another one.
class Function {
 public:
  /// The results stay on the device.
  template <class... Inputs>
  std::vector<Array> operator()(const Inputs&... inputs) const {
    return call({Input(inputs)...}, Memory::Device);
  }
  std::vector<Array> call(const std::vector<Input>& inputs, Memory results, Stream stream = nullptr,
                          const StopCheck& stop = {}) const;
  void callInto(const std::vector<Input>& inputs, const std::vector<Output>& outputs, Stream stream = nullptr,
                const StopCheck& stop = {}) const;
  /// It compiles nothing, and reads only the inputs' shapes and each `nat`.
  std::vector<ArrayType> resultTypes(const std::vector<Input>& inputs) const;

  /// These search on arrays of the host, and leave this function as it is.
  Finding tune(const std::vector<Input>& inputs, const SearchOptions& options = {}) const;
  Finding explore(const std::vector<Input>& inputs, const SearchOptions& options = {}) const;

  std::vector<std::string> parameterNames() const;
  /// `main(xs: n.f32): f32`
  std::string signature() const;
  /// Its own, then those that it imports: all that `Context::compile` needs to make it again.
  std::vector<SourceFile> sources() const;

  struct State;

 private:
  friend struct Internals;
  explicit Function(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

/// A device, with one queue of work.
class Context {
 public:
  /// `target` is `opencl`, `c`, `cuda` or `interp`. `device` is a selector, as for `--device`.
  explicit Context(const std::string& target = "opencl", const std::string& device = "");

  Function compile(const std::string& source, const CompileOptions& options = {}) const;
  /// The first is the program. Imports come from the others, or else from the disk.
  Function compileFiles(const std::vector<SourceFile>& files, const CompileOptions& options = {}) const;
  Function load(const std::string& path, const CompileOptions& options = {}) const;

  /// A copy of an array of the host in the device's memory.
  Array upload(const Input& input) const;
  /// Until all calls so far are done.
  void wait() const;

  std::string deviceName() const;
  /// Its number among its platform's devices, which for CUDA is the ordinal.
  int deviceIndex() const;

  struct State;

 private:
  friend struct Internals;
  std::shared_ptr<State> state_;
};

enum class Form {
  Rewritten,  ///< As RISE, after the strategy
  Lowered,    ///< As RISE, low-level throughout
  Kernels,    ///< In the target's language
};

/// What `rise rewrite` or `rise compile` prints. It needs no device.
std::string show(Form form, const std::vector<SourceFile>& files, const CompileOptions& options = {},
                 const std::string& target = "opencl", const std::string& device = "");

/// The tuning file that the `rise` command uses for a program.
std::string tuningFileOf(const std::string& path);

/// Sets the environment variables that make drivers faster, unless they are set. That changes the whole process: call
/// it before the first context is made, while no other thread reads the environment.
void configureDrivers();

/// `0.1.0`
const char* version();

}  // namespace v1
}  // namespace rise
