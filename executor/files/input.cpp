#include "executor/files/input.hpp"

#include <fmt/core.h>

#include <cctype>

#include "executor/files/image.hpp"
#include "executor/files/npy.hpp"
#include "executor/values.hpp"
#include "syntax/literal.hpp"

namespace rise {
namespace {

/// Decided by the word alone, so that what a command means does not depend on which files exist.
bool isLiteral(std::string_view word) {
  word.remove_prefix(std::min(word.find_first_not_of(" \t\r\n-"), word.size()));
  if (word == "true" || word == "false" || word == "inf" || word == "nan") return true;
  const std::string extension = std::filesystem::path(word).extension();
  const bool isFileName = word.find('/') != std::string_view::npos ||
                          (extension.size() > 1 && std::isalpha(static_cast<unsigned char>(extension[1])) != 0);
  return word.find_first_of("[0123456789.") == 0 && !isFileName;
}

Tensor fitImage(const Image& image, const std::string& name, const Parameter& parameter, const Leaf& wanted) {
  auto layout = imageLayoutOf(wanted.shape);
  if (!layout) {
    userError(parameter.span, fmt::format("{} is a picture, which does not fit '{}'", name, parameter.symbol.name()),
              {"a picture fits 3.h.w, h.w.3 or, as grey, h.w"});
  }
  // `3.w.3` is three planes only for a picture three pixels wide.
  if (layout == ImageLayout::Planar && wanted.shape.back() == Size(3) && image.width() != 3)
    layout = ImageLayout::Interleaved;
  return toTensor(image, *layout, wanted.type, name);
}

}  // namespace

Tensor readInput(const std::string& word, const Parameter& parameter, const std::filesystem::path& folder) {
  const Leaf wanted = parameter.type ? leavesOf(parameter.type).front() : Leaf{ScalarType::I64, {}};
  if (isLiteral(word)) {
    const std::string name = fmt::format("<input for {}>", parameter.symbol.name());
    return parseLiteral(std::make_shared<const Source>(Source{name, word}), wanted.type);
  }
  const std::string name = folder / word;
  if (std::error_code error; !std::filesystem::exists(name, error) && !error) {
    userError({}, fmt::format("the input for '{}', '{}', is neither a literal nor a file that exists",
                              parameter.symbol.name(), name));
  }
  Bytes contents = readFile(name);
  const std::string_view text = asText(contents);
  if (text.starts_with(npyMagic)) return converted(decodeNpy(std::move(contents), name), wanted.type, name);
  if (text.starts_with(pngMagic)) return fitImage(decodePng(contents, name), name, parameter, wanted);
  if (text.starts_with(jpegMagic)) return fitImage(decodeJpeg(contents, name), name, parameter, wanted);
  if (text.starts_with("PK")) cannotRead(name, "it is an archive; save the one array with numpy.save, not numpy.savez");
  cannotRead(name, text.empty() ? "it is empty" : "it is not an .npy, PNG or JPEG file");
}

}  // namespace rise
