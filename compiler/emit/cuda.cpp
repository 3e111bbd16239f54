// CUDA C++, for NVRTC and nvcc, with no headers. A vector is only a way to load and store several elements at once.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "emit/dialect.hpp"
#include "emit/indices.hpp"

namespace rise::emit {
namespace {

using enum Primitive;

/// More shared memory than this is not declared, but given at the launch.
constexpr std::int64_t mostStaticBytes = 48 << 10;

class Cuda final : public Dialect {
 public:
  using Dialect::Dialect;

  std::string buildOptions() const override {
    switch (target().floatMode) {
      case FloatMode::Strict: return "--fmad=false";
      case FloatMode::Fast: return "--use_fast_math";
      // Both stay within OpenCL's error bounds.
      default: return "--prec-div=false --prec-sqrt=false";
    }
  }

  std::string valueType(ScalarType type, int lanes) override {
    if (lanes == 1) return Dialect::valueType(type, 1);
    // CUDA has taken names such as `float4`, and has none for more lanes.
    const std::string element = valueType(type == ScalarType::Bool ? ScalarType::I32 : type, 1);
    const std::string name = fmt::format("{}x{}", element, lanes);
    return need(name, fmt::format("struct __align__({}) {} {{\n  {} lanes[{}];\n}};\n",
                                  std::min(16, lanes * bytesOf(maskTypeOf(type))), name, element, lanes));
  }

  Text notANumber() override { return {"__int_as_float(0x7fc00000)"}; }
  Text infinity() override { return {"__int_as_float(0x7f800000)"}; }

  Text pack(ScalarType type, std::span<const Text> lanes) override {
    // Braces refuse what might narrow, so each lane gets its type from a parameter.
    std::string parameters;
    std::string names;
    for (std::size_t at = 0; at < lanes.size(); ++at) {
      parameters += fmt::format("{}{} x{}", at == 0 ? "" : ", ", valueType(type, 1), at);
      names += fmt::format("{}x{}", at == 0 ? "" : ", ", at);
    }
    const std::string vector = valueType(type, static_cast<int>(lanes.size()));
    return call(function(vector, "make_" + vector, parameters, "{ return {{" + names + "}}; }", Inlining::Always),
                lanes);
  }

  Text lane(const Text& vector, int lane) override {
    return {fmt::format("{}.lanes[{}]", vector.at(Text::Binding::Tight), lane)};
  }

  Text loadHalf(AddressSpace /*space*/, const Text& address) override {
    const char* body = "{\n  float x;\n  asm(\"cvt.f32.f16 %0, %1;\" : \"=f\"(x) : \"h\"(bits));\n  return x;\n}";
    return call(function("float", "float_of_bits", memoryType(ScalarType::F16) + " bits", body), prefix("*", address));
  }

  std::string storeHalf(ScalarType from, AddressSpace /*space*/, const Text& address, const Text& value) override {
    constexpr const char* body =
        "{{\n  ushort bits;\n  asm(\"cvt.rn.f16.{} %0, %1;\" : \"=h\"(bits) : \"{}\"(x));\n  return bits;\n}}";
    const bool isWide = from == ScalarType::F64;
    const std::string source = valueType(from, 1);
    const std::string name = function(memoryType(ScalarType::F16), "bits_of_" + source, source + " x",
                                      fmt::format(body, isWide ? "f64" : "f32", isWide ? "d" : "f"));
    return fmt::format("{} = {};", prefix("*", address).code, call(name, value).code);
  }

  std::optional<Text> update(Primitive primitive, ScalarType type, const Text& pointer, const Text& value) override {
    const std::map<Primitive, const char*> names = {{Add, "Add"},    {Min, "Min"},  {Max, "Max"},
                                                    {BitAnd, "And"}, {BitOr, "Or"}, {BitXor, "Xor"}};
    if (!names.contains(primitive)) return std::nullopt;
    return call(std::string("atomic") + names.at(primitive), std::array{pointer, converted(valueType(type, 1), value)});
  }

  std::optional<std::string> addToFloat(AddressSpace /*space*/, const Text& pointer, const Text& value) override {
    return call("atomicAdd", std::array{pointer, value}).code + ";";
  }

  Text compareAndSwap(ScalarType type, const Text& pointer, const Text& expected, const Text& desired) override {
    const std::string word = bytesOf(type) == 8 ? "unsigned long long" : valueType(type, 1);
    return call("atomicCAS",
                std::array{converted(word + "*", pointer), converted(word, expected), converted(word, desired)});
  }

  Text loadAtomically(const Text& pointer) override { return prefix("*", pointer); }

  std::string storeAtomically(const Text& pointer, const Text& value) override {
    // Those who wait for it see it sooner than a volatile store.
    return call("atomicExch", std::array{converted("uint*", pointer), value}).code + ";";
  }

  Text shuffle(const Text& word, const Text& item) override {
    return call("__shfl_sync", std::array{Text{"0xffffffffu"}, word, converted("int", item)});
  }

  std::string barrier(const loops::Barrier& /*barrier*/) override { return "__syncthreads();"; }

  std::string declaration(const loops::Buffer& buffer, const std::string& name) override {
    if (buffer.space != AddressSpace::Local) return Dialect::declaration(buffer, name);
    if (!sharedBytesGiven_) return "__shared__ " + Dialect::declaration(buffer, name);
    const std::int64_t offset = *sharedBytesGiven_;
    *sharedBytesGiven_ += roundUp(buffer.length * bytesOf(buffer.type), 128).offset();
    return fmt::format("{0}* const {1} = ({0}*)(shared + {2});", memoryType(buffer.type), name, offset);
  }

  void print(const KernelFrame& frame) override {
    const loops::Kernel& kernel = frame.kernel;
    const std::int64_t sharedBytes = kernel.localMemoryBytes.offset();
    sharedBytesGiven_ = sharedBytes > mostStaticBytes ? std::optional<std::int64_t>(0) : std::nullopt;
    if (sharedBytesGiven_) {
      need("shared", "extern __shared__ __align__(128) char shared[];\n");
      frame.lines.add("// Its length is the shared memory that a launch must give.");
      frame.lines.add(fmt::format(R"(extern "C" {{ __device__ char {}_shared[{}]; }})", kernel.name, sharedBytes));
    }
    const auto& [x, y, z] = kernel.workGroupSize;
    // The assembler saves registers in order to run more groups, which is in vain for groups of one warp: a
    // multiprocessor holds only so many.
    constexpr std::int64_t warp = 32;
    frame.lines.add(
        fmt::format(R"(extern "C" __global__ __launch_bounds__({}{}))", x * y * z, x * y * z <= warp ? ", 1" : ""));
    frame.lines.open(signature("void " + kernel.name, frame.parameters, "__restrict__"));
    frame.printSizes({frame.kernel.sizes.begin(), frame.kernel.sizes.end()});
    for (const loops::WorkItemId& id : kernel.ids)
      frame.lines.add(frame.indices.declare(id.symbol, valueOf(id, frame)));
    frame.printBody();
    frame.lines.close();
  }

 private:
  std::string qualifiers(Inlining inlining) const override {
    return inlining == Inlining::Never ? "static __device__ __noinline__ " : "static __device__ __forceinline__ ";
  }

  /// All groups lie along the grid's first dimension, since the others are short.
  static std::string valueOf(const loops::WorkItemId& id, const KernelFrame& frame) {
    const loops::Kernel& kernel = frame.kernel;
    std::string item = fmt::format("threadIdx.{}", "xyz"[id.dimension]);
    if (id.kind == loops::LoopKind::Local) return item;
    const auto count = [&](int dimension) { return converted("unsigned", frame.indices(kernel.groups[dimension])); };
    Text group{"blockIdx.x"};
    bool isLast = true;
    for (int other = 0; other < 3; ++other) {
      if (other == id.dimension || kernel.groups[other] == 1) continue;
      if (other < id.dimension) group = infix(group, "/", count(other));
      isLast = other < id.dimension;
    }
    if (!isLast) group = infix(group, "%", count(id.dimension));
    const std::int64_t items = kernel.workGroupSize[id.dimension];
    if (id.kind == loops::LoopKind::WorkGroup || items == 1) return group.code;
    if (kernel.groups[id.dimension] == 1) return item;
    return fmt::format("{} * {} + {}", converted(frame.indices.type(), group).code, items, item);
  }

  /// In a kernel that is given its shared memory, how much of it has been handed out.
  std::optional<std::int64_t> sharedBytesGiven_;
};

}  // namespace

std::unique_ptr<Dialect> cudaDialect(const Target& target) { return std::make_unique<Cuda>(target); }

}  // namespace rise::emit
