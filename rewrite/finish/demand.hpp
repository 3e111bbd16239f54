// How the consumers of a value read it, level by level of its type. It flows from the result back to the inputs.
#pragma once

#include "core/type.hpp"

namespace rise::plain {

/// How often one element of an array is evaluated, or one component of a tuple is taken.
enum class Reads {
  Never,
  Once,
  Reopened,  ///< A row is evaluated anew for each of its own elements, as under `transpose`
  Repeated,  ///< And so is everything inside it
};

struct Range {
  Size begin;
  Size end;
};

struct Demand {
  /// On an array whose elements are read so.
  static Demand ofArray(Reads reads, const Demand& element, std::vector<Range> ranges = {});
  /// On a tuple of which only one component is used.
  static Demand ofComponent(const Type& tuple, std::size_t position, const Demand& component);

  /// On an array's element, at position 0, or on a tuple's component.
  Demand part(std::size_t position = 0) const;
  bool isRepeated() const { return reads == Reads::Repeated; }
  Demand repeated() const { return {Reads::Repeated, copies}; }
  /// On the scalars that go into the value.
  Demand once() const { return {Reads::Once, copies}; }
  /// The same, but anywhere in the array.
  Demand anywhere() const { return {reads, copies, parts}; }

  Reads reads = Reads::Once;
  /// How many places in the generated code would hold a copy of the value's computation. It saturates.
  std::int64_t copies = 1;
  /// Where empty, each part is read once, or as the whole is where that is never or repeatedly.
  std::vector<Demand> parts;
  /// The elements of an array that are read; any of them where it is empty.
  std::vector<Range> ranges;
};

/// The demand of two consumers of one value.
Demand together(const Demand& first, const Demand& second, const Type& type);
/// The demand of a consumer that runs many times.
Demand inLoop(const Demand& demand, const Type& type);
/// The demand of a consumer whose code is there so many times.
Demand unrolled(Demand demand, std::int64_t times);

}  // namespace rise::plain
