// C11 with OpenMP, for GCC and Clang, with no headers. A work-group has one work-item. Each kernel is a function over a
// run of its groups, and a function that shares those runs among threads.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "emit/dialect.hpp"
#include "emit/indices.hpp"
#include "loops/walk.hpp"
#include "loops/work.hpp"

namespace rise::emit {
namespace {

using enum Primitive;

constexpr const char* opening = R"(#ifndef bool
#define bool _Bool
#define true 1
#define false 0
#endif

// Vectors are passed only to functions of this file, and a program may compare what it likes.
#pragma GCC diagnostic ignored "-Wpsabi"
#pragma GCC diagnostic ignored "-Wtautological-compare"
)";

/// Starting threads takes about as long as this many statements.
constexpr std::int64_t leastSharedWork = 20000;

constexpr const char* threads = R"(#ifdef _OPENMP
int omp_get_max_threads(void);
#define THREADS omp_get_max_threads()
#else
#define THREADS 1
#endif
)";

/// The x86-64 vector function ABI gives these names to the functions of the GNU C library's libmvec.
constexpr const char* pieces = R"(#if defined(__x86_64__) && defined(__gnu_linux__)
#if defined(__AVX512F__)
#define PIECE_BYTES 64
#define PIECE_OF_float "_ZGVeN16"
#define PIECE_OF_double "_ZGVeN8"
#elif defined(__AVX2__)
#define PIECE_BYTES 32
#define PIECE_OF_float "_ZGVdN8"
#define PIECE_OF_double "_ZGVdN4"
#else
#define PIECE_BYTES 16
#define PIECE_OF_float "_ZGVbN4"
#define PIECE_OF_double "_ZGVbN2"
#endif
#endif
)";

class C final : public Dialect {
 public:
  explicit C(const Target& target) : Dialect(target) {
    need("bool", opening);
    if (target.floatMode != FloatMode::Strict) return;
    need("FP_CONTRACT",
         "#ifdef __clang__\n#pragma STDC FP_CONTRACT OFF\n#else\n#pragma GCC optimize(\"fp-contract=off\")\n#endif\n");
  }

  std::string buildOptions() const override {
    // Regrouping would undo the rounding on which our own `exp` and `sin` rely.
    return target().floatMode == FloatMode::Fast ? "-ffp-contract=fast -freciprocal-math -fno-signed-zeros" : "";
  }

  std::string libraryFunction(const std::string& stem, ScalarType type) const override {
    return "__builtin_" + Dialect::libraryFunction(stem, type);
  }

  bool prefersOwnFunctions() const override { return true; }

  Text builtin(Primitive primitive, ScalarType type, int lanes, std::span<const Text> operands) override {
    if (!isFloat(type) || primitive == IsNaN) return Dialect::builtin(primitive, type, lanes, operands);
    if (primitive == Rsqrt) {
      const Text root = infix({type == ScalarType::F64 ? "1.0" : "1.0f"}, "/", builtin(Sqrt, type, lanes, operands));
      return {root.at(Text::Binding::Tight)};
    }
    const std::string scalar = libraryFunction(stemOf(primitive), type);
    if (lanes == 1) return call(scalar, operands);
    const std::string byLanes = fmt::format("  for (int i = 0; i < {}; ++i) x[i] = {}({});\n  return x;\n", lanes,
                                            scalar, listOfParameters("{}[i]", operands.size()));
    const std::map<Primitive, std::string> instructions = {{Min, "min"},    {Max, "max"},     {Abs, "abs"},
                                                           {Sqrt, "sqrt"},  {Floor, "floor"}, {Ceil, "ceil"},
                                                           {Round, "rint"}, {Fma, "fma"}};
    std::string body = byLanes;
    if (instructions.contains(primitive)) {
      body = fmt::format("#if __has_builtin({0})\n  return {0}({1});\n#else\n{2}#endif\n",
                         "__builtin_elementwise_" + instructions.at(primitive), listOfParameters("{}", operands.size()),
                         byLanes);
    } else if (primitive != Rem) {
      body = byPieces(primitive, type, lanes, operands.size(), byLanes);
    }
    const std::string stem = stemOf(primitive);
    return call(vectorFunction(stem, type, lanes, operands.size(), "{\n" + body + "}"), operands);
  }

  Text loadHalf(AddressSpace /*space*/, const Text& address) override {
    return converted("float", prefix("*", converted(halfType() + "*", address)));
  }

  std::string storeHalf(ScalarType /*from*/, AddressSpace /*space*/, const Text& address, const Text& value) override {
    return fmt::format("*{} = {};", converted(halfType() + "*", address).code, converted(halfType(), value).code);
  }

  std::optional<Text> update(Primitive primitive, ScalarType /*type*/, const Text& pointer,
                             const Text& value) override {
    const std::map<Primitive, const char*> names = {{Add, "add"}, {BitAnd, "and"}, {BitOr, "or"}, {BitXor, "xor"}};
    if (!names.contains(primitive)) return std::nullopt;
    return call(std::string("__atomic_fetch_") + names.at(primitive), std::array{pointer, value, Text{relaxed}});
  }

  Text compareAndSwap(ScalarType type, const Text& pointer, const Text& expected, const Text& desired) override {
    // The word may be a float to the code round it, whose accesses only a full fence keeps in their order.
    const std::string word = valueType(type);
    return call(
        function(word, "compare_and_swap_" + word, fmt::format("volatile {0}* word, {0} expected, {0} desired", word),
                 "{\n  return __sync_val_compare_and_swap(word, expected, desired);\n}"),
        std::array{pointer, expected, desired});
  }

  Text loadAtomically(const Text& pointer) override {
    return call("__atomic_load_n", std::array{pointer, Text{relaxed}});
  }

  std::string storeAtomically(const Text& pointer, const Text& value) override {
    return call("__atomic_store_n", std::array{pointer, value, Text{relaxed}}).code + ";";
  }

  std::string barrier(const loops::Barrier& /*barrier*/) override {
    compilerFault("a work-group of one work-item has a barrier");
  }

  std::string unrollPragma(int count) override { return fmt::format("#pragma GCC unroll {}", count); }

  void print(const KernelFrame& frame) override {
    const bool isSerial = product(frame.kernel.groups) == 1;
    printGroups(frame, isSerial);
    frame.lines.add("");
    printLaunch(frame, isSerial);
  }

 private:
  static constexpr const char* relaxed = "__ATOMIC_RELAXED";

  std::string qualifiers(Inlining inlining) const override {
    return inlining == Inlining::Always  ? "static inline __attribute__((always_inline)) "
           : inlining == Inlining::Never ? "static __attribute__((noinline, cold)) "
                                         : "static inline ";
  }

  std::string halfType() {
    return need("half_float", "__extension__ typedef _Float16 __attribute__((may_alias)) half_float;\n");
  }

  /// The body of a function that hands its vectors to libmvec, in pieces as wide as the processor's registers.
  std::string byPieces(Primitive primitive, ScalarType type, int lanes, std::size_t arity, const std::string& byLanes) {
    constexpr const char* body = R"(#if defined(PIECE_BYTES) && PIECE_BYTES <= {bytes}
  typedef {scalar} piece __attribute__((vector_size(PIECE_BYTES)));
  extern piece {name}_of_piece({types}) __asm__(PIECE_OF_{scalar} "{shape}_{name}") __attribute__((const));
  union {{
    {vector} all;
    piece pieces[{bytes} / PIECE_BYTES];
  }} {unions};
  for (int i = 0; i < {bytes} / PIECE_BYTES; ++i) xs.pieces[i] = {name}_of_piece({arguments});
  return xs.all;
#else
{byLanes}#endif
)";
    need("PIECE_BYTES", pieces);
    return fmt::format(body, fmt::arg("bytes", lanes * bytesOf(type)), fmt::arg("scalar", valueType(type)),
                       fmt::arg("name", Dialect::libraryFunction(stemOf(primitive), type)),
                       fmt::arg("types", listOfParameters("piece", arity)), fmt::arg("shape", std::string(arity, 'v')),
                       fmt::arg("vector", valueType(type, lanes)),
                       fmt::arg("unions", listOfParameters("{0}s = {{{0}}}", arity)),
                       fmt::arg("arguments", listOfParameters("{}s.pieces[i]", arity)), fmt::arg("byLanes", byLanes));
  }

  /// Groups are numbered along dimension 0 first. The function stands alone, or its pointers would lose `restrict`.
  static void printGroups(const KernelFrame& frame, bool isSerial) {
    const loops::Kernel& kernel = frame.kernel;
    Lines& lines = frame.lines;
    std::vector<KernelParameter> parameters = frame.parameters;
    if (!isSerial) parameters.push_back({KernelParameter::Kind::Size, "const long", "first"});
    if (!isSerial) parameters.push_back({KernelParameter::Kind::Size, "const long", "last"});
    lines.open(signature("static __attribute__((noinline)) void " + kernel.name + "_groups", parameters, "restrict"));
    const std::string& type = frame.indices.type();
    const bool hasRows = kernel.groups[1] * kernel.groups[2] != 1;
    std::set<Symbol> used = loops::freeSymbols(kernel.body);
    if (hasRows) collectVariables(kernel.groups[0], used);
    const auto isOfRows = [](const loops::WorkItemId& id) { return id.dimension > 0; };
    if (kernel.groups[2] != 1 && std::ranges::any_of(kernel.ids, isOfRows)) collectVariables(kernel.groups[1], used);
    frame.printSizes(used);
    if (hasRows) {
      lines.add(fmt::format("const long width = {};", frame.indices(kernel.groups[0]).code));
      lines.open("for (long row = first / width; row * width < last; ++row)");
      lines.add(fmt::format("const {} begin = first > row * width ? first - row * width : 0;", type));
      lines.add(fmt::format("const {} end = last < (row + 1) * width ? last - row * width : width;", type));
      lines.open(fmt::format("for ({} column = begin; column < end; ++column)", type));
    } else if (!isSerial) {
      lines.open(fmt::format("for ({0} column = first; column < ({0})last; ++column)", type));
    }
    const Text height = frame.indices(kernel.groups[1]);
    const std::array<std::string, 3> ids = {"column", kernel.groups[2] == 1 ? "row" : infix({"row"}, "%", height).code,
                                            infix({"row"}, "/", height).code};
    for (const loops::WorkItemId& id : kernel.ids) lines.add(frame.indices.declare(id.symbol, ids[id.dimension]));
    frame.printBody();
    if (hasRows) lines.close();
    if (!isSerial) lines.close();
    const auto bypassesCache = [](const loops::Statement& statement) {
      return statement.as<loops::Store>() != nullptr && statement.as<loops::Store>()->bypassesCache;
    };
    // Nothing else orders stores that bypass the cache before those that end the kernel.
    if (loops::anyStatement(kernel.body, bypassesCache)) lines.add("__atomic_thread_fence(__ATOMIC_SEQ_CST);");
    lines.close();
  }

  void printLaunch(const KernelFrame& frame, bool isSerial) {
    const loops::Kernel& kernel = frame.kernel;
    Lines& lines = frame.lines;
    lines.open(fmt::format("void {}(void* const* arguments)", kernel.name));
    std::string names;
    for (std::size_t at = 0; at < frame.parameters.size(); ++at) {
      const auto& [kind, type, name] = frame.parameters[at];
      const std::string place = kind == KernelParameter::Kind::Size ? "const long*" : "void* const*";
      lines.add(fmt::format("{} {} = *({})arguments[{}];", type, name, place, at));
      names += (at == 0 ? "" : ", ") + name;
    }
    if (isSerial) {
      lines.add(fmt::format("{}_groups({});", kernel.name, names));
      return lines.close();
    }
    const Size work = loops::workOfGroup(kernel, leastSharedWork);
    std::set<Symbol> used;
    for (const Size& size : {work, kernel.groups[0], kernel.groups[1], kernel.groups[2]}) collectVariables(size, used);
    frame.printSizes(used);
    Text groups = converted("long", frame.indices(kernel.groups[0]));
    for (const Size& count : std::span(kernel.groups).subspan(1)) {
      if (count != 1) groups = infix(groups, "*", frame.indices(count));
    }
    lines.add(fmt::format("const long groups = {};", groups.code));
    const Text each{spell(work, [&](const Atom& atom) { return "(double)" + frame.indices.name(atom.variable); }),
                    work.constant() ? Text::Binding::Tight : Text::Binding::Sum};
    lines.open(fmt::format("if (groups == 1 || {} < {})", infix({"(double)groups"}, "*", each).code, leastSharedWork));
    lines.add(fmt::format("{}_groups({}, 0, groups);", kernel.name, names));
    lines.add("return;");
    lines.close();
    // Threads differ in speed, so each takes several runs.
    lines.add(fmt::format("const long run = (groups - 1) / (16 * {}) + 1;", need("THREADS", threads)));
    lines.add("#pragma omp parallel for schedule(nonmonotonic : dynamic)");
    lines.open("for (long first = 0; first < groups; first += run)");
    lines.add(fmt::format("{}_groups({}, first, first + run < groups ? first + run : groups);", kernel.name, names));
    lines.close();
    lines.close();
  }
};

}  // namespace

std::unique_ptr<Dialect> cDialect(const Target& target) { return std::make_unique<C>(target); }

}  // namespace rise::emit
