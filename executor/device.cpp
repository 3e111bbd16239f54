#include "executor/device.hpp"

#include "core/log.hpp"

namespace rise {

using Error = Owned<rise_error, rise_error_free>;

void throwIfFailed(rise_error* error, const Span& span) {
  if (error == nullptr) return;
  const Error owner(error);
  throw Diagnostic(rise_error_status(error) == RISE_TOO_LARGE ? Fault::Limit : Fault::Device, span,
                   rise_error_message(error));
}

rise_error* Devices::find() {
  if (list_) return nullptr;
  rise_devices* found = nullptr;
  rise_error* error = rise_devices_find(&found);
  list_.reset(found);
  return error;
}

bool Devices::exist() { return !Error(find()); }

std::vector<const rise_device_info*> Devices::all() {
  throwIfFailed(find());
  std::vector<const rise_device_info*> infos(rise_devices_count(list_.get()));
  for (std::size_t index = 0; index < infos.size(); ++index) infos[index] = rise_devices_info(list_.get(), index);
  return infos;
}

std::size_t Devices::indexOf(const std::string& selector) {
  throwIfFailed(find());
  std::size_t index = 0;
  throwIfFailed(rise_devices_choose(list_.get(), selector.c_str(), &index));
  return index;
}

const rise_device_info& Devices::choose(const std::string& selector) { return *all()[indexOf(selector)]; }

rise_context* Devices::open(const std::string& selector) {
  const std::size_t index = indexOf(selector);
  auto& context = contexts_[index];
  if (!context) {
    log(LogLevel::Info, "device: {} ({})", all()[index]->name, all()[index]->platform);
    context = make<Owned<rise_context, rise_context_free>>(rise_context_create, list_.get(), index);
  }
  return context.get();
}

}  // namespace rise
