// Whole files, in and out.
#pragma once

#include <cstddef>
#include <filesystem>
#include <list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/new_file.hpp"

namespace rise {

using Bytes = std::vector<std::byte>;

inline std::string_view asText(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// A file or a pipe.
Bytes readFile(const std::filesystem::path& path);

/// The error for a file whose contents are at fault.
[[noreturn]] void cannotRead(const std::string& name, std::string_view reason);

/// Files that take their places together. Until `commit` they have no names, so a failure or a kill leaves what was
/// there before.
class PendingFiles {
 public:
  /// Throws where `add` is certain to, and gives the file that the path leads to.
  static std::filesystem::path placeFor(const std::filesystem::path& path);

  /// The file is the parts one after another. It keeps the permissions of the one that it replaces.
  void add(const std::filesystem::path& path, std::initializer_list<std::string_view> parts);
  void commit();

 private:
  struct File {
    explicit File(std::filesystem::path path);

    std::filesystem::path place;
    runtime::NewFile contents;
  };
  std::list<File> files_;
};

}  // namespace rise
