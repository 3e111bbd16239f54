#include "executor/device.hpp"

#include <array>

#include "core/log.hpp"

namespace rise {

using Error = Owned<rise_error, rise_error_free>;

void throwIfFailed(rise_error* error, const Span& span) {
  if (error == nullptr) return;
  const Error owner(error);
  const rise_status status = rise_error_status(error);
  const Fault fault = status == RISE_TOO_LARGE      ? Fault::Limit
                      : status == RISE_BAD_ARGUMENT ? Fault::User
                                                    : Fault::Device;
  throw Diagnostic(fault, span, rise_error_message(error));
}

Capabilities capabilitiesOf(const rise_device_info& device) {
  using enum Capability;
  constexpr std::array<std::pair<rise_capability, Capability>, 8> pairs = {{{RISE_INTEGERS_64, Integers64},
                                                                            {RISE_DOUBLES, Doubles},
                                                                            {RISE_HALVES, Halves},
                                                                            {RISE_ATOMICS_64, Atomics64},
                                                                            {RISE_EXACT_DIVISION, ExactDivision},
                                                                            {RISE_ATOMIC_LOADS, AtomicLoads},
                                                                            {RISE_SUB_GROUPS, SubGroups},
                                                                            {RISE_INLINE_PTX, InlinePtx}}};
  Capabilities capabilities;
  for (const auto& [bit, capability] : pairs) {
    if ((device.capabilities & bit) != 0) capabilities.add(capability);
  }
  return capabilities;
}

rise_error* Devices::find(rise_target target) {
  if (lists_[target]) return nullptr;
  rise_devices* found = nullptr;
  rise_error* error = rise_devices_find(target, &found);
  lists_[target].reset(found);
  return error;
}

const rise_device_info* Devices::limits(rise_target target, const std::string& selector) {
  if (purpose_ == Purpose::Running || target != RISE_OPENCL) return exist(target) ? &choose(target, selector) : nullptr;
  const auto [entry, isNew] = recalled_.try_emplace(selector);
  std::optional<rise_device_info>& info = entry->second;
  if (isNew) {
    Error error(rise_device_recall(selector.c_str(), &info.emplace()));
    if (error) info.reset();
    if (error && rise_error_status(error.get()) != RISE_NO_DEVICES) throwIfFailed(error.release());
  }
  return info ? &*info : nullptr;
}

bool Devices::exist(rise_target target) { return !Error(find(target)); }

std::vector<const rise_device_info*> Devices::all(rise_target target) {
  throwIfFailed(find(target));
  const rise_devices* list = lists_[target].get();
  std::vector<const rise_device_info*> infos(rise_devices_count(list));
  for (std::size_t index = 0; index < infos.size(); ++index) infos[index] = rise_devices_info(list, index);
  return infos;
}

std::size_t Devices::indexOf(rise_target target, const std::string& selector) {
  throwIfFailed(find(target));
  std::size_t index = 0;
  throwIfFailed(rise_devices_choose(lists_[target].get(), selector.c_str(), &index));
  return index;
}

const rise_device_info& Devices::choose(rise_target target, const std::string& selector) {
  return *all(target)[indexOf(target, selector)];
}

std::string Devices::notice(rise_target target, const std::string& selector) {
  throwIfFailed(find(target));
  return makeText(rise_devices_notice, lists_[target].get(), selector.c_str());
}

rise_context* Devices::open(rise_target target, const std::string& selector) {
  const rise_device_info& device = choose(target, selector);
  auto& context = contexts_[&device];
  if (!context) {
    if (const std::string text = notice(target, selector); !text.empty()) log(LogLevel::Warn, "{}", text);
    log(LogLevel::Info, "device: {} ({})", device.name, device.platform);
    context = make<Owned<rise_context, rise_context_free>>(rise_context_create, lists_[target].get(),
                                                           indexOf(target, selector));
  }
  return context.get();
}

}  // namespace rise
