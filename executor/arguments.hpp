// What one run of a program is given: its inputs, and the values of its sizes, which follow from the inputs' shapes.
#pragma once

#include <filesystem>

#include "core/program.hpp"
#include "executor/values.hpp"

namespace rise {

struct Arguments {
  /// Every size of the program. They meet its requirements.
  SizeValues sizes;
  /// One for each parameter that is no `nat`.
  std::vector<Tensor> inputs;
};

using NamedSizes = std::map<std::string, std::int64_t>;

/// Adds `n=1024`. Throws a `Fault::Usage` diagnostic for any other form, and for a second value of one name.
void addNamedSize(NamedSizes& sizes, const std::string& assignment);
SizeValues sizesNamed(const Program& program, const NamedSizes& sizes);

void checkInputCount(const Program& program, std::size_t given);
/// Solves and checks the sizes as `bindArguments` does. It reads only the values' shapes, and each `nat`.
SizeValues sizesOf(const Program& program, std::span<const Tensor> values, const SizeValues& fixed);

/// Takes one value for each parameter, a `nat` as an `i64`, and solves the sizes that are not `fixed`.
/// A shape may stop at its first 0, as that of the literal `[]` does.
Arguments bindArguments(const Program& program, std::vector<Tensor> values, const SizeValues& fixed = {});

/// The same from literals and files.
Arguments readArguments(const Program& program, std::span<const std::string> words, const SizeValues& fixed = {},
                        const std::filesystem::path& folder = {});

/// The same inputs each time, for sizes that must all be given.
Arguments randomArguments(const Program& program, const SizeValues& sizes, std::optional<RandomRange> range = {});

/// Throws a `Fault::Limit` diagnostic where the array's bytes could not be counted in 63 bits.
std::vector<std::int64_t> shapeOf(const Leaf& leaf, const SizeValues& sizes);

}  // namespace rise
