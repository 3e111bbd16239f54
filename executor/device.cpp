#include "executor/device.hpp"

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

rise_error* Devices::find(rise_target target) {
  if (lists_[target]) return nullptr;
  rise_devices* found = nullptr;
  rise_error* error = rise_devices_find(target, &found);
  lists_[target].reset(found);
  return error;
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

rise_context* Devices::open(rise_target target, const std::string& selector) {
  const rise_device_info& device = choose(target, selector);
  auto& context = contexts_[&device];
  if (!context) {
    log(LogLevel::Info, "device: {} ({})", device.name, device.platform);
    context = make<Owned<rise_context, rise_context_free>>(rise_context_create, lists_[target].get(),
                                                           indexOf(target, selector));
  }
  return context.get();
}

}  // namespace rise
