#include "runtime/new_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

namespace rise::runtime {
namespace {

namespace fs = std::filesystem;

/// The one way for a user to give a name to a file that has none.
constexpr const char* openFiles = "/proc/self/fd/";

void check(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

}  // namespace

std::string freshName(std::string_view stem) {
  std::random_device source;
  return std::string(stem) + std::to_string(std::uniform_int_distribution<std::uint64_t>()(source));
}

NewFile::NewFile(fs::path folder, fs::perms permissions) : folder_(std::move(folder)) {
  const auto mode = static_cast<mode_t>(permissions);
  if (access(openFiles, X_OK) == 0) descriptor_ = open(folder_.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
  if (descriptor_ >= 0) return;
  // Network file systems have no files without names.
  hiddenName_ = folder_ / freshName(".rise-");
  descriptor_ = open(hiddenName_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
  check(descriptor_ >= 0);
}

NewFile::~NewFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!hiddenName_.empty()) unlink(hiddenName_.c_str());
}

void NewFile::setPermissions(fs::perms permissions) const { fchmod(descriptor_, static_cast<mode_t>(permissions)); }

void NewFile::append(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    check(written >= 0 || errno == EINTR);
    if (written > 0) bytes.remove_prefix(written);
  }
}

void NewFile::finish() {
  if (hiddenName_.empty()) {
    const std::string name = folder_ / freshName(".rise-");
    const std::string link = openFiles + std::to_string(descriptor_);
    check(linkat(AT_FDCWD, link.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0);
    hiddenName_ = name;
  }
  check(close(std::exchange(descriptor_, -1)) == 0);
}

void NewFile::replace(const fs::path& path) {
  check(std::rename(hiddenName_.c_str(), path.c_str()) == 0);
  hiddenName_.clear();
}

}  // namespace rise::runtime
