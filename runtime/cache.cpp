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

bool prepare(const fs::path& folder) {
  if (folder.empty()) return false;
  std::error_code ignored;
  if (fs::create_directories(folder, ignored)) chmod(folder.c_str(), S_IRWXU);
  return access(folder.c_str(), W_OK) == 0;
}

/// Makes a file of a new name, which goes on from `stem`, and gives that name; an empty one after a failure.
std::string writeNewFile(const std::string& stem, const std::string& extension, const std::string& contents) {
  std::string name = stem + "XXXXXX" + extension;
  const int descriptor = mkstemps(name.data(), static_cast<int>(extension.size()));
  if (descriptor < 0) return {};
  close(descriptor);
  std::ofstream file(name, std::ios::binary);
  file << contents;
  file.close();
  if (file) return name;
  unlink(name.c_str());
  return {};
}

bool replaceFile(const fs::path& path, const std::string& contents) {
  const std::string temporary = writeNewFile(path.string() + ".", "", contents);
  if (std::rename(temporary.c_str(), path.c_str()) == 0) return true;
  unlink(temporary.c_str());
  return false;
}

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
  const fs::path folder = fs::temp_directory_path(failure);
  return failure ? "" : writeNewFile(folder / "rise-failed-", extension, source);
}

}  // namespace rise::runtime
