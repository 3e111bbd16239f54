#include "executor/execution.hpp"

#include <algorithm>
#include <chrono>
#include <climits>
#include <variant>

#include "core/log.hpp"
#include "core/support.hpp"
#include "loops/walk.hpp"

namespace rise {
namespace {

static_assert(sizeof(loops::ErrorRecord) == sizeof(rise_failed_check));

std::vector<const loops::Buffer*> arraysOf(const loops::Plan& plan) {
  std::vector<const loops::Buffer*> arrays;
  for (const auto* buffers : {&plan.inputs, &plan.outputs}) {
    for (const loops::Buffer& buffer : *buffers) arrays.push_back(&buffer);
  }
  return arrays;
}

Tensor contentsOf(const loops::Buffer& buffer) {
  if (!buffer.contents) return {};
  Tensor table = Tensor::zeros(buffer.type, {std::ssize(*buffer.contents)});
  for (std::size_t position = 0; position < table.count(); ++position)
    table.set(position, (*buffer.contents)[position]);
  return table;
}

std::uint64_t bytesFor(const loops::Buffer& buffer, const SizeSubstitution& sizes) {
  const std::int64_t length = std::max<std::int64_t>(evaluate(substitute(buffer.length, sizes), {}), 0);
  if (const auto bytes = bytesOf(buffer.type, {&length, 1})) return *bytes;
  throw Diagnostic(Fault::Limit, buffer.span,
                   fmt::format("a {}.{} is too large for any memory", length, nameOf(buffer.type)));
}

}  // namespace

std::size_t temporaryNumber(const loops::Plan& plan, const Symbol& buffer) {
  return std::ranges::find(plan.temporaries, buffer, &loops::Buffer::symbol) - plan.temporaries.begin();
}

std::uint64_t alignmentOf(const loops::Plan& plan, const loops::Buffer& buffer) {
  if (plan.target.runsOnHost) return bytesOf(buffer.type);
  int lanes = 1;
  const auto consider = [&](const loops::Address& address, int width) {
    if (address.isAligned && address.buffer == buffer.symbol) lanes = std::max(lanes, width);
  };
  for (const loops::Kernel& kernel : plan.kernels) {
    loops::visitStatements(kernel.body, [&](const loops::Statement& statement) {
      if (const auto* load = statement.as<loops::Load>()) consider(load->address, load->result.lanes);
      if (const auto* store = statement.as<loops::Store>()) consider(store->address, store->lanes);
    });
  }
  constexpr int widestCudaAccess = 16;
  const int bytes = lanes * bytesOf(buffer.type);
  return plan.target.language == Language::Cuda ? std::min(bytes, widestCudaAccess) : bytes;
}

Executable::Executable(rise_context* context, loops::Plan plan, const KernelSource& source)
    : context_(context), plan_(std::move(plan)) {
  tables_ = mapped(plan_.temporaries, contentsOf);
  for (const loops::Buffer* array : arraysOf(plan_)) alignments_.push_back(alignmentOf(plan_, *array));
  if (plan_.kernels.empty()) return;
  program_ = make<decltype(program_)>(rise_program_build, context, source.text.c_str(), source.buildOptions.c_str());
  log(LogLevel::Info, "kernels {}", wasCached() ? "taken from the cache" : "built");
  for (const loops::Kernel& kernel : plan_.kernels) {
    kernels_.push_back(make<decltype(kernels_)::value_type>(rise_kernel_create, program_.get(), kernel.name.c_str()));
  }
}

struct Launches::Launch {
  /// Which input or output a kernel's buffer is, or else which temporary.
  struct Buffer {
    bool isTemporary;
    std::size_t number;
    std::uint64_t bytes;
  };

  std::size_t kernel;
  std::array<Size, 3> groups;
  std::vector<Buffer> buffers;
  /// Those that are sizes of the program are filled in once.
  std::vector<rise_argument> arguments;
  /// The positions of those that are indices of host loops.
  std::vector<std::pair<std::size_t, Symbol>> indices;
};

/// Its sizes and conditions mention only the indices of host loops.
struct Launches::Step {
  struct Swap {
    std::size_t first;
    std::size_t second;
  };
  struct Loop {
    Symbol index;
    Size begin;
    Size end;
    std::vector<Step> body;
  };
  struct Branch {
    Condition condition;
    std::vector<Step> whenTrue;
    std::vector<Step> whenFalse;
  };

  std::variant<Launch, Swap, Loop, Branch> action;
};

/// Stops a host loop when asked to. What is queued cannot be taken back, so it keeps the queue of a slow loop short.
class Launches::Watch {
 public:
  Watch(rise_context* context, const std::function<bool()>& mustStop) : context_(context), mustStop_(mustStop) {}

  void beforeRound() {
    if (!mustStop_) return;
    if (mustStop_()) userError({}, "the call was stopped");
    if (rounds_ == 0) start_ = Clock::now();
    ++rounds_;
    if (rounds_ < fewestWaiting || rounds_ % batch_ != 0) return;
    throwIfFailed(rise_context_finish(context_));
    const Clock::time_point now = Clock::now();
    if (now - std::exchange(start_, now) < patience) batch_ *= 2;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds patience{100};
  /// A loop of fewer rounds never waits for the device.
  static constexpr std::int64_t fewestWaiting = 128;

  rise_context* context_;
  const std::function<bool()>& mustStop_;
  std::int64_t rounds_ = 0;
  std::int64_t batch_ = 32;
  Clock::time_point start_;
};

Launches::Launches(const Executable& executable, const SizeValues& sizes) : executable_(executable) {
  const loops::Plan& plan = executable.plan();
  checkRequirements(plan.requirements, sizes);
  const SizeSubstitution known(sizes.begin(), sizes.end());
  for (const loops::Buffer* array : arraysOf(plan)) {
    arrays_.push_back({bytesFor(*array, known), executable.alignment(arrays_.size()), {}});
  }
  steps_ = prepare(plan.host, known);
}

Launches::~Launches() = default;

std::vector<Launches::Step> Launches::prepare(const loops::Block& block, const SizeSubstitution& sizes) const {
  const loops::Plan& plan = executable_.plan();
  std::vector<Step> steps;
  for (const loops::Statement& statement : block) {
    if (const auto* launch = statement.as<loops::Launch>()) {
      steps.push_back({prepareLaunch(launch->kernel, sizes)});
    } else if (const auto* swap = statement.as<loops::Swap>()) {
      steps.push_back({Step::Swap{temporaryNumber(plan, swap->first), temporaryNumber(plan, swap->second)}});
    } else if (const auto* loop = statement.as<loops::Loop>()) {
      steps.push_back({Step::Loop{loop->index, substitute(loop->begin, sizes), substitute(loop->end, sizes),
                                  prepare(loop->body, sizes)}});
    } else if (const auto* branch = statement.as<loops::Branch>()) {
      // The sizes of a side that does not run may be past any limit.
      Step::Branch prepared{substitute(std::get<Condition>(branch->condition), sizes), {}, {}};
      if (!prepared.condition.isFalse()) prepared.whenTrue = prepare(branch->whenTrue, sizes);
      if (!prepared.condition.isTrue()) prepared.whenFalse = prepare(branch->whenFalse, sizes);
      steps.push_back({std::move(prepared)});
    } else {
      compilerFault("the host's part of a plan holds a statement that only a kernel can run");
    }
  }
  return steps;
}

Launches::Launch Launches::prepareLaunch(std::size_t index, const SizeSubstitution& sizes) const {
  const loops::Plan& plan = executable_.plan();
  const loops::Kernel& kernel = plan.kernels[index];
  Launch launch{index, {}, {}, std::vector<rise_argument>(kernel.buffers.size()), {}};
  std::ranges::transform(kernel.groups, launch.groups.begin(),
                         [&](const Size& size) { return substitute(size, sizes); });
  const std::vector<const loops::Buffer*> arrays = arraysOf(plan);
  for (const Symbol& buffer : kernel.buffers) {
    if (const std::size_t number = temporaryNumber(plan, buffer); number < plan.temporaries.size()) {
      launch.buffers.push_back({true, number, bytesFor(plan.temporaries[number], sizes)});
    } else {
      const std::size_t position = std::ranges::find(arrays, buffer, &loops::Buffer::symbol) - arrays.begin();
      launch.buffers.push_back({false, position, arrays_.at(position).bytes});
    }
  }
  for (const Symbol& size : kernel.sizes) {
    const auto known = sizes.find(size);
    if (known == sizes.end()) launch.indices.emplace_back(launch.arguments.size(), size);
    launch.arguments.push_back({RISE_INTEGER, nullptr, known == sizes.end() ? 0 : known->second.offset()});
  }
  if (kernel.canFail) launch.arguments.emplace_back();
  return launch;
}

void Launches::bind(rise_call* call, std::size_t position, const char* name, rise_place place, const void* memory) {
  Array& array = arrays_[position];
  const auto add = position < executable_.plan().inputs.size() ? rise_call_input : rise_call_output;
  array.argument = add(call, {name, place, memory, array.bytes, array.alignment});
}

void Launches::queue(rise_call* call, const LaunchObserver& observer, const std::function<bool()>& mustStop) {
  if (rise_call_has_failed(call) != 0) end(call);
  Watch watch(executable_.context(), mustStop);
  run(steps_, call, observer, watch);
}

void Launches::run(std::vector<Step>& steps, rise_call* call, const LaunchObserver& observer, Watch& watch) {
  const Overloaded perform{[&](Launch& step) { launch(step, call, observer); },
                           [&](Step::Swap& swap) { rise_call_swap(call, swap.first, swap.second); },
                           [&](Step::Loop& loop) {
                             const std::int64_t end = evaluate(loop.end, indices_);
                             for (std::int64_t index = evaluate(loop.begin, indices_); index < end; ++index) {
                               indices_[loop.index] = index;
                               watch.beforeRound();
                               run(loop.body, call, observer, watch);
                             }
                           },
                           [&](Step::Branch& branch) {
                             run(evaluate(branch.condition, indices_) ? branch.whenTrue : branch.whenFalse, call,
                                 observer, watch);
                           }};
  for (Step& step : steps) std::visit(perform, step.action);
}

void Launches::launch(Launch& launch, rise_call* call, const LaunchObserver& observer) {
  const loops::Plan& plan = executable_.plan();
  const loops::Kernel& kernel = plan.kernels[launch.kernel];
  LaunchRecord record{launch.kernel, {}, 0, nullptr};
  rise_range& range = record.range;
  for (int dimension = 0; dimension < 3; ++dimension) {
    const std::int64_t groups = evaluate(launch.groups[dimension], indices_);
    if (groups <= 0) return;
    range.groups[dimension] = groups;
    range.work_group[dimension] = kernel.workGroupSize[dimension];
  }

  auto argument = launch.arguments.begin();
  for (const auto& [isTemporary, number, bytes] : launch.buffers) {
    *argument++ =
        isTemporary ? rise_call_temporary(call, number, bytes, executable_.table(number)) : arrays_[number].argument;
    if (isTemporary && rise_call_has_failed(call) != 0) end(call, plan.temporaries[number].span);
    record.bufferBytes += bytes;
  }
  for (const auto& [position, index] : launch.indices) launch.arguments[position].value = indices_.at(index);
  if (kernel.canFail) launch.arguments.back() = rise_call_error_record(call);

  log(LogLevel::Debug, "launch {}: {} x {} x {} groups of {} x {} x {}", kernel.name, range.groups[0], range.groups[1],
      range.groups[2], range.work_group[0], range.work_group[1], range.work_group[2]);
  rise_event* event = nullptr;
  rise_call_launch(call, executable_.kernel(launch.kernel), launch.arguments.data(), launch.arguments.size(), &range,
                   observer ? &event : nullptr);
  record.event.reset(event);
  if (rise_call_has_failed(call) != 0) end(call);
  if (observer) observer(std::move(record));
}

void Launches::end(rise_call* call, const Span& span) const {
  rise_failed_check failed{};
  throwIfFailed(rise_call_end(call, &failed), span);
  if (failed.check == 0) return;
  indexError(
      executable_.plan().checks.at(failed.check - 1),
      failed.is_unsigned != 0 ? std::to_string(static_cast<std::uint64_t>(failed.index)) : std::to_string(failed.index),
      std::to_string(failed.length));
}

Execution::Execution(const Executable& executable, const Arguments& arguments)
    : executable_(executable),
      sizes_(arguments.sizes),
      launches_(executable, sizes_),
      call_(make<OwnedCall>(rise_call_create, executable.context())) {
  for (const loops::Buffer* array : arraysOf(executable.plan())) {
    const std::size_t position = buffers_.size();
    rise_buffer* buffer = nullptr;
    throwIfFailed(rise_buffer_create(executable.context(), launches_.bytesAt(position), &buffer), array->span);
    buffers_.emplace_back(buffer);
    // Buffers that are used in place keep their arguments from one call to the next.
    launches_.bind(call_.get(), position, "an array", RISE_IN_BUFFER, buffer);
    if (position >= executable.plan().inputs.size()) continue;
    const Tensor& input = arguments.inputs.at(position);
    if (launches_.bytesAt(position) != input.bytes.size()) compilerFault("an input and its buffer differ in length");
    throwIfFailed(rise_buffer_write(buffer, input.bytes.data()));
  }
}

void Execution::spoilResults() const {
  for (std::size_t position = executable_.plan().inputs.size(); position < buffers_.size(); ++position) {
    const std::vector<unsigned char> ones(launches_.bytesAt(position), UCHAR_MAX);
    throwIfFailed(rise_buffer_write(buffers_[position].get(), ones.data()));
  }
}

void Execution::finish() const {
  launches_.end(call_.get());
  throwIfFailed(rise_context_finish(executable_.context()));
}

std::vector<Tensor> Execution::results(std::span<const Leaf> leaves) const {
  std::vector<Tensor> tensors;
  for (const Leaf& leaf : leaves) {
    const std::size_t position = executable_.plan().inputs.size() + tensors.size();
    Tensor& tensor = tensors.emplace_back(Tensor::zeros(leaf.type, shapeOf(leaf, sizes_)));
    if (launches_.bytesAt(position) != tensor.bytes.size()) compilerFault("a result and its buffer differ in length");
    throwIfFailed(rise_buffer_read(buffers_.at(position).get(), tensor.bytes.data()));
  }
  return tensors;
}

}  // namespace rise
