// The runtime's devices as C++ values, with its errors as diagnostics.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "core/capabilities.hpp"
#include "core/diagnostic.hpp"
#include "runtime/runtime.h"

namespace rise {

template <auto release>
struct RuntimeDeleter {
  void operator()(auto* object) const { release(object); }
};

/// Owns an object of the runtime.
template <class Object, auto release>
using Owned = std::unique_ptr<Object, RuntimeDeleter<release>>;

/// Frees the error and throws it as a diagnostic; does nothing for null.
void throwIfFailed(rise_error* error, const Span& span = {});

/// Calls one of the runtime's functions that take the place for a new object last.
template <class Owner, class Create, class... Arguments>
Owner make(Create create, Arguments... arguments) {
  typename Owner::pointer object = nullptr;
  throwIfFailed(create(arguments..., &object));
  return Owner(object);
}

/// The same for one that makes a text.
template <class Create, class... Arguments>
std::string makeText(Create create, Arguments... arguments) {
  const auto text = make<Owned<rise_text, rise_text_free>>(create, arguments...);
  std::size_t bytes = 0;
  const char* contents = rise_text_contents(text.get(), &bytes);
  return {contents, bytes};
}

Capabilities capabilitiesOf(const rise_device_info& device);

/// The machine's devices. Nothing is loaded until it is asked for, and a device's context is made once.
/// It must outlive whatever runs on them.
class Devices {
 public:
  enum class Purpose {
    Running,
    Printing,  ///< The cache may tell a device's limits, in place of its driver
  };
  explicit Devices(Purpose purpose = Purpose::Running) : purpose_(purpose) {}

  /// The limits to compile for; null where the target offers no device.
  const rise_device_info* limits(rise_target target, const std::string& selector);
  /// Whether the target offers any. The other functions throw where it does not.
  bool exist(rise_target target);
  std::vector<const rise_device_info*> all(rise_target target);
  /// By a selector as `rise_devices_choose` takes it.
  const rise_device_info& choose(rise_target target, const std::string& selector);
  /// As `rise_devices_notice` gives it. Opening the device logs it.
  std::string notice(rise_target target, const std::string& selector);
  rise_context* open(rise_target target, const std::string& selector);

 private:
  rise_error* find(rise_target target);
  std::size_t indexOf(rise_target target, const std::string& selector);

  Purpose purpose_;
  std::map<std::string, std::optional<rise_device_info>> recalled_;
  std::map<rise_target, Owned<rise_devices, rise_devices_free>> lists_;
  std::map<const rise_device_info*, Owned<rise_context, rise_context_free>> contexts_;
};

}  // namespace rise
