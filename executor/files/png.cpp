// PNG through libpng, whose error callback must not return: here it throws.
// Samples are taken as they are stored, with no correction for gamma or a colour profile.
#include <fmt/core.h>
#include <png.h>

#include <bit>
#include <cstring>
#include <new>

#include "core/diagnostic.hpp"
#include "executor/files/image.hpp"

namespace rise {
namespace {

/// No deflate stream expands by more.
constexpr std::size_t deflateRatio = 1032;

class Codec {
 public:
  enum class Direction { Read, Write };

  Codec(Direction direction, const std::string& name)
      : direction_(direction),
        failure_(fmt::format("cannot {} {}: ", direction == Direction::Read ? "read" : "write", name)) {
    const auto create = direction == Direction::Read ? png_create_read_struct : png_create_write_struct;
    png = create(PNG_LIBPNG_VER_STRING, &failure_, fail, [](png_structp, const char*) {});
    if (png == nullptr) throw std::bad_alloc();
    info = png_create_info_struct(png);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  }
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  ~Codec() {
    if (direction_ == Direction::Read) {
      png_destroy_read_struct(&png, &info, nullptr);
    } else {
      png_destroy_write_struct(&png, &info);
    }
  }

  /// PNG's 16-bit samples are big-endian.
  void useHostOrder() const {
    if (std::endian::native == std::endian::little) png_set_swap(png);
  }

  png_structp png = nullptr;
  png_infop info = nullptr;

 private:
  [[noreturn]] static void fail(png_structp png, const char* message) {
    userError({}, *static_cast<const std::string*>(png_get_error_ptr(png)) + message);
  }

  Direction direction_;
  std::string failure_;
};

void takeBytes(png_structp png, png_bytep to, std::size_t count) {
  auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
  if (rest.size() < count) png_error(png, "it is cut short");
  std::memcpy(to, rest.data(), count);
  rest.remove_prefix(count);
}

void appendBytes(png_structp png, png_bytep from, std::size_t count) {
  static_cast<std::string*>(png_get_io_ptr(png))->append(from, from + count);
}

}  // namespace

Image decodePng(const Bytes& contents, const std::string& name) {
  const Codec codec(Codec::Direction::Read, name);
  std::string_view rest = asText(contents);
  png_set_read_fn(codec.png, &rest, takeBytes);
  png_read_info(codec.png, codec.info);
  const std::int64_t height = png_get_image_height(codec.png, codec.info);
  const std::int64_t width = png_get_image_width(codec.png, codec.info);
  checkPixelLimit(height, width, name);
  if (height * png_get_rowbytes(codec.png, codec.info) > contents.size() * deflateRatio) {
    cannotRead(name, fmt::format("it is cut short: it is too small for {} by {} pixels", width, height));
  }

  png_set_expand(codec.png);
  png_set_strip_alpha(codec.png);
  codec.useHostOrder();
  const int passes = png_set_interlace_handling(codec.png);
  png_read_update_info(codec.png, codec.info);
  const ScalarType type = png_get_bit_depth(codec.png, codec.info) == 16 ? ScalarType::U16 : ScalarType::U8;
  Image image{Tensor::zeros(type, {height, width, png_get_channels(codec.png, codec.info)})};
  const std::size_t rowBytes = image.samples.bytes.size() / height;
  for (std::int64_t row = 0; row < passes * height; ++row) {
    png_read_row(codec.png, reinterpret_cast<png_bytep>(&image.samples.bytes[row % height * rowBytes]), nullptr);
  }
  png_read_end(codec.png, codec.info);

  png_uint_32 exifBytes = 0;
  png_bytep exif = nullptr;
  png_get_eXIf_1(codec.png, codec.info, &exifBytes, &exif);
  return upright(std::move(image), {reinterpret_cast<const char*>(exif), exifBytes});
}

std::string encodePng(const Image& image, const std::string& name) {
  const Codec codec(Codec::Direction::Write, name);
  if (image.samples.bytes.empty()) png_error(codec.png, "the result is empty, and a PNG has one pixel at least");
  if (std::max(image.width(), image.height()) > PNG_UINT_31_MAX)
    png_error(codec.png, "the result is too large for a PNG");
  std::string contents;
  png_set_write_fn(codec.png, &contents, appendBytes, [](png_structp) {});
  png_set_IHDR(codec.png, codec.info, image.width(), image.height(), 8 * bytesOf(image.samples.type),
               image.channels() == 1 ? PNG_COLOR_TYPE_GRAY : PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_write_info(codec.png, codec.info);
  codec.useHostOrder();
  const std::size_t rowBytes = image.samples.bytes.size() / image.height();
  for (std::int64_t row = 0; row < image.height(); ++row) {
    png_write_row(codec.png, reinterpret_cast<png_const_bytep>(&image.samples.bytes[row * rowBytes]));
  }
  png_write_end(codec.png, nullptr);
  return contents;
}

}  // namespace rise
