// Seeds for property tests. RISE_SEED picks the first seed and RISE_ROUNDS how many are tried.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <ranges>
#include <string>

#include "core/random.hpp"

inline auto seeds(std::uint64_t usualRounds) {
  const auto setting = [](const char* name, std::uint64_t usual) -> std::uint64_t {
    const char* text = std::getenv(name);
    return text != nullptr ? std::stoull(text) : usual;
  };
  const std::uint64_t first = setting("RISE_SEED", 1);
  return std::views::iota(first, first + setting("RISE_ROUNDS", usualRounds));
}
