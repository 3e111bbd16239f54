// Arrays, and the arguments that refer to them.
#include <fmt/core.h>

#include <algorithm>

#include "api/internals.hpp"

namespace rise {
inline namespace v1 {

std::uint64_t byteCountOf(const ArrayType& type) {
  if (std::ranges::any_of(type.shape, [](std::int64_t length) { return length < 0; })) {
    userError({}, fmt::format("a {} has a negative length", typeOf(outlineOf(type))));
  }
  if (const auto bytes = bytesOf(scalarTypeOf(type.element), type.shape)) return *bytes;
  throw Diagnostic(Fault::Limit, {}, fmt::format("a {} is too large for any memory", typeOf(outlineOf(type))));
}

std::size_t ArrayType::count() const {
  return publicly([&] { return byteCountOf(*this) / bytesOf(scalarTypeOf(element)); });
}

Array::Storage::Storage(std::shared_ptr<Context::State> owner, Memory wanted, std::uint64_t bytes)
    : owner(std::move(owner)),
      memory(wanted == Memory::Host ? wanted : this->owner->memory),
      bytes(bytes),
      buffer(pool().take(bytes)) {}

Array::Storage::~Storage() {
  // Freeing a device's memory waits for all its streams.
  if (!isShared) pool().giveBack(std::move(buffer), bytes);
}

Memory Array::memory() const { return storage_->memory; }

void Array::read(void* to) const {
  publicly([&] {
    const auto lock = memory() == Memory::Host ? std::unique_lock<std::mutex>() : storage_->owner->enter(nullptr);
    throwIfFailed(rise_buffer_read(storage_->buffer.get(), to));
  });
}

void* Array::share(Stream stream) const {
  void* address = rise_buffer_address(storage_->buffer.get());
  if (memory() == Memory::Host) return address;
  return publicly([&] {
    if (address == nullptr) userError({}, "an array on an OpenCL GPU has no address", {"copy it to the host"});
    const std::lock_guard lock(storage_->owner->mutex);
    throwIfFailed(rise_context_precede(storage_->owner->context, stream));
    storage_->isShared = true;
    return address;
  });
}

Argument::Argument(const Array& array)
    : type_(array.type()), memory_(array.memory()), storage_(Internals::storageOf(array)) {}

Argument::Argument(ArrayType type, const void* address, std::size_t count) : type_(std::move(type)), address_(address) {
  if (type_.count() == count) return;
  publicly([&] {
    userError({}, fmt::format("a {} has {} elements, not {}", typeOf(outlineOf(type_)), type_.count(), count));
  });
}

Array Internals::newArray(const std::shared_ptr<Context::State>& owner, ArrayType type, Memory wanted) {
  auto storage = std::make_shared<Array::Storage>(owner, wanted, byteCountOf(type));
  return {std::move(type), std::move(storage)};
}

Location Internals::locationOf(const Argument& argument) {
  const bool isOnHost = argument.memory_ == Memory::Host;
  if (!argument.storage_) return {isOnHost ? RISE_ON_HOST : RISE_ON_DEVICE, argument.address_};
  const rise_buffer* buffer = argument.storage_->buffer.get();
  return isOnHost ? Location{RISE_ON_HOST, rise_buffer_address(buffer)} : Location{RISE_IN_BUFFER, buffer};
}

}  // namespace v1
}  // namespace rise
