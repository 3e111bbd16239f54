#include "core/primitive.hpp"

#include <array>

#include "core/support.hpp"

namespace rise {
namespace {

using Sizes = std::span<const Size>;
using Position = std::vector<Size>;

Position same(Sizes /*sizes*/, Sizes /*lengths*/, Sizes i) { return {i[0]}; }
Position swapped(Sizes /*sizes*/, Sizes /*lengths*/, Sizes i) { return {i[1], i[0]}; }
Position mirrored(Sizes /*sizes*/, Sizes n, Sizes i) { return {n[0] - 1 - i[0]}; }
Position later(Sizes k, Sizes /*lengths*/, Sizes i) { return {i[0] + k[0]}; }
Position earlier(Sizes k, Sizes /*lengths*/, Sizes i) { return {i[0] - k[0]}; }
Position clamped(Sizes k, Sizes n, Sizes i) { return {min(max(i[0] - k[0], 0), n[0] - 1)}; }
Position fromWindow(Sizes k, Sizes /*lengths*/, Sizes i) { return {i[0] * k[1] + i[1]}; }
Position fromChunk(Sizes k, Sizes /*lengths*/, Sizes i) { return {i[0] * k[0] + i[1]}; }
Position intoChunk(Sizes k, Sizes /*lengths*/, Sizes i) { return {i[0] / k[0], i[0] % k[0]}; }
Position fromRow(Sizes /*sizes*/, Sizes n, Sizes i) { return fromChunk(n.subspan(1), n, i); }
Position intoRow(Sizes /*sizes*/, Sizes n, Sizes i) { return intoChunk(n.subspan(1), n, i); }

constexpr Layout splitLayout{2, 1, fromChunk, intoChunk};
constexpr Layout joinLayout{1, 2, intoRow, fromRow};

constexpr std::string_view unary = "(x: t): t";
constexpr std::string_view binary = "(x: t, y: t): t";
constexpr std::string_view comparison = "(x: t, y: t): bool";
constexpr std::string_view mapping = "(f: s -> t, xs: n.s): n.t";
constexpr std::string_view mappingAcross = "(d: nat, f: s -> t, xs: n.s): n.t";
constexpr std::string_view folding = "(op: t -> s -> t, init: t, xs: n.s): t";

constexpr PrimitiveInfo scalar(Primitive primitive, std::string_view name, std::string_view signature,
                               Operands operands) {
  return {primitive, name, Level::Scalar, signature, {}, operands};
}

using enum Primitive;
constexpr Level high = Level::High;
constexpr Level low = Level::Low;

// In the order of the enumeration. Where the notation falls short, inference knows the rest: `index` is any integer
// type; a comparison of vectors gives a vector; a cast keeps its lanes; `unzip` and `mapLanes` take tuples of any
// width; and `iterate` with a literal count is expanded where its function changes sizes.
constexpr auto table = std::to_array<PrimitiveInfo>({
    scalar(Add, "add", binary, Operands::Number),
    scalar(Sub, "sub", binary, Operands::Number),
    scalar(Mul, "mul", binary, Operands::Number),
    scalar(Div, "div", binary, Operands::Number),
    scalar(Rem, "%", binary, Operands::Number),
    scalar(Neg, "neg", unary, Operands::Number),
    scalar(Min, "min", binary, Operands::Number),
    scalar(Max, "max", binary, Operands::Number),
    scalar(Abs, "abs", unary, Operands::Number),
    scalar(Sqrt, "sqrt", unary, Operands::Float),
    scalar(Rsqrt, "rsqrt", unary, Operands::Float),
    scalar(Exp, "exp", unary, Operands::Float),
    scalar(Log, "log", unary, Operands::Float),
    scalar(Pow, "pow", binary, Operands::Float),
    scalar(Sin, "sin", unary, Operands::Float),
    scalar(Cos, "cos", unary, Operands::Float),
    scalar(Tan, "tan", unary, Operands::Float),
    scalar(Tanh, "tanh", unary, Operands::Float),
    scalar(Floor, "floor", unary, Operands::Float),
    scalar(Ceil, "ceil", unary, Operands::Float),
    scalar(Round, "round", unary, Operands::Float),
    scalar(Fma, "fma", "(x: t, y: t, z: t): t", Operands::Float),
    scalar(IsNaN, "isNaN", "(x: t): bool", Operands::Float),
    scalar(BitAnd, "band", binary, Operands::Integer),
    scalar(BitOr, "bor", binary, Operands::Integer),
    scalar(BitXor, "bxor", binary, Operands::Integer),
    scalar(ShiftLeft, "shl", binary, Operands::Integer),
    scalar(ShiftRight, "shr", binary, Operands::Integer),
    scalar(Equal, "==", comparison, Operands::Any),
    scalar(NotEqual, "!=", comparison, Operands::Any),
    scalar(Less, "<", comparison, Operands::Number),
    scalar(LessEqual, "<=", comparison, Operands::Number),
    scalar(Greater, ">", comparison, Operands::Number),
    scalar(GreaterEqual, ">=", comparison, Operands::Number),
    scalar(Not, "!", unary, Operands::Bool),
    scalar(Cast, "<cast>", "(x: t): u", Operands::Any),
    scalar(Foreign, "<foreign>", "(x: t): u", Operands::Any),

    {Split, "split", high, "(k: nat, xs: n.t): (n/k).k.t", "k >= 1 && n % k == 0", {}, splitLayout},
    {Join, "join", high, "(xs: n.m.t): (n*m).t", {}, {}, joinLayout},
    {Transpose, "transpose", high, "(xs: n.m.t): m.n.t", {}, {}, Layout{2, 2, swapped, swapped}},
    {Reverse, "reverse", high, "(xs: n.t): n.t", {}, {}, Layout{1, 1, mirrored, mirrored}},
    {Slide,
     "slide",
     high,
     "(size: nat, step: nat, xs: n.t): ((n-size)/step+1).size.t",
     "step >= 1 && n >= size && (n - size) % step == 0",
     {},
     Layout{2, 1, fromWindow, nullptr}},
    {Take, "take", high, "(k: nat, xs: n.t): k.t", "k <= n", {}, Layout{1, 1, same, same}},
    {Drop, "drop", high, "(k: nat, xs: n.t): (n-k).t", "k <= n", {}, Layout{1, 1, later, earlier}},
    {PadClamp, "padClamp", high, "(l: nat, r: nat, xs: n.t): (l+n+r).t", "n >= 1", {}, Layout{1, 1, clamped, nullptr}},
    {PadCst, "padCst", high, "(l: nat, r: nat, value: t, xs: n.t): (l+n+r).t", {}, {}, Layout{1, 1, earlier, nullptr}},
    {Zip, "zip", high, "(a: n.s, b: n.t): n.(s, t)"},
    {Unzip, "unzip", high, "(xs: n.(s, t)): (n.s, n.t)"},
    {Concat, "concat", high, "(a: n.t, b: m.t): (n+m).t"},
    {Index, "[]", high, "(xs: n.t, i: index): t"},
    {Gather, "gather", high, "(indices: m.index, xs: n.t): m.t"},
    {Scatter, "scatter", high, "(indices: m.index, values: m.t, xs: n.t): n.t"},
    {Generate, "generate", high, "(n: nat, f: i64 -> t): n.t"},
    {Map, "map", high, mapping},
    {Reduce, "reduce", high, "(op: t -> t -> t, init: t, xs: n.t): t"},
    {Scan, "scan", high, "(op: t -> t -> t, init: t, xs: n.t): n.t"},
    {ReduceSeq, "reduceSeq", high, folding},
    {ScanSeq, "scanSeq", high, "(op: t -> s -> t, init: t, xs: n.s): n.t"},
    {ReduceByIndex, "reduceByIndex", high, "(k: nat, op: t -> t -> t, init: t, pairs: n.(index, t)): k.t"},
    {Iterate, "iterate", high, "(k: nat, f: t -> t, x: t): t"},

    {MapSeq, "mapSeq", low, mapping},
    {MapSeqUnroll, "mapSeqUnroll", low, mapping},
    {MapPar, "mapPar", low, mapping},
    {MapGlobal, "mapGlobal", low, mappingAcross, "d <= 2"},
    {MapWorkGroup, "mapWorkGroup", low, mappingAcross, "d <= 2"},
    {MapLocal, "mapLocal", low, mappingAcross, "d <= 2"},
    {ReduceSeqUnroll, "reduceSeqUnroll", low, folding},
    {Reduce1, "reduce1", low, "(op: t -> t -> t, xs: n.t): t", "n >= 1"},
    {UpdateByIndex, "updateByIndex", low, "(op: t -> t -> t, bins: k.t, pairs: n.(index, t)): k.t"},
    {ScanTiles, "scanTiles", low, "(load: s -> (t, u), op: t -> t -> t, init: t, finish: t -> u -> v, xs: n.s): n.v"},
    {WithLocalSize, "withLocalSize", low, "(x: nat, y: nat, z: nat, e: t): t", "x >= 1 && y >= 1 && z >= 1"},
    {ToGlobal, "toGlobal", low, unary},
    {ToLocal, "toLocal", low, unary},
    {ToPrivate, "toPrivate", low, unary},
    {AsVector, "asVector", low, "(k: nat, xs: n.t): (n/k).vec[t, k]", "k >= 1 && n % k == 0", {}, splitLayout},
    {AsScalar, "asScalar", low, "(xs: n.vec[t, k]): (n*k).t", {}, {}, joinLayout},
    {VectorFromScalar, "vectorFromScalar", low, "(k: nat, x: t): vec[t, k]", "k >= 1"},
    {MapLanes, "mapLanes", low, "(f: s -> t, v: vec[s, k]): vec[t, k]"},
    {PadEmpty, "padEmpty", low, "(r: nat, xs: n.t): (n+r).t", {}, {}, Layout{1, 1, same, nullptr}},
    {Peek, "peek", low, "(xs: n.t, i: index): t"},
    {CircularBuffer, "circularBuffer", low, "(where: space, size: nat, load: s -> t, xs: n.s): (n-size+1).size.t",
     "size >= 1 && n >= size"},
    {RotateValues, "rotateValues", low, "(size: nat, load: s -> t, xs: n.s): (n-size+1).size.t",
     "size >= 1 && n >= size"},
    {MapStream, "mapStream", low, mapping},
    {IterateStream, "iterateStream", low, mapping},
});

constexpr bool isInOrder() {
  for (std::size_t position = 0; position < table.size(); ++position) {
    if (static_cast<std::size_t>(table[position].primitive) != position) return false;
  }
  return true;
}
static_assert(isInOrder());

constexpr int occurrences(std::string_view text, std::string_view part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace

std::string_view nameOf(AddressSpace space) {
  constexpr std::array names = {"global", "local", "private"};
  return names[static_cast<std::size_t>(space)];
}

std::span<const PrimitiveInfo> primitives() { return table; }

const PrimitiveInfo& infoOf(Primitive primitive) { return table[static_cast<std::size_t>(primitive)]; }

int arityOf(Primitive primitive) {
  // Each parameter has a colon, and so has the result.
  static const auto arities = mapped(table, [](const PrimitiveInfo& info) {
    const auto text = info.signature;
    return occurrences(text, ":") - 1 - occurrences(text, ": nat") - occurrences(text, ": space");
  });
  return arities[static_cast<std::size_t>(primitive)];
}

bool isMap(Primitive primitive) {
  const auto signature = infoOf(primitive).signature;
  return signature == mapping || signature == mappingAcross;
}

bool isParallelMap(Primitive primitive) { return primitive >= MapPar && primitive <= MapLocal; }

std::optional<AddressSpace> storedSpace(Primitive primitive) {
  switch (primitive) {
    case ToGlobal: return AddressSpace::Global;
    case ToLocal: return AddressSpace::Local;
    case ToPrivate: return AddressSpace::Private;
    default: return std::nullopt;
  }
}

}  // namespace rise
