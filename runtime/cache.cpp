// A file is a checksum of the rest on a line, then the key, a zero byte, the log, a zero byte and the binary.
#include "runtime/cache.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string_view>

namespace rise::runtime {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t fileCount = 4096;

fs::path cacheFolder() {
  if (const char* folder = std::getenv("RISE_CACHE_DIR")) return folder;
  if (const char* base = std::getenv("XDG_CACHE_HOME"); base != nullptr && *base == '/') return fs::path(base) / "rise";
  if (const char* home = std::getenv("HOME"); home != nullptr && *home == '/') return fs::path(home) / ".cache/rise";
  return {};
}

std::size_t hashOf(std::string_view text) { return std::hash<std::string_view>{}(text); }

}  // namespace

CacheEntry::CacheEntry(const Device& device, const std::string& options, const std::string& source)
    : key_(device.platform + '\n' + device.name + '\n' + device.version + '\n' + device.driver + '\n' + options + '\n' +
           source + '\0'),
      path_(cacheFolder()) {
  if (!path_.empty()) path_ /= std::to_string(hashOf(key_) % fileCount) + ".kernels";
}

std::optional<BuiltProgram> CacheEntry::load() const {
  std::ifstream file(path_, std::ios::binary);
  std::string checksum;
  std::ostringstream rest;
  if (!std::getline(file, checksum) || !(rest << file.rdbuf())) return std::nullopt;
  std::string_view contents = rest.view();
  // Drivers crash on a damaged binary rather than refuse it.
  if (checksum != std::to_string(hashOf(contents)) || !contents.starts_with(key_)) return std::nullopt;
  contents.remove_prefix(key_.size());
  const std::size_t logEnd = contents.find('\0');
  return BuiltProgram{std::string(contents.substr(0, logEnd)), std::string(contents.substr(logEnd + 1))};
}

bool CacheEntry::prepareFolder() const {
  if (path_.empty()) return false;
  std::error_code ignored;
  if (fs::create_directories(path_.parent_path(), ignored)) chmod(path_.parent_path().c_str(), S_IRWXU);
  return access(path_.parent_path().c_str(), W_OK) == 0;
}

void CacheEntry::store(const BuiltProgram& program) const {
  std::string temporary = path_.string() + ".XXXXXX";
  const int descriptor = mkstemp(temporary.data());
  if (descriptor < 0) return;
  close(descriptor);
  const std::string contents = key_ + program.log + '\0' + program.binary;
  std::ofstream file(temporary, std::ios::binary);
  file << std::to_string(hashOf(contents)) << '\n' << contents;
  file.close();
  if (!file || std::rename(temporary.c_str(), path_.c_str()) != 0) unlink(temporary.c_str());
}

std::pair<BuiltProgram, bool> CacheEntry::loadOr(const std::function<BuiltProgram()>& build) const {
  if (auto cached = load()) return {std::move(*cached), true};
  BuiltProgram built = build();
  if (prepareFolder()) store(built);
  return {std::move(built), false};
}

}  // namespace rise::runtime
