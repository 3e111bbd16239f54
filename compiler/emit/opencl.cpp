// A value that is used once, before anything changes memory, is written where it is used; the rest get names.
#include "emit/opencl.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "core/support.hpp"
#include "emit/functions.hpp"
#include "emit/messages.hpp"
#include "emit/operations.hpp"
#include "loops/walk.hpp"

namespace rise {
namespace {

using namespace loops;
using emit::call;
using emit::converted;
using emit::infix;
using emit::Text;
using Binding = Text::Binding;

std::string qualifierOf(AddressSpace space) { return fmt::format("__{}", nameOf(space)); }

/// A value that is not yet written anywhere.
struct Waiting {
  Variable variable;
  Text text;
  std::set<Symbol> reads;
};

class KernelPrinter {
 public:
  KernelPrinter(const Plan& plan, IndexWidth width, OpenClVendor vendor, emit::Preamble& preamble)
      : plan_(plan),
        indexType_(width == IndexWidth::Bits32 ? "int" : "long"),
        vendor_(vendor),
        preamble_(preamble),
        operations_(preamble, plan.target.floatMode) {}

  std::string print(const Kernel& kernel, const std::unordered_map<Symbol, const Buffer*>& planBuffers) {
    facts_ = kernel.facts;
    if (vendor_ == OpenClVendor::Nvidia && plan_.target.floatMode == FloatMode::Default)
      normal_ = emit::normalValuesOf(kernel.body);
    visitStatements(kernel.body, [&](const Statement& statement) {
      forEachUse(statement, [&](const Symbol& symbol) { ++uses_[symbol]; });
    });
    const std::set<Symbol> written = writtenBuffers(kernel.body);
    std::vector<Text> parameters;
    for (const Symbol& symbol : kernel.buffers) {
      const Buffer* buffer = buffers_[symbol] = planBuffers.at(symbol);
      parameters.push_back({fmt::format("\n    {}__global {}* restrict {}", written.contains(symbol) ? "" : "const ",
                                        operations_.memoryType(buffer->type), name(symbol))});
    }
    for (const Symbol& size : kernel.sizes)
      parameters.push_back({fmt::format("\n    const long {}_argument", name(size))});
    if (kernel.canFail) {
      const char* record =
          "typedef struct {\n  int check;\n  int is_unsigned;\n  long index;\n  long length;\n} error_record;\n";
      parameters.push_back({fmt::format("\n    volatile __global {}* error", preamble_.need("error_record", record))});
    }
    const auto& [x, y, z] = kernel.workGroupSize;
    line(fmt::format("__kernel __attribute__((reqd_work_group_size({}, {}, {})))", x, y, z));
    std::string head = call("void " + kernel.name, parameters).code;
    for (auto at = head.find(" \n"); at != std::string::npos; at = head.find(" \n", at)) head.erase(at, 1);
    open(head);
    for (const Symbol& size : kernel.sizes)
      line(fmt::format("const {} {} = {}_argument;", indexType_, name(size), name(size)));
    for (const WorkItemId& id : kernel.ids) {
      const char* kind = id.kind == LoopKind::Global ? "global" : id.kind == LoopKind::Local ? "local" : "group";
      line(fmt::format("const {} {} = get_{}_id({});", indexType_, name(id.symbol), kind, id.dimension));
    }
    print(kernel.body);
    close();
    return text_;
  }

 private:
  void line(std::string_view code) { text_ += fmt::format("{:{}}{}\n", "", 2 * depth_, code); }

  void open(std::string_view head) {
    line(std::string(head) + (head.empty() ? "{" : " {"));
    ++depth_;
  }

  void close() {
    --depth_;
    line("}");
  }

  /// A number at the end and a small letter at the start keep a user's name from being one of OpenCL's.
  const std::string& name(const Symbol& symbol) {
    auto [entry, isNew] = names_.try_emplace(symbol);
    if (!isNew) return entry->second;
    constexpr std::size_t longest = 40;
    std::string hint = symbol.name().substr(0, longest);
    std::erase_if(hint, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; });
    if (hint.empty() || std::islower(static_cast<unsigned char>(hint[0])) == 0 || hint.starts_with("cl_"))
      hint = "v" + hint;
    return entry->second = fmt::format("{}_{}", hint, counts_[hint]++);
  }

  std::string division(const Atom& atom) {
    const bool isQuotient = atom.kind == AtomKind::Divide;
    const std::array operands = {index(atom.left), index(atom.right)};
    if (const auto divisor = atom.right.constant(); divisor > 0 && std::has_single_bit<std::uint64_t>(*divisor)) {
      const auto bits = isQuotient ? std::countr_zero<std::uint64_t>(*divisor) : *divisor - 1;
      return infix(operands[0], isQuotient ? ">>" : "&", {std::to_string(bits)}).at(Binding::Tight);
    }
    if (facts_.proves(atLeast(atom.left, 0) && atLeast(atom.right, 1))) {
      // Unsigned division needs no corrections.
      const std::string bits = "u" + indexType_;
      const Text divisor = atom.right.constant() ? operands[1] : converted(bits, operands[1]);
      return converted(indexType_, infix(converted(bits, operands[0]), isQuotient ? "/" : "%", divisor)).code;
    }
    const std::string function = isQuotient ? "floor_divide" : "floor_modulo";
    const char* result = isQuotient ? "x / y - (x % y < 0)" : "x % y + (x % y < 0 ? y : 0)";
    return call(preamble_.need(function, fmt::format("{0} {1}({0} x, {0} y) {{ return y <= 0 ? 0 : {2}; }}\n",
                                                     indexType_, function, result)),
                operands)
        .code;
  }

  Text index(const Size& size) {
    const AtomPrinter printAtom = [&](const Atom& atom) -> std::string {
      if (atom.kind == AtomKind::Variable) return name(atom.variable);
      if (atom.kind == AtomKind::Divide || atom.kind == AtomKind::Modulo) return division(atom);
      const auto typed = [&](const Size& operand) {
        return operand.constant() && indexType_ != "int" ? converted(indexType_, index(operand)) : index(operand);
      };
      return call(atom.kind == AtomKind::Min ? "min" : "max", std::array{typed(atom.left), typed(atom.right)}).code;
    };
    return {spell(size, printAtom), size.variable() || size.constant() >= 0 ? Binding::Tight : Binding::Sum};
  }

  Text operand(const Operand& value, int lanes = 1) {
    const auto visitor =
        Overloaded{[&](const Variable& variable) {
                     const auto found = waiting_.find(variable.symbol);
                     if (found == waiting_.end()) return Text{name(variable.symbol)};
                     Waiting used = std::move(waiting_.extract(found).mapped());
                     reads_.merge(used.reads);
                     return used.text;
                   },
                   [&](const Scalar& scalar) { return operations_.literal(scalar); },
                   [&](const Size& size) { return converted("long", index(size)); },
                   [&](const Condition& condition) {
                     return Text{toString(condition, [&](const Size& size) { return index(size).code; }),
                                 condition.isComparison() ? Binding::Comparison : Binding::Bits};
                   }};
    const Text text = std::visit(visitor, value);
    return lanesOf(value) < lanes ? operations_.spread(typeOf(value), lanes, text) : text;
  }

  void declare(const Variable& variable, const Text& value) {
    // Integers are not `const`, which would invite the driver to try folding each through all those that it uses.
    line(fmt::format("{}{} {} = {};", isFloat(variable.type) ? "const " : "",
                     operations_.valueType(variable.type, variable.lanes), name(variable.symbol), value.code));
  }

  void define(const Variable& variable, Text value) {
    // C fuses a multiply with an add only within one expression, so a product always goes where it is used.
    constexpr std::size_t longest = 72;
    const bool isShort = value.code.size() <= (value.binding == Binding::Product ? 3 * longest : longest);
    if (uses_[variable.symbol] != 1 || !isShort) return declare(variable, value);
    waiting_.try_emplace(variable.symbol, Waiting{variable, std::move(value), std::move(reads_)});
  }

  /// Names the values that still wait for their use: all of them, or those that read this buffer.
  void flush(const Symbol& buffer = {}) {
    std::erase_if(waiting_, [&](const auto& entry) {
      const bool isDue = !buffer || entry.second.reads.contains(buffer);
      if (isDue) declare(entry.second.variable, entry.second.text);
      return isDue;
    });
  }

  std::string pointer(const Address& address, std::string_view type) {
    const std::string first = address.index == 0
                                  ? name(address.buffer)
                                  : infix({name(address.buffer)}, "+", index(address.index)).at(Binding::Tight);
    return fmt::format("({} {}*){}", qualifierOf(buffers_.at(address.buffer)->space), type, first);
  }

  Text element(const Address& address, int lanes) {
    if (lanes == 1) return {fmt::format("{}[{}]", name(address.buffer), index(address.index).code)};
    const ScalarType scalar = buffers_.at(address.buffer)->type;
    std::string type = operations_.valueType(scalar, lanes);
    if (!address.isAligned) {
      type = preamble_.need(
          "unaligned_" + type,
          fmt::format("typedef {0} __attribute__((aligned({1}))) unaligned_{0};\n", type, bytesOf(scalar)));
    }
    return {"*" + pointer(address, type), Binding::Prefix};
  }

  void print(const Block& block) {
    for (const Statement& statement : block) {
      reads_.clear();
      const auto visitor = Overloaded{[&](const Loop& loop) { print(statement, loop); },
                                      [&](const Branch& branch) { print(statement, branch); },
                                      [&](const auto& other) { printOne(other); }};
      std::visit(visitor, static_cast<const StatementKinds&>(statement));
    }
  }

  void printInside(const Statement& statement, const Block& block, const std::function<void()>& after) {
    const Facts outside = std::exchange(facts_, factsInside(statement, block, facts_));
    const auto angles = angles_;
    print(block);
    after();
    flush();
    angles_ = angles;
    facts_ = outside;
  }

  void printOne(const Compute& compute) {
    // C spreads a scalar beside a vector by itself, though not in a call or a reinterpretation.
    const bool spreads = isFloat(compute.result.type) && compute.primitive <= Primitive::Div;
    const auto operands = mapped(
        compute.operands, [&](const Operand& value) { return operand(value, spreads ? 1 : compute.result.lanes); });
    const auto* first = std::get_if<Variable>(compute.operands.data());
    if (first != nullptr && isSineOrCosine(compute) && plan_.target.floatMode != FloatMode::Fast) {
      const char* member = compute.primitive == Primitive::Sin ? ".sine" : ".cosine";
      return define(compute.result, {sineAndCosineOf(*first, operands[0]) + member});
    }
    if (compute.primitive == Primitive::Exp && compute.result.type == ScalarType::F32 && compute.result.lanes > 1 &&
        plan_.target.floatMode != FloatMode::Fast) {
      return define(compute.result, call(emit::exponential(preamble_, compute.result.lanes), operands));
    }
    const bool isRoot = compute.primitive == Primitive::Sqrt || compute.primitive == Primitive::Rsqrt;
    if (isRoot && first != nullptr && first->lanes == 1 && normal_.contains(first->symbol)) {
      return define(compute.result, call(emit::rootOfNormal(preamble_, compute.primitive), operands));
    }
    define(compute.result, operations_.compute(compute, operands));
  }

  /// The name of the pair, which is computed once for an angle.
  std::string sineAndCosineOf(const Variable& angle, const Text& value) {
    const auto [pair, isNew] = angles_.try_emplace(angle.symbol, Symbol::fresh("angle"));
    if (isNew) {
      const auto [type, function] = emit::sineAndCosine(preamble_, angle.lanes, vendor_);
      line(fmt::format("const {} {} = {}({});", type, name(pair->second), function, value.code));
    }
    return name(pair->second);
  }

  void printOne(const Select& select) {
    const Text condition = operand(select.condition);
    const Text whenTrue = operand(select.whenTrue, select.result.lanes);
    const Text chosen = operations_.select(select, condition, whenTrue, operand(select.whenFalse, select.result.lanes));
    const bool isPromoted =
        select.result.lanes == 1 && isInteger(select.result.type) && bytesOf(select.result.type) < 4;
    define(select.result, isPromoted ? converted(operations_.valueType(select.result.type), chosen) : chosen);
  }

  void printOne(const Pack& pack) {
    define(pack.result,
           operations_.pack(pack.result.type, mapped(pack.lanes, [&](const Operand& lane) { return operand(lane); })));
  }

  void printOne(const Extract& extract) {
    const Text lane{fmt::format("{}.s{:x}", operand(extract.vector).at(Binding::Tight), extract.lane)};
    define(extract.result, extract.result.type == ScalarType::Bool ? infix(lane, "!=", {"0"}) : lane);
  }

  void printGather(const Load& load) {
    const Symbol& buffer = load.address.buffer;
    const std::string function = operations_.gather(load.result, buffers_.at(buffer)->space, indexType_);
    define(load.result, call(function, std::array{Text{name(buffer)}, index(load.address.index)}));
  }

  void printOne(const Load& load) {
    reads_.insert(load.address.buffer);
    if (load.result.type == ScalarType::F16)
      return define(load.result, {fmt::format("vload_half(0, {})", pointer(load.address, "half"))});
    const auto isVector = [&](const Symbol& variable) { return vectorIndices_.contains(variable); };
    if (load.result.lanes > 1 && anyVariable(load.address.index, isVector)) return printGather(load);
    const Text value = element(load.address, load.result.lanes);
    define(load.result, load.result.type == ScalarType::Bool ? infix(value, "!=", {"0"}) : value);
  }

  void printOne(const Store& store) {
    const Text value = operand(store.value, store.lanes);
    flush(store.address.buffer);
    if (typeOf(store.value) == ScalarType::F16)
      return line(fmt::format("vstore_half_rte({}, 0, {});", value.code, pointer(store.address, "half")));
    if (!store.bypassesCache)
      return line(fmt::format("{} = {};", element(store.address, store.lanes).code, value.code));
    const std::string macro = preamble_.need("STREAM", R"(#ifdef __clang__
#define STREAM(pointer, value) __builtin_nontemporal_store(value, pointer)
#else
#define STREAM(pointer, value) (*(pointer) = (value))
#endif
)");
    line(fmt::format("{}({}, {});", macro,
                     pointer(store.address, operations_.valueType(typeOf(store.value), store.lanes)), value.code));
  }

  /// The update as one instruction, where the device has it.
  bool printNative(const AtomicUpdate& update) {
    const auto* compute = update.body.size() == 1 ? update.body[0].as<Compute>() : nullptr;
    if (compute == nullptr || update.updated != Operand(compute->result) || compute->operands.size() != 2) return false;
    if (std::ranges::count(compute->operands, Operand(update.old)) != 1 || bytesOf(update.old.type) != 4) return false;
    const Text value = operand(compute->operands[compute->operands[0] == Operand(update.old) ? 1 : 0]);
    const std::string target = pointer(update.address, operations_.valueType(update.old.type));
    if (isFloat(update.old.type)) {
      if (vendor_ != OpenClVendor::Nvidia || compute->primitive != Primitive::Add) return false;
      const bool isLocal = buffers_.at(update.address.buffer)->space == AddressSpace::Local;
      line(fmt::format(R"(asm volatile("red.{}.add.f32 [%0], %1;" : : "l"({}), "f"({}) : "memory");)",
                       isLocal ? "shared" : "global", target, value.code));
      return true;
    }
    using enum Primitive;
    const std::map<Primitive, const char*> functions = {{Add, "add"},    {Min, "min"},  {Max, "max"},
                                                        {BitAnd, "and"}, {BitOr, "or"}, {BitXor, "xor"}};
    const auto function = functions.find(compute->primitive);
    if (function != functions.end()) line(fmt::format("atomic_{}({}, {});", function->second, target, value.code));
    return function != functions.end();
  }

  void printMessage(const AtomicUpdate& access) {
    const ScalarType type = access.old.type;
    const std::string words = pointer(access.address, "uint");
    if (access.kind == Atomic::Send) {
      const Text value = converted(operations_.valueType(type), operand(access.updated));
      return line(fmt::format("{}({}, as_{}({}));", emit::sendFunction(preamble_, type), words,
                              bytesOf(type) == 8 ? "ulong" : "uint", value.code));
    }
    const std::string function =
        access.kind == Atomic::Count ? "atomic_inc" : emit::awaitFunction(preamble_, type, vendor_);
    declare(access.old, {fmt::format("as_{}({}({}))", operations_.valueType(type), function, words)});
    print(access.body);
  }

  void printOne(const AtomicUpdate& update) {
    flush();
    if (update.kind != Atomic::Update) return printMessage(update);
    if (buffers_.at(update.address.buffer)->space == AddressSpace::Private)
      compilerFault("an atomic update of private memory");
    if (printNative(update)) return;
    const bool isWide = bytesOf(update.old.type) == 8;
    if (isWide)
      preamble_.need("cl_khr_int64_base_atomics", "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n");
    const char* bits = isWide ? "ulong" : "uint";
    // The first guess is not read from memory: a plain read would race with the other updates.
    open(fmt::format("for ({} expected = 0;;)", bits));
    declare(update.old, {fmt::format("as_{}(expected)", operations_.valueType(update.old.type))});
    print(update.body);
    const Text updated = operand(update.updated);
    flush();
    line(fmt::format("const {0} found = {1}_cmpxchg({2}, expected, as_{0}({3}));", bits, isWide ? "atom" : "atomic",
                     pointer(update.address, bits), updated.code));
    line("if (found == expected) break;");
    line("expected = found;");
    close();
  }

  void printReport(const BindIndex& bind, const std::string& failed, const std::string& wanted) {
    open(fmt::format("if ({} && atomic_cmpxchg(&error->check, 0, {}) == 0)", failed, bind.check));
    line(fmt::format("error->is_unsigned = {};", typeOf(bind.value) == ScalarType::U64 ? 1 : 0));
    line(fmt::format("error->index = {};", wanted));
    line(fmt::format("error->length = {};", index(bind.length).code));
    close();
  }

  /// One test for all lanes. Of those that fail, the highest as an unsigned number is reported.
  void printLanes(const BindIndex& bind, int lanes) {
    vectorIndices_.insert(bind.index);
    const std::string type = indexType_ + std::to_string(lanes);
    const auto define = [&](const std::string& value) {
      line(fmt::format("const {} {} = {};", type, name(bind.index), value));
    };
    if (bind.isInside) return define(fmt::format("convert_{}({})", type, operand(bind.value).code));
    const Variable wide{Symbol::fresh("wanted"), ScalarType::U64, lanes};
    const std::string convert = "convert_" + operations_.valueType(wide.type, lanes);
    declare(wide, call(convert, std::array{operand(bind.value)}));
    const std::string length = converted("ulong", index(bind.length)).code;
    define(fmt::format("convert_{0}({1}) & convert_{0}({1} < {2})", type, name(wide.symbol), length));
    if (bind.check == 0) return;

    const Variable mask{Symbol::fresh("reports"), ScalarType::Bool, lanes};
    declare(mask, operand(bind.reports, lanes));
    Variable highest{Symbol::fresh("highest"), wide.type, lanes};
    declare(highest, {fmt::format("{} & {}({})", name(wide.symbol), convert, name(mask.symbol))});
    while (highest.lanes > 1) {
      const Text halves{fmt::format("max({0}.lo, {0}.hi)", name(highest.symbol))};
      highest = {Symbol::fresh("highest"), wide.type, highest.lanes / 2};
      declare(highest, halves);
    }
    printReport(bind, fmt::format("{} >= {} && any({})", name(highest.symbol), length, name(mask.symbol)),
                name(highest.symbol));
  }

  void printOne(const BindIndex& bind) {
    if (lanesOf(bind.value) > 1) return printLanes(bind, lanesOf(bind.value));
    if (bind.isInside)
      return line(fmt::format("const {} {} = {};", indexType_, name(bind.index), operand(bind.value).code));
    const Variable wide{Symbol::fresh("wanted"), ScalarType::I64};
    declare(wide, converted("long", operand(bind.value)));
    const std::string wanted = name(wide.symbol);
    const std::string length = index(bind.length).at(Binding::Tight);
    const std::string inside = fmt::format("(ulong){} < (ulong){}", wanted, length);
    line(fmt::format("const {} {} = {} ? {} : 0;", indexType_, name(bind.index), inside, wanted));
    if (bind.check == 0) return;
    const std::string reports =
        conditionOf(bind.reports) == Condition() ? "" : operand(bind.reports).at(Binding::Comparison) + " && ";
    printReport(bind, fmt::format("{}!({})", reports, inside), wanted);
  }

  void printOne(const Allocate& allocate) {
    const Buffer& buffer = *(buffers_[allocate.buffer.symbol] = &allocate.buffer);
    const bool isLocal = buffer.space == AddressSpace::Local;
    const bool holdsVectors = plan_.target.kind == DeviceKind::Cpu && buffer.length.offset() >= 16;
    line(fmt::format("{}{} {}[{}]{};", isLocal ? "__local " : "", operations_.memoryType(buffer.type),
                     name(buffer.symbol), buffer.length.offset(),
                     isLocal        ? " __attribute__((aligned(128)))"
                     : holdsVectors ? " __attribute__((aligned(64)))"
                                    : ""));
  }

  void printOne(const Barrier& barrier) {
    flush();
    line(fmt::format("barrier({}{}{});", barrier.local ? "CLK_LOCAL_MEM_FENCE" : "",
                     barrier.local && barrier.global ? " | " : "", barrier.global ? "CLK_GLOBAL_MEM_FENCE" : ""));
  }

  template <class HostOnly>
  static void printOne(const HostOnly& /*statement*/) {
    compilerFault("a statement of the host is in a kernel");
  }

  void print(const Statement& statement, const Loop& loop) {
    flush();
    if (loop.unrolling > 1) line(fmt::format("#pragma unroll {}", loop.unrolling));
    const std::string counter = name(loop.index);
    open(fmt::format("for ({0} {1} = {2}; {1} < {3}; ++{1})", indexType_, counter, index(loop.begin).code,
                     index(loop.end).code));
    printInside(statement, loop.body, [] {});
    close();
  }

  void print(const Statement& statement, const Branch& branch) {
    const Text condition = operand(branch.condition);
    flush();
    for (const Merge& merge : branch.merges) {
      line(fmt::format("{} {};", operations_.valueType(merge.result.type, merge.result.lanes),
                       name(merge.result.symbol)));
    }
    const auto side = [&](const Block& block, Operand Merge::* result) {
      printInside(statement, block, [&] {
        for (const Merge& merge : branch.merges) {
          const Text value = operand(merge.*result, merge.result.lanes);
          line(fmt::format("{} = {};", name(merge.result.symbol), value.code));
        }
      });
    };
    open(fmt::format("if ({})", condition.code));
    side(branch.whenTrue, &Merge::whenTrue);
    if (!branch.whenFalse.empty() || !branch.merges.empty()) {
      --depth_;
      open("} else");
      side(branch.whenFalse, &Merge::whenFalse);
    }
    close();
  }

  const Plan& plan_;
  std::string indexType_;
  OpenClVendor vendor_;
  emit::Preamble& preamble_;
  emit::Operations operations_;
  Facts facts_;
  std::string text_;
  int depth_ = 0;
  std::unordered_map<Symbol, const Buffer*> buffers_;
  std::unordered_map<Symbol, int> uses_;
  std::set<Symbol> vectorIndices_;
  std::unordered_map<Symbol, std::string> names_;
  std::unordered_map<std::string, int> counts_;
  std::map<Symbol, Waiting> waiting_;
  /// The buffers that the text of the current statement reads.
  std::set<Symbol> reads_;
  std::map<Symbol, Symbol> angles_;
  std::set<Symbol> normal_;
};

}  // namespace

OpenClSource emitOpenCl(const Plan& plan, IndexWidth width, OpenClVendor vendor) {
  emit::Preamble preamble;
  OpenClSource source{.buildOptions = "-cl-std=CL1.2"};
  if (plan.target.floatMode == FloatMode::Strict) {
    preamble.need("FP_CONTRACT", "#pragma OPENCL FP_CONTRACT OFF\n");
    source.buildOptions += " -cl-fp32-correctly-rounded-divide-sqrt";
  }
  if (plan.target.floatMode == FloatMode::Fast) source.buildOptions += " -cl-unsafe-math-optimizations";
  std::unordered_map<Symbol, const Buffer*> buffers;
  for (const auto* list : {&plan.inputs, &plan.outputs, &plan.temporaries}) {
    for (const Buffer& buffer : *list) buffers.emplace(buffer.symbol, &buffer);
  }
  std::string kernels;
  for (const Kernel& kernel : plan.kernels) {
    kernels += (kernels.empty() ? "" : "\n") + KernelPrinter(plan, width, vendor, preamble).print(kernel, buffers);
  }
  source.text = preamble.text() + kernels;
  return source;
}

}  // namespace rise
