// Entries of a module as a C library: a header, and a source that needs only the runtime.
#pragma once

#include <filesystem>

#include "executor/job.hpp"

namespace rise {

struct LibraryRequest {
  /// Of its two files, and the start of every name in it.
  std::string name;
  std::vector<std::string> entries;
  /// Their `entry` is not used. Each of their sizes is fixed in the entries that have it.
  Options options;
  /// Takes a rule for Make that names the files that were read.
  std::optional<std::filesystem::path> depfile;
};

/// A file's stem, with `_` for what C does not allow in a name.
std::string libraryNameFor(const std::filesystem::path& file);

/// Writes `NAME.h` and `NAME.c`, both or neither, and makes the folder if need be.
void writeLibrary(const Module& module, const LibraryRequest& request, Devices& devices,
                  const std::filesystem::path& folder);

}  // namespace rise
