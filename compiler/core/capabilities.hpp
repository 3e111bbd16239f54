// What a device can do beyond what all devices can. Generated code uses nothing that its target lacks.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace rise {

enum class Capability {
  Integers64,     ///< `i64`, `u64` and 64-bit indices
  Doubles,        ///< `f64`
  Halves,         ///< Arithmetic on `f16`; every device can load and store it
  Atomics64,      ///< Compare-and-swap of 64 bits
  ExactDivision,  ///< `f32` division and square root, correctly rounded
  AtomicLoads,    ///< Atomic loads and stores, as in C11, between all work-items of the device
  SubGroups,      ///< Operations among the work-items that run in step
  InlinePtx,      ///< NVIDIA's assembly language within a kernel
};

class Capabilities {
 public:
  constexpr Capabilities(std::initializer_list<Capability> members = {}) {
    for (const Capability member : members) add(member);
  }

  constexpr bool has(Capability member) const { return (bits_ & bitOf(member)) != 0; }
  constexpr void add(Capability member) { bits_ |= bitOf(member); }
  constexpr void remove(Capability member) { bits_ &= ~bitOf(member); }
  bool operator==(const Capabilities&) const = default;

 private:
  static constexpr std::uint32_t bitOf(Capability member) { return 1U << static_cast<unsigned>(member); }

  std::uint32_t bits_ = 0;
};

/// For a device that is not known: whatever a program may need, and nothing that only makes it faster.
constexpr Capabilities usualCapabilities = {Capability::Integers64, Capability::Doubles, Capability::Atomics64,
                                            Capability::ExactDivision};

}  // namespace rise
