// A file is a checksum of the rest on a line, then the key, a zero byte, the log, a zero byte and the binary.
#include "runtime/cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <string_view>

#include "runtime/new_file.hpp"

namespace rise::runtime {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t fileCount = 4096;
constexpr off_t mostFileBytes = off_t{1} << 28;

fs::path cacheFolder() {
  if (const char* folder = std::getenv("RISE_CACHE_DIR")) return folder;
  if (const char* base = std::getenv("XDG_CACHE_HOME"); base != nullptr && *base == '/') return fs::path(base) / "rise";
  if (const char* home = std::getenv("HOME"); home != nullptr && *home == '/') return fs::path(home) / ".cache/rise";
  return {};
}

std::size_t hashOf(std::string_view text) { return std::hash<std::string_view>{}(text); }

bool prepare(const fs::path& folder) {
  if (folder.empty()) return false;
  std::error_code ignored;
  if (fs::create_directories(folder, ignored)) chmod(folder.c_str(), S_IRWXU);
  return access(folder.c_str(), W_OK) == 0;
}

/// Only its owner may read it. Says whether it was written.
bool replaceFile(const fs::path& path, const std::string& contents) try {
  NewFile file(path.parent_path(), fs::perms::owner_read | fs::perms::owner_write);
  file.append(contents);
  file.finish();
  file.replace(path);
  return true;
} catch (const std::system_error&) {
  return false;
}

/// What the cache holds gets run, so this is empty unless it is a plain file that only this user can have written.
std::string readOwnFile(const fs::path& path) {
  // Opening a pipe would wait for a writer.
  const int descriptor = open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return {};
  struct stat status = {};
  std::string contents;
  if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
      (status.st_mode & (S_IWGRP | S_IWOTH)) == 0 && status.st_nlink <= 1 && status.st_size <= mostFileBytes) {
    contents.resize(status.st_size);
    if (read(descriptor, contents.data(), contents.size()) != status.st_size) contents.clear();
  }
  close(descriptor);
  return contents;
}

}  // namespace

CacheEntry::CacheEntry(const Device& device, const std::string& options, const std::string& source)
    : key_(device.platform + '\n' + device.name + '\n' + device.version + '\n' + device.driver + '\n' + options + '\n' +
           source + '\0'),
      path_(cacheFolder()) {
  if (!path_.empty()) path_ /= std::to_string(hashOf(key_) % fileCount) + ".kernels";
}

std::optional<BuiltProgram> CacheEntry::load() const {
  const std::string file = readOwnFile(path_);
  const std::string checksum = file.substr(0, file.find('\n'));
  if (checksum.size() == file.size()) return std::nullopt;
  std::string_view contents = std::string_view(file).substr(checksum.size() + 1);
  // Drivers crash on a damaged binary rather than refuse it.
  if (checksum != std::to_string(hashOf(contents)) || !contents.starts_with(key_)) return std::nullopt;
  contents.remove_prefix(key_.size());
  const std::size_t logEnd = contents.find('\0');
  return BuiltProgram{std::string(contents.substr(0, logEnd)), std::string(contents.substr(logEnd + 1))};
}

bool CacheEntry::prepareFolder() const { return prepare(path_.parent_path()); }

void CacheEntry::store(const BuiltProgram& program) const {
  const std::string contents = key_ + program.log + '\0' + program.binary;
  replaceFile(path_, std::to_string(hashOf(contents)) + '\n' + contents);
}

std::pair<BuiltProgram, bool> CacheEntry::loadOr(const std::function<BuiltProgram()>& build) const {
  if (auto cached = load()) return {std::move(*cached), true};
  BuiltProgram built = build();
  if (prepareFolder()) store(built);
  return {std::move(built), false};
}

fs::path keepSource(const std::string& source, const std::string& extension) {
  fs::path path = cacheFolder() / ("failed-" + std::to_string(hashOf(source) % fileCount) + extension);
  if (prepare(path.parent_path()) && replaceFile(path, source)) return path;
  std::error_code failure;
  path = fs::temp_directory_path(failure) / (freshName("rise-failed-") + extension);
  return !failure && replaceFile(path, source) ? path : "";
}

}  // namespace rise::runtime
