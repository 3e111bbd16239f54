// A random program with the sizes and options to run it under.
#pragma once

#include "executor/job.hpp"
#include "styles.hpp"

namespace rise::fuzz {

inline constexpr RandomRange inputRange = {-5, 12};

struct Sample {
  Options options;
  NamedSizes sizes;
  /// Then a refusal that says so is right too.
  bool mayRace = false;
  /// The last is the entry's body, and the others are parts of it.
  std::vector<Expression> expressions;
  std::vector<Expression> inputs;

  /// As a file for `rise test`.
  std::string source() const;
};

/// `budget` is roughly how many scalars a program may compute.
Sample sampleFor(std::uint64_t seed, std::int64_t budget);

/// Replaces parts of the program by smaller ones for as long as it `fails`.
Sample shrunk(Sample sample, const std::function<bool(const Sample&)>& fails);

}  // namespace rise::fuzz
