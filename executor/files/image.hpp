// Pictures, and how they stand for arrays.
#pragma once

#include "core/tensor.hpp"
#include "core/type.hpp"
#include "executor/files/contents.hpp"

namespace rise {

/// A file that claims more is refused before any memory is taken for it.
inline constexpr std::int64_t pixelLimit = std::int64_t{1} << 28;

/// Rows, columns, then one channel of grey or three of red, green and blue; `u8` or `u16`.
struct Image {
  Tensor samples;

  std::int64_t height() const { return samples.shape[0]; }
  std::int64_t width() const { return samples.shape[1]; }
  std::int64_t channels() const { return samples.shape[2]; }
};

inline constexpr std::string_view pngMagic = "\x89PNG\r\n\x1a\n";
inline constexpr std::string_view jpegMagic = "\xff\xd8\xff";

/// The picture upright, without alpha. `name` is for errors.
Image decodePng(const Bytes& contents, const std::string& name);
Image decodeJpeg(const Bytes& contents, const std::string& name);
std::string encodePng(const Image& image, const std::string& name);

void checkPixelLimit(std::int64_t height, std::int64_t width, const std::string& name);

/// Turns and mirrors the picture as its Exif data say, which start at their TIFF header.
Image upright(Image image, std::string_view exif);

enum class ImageLayout {
  Grey,        ///< `h.w`
  Planar,      ///< `3.h.w`
  Interleaved  ///< `h.w.3`
};

/// Nothing where the shape is none of these.
std::optional<ImageLayout> imageLayoutOf(std::span<const Size> shape);

/// Floats run from 0 to 1 and `u8` from 0 to 255; any other type takes the samples as they are stored.
Tensor toTensor(const Image& image, ImageLayout layout, ScalarType type, const std::string& name);
/// The other way round. Floats are clamped, and `true` is white.
Image toImage(const Tensor& tensor, ImageLayout layout, const std::string& name);

}  // namespace rise
