#include "executor/files/contents.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <random>

#include "core/diagnostic.hpp"

namespace rise {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using OpenFile = std::unique_ptr<std::FILE, CloseFile>;

[[noreturn]] void cannotWrite(const fs::path& path, std::string_view reason) {
  userError({}, fmt::format("cannot write {}: {}", path.string(), reason));
}

}  // namespace

void cannotRead(const std::string& name, std::string_view reason) {
  userError({}, fmt::format("cannot read {}: {}", name, reason));
}

Bytes readFile(const fs::path& path) {
  std::error_code error;
  if (fs::is_character_file(path, error)) cannotRead(path, "it is a device, not a file");
  const OpenFile file(std::fopen(path.c_str(), "rb"));
  if (!file) cannotRead(path, std::strerror(errno));
  const std::uintmax_t size = fs::file_size(path, error);
  Bytes bytes(error ? BUFSIZ : size + 1);
  std::size_t filled = 0;
  while ((filled += std::fread(&bytes[filled], 1, bytes.size() - filled, file.get())) == bytes.size()) {
    bytes.resize(2 * filled);
  }
  if (std::ferror(file.get()) != 0) cannotRead(path, std::strerror(errno));
  bytes.resize(filled);
  return bytes;
}

PendingFiles::~PendingFiles() {
  for (const File& file : files_) unlink(file.temporary.c_str());
}

fs::path PendingFiles::placeFor(const fs::path& path) {
  std::error_code error;
  fs::path place = fs::weakly_canonical(fs::absolute(path), error);
  if (error) cannotWrite(path, error.message());
  // A link that leads nowhere yet is written through, like any other.
  if (fs::is_symlink(place)) return placeFor(place.parent_path() / fs::read_symlink(place));
  if (fs::exists(place)) {
    if (!fs::is_regular_file(place))
      cannotWrite(path, fs::is_directory(place) ? "it is a folder" : "it is no plain file");
    if (access(place.c_str(), W_OK) != 0) cannotWrite(path, std::strerror(errno));
  }
  if (access(place.parent_path().c_str(), W_OK) != 0) cannotWrite(path, std::strerror(errno));
  return place;
}

void PendingFiles::add(const fs::path& path, std::initializer_list<std::string_view> parts) {
  const fs::path place = placeFor(path);
  const fs::path temporary = place.parent_path() / fmt::format(".rise-{}-{:x}", getpid(), std::random_device()());
  OpenFile file(std::fopen(temporary.c_str(), "wbx"));
  if (!file) cannotWrite(path, std::strerror(errno));
  files_.push_back({temporary, place});
  // Not every file system has permissions to keep.
  std::error_code ignored;
  if (fs::exists(place)) fs::permissions(temporary, fs::status(place).permissions(), ignored);
  for (const std::string_view part : parts) {
    if (!part.empty() && std::fwrite(part.data(), part.size(), 1, file.get()) != 1)
      cannotWrite(path, std::strerror(errno));
  }
  if (std::fclose(file.release()) != 0) cannotWrite(path, std::strerror(errno));
}

void PendingFiles::commit() {
  for (const File& file : files_) {
    if (std::rename(file.temporary.c_str(), file.place.c_str()) != 0) cannotWrite(file.place, std::strerror(errno));
  }
  files_.clear();
}

}  // namespace rise
