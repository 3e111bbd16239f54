#include "executor/files/output.hpp"

#include <fmt/core.h>
#include <strings.h>

#include "core/diagnostic.hpp"
#include "executor/files/image.hpp"
#include "executor/files/npy.hpp"
#include "executor/wording.hpp"

namespace rise {
namespace {

namespace fs = std::filesystem;

bool hasExtension(const fs::path& path, const char* extension) {
  return strcasecmp(path.extension().c_str(), extension) == 0;
}

}  // namespace

OutputFiles::OutputFiles(std::vector<fs::path> paths, std::vector<Leaf> results, const SizeValues& sizes)
    : paths_(std::move(paths)), results_(std::move(results)) {
  std::set<fs::path> places;
  for (const fs::path& path : paths_) {
    if (!hasExtension(path, ".npy") && !hasExtension(path, ".png")) {
      throw Diagnostic(Fault::Usage, {}, fmt::format("cannot write {}: an output ends in .npy or .png", path.string()));
    }
    if (!places.insert(PendingFiles::placeFor(path)).second) {
      throw Diagnostic(Fault::Usage, {}, fmt::format("two results would be written to {}", path.string()));
    }
  }
  if (paths_.size() != results_.size()) {
    userError({},
              fmt::format("the program has {}, but -o names {}", counted(results_.size(), "result"),
                          counted(paths_.size(), "file")),
              {"give one -o for each result, or none to print them"});
  }
  for (std::size_t index = 0; index < paths_.size(); ++index) {
    std::vector<Size>& shape = results_[index].shape;
    // A 3 in the type marks the channels more surely than a length that happens to be 3.
    if (!hasExtension(paths_[index], ".png") || imageLayoutOf(shape)) continue;
    std::string type;
    for (Size& length : shape) {
      length = evaluate(length, sizes);
      type += toString(length) + ".";
    }
    if (imageLayoutOf(shape)) continue;
    userError({}, fmt::format("cannot write {}: the result is a {}{}, and a picture is h.w, 3.h.w or h.w.3",
                              paths_[index].string(), type, nameOf(results_[index].type)));
  }
}

void OutputFiles::write(std::span<const Tensor> results) const {
  PendingFiles files;
  for (std::size_t index = 0; index < paths_.size(); ++index) {
    const fs::path& path = paths_[index];
    const Tensor& result = results[index];
    if (hasExtension(path, ".png")) {
      files.add(path, {encodePng(toImage(result, *imageLayoutOf(results_[index].shape), path), path)});
    } else {
      files.add(path, {npyHeader(result), asText(result.bytes)});
    }
  }
  files.commit();
}

}  // namespace rise
