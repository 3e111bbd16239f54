// Values in memory: reading them, writing them, and storing one where it turns out to be needed.
#pragma once

#include "lower/code.hpp"

namespace rise::lowering {

/// One buffer for each leaf of a type and, where undefined elements are tracked, a buffer of flags for each.
class Storage {
 public:
  /// New buffers, which `allocate` then declares.
  Storage(Code& code, const Type& type, AddressSpace space, const std::string& name, const Span& span);
  /// Buffers that exist already and hold nothing undefined.
  Storage(Code& code, Type type, std::vector<loops::Buffer> buffers);

  void allocate() const;
  Value value() const;
  Place place() const;
  std::vector<loops::Buffer>& buffers() const { return state_->buffers; }

 private:
  struct State {
    Code* code;
    Type type;
    std::vector<loops::Buffer> buffers;
    std::size_t leaves;
    /// For a depth of nesting, the loop across work-items that wrote it.
    std::map<std::size_t, Schedule> owners;
  };
  /// A part of the data: its type, its first leaf, and its position among its like.
  struct Part {
    Type type;
    std::size_t leaf = 0;
    Size index;
    std::size_t depth = 0;

    Part at(const Size& position) const;
  };
  Value value(const Part& part) const;
  Place place(const Part& part) const;

  std::shared_ptr<State> state_;
};

/// New storage that `fill` has written. Without a space it is private, unless several work-items write it.
Storage filled(Code& code, const Type& type, std::optional<AddressSpace> space, const std::string& name,
               const Span& span, const std::function<void(const Storage&)>& fill);

/// Computes the value only where the place's guard holds.
void write(Code& code, const Place& place, const std::function<Value()>& value);
void write(Code& code, const Place& place, const Value& value);
/// Writes `element(i)` to each part of the place in one loop. Streams among `taps` advance with it.
void writeEach(Code& code, const Place& place, const Value& array, Schedule schedule, const Span& span);

/// A value that can only be written, by `push`. Reading it stores it first, once, at the point where it was made.
Value scheduled(Code& code, const Type& type, const Span& span, std::function<void(const Place&)> push);
/// The value, stored in this space by the time that it is read.
Value stored(Code& code, const Value& value, AddressSpace space, const std::string& name, const Span& span);

}  // namespace rise::lowering
