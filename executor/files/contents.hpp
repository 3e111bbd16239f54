// Whole files, in and out.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rise {

using Bytes = std::vector<std::byte>;

inline std::string_view asText(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// A file or a pipe.
Bytes readFile(const std::filesystem::path& path);

/// The error for a file whose contents are at fault.
[[noreturn]] void cannotRead(const std::string& name, std::string_view reason);

/// Files that take their places together. Until `commit`, each is a temporary beside its place, so a failure leaves
/// what was there before.
class PendingFiles {
 public:
  PendingFiles() = default;
  PendingFiles(const PendingFiles&) = delete;
  PendingFiles& operator=(const PendingFiles&) = delete;
  ~PendingFiles();

  /// Throws where `add` is certain to, and gives the file that the path leads to.
  static std::filesystem::path placeFor(const std::filesystem::path& path);

  /// The file is the parts one after another. It keeps the permissions of the one that it replaces.
  void add(const std::filesystem::path& path, std::initializer_list<std::string_view> parts);
  void commit();

 private:
  struct File {
    std::filesystem::path temporary;
    std::filesystem::path place;
  };
  std::vector<File> files_;
};

}  // namespace rise
