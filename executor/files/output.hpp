// A run's results as `.npy` and PNG files.
#pragma once

#include <filesystem>
#include <span>

#include "core/tensor.hpp"
#include "core/type.hpp"

namespace rise {

class OutputFiles {
 public:
  /// Checks all that can be known before the run: one path for each result, a format that can hold it, a place that
  /// can be written. The results' sizes are as the program states them, and `sizes` gives their values.
  OutputFiles(std::vector<std::filesystem::path> paths, std::vector<Leaf> results, const SizeValues& sizes);

  /// Writes them all, or changes none.
  void write(std::span<const Tensor> results) const;

 private:
  std::vector<std::filesystem::path> paths_;
  std::vector<Leaf> results_;
};

}  // namespace rise
