// OpenCL C 1.1. What a program cannot do without, and what only serves it better, is listed in its first lines, from
// which the runtime chooses the language and the options for each device.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "emit/dialect.hpp"
#include "emit/indices.hpp"

namespace rise::emit {
namespace {

using enum Primitive;

/// PoCL's own conversions of halves branch, and it takes minutes to build a kernel that has a few hundred of them.
constexpr const char* floatOfHalf = R"({
  const uint size = (uint)(bits & 0x7fff) << 13;
  const uint tiny = as_uint(as_float(size + 0x38800000) - 0x1p-14f);
  const uint result = size < 0x00800000 ? tiny : size + (size < 0x0f800000 ? 0x38000000 : 0x70000000);
  return as_float(result | (uint)(bits & 0x8000) << 16);
})";
constexpr const char* halfOfFloat = R"({
  const uint size = as_uint(x) & 0x7fffffff;
  const uint tiny = as_uint(as_float(size) + 0.5f) - 0x3f000000;
  const uint usual = min((size - 0x38000000 + 0xfff + (size >> 13 & 1)) >> 13, 0x7c00u);
  const uint result = size < 0x38800000 ? tiny : usual;
  return (ushort)(result | (size > 0x7f800000 ? 0x200 : 0) | (as_uint(x) >> 16 & 0x8000));
})";

class OpenCl final : public Dialect {
 public:
  explicit OpenCl(const Target& target) : Dialect(target) {
    if (target.floatMode != FloatMode::Strict) return;
    need("FP_CONTRACT", "#pragma OPENCL FP_CONTRACT OFF\n");
    preferred_.insert("exact-division");
  }

  std::string buildOptions() const override {
    return target().floatMode == FloatMode::Fast ? "-cl-unsafe-math-optimizations" : "";
  }

  std::string heading() const override {
    const auto line = [](const char* key, const std::set<std::string>& words) {
      return words.empty() ? "" : fmt::format("// {}: {}\n", key, fmt::join(words, " "));
    };
    return line("needs", needed_) + line("prefers", preferred_);
  }

  bool takePtx() override {
    if (Dialect::takePtx()) needed_.insert("inline-ptx");
    return Dialect::takePtx();
  }

  std::string valueType(ScalarType type, int lanes) override {
    if (type == ScalarType::F64) enable("doubles", "cl_khr_fp64");
    if (type == ScalarType::I64 || type == ScalarType::U64) needed_.insert("integers64");
    return nameOfType(type, lanes);
  }

  std::string pointerType(AddressSpace space, const std::string& element) override {
    return fmt::format("__{} {}*", nameOf(space), element);
  }

  Text notANumber() override { return {"NAN"}; }
  Text infinity() override { return {"INFINITY"}; }

  Text pack(ScalarType type, std::span<const Text> lanes) override {
    return {call("(" + valueType(type, static_cast<int>(lanes.size())) + ")", lanes).code, Text::Binding::Prefix};
  }

  Text spread(ScalarType type, int lanes, const Text& scalar) override {
    return {call("(" + valueType(type, lanes) + ")", scalar).code, Text::Binding::Prefix};
  }

  Text lane(const Text& vector, int lane) override {
    return {fmt::format("{}.s{:x}", vector.at(Text::Binding::Tight), lane)};
  }

  Text choose(ScalarType /*type*/, int /*lanes*/, const Text& mask, const Text& whenTrue,
              const Text& whenFalse) override {
    return call("select", std::array{whenFalse, whenTrue, mask});
  }

  Text any(int /*lanes*/, const Text& mask) override { return call("any", mask); }

  Text convert(ScalarType to, int lanes, const Text& vector) override {
    return call("convert_" + valueType(to, lanes), vector);
  }

  Text reinterpret(ScalarType /*from*/, ScalarType to, int lanes, const Text& value) override {
    return call("as_" + valueType(to, lanes), value);
  }

  std::optional<std::string> saturation(ScalarType to, int lanes) override {
    return "convert_" + valueType(to, lanes) + "_sat";
  }

  Text builtin(Primitive primitive, ScalarType type, int /*lanes*/, std::span<const Text> operands) override {
    if (primitive == IsNaN) return call("isnan", operands);
    if (!isFloat(type)) return call(infoOf(primitive).name, operands);
    const bool hasNative = primitive >= Sqrt && primitive <= Tan && primitive != Pow && type == ScalarType::F32;
    const char* accuracy = hasNative && target().floatMode == FloatMode::Fast ? "native_" : "";
    return call(accuracy + stemOf(primitive), operands);
  }

  std::string libraryFunction(const std::string& stem, ScalarType /*type*/) const override { return stem; }

  Text loadHalf(AddressSpace space, const Text& address) override {
    if (target().runsOnHost)
      return call(function("float", "float_of_half", "ushort bits", floatOfHalf), prefix("*", address));
    return {fmt::format("vload_half(0, {})", converted(pointerType(space, "half"), address).code)};
  }

  std::string storeHalf(ScalarType from, AddressSpace space, const Text& address, const Text& value) override {
    if (target().runsOnHost && from == ScalarType::F32) {
      const Text bits = call(function("ushort", "half_of_float", "float x", halfOfFloat), value);
      return fmt::format("{} = {};", prefix("*", address).code, bits.code);
    }
    return fmt::format("vstore_half_rte({}, 0, {});", value.code, converted(pointerType(space, "half"), address).code);
  }

  std::optional<Text> update(Primitive primitive, ScalarType /*type*/, const Text& pointer,
                             const Text& value) override {
    const std::map<Primitive, const char*> names = {{Add, "add"},    {Min, "min"},  {Max, "max"},
                                                    {BitAnd, "and"}, {BitOr, "or"}, {BitXor, "xor"}};
    if (!names.contains(primitive)) return std::nullopt;
    return call(std::string("atomic_") + names.at(primitive), std::array{pointer, value});
  }

  std::optional<std::string> addToFloat(AddressSpace space, const Text& pointer, const Text& value) override {
    if (!takePtx()) return std::nullopt;
    return fmt::format(R"(asm volatile("red.{}.add.f32 [%0], %1;" : : "l"({}), "f"({}) : "memory");)",
                       space == AddressSpace::Local ? "shared" : "global", pointer.code, value.code);
  }

  Text compareAndSwap(ScalarType type, const Text& pointer, const Text& expected, const Text& desired) override {
    const bool isWide = bytesOf(type) == 8;
    if (isWide) enable("atomics64", "cl_khr_int64_base_atomics");
    return call(isWide ? "atom_cmpxchg" : "atomic_cmpxchg", std::array{pointer, expected, desired});
  }

  Text loadAtomically(const Text& pointer) override {
    // On NVIDIA a volatile load is a relaxed atomic one, and does not queue behind the others of its word.
    if (takePtx()) return prefix("*", pointer);
    preferred_.insert("atomic-loads");
    return call(function("uint", "load_atomically", "volatile __global uint* word", R"({
#if __OPENCL_C_VERSION__ >= 200
  return atomic_load_explicit((volatile __global atomic_uint*)word, memory_order_relaxed, memory_scope_device);
#else
  return atomic_or(word, 0);
#endif
})"),
                pointer);
  }

  std::string storeAtomically(const Text& pointer, const Text& value) override {
    return call("atomic_xchg", std::array{pointer, value}).code + ";";
  }

  std::string barrier(const loops::Barrier& barrier) override {
    return fmt::format("barrier({}{}{});", barrier.local ? "CLK_LOCAL_MEM_FENCE" : "",
                       barrier.local && barrier.global ? " | " : "", barrier.global ? "CLK_GLOBAL_MEM_FENCE" : "");
  }

  std::string declaration(const loops::Buffer& buffer, const std::string& name) override {
    return (buffer.space == AddressSpace::Local ? "__local " : "") + Dialect::declaration(buffer, name);
  }

  void print(const KernelFrame& frame) override {
    const auto& [x, y, z] = frame.kernel.workGroupSize;
    frame.lines.add(fmt::format("__kernel __attribute__((reqd_work_group_size({}, {}, {})))", x, y, z));
    frame.lines.open(signature("void " + frame.kernel.name, frame.parameters, "restrict"));
    frame.printSizes({frame.kernel.sizes.begin(), frame.kernel.sizes.end()});
    for (const loops::WorkItemId& id : frame.kernel.ids)
      frame.lines.add(frame.indices.declare(id.symbol, valueOf(id, frame)));
    frame.printBody();
    frame.lines.close();
  }

 private:
  std::string qualifiers(Inlining inlining) const override {
    return inlining == Inlining::Always  ? "__attribute__((always_inline)) "
           : inlining == Inlining::Never ? "__attribute__((noinline, cold)) "
                                         : "";
  }

  static std::string valueOf(const loops::WorkItemId& id, const KernelFrame& frame) {
    const auto query = [&](const char* kind) { return fmt::format("get_{}_id({})", kind, id.dimension); };
    if (id.kind != loops::LoopKind::Global) return query(id.kind == loops::LoopKind::Local ? "local" : "group");
    if (frame.indices.scalarType() == ScalarType::I32) return query("global");
    // A driver may work the global number out in 32 bits.
    return fmt::format("({}){} * {} + {}", frame.indices.type(), query("group"),
                       frame.kernel.workGroupSize[id.dimension], query("local"));
  }

  void enable(const std::string& capability, const std::string& extension) {
    needed_.insert(capability);
    need(extension, fmt::format("#pragma OPENCL EXTENSION {} : enable\n", extension));
  }

  /// Capabilities, as the runtime names them.
  std::set<std::string> needed_;
  std::set<std::string> preferred_;
};

}  // namespace

std::unique_ptr<Dialect> openClDialect(const Target& target) { return std::make_unique<OpenCl>(target); }

}  // namespace rise::emit
