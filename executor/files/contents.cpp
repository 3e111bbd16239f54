#include "executor/files/contents.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "core/diagnostic.hpp"

namespace rise {
namespace {

namespace fs = std::filesystem;

constexpr fs::perms usualPermissions{0666};

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using OpenFile = std::unique_ptr<std::FILE, CloseFile>;

[[noreturn]] void cannotWrite(const fs::path& path, std::string_view reason) {
  userError({}, fmt::format("cannot write {}: {}", path.string(), reason));
}

template <class Work>
void writing(const fs::path& path, const Work& work) try {
  work();
} catch (const std::system_error& error) {
  cannotWrite(path, error.code().message());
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

PendingFiles::File::File(fs::path path) : place(std::move(path)), contents(place.parent_path(), usualPermissions) {}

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
  writing(path, [&] {
    const File& file = files_.emplace_back(placeFor(path));
    if (fs::exists(file.place)) file.contents.setPermissions(fs::status(file.place).permissions());
    for (const std::string_view part : parts) file.contents.append(part);
  });
}

void PendingFiles::commit() {
  for (File& file : files_) writing(file.place, [&] { file.contents.finish(); });
  for (File& file : files_) writing(file.place, [&] { file.contents.replace(file.place); });
  files_.clear();
}

}  // namespace rise
