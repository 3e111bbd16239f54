// Cameras store pixels as the sensor saw them, and say in an Exif tag how the picture is to be turned.
#include <cstring>

#include "executor/files/image.hpp"

namespace rise {
namespace {

constexpr std::size_t orientationTag = 0x0112;
constexpr std::size_t entryBytes = 12;

/// From 1 to 8 where the first TIFF directory has the tag. Damaged data count as having none, as in viewers.
std::size_t orientationOf(std::string_view tiff) {
  const bool isBigEndian = tiff.starts_with("MM");
  const auto number = [&](std::size_t start, std::size_t bytes) {
    std::size_t value = 0;
    for (std::size_t byte = 0; byte < bytes && start + bytes <= tiff.size(); ++byte) {
      value = value << 8U | static_cast<unsigned char>(tiff[start + (isBigEndian ? byte : bytes - 1 - byte)]);
    }
    return value;
  };
  const std::size_t directory = number(4, 4);
  for (std::size_t index = 0; index < number(directory, 2); ++index) {
    const std::size_t entry = directory + 2 + index * entryBytes;
    if (number(entry, 2) == orientationTag) return number(entry + 8, 2);
  }
  return 0;
}

}  // namespace

Image upright(Image image, std::string_view exif) {
  const std::size_t orientation = orientationOf(exif);
  if (orientation < 2 || orientation > 8) return image;
  // Each is a mirroring of the stored columns, of the stored rows, or both, and from 5 up a transposition after that.
  const bool mirrorsColumns = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  const bool mirrorsRows = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const bool transposes = orientation >= 5;

  const std::int64_t height = image.height();
  const std::int64_t width = image.width();
  const std::int64_t pixelBytes = image.channels() * bytesOf(image.samples.type);
  Image turned = image;
  if (transposes) std::swap(turned.samples.shape[0], turned.samples.shape[1]);
  for (std::int64_t row = 0; row < height; ++row) {
    for (std::int64_t column = 0; column < width; ++column) {
      const std::int64_t from =
          (mirrorsRows ? height - 1 - row : row) * width + (mirrorsColumns ? width - 1 - column : column);
      const std::int64_t to = transposes ? column * height + row : row * width + column;
      std::memcpy(&turned.samples.bytes[to * pixelBytes], &image.samples.bytes[from * pixelBytes], pixelBytes);
    }
  }
  return turned;
}

}  // namespace rise
