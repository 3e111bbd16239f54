// Calls. A warm one looks its shapes up, and then only binds addresses and launches.
#include <fmt/core.h>

#include <algorithm>

#include "api/variants.hpp"
#include "core/support.hpp"
#include "executor/large_stack.hpp"
#include "executor/size_solver.hpp"
#include "executor/wording.hpp"

// Last: see there.
#include "api/internals.hpp"

namespace rise {
inline namespace v1 {
namespace {

/// Past this many sets of shapes, what was worked out for them is forgotten. Their code is kept.
constexpr std::size_t mostRemembered = 4096;

/// All that follows from the shapes of a call's inputs.
struct Prepared {
  SizeValues sizes;
  std::vector<ArrayType> results;
  /// From the first call on.
  std::unique_ptr<Launches> launches;
};

struct Port {
  std::string name;
  /// Nothing for a `nat`.
  std::optional<ScalarType> element;
};

/// A copy with the element type that the parameter has.
Tensor convertedInput(const Input& input, const Port& port) {
  const ArrayType& type = Internals::typeOf(input);
  const Location from = Internals::locationOf(input);
  const ScalarType wanted = port.element.value_or(ScalarType::I64);
  if (from.place != RISE_ON_HOST) {
    userError({}, fmt::format("{} is a {} on the device, and should {}", port.name, typeOf(outlineOf(type)),
                              port.element ? fmt::format("hold {}", nameOf(wanted)) : "be a number on the host"));
  }
  if (from.memory == nullptr && byteCountOf(type) != 0) userError({}, port.name + " is null");
  return converted(scalarTypeOf(type.element), type.shape, from.memory, wanted, port.name);
}

void checkOutputs(std::span<const Output> outputs, std::span<const ArrayType> results) {
  if (outputs.size() != results.size()) {
    userError({}, fmt::format("the program has {}, but was given {}", counted(results.size(), "result"),
                              counted(outputs.size(), "output")));
  }
  for (std::size_t index = 0; index < results.size(); ++index) {
    const ArrayType& given = Internals::typeOf(outputs[index]);
    if (given.element == results[index].element && given.shape == results[index].shape) continue;
    userError({}, fmt::format("output {} is a {}, and the result is a {}", index + 1, typeOf(outlineOf(given)),
                              typeOf(outlineOf(results[index]))));
  }
}

}  // namespace

/// It holds terms, so it is made and dropped on the large stack.
struct Function::State {
  State(std::shared_ptr<Context::State> owner, Module source, const CompileOptions& options)
      : context(std::move(owner)),
        module(std::move(source)),
        job(module, optionsOf(options, context->backend, context->selector), context->devices),
        leaves(job.resultLeaves()),
        variants(job, options.tuned, context->mutex) {
    for (const Parameter& parameter : job.entry().parameters) {
      Port& port = ports.emplace_back(Port{"the input for " + parameter.symbol.name(), {}});
      if (parameter.type) port.element = leavesOf(parameter.type).front().type;
    }
    for (std::size_t index = 0; index < leaves.size(); ++index)
      outputNames.push_back(fmt::format("output {}", index + 1));
    const bool isOpen = isLeftOpen(job, options);
    if (context->context == nullptr) return;
    call = make<OwnedCall>(rise_call_create, context->context);
    if (!isOpen) variants.compileAhead();
  }

  std::shared_ptr<Prepared> prepare(std::span<const Input> inputs) {
    checkInputCount(job.entry(), inputs.size());
    key.clear();
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      const Lengths& shape = Internals::typeOf(inputs[index]).shape;
      key.push_back(std::ssize(shape));
      key.insert(key.end(), shape.begin(), shape.end());
      if (ports[index].element || !shape.empty()) continue;
      key.push_back(convertedInput(inputs[index], ports[index]).at(0).integer());
    }
    if (const auto found = prepared.find(key); found != prepared.end()) return found->second;

    std::vector<Tensor> outlines;
    for (const Input& input : inputs) {
      const Port& port = ports[outlines.size()];
      byteCountOf(Internals::typeOf(input));
      outlines.push_back(port.element ? outlineOf(Internals::typeOf(input)) : convertedInput(input, port));
    }
    auto made = std::make_shared<Prepared>();
    made->sizes = sizesOf(job.entry(), outlines, job.fixedSizes());
    made->results =
        mapped(leaves, [&](const Leaf& leaf) { return ArrayType{elementOf(leaf.type), shapeOf(leaf, made->sizes)}; });
    if (prepared.size() >= mostRemembered) prepared.clear();
    return prepared[key] = made;
  }

  /// With its code.
  std::shared_ptr<Prepared> ready(std::span<const Input> inputs) {
    const std::lock_guard lock(mutex);
    std::shared_ptr<Prepared> found = prepare(inputs);
    if (!found->launches && call) {
      onLargeStack(
          [&] { found->launches = std::make_unique<Launches>(variants.executableFor(found->sizes), found->sizes); });
    }
    return found;
  }

  /// As `convertedInput`, but in memory that has been used before, which saves a fault for each page.
  Array pooledCopy(const Input& input, const Port& port) const {
    const ArrayType& type = Internals::typeOf(input);
    const Location from = Internals::locationOf(input);
    Array copy = Internals::newArray(context, {elementOf(*port.element), type.shape}, Memory::Host);
    auto* to = static_cast<std::byte*>(copy.share());
    // Only a conversion to floats cannot fail, and so needs no place for its message.
    if (!isFloat(*port.element) || from.place != RISE_ON_HOST || from.memory == nullptr) {
      std::ranges::copy(convertedInput(input, port).bytes, to);
      return copy;
    }
    constexpr std::int64_t piece = 4096;
    const ScalarType given = scalarTypeOf(type.element);
    for (std::int64_t start = 0, count = static_cast<std::int64_t>(type.count()); start < count; start += piece) {
      const std::byte* elements = static_cast<const std::byte*>(from.memory) + start * bytesOf(given);
      const Tensor part = converted(given, {std::min(piece, count - start)}, elements, *port.element, port.name);
      to = std::copy(part.bytes.begin(), part.bytes.end(), to);
    }
    return copy;
  }

  /// The caller holds the context.
  void run(const Prepared& known, std::span<const Input> inputs, std::span<const Output> outputs,
           const StopCheck& stop) {
    if (!call) return interpret(known, inputs, outputs);
    Launches& launches = *known.launches;
    std::vector<Array> copies;
    try {
      std::size_t position = 0;
      for (std::size_t index = 0; index < inputs.size(); ++index) {
        const Port& port = ports[index];
        if (!port.element) continue;
        Location from = Internals::locationOf(inputs[index]);
        if (scalarTypeOf(Internals::typeOf(inputs[index]).element) != port.element) {
          from.memory = copies.emplace_back(pooledCopy(inputs[index], port)).share();
        }
        launches.bind(call.get(), position++, port.name.c_str(), from.place, from.memory);
      }
      for (std::size_t index = 0; index < outputs.size(); ++index) {
        const Location to = Internals::locationOf(outputs[index]);
        launches.bind(call.get(), position++, outputNames[index].c_str(), to.place, to.memory);
      }
      launches.queue(call.get(), {}, stop);
    } catch (...) {
      rise_call_abandon(call.get());
      throw;
    }
    launches.end(call.get());
  }

  std::vector<Tensor> copiesOf(std::span<const Input> inputs) const {
    checkInputCount(job.entry(), inputs.size());
    std::vector<Tensor> values;
    for (const Input& input : inputs) values.push_back(convertedInput(input, ports[values.size()]));
    return values;
  }

  Finding search(SearchKind kind, std::span<const Input> inputs, const SearchOptions& options) const {
    for (const Input& input : inputs) {
      if (Internals::locationOf(input).place != RISE_ON_HOST) userError({}, "a search takes arrays of the host");
    }
    Finding finding;
    onLargeStack([&] { finding = searchWith(kind, job, copiesOf(inputs), options); });
    return finding;
  }

  void interpret(const Prepared& known, std::span<const Input> inputs, std::span<const Output> outputs) const {
    std::vector<Tensor> values = copiesOf(inputs);
    std::vector<Tensor> results;
    onLargeStack([&] { results = job.run(bindArguments(job.entry(), std::move(values), known.sizes)); });
    for (std::size_t index = 0; index < outputs.size(); ++index) {
      const Location to = Internals::locationOf(outputs[index]);
      if (to.place != RISE_ON_HOST) userError({}, outputNames[index] + " is not in the host's memory");
      std::ranges::copy(results[index].bytes, static_cast<std::byte*>(const_cast<void*>(to.memory)));
    }
  }

  const std::shared_ptr<Context::State> context;
  const Module module;
  const Job job;
  const std::vector<Leaf> leaves;
  std::vector<Port> ports;
  std::vector<std::string> outputNames;

  /// Guards what follows. Whoever holds both takes this before the context's.
  std::mutex mutex;
  Variants variants;
  /// By each input's rank, lengths and, for a `nat`, value.
  std::map<Lengths, std::shared_ptr<Prepared>> prepared;
  Lengths key;
  /// Null for the interpreter. The context's mutex guards it, and each `Launches`.
  OwnedCall call;
};

Function compileModule(const std::shared_ptr<Context::State>& context, const std::function<Module()>& read,
                       const CompileOptions& options) {
  const auto drop = [context](Function::State* state) {
    const std::lock_guard lock(context->mutex);
    if (context->context != nullptr) rise_error_free(rise_context_finish(context->context));
    try {
      onLargeStack([&] { delete state; });
    } catch (const Diagnostic&) {
      delete state;
    }
  };
  return publicly([&] {
    Function::State* state = nullptr;
    onLargeStack([&] { state = new Function::State(context, read(), options); });
    return Internals::functionOf({state, drop});
  });
}

std::vector<Array> Function::call(const std::vector<Input>& inputs, Memory results, Stream stream,
                                  const StopCheck& stop) const {
  return publicly([&] {
    const auto known = state_->ready(inputs);
    const auto lock = state_->context->enter(stream);
    std::vector<Array> arrays = mapped(
        known->results, [&](const ArrayType& type) { return Internals::newArray(state_->context, type, results); });
    state_->run(*known, inputs, std::vector<Output>(arrays.begin(), arrays.end()), stop);
    return arrays;
  });
}

void Function::callInto(const std::vector<Input>& inputs, const std::vector<Output>& outputs, Stream stream,
                        const StopCheck& stop) const {
  publicly([&] {
    const auto known = state_->ready(inputs);
    checkOutputs(outputs, known->results);
    const auto lock = state_->context->enter(stream);
    state_->run(*known, inputs, outputs, stop);
  });
}

std::vector<ArrayType> Function::resultTypes(const std::vector<Input>& inputs) const {
  return publicly([&] {
    const std::lock_guard lock(state_->mutex);
    return state_->prepare(inputs)->results;
  });
}

Finding Function::tune(const std::vector<Input>& inputs, const SearchOptions& options) const {
  return publicly([&] { return state_->search(SearchKind::Tune, inputs, options); });
}

Finding Function::explore(const std::vector<Input>& inputs, const SearchOptions& options) const {
  return publicly([&] { return state_->search(SearchKind::Explore, inputs, options); });
}

std::vector<std::string> Function::parameterNames() const {
  return mapped(state_->job.entry().parameters, [](const Parameter& parameter) { return parameter.symbol.name(); });
}

std::string Function::signature() const {
  const Program& entry = state_->job.entry();
  return fmt::format("{}({}): {}", entry.name, joined(mapped(entry.parameters, describe)), toString(entry.body.type()));
}

std::vector<SourceFile> Function::sources() const {
  return mapped(state_->module.sources(), [](const Source& source) { return SourceFile{source.name, source.text}; });
}

}  // namespace v1
}  // namespace rise
