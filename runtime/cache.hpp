// Built kernels on disk. The cache only ever saves time: whatever goes wrong with it counts as a miss. So does
// a file that another user could have written.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "runtime/backend.hpp"

namespace rise::runtime {

struct BuiltProgram {
  std::string log;
  std::string binary;
};

/// The one file that can hold what was built from a source. There is a fixed number of such files, so the cache stays
/// bounded with nothing to evict; a file holds its whole key, so two keys that share one are never confused.
class CacheEntry {
 public:
  CacheEntry(const Device& device, const std::string& options, const std::string& source);

  std::optional<BuiltProgram> load() const;
  /// Whether the cache's folder exists, or could be made, and can be written.
  bool prepareFolder() const;
  /// Readers see the old file or the new one, never a part.
  void store(const BuiltProgram& program) const;
  /// What is stored, or else what `build` gives, which it stores; and whether it was stored before.
  std::pair<BuiltProgram, bool> loadOr(const std::function<BuiltProgram()>& build) const;

 private:
  std::string key_;
  /// Empty where the cache is off.
  std::filesystem::path path_;
};

/// Writes a source for the user to look at, beside the cache's files or else among the temporary ones. Gives its path,
/// or an empty one.
std::filesystem::path keepSource(const std::string& source, const std::string& extension);

}  // namespace rise::runtime
