// A file that is written first and named afterwards, so that nobody sees a part of it and a kill leaves none behind.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace rise::runtime {

/// Each failure is a `std::system_error`.
class NewFile {
 public:
  /// The umask narrows the permissions.
  NewFile(std::filesystem::path folder, std::filesystem::perms permissions);
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;
  ~NewFile();

  /// Exactly these, where the file system has any.
  void setPermissions(std::filesystem::perms permissions) const;
  void append(std::string_view bytes) const;
  /// Does all that a full disk can make fail. It then has a hidden name.
  void finish();
  /// Gives the finished file the place of another in the same folder, in one step.
  void replace(const std::filesystem::path& path);

 private:
  std::filesystem::path folder_;
  int descriptor_ = -1;
  /// Empty while it has no name, and once it has its own.
  std::string hiddenName_;
};

/// A name that nobody can foresee, which goes on from `stem`.
std::string freshName(std::string_view stem);

}  // namespace rise::runtime
