#include "executor/execution.hpp"

#include <algorithm>

#include "core/log.hpp"

namespace rise {

Executable::Executable(rise_context* context, loops::Plan plan, const OpenClSource& source)
    : context_(context), plan_(std::move(plan)) {
  if (plan_.kernels.empty()) return;
  program_ = make<decltype(program_)>(rise_program_build, context, source.text.c_str(), source.buildOptions.c_str());
  log(LogLevel::Info, "kernels {}", wasCached() ? "taken from the cache" : "built");
  for (const loops::Kernel& kernel : plan_.kernels) {
    kernels_.push_back(make<decltype(kernels_)::value_type>(rise_kernel_create, program_.get(), kernel.name.c_str()));
  }
}

Execution::Execution(const Executable& executable, const Arguments& arguments)
    : executable_(executable), values_(arguments.sizes) {
  const loops::Plan& plan = executable.plan();
  checkRequirements(plan.requirements, values_);
  for (const auto* buffers : {&plan.inputs, &plan.outputs, &plan.temporaries}) {
    for (const loops::Buffer& buffer : *buffers) slots_.emplace(buffer.symbol, Slot{&buffer});
  }
  for (const loops::Buffer& output : plan.outputs) allocated(output.symbol);
  for (std::size_t index = 0; index < plan.inputs.size(); ++index) {
    const Slot& slot = allocated(plan.inputs[index].symbol);
    const Tensor& input = arguments.inputs.at(index);
    if (slot.bytes != input.bytes.size()) compilerFault("an input and its buffer differ in length");
    throwIfFailed(rise_buffer_write(slot.memory.get(), input.bytes.data()));
  }
  if (std::ranges::any_of(plan.kernels, &loops::Kernel::canFail)) {
    const loops::ErrorRecord clear{};
    errorRecord_ = make<decltype(errorRecord_)>(rise_buffer_create, executable.context(), sizeof clear);
    throwIfFailed(rise_buffer_write(errorRecord_.get(), &clear));
  }
}

std::int64_t Execution::bytesFor(const loops::Buffer& buffer) const {
  const std::int64_t length = std::max<std::int64_t>(evaluate(buffer.length, values_), 0);
  if (const auto bytes = bytesOf(buffer.type, {&length, 1})) return *bytes;
  throw Diagnostic(Fault::Limit, buffer.span,
                   fmt::format("a {}.{} is too large for any memory", length, nameOf(buffer.type)));
}

Execution::Slot& Execution::allocated(const Symbol& buffer) {
  Slot& slot = slots_.at(buffer);
  if (slot.memory) return slot;
  slot.bytes = bytesFor(*slot.buffer);
  rise_buffer* memory = nullptr;
  throwIfFailed(rise_buffer_create(executable_.context(), slot.bytes, &memory), slot.buffer->span);
  slot.memory.reset(memory);
  if (const auto& contents = slot.buffer->contents) {
    Tensor table = Tensor::zeros(slot.buffer->type, {std::ssize(*contents)});
    for (std::size_t position = 0; position < contents->size(); ++position) table.set(position, (*contents)[position]);
    throwIfFailed(rise_buffer_write(memory, table.bytes.data()));
  }
  return slot;
}

void Execution::start(const Observer& observer) { run(executable_.plan().host, observer); }

void Execution::run(const loops::Block& block, const Observer& observer) {
  for (const loops::Statement& statement : block) {
    if (const auto* launched = statement.as<loops::Launch>()) {
      launch(launched->kernel, observer);
    } else if (const auto* swap = statement.as<loops::Swap>()) {
      std::swap(allocated(swap->first).memory, allocated(swap->second).memory);
    } else if (const auto* loop = statement.as<loops::Loop>()) {
      const std::int64_t end = evaluate(loop->end, values_);
      for (std::int64_t index = evaluate(loop->begin, values_); index < end; ++index) {
        values_[loop->index] = index;
        run(loop->body, observer);
      }
    } else if (const auto* branch = statement.as<loops::Branch>()) {
      run(evaluate(std::get<Condition>(branch->condition), values_) ? branch->whenTrue : branch->whenFalse, observer);
    } else {
      compilerFault("the host's part of a plan holds a statement that only a kernel can run");
    }
  }
}

void Execution::launch(std::size_t index, const Observer& observer) {
  const loops::Kernel& kernel = executable_.plan().kernels[index];
  LaunchRecord record{index, {}, 0, nullptr};
  rise_range& range = record.range;
  for (int dimension = 0; dimension < 3; ++dimension) {
    const std::int64_t groups = evaluate(kernel.groups[dimension], values_);
    if (groups <= 0) return;
    range.groups[dimension] = groups;
    range.work_group[dimension] = kernel.workGroupSize[dimension];
  }

  std::vector<rise_argument> arguments;
  for (const Symbol& buffer : kernel.buffers) {
    const Slot& slot = allocated(buffer);
    arguments.push_back({RISE_BUFFER, slot.memory.get(), 0});
    record.bufferBytes += slot.bytes;
  }
  for (const Symbol& size : kernel.sizes) arguments.push_back({RISE_INTEGER, nullptr, values_.at(size)});
  if (kernel.canFail) arguments.push_back({RISE_BUFFER, errorRecord_.get(), 0});

  log(LogLevel::Debug, "launch {}: {} x {} x {} groups of {} x {} x {}", kernel.name, range.groups[0], range.groups[1],
      range.groups[2], range.work_group[0], range.work_group[1], range.work_group[2]);
  rise_event* event = nullptr;
  throwIfFailed(rise_kernel_launch(executable_.kernel(index), arguments.data(), arguments.size(), &range,
                                   observer ? &event : nullptr));
  record.event.reset(event);
  if (observer) observer(std::move(record));
}

void Execution::finish() const {
  throwIfFailed(rise_context_finish(executable_.context()));
  if (!errorRecord_) return;
  loops::ErrorRecord error{};
  throwIfFailed(rise_buffer_read(errorRecord_.get(), &error));
  if (error.check == 0) return;
  indexError(
      executable_.plan().checks.at(error.check - 1),
      error.isUnsigned != 0 ? std::to_string(static_cast<std::uint64_t>(error.index)) : std::to_string(error.index),
      std::to_string(error.length));
}

std::vector<Tensor> Execution::results(std::span<const Leaf> leaves) const {
  std::vector<Tensor> tensors;
  for (const Leaf& leaf : leaves) {
    const Slot& slot = slots_.at(executable_.plan().outputs.at(tensors.size()).symbol);
    Tensor& tensor = tensors.emplace_back(Tensor::zeros(leaf.type, shapeOf(leaf, values_)));
    if (slot.bytes != tensor.bytes.size()) compilerFault("a result and its buffer differ in length");
    throwIfFailed(rise_buffer_read(slot.memory.get(), tensor.bytes.data()));
  }
  return tensors;
}

}  // namespace rise
