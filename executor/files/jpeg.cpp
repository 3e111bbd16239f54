// JPEG through libjpeg, whose error callback must not return: here it throws.
#include "executor/files/image.hpp"

#ifdef RISE_HAS_JPEG

// jpeglib.h needs <cstdio> before it, and jerror.h needs jpeglib.h.
#include <array>
#include <cstdio>

#include <jpeglib.h>

#include <jerror.h>

namespace rise {
namespace {

constexpr int exifMarker = JPEG_APP0 + 1;

class Decoder {
 public:
  explicit Decoder(std::string name) : name_(std::move(name)) {
    jpeg.err = jpeg_std_error(&errors_);
    errors_.error_exit = fail;
    errors_.emit_message = warn;
    jpeg.client_data = &name_;
    jpeg_create_decompress(&jpeg);
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { jpeg_destroy_decompress(&jpeg); }

  jpeg_decompress_struct jpeg{};

 private:
  [[noreturn]] static void fail(j_common_ptr jpeg) {
    std::array<char, JMSG_LENGTH_MAX> message{};
    jpeg->err->format_message(jpeg, message.data());
    cannotRead(*static_cast<const std::string*>(jpeg->client_data),
               jpeg->err->msg_code == JWRN_JPEG_EOF ? "it is cut short" : message.data());
  }

  /// After most warnings libjpeg makes up pixels. These few are habits of cameras that lose none.
  static void warn(j_common_ptr jpeg, int level) {
    const int code = jpeg->err->msg_code;
    const bool isHarmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL ||
                            code == JWRN_ADOBE_XFORM;
    if (level < 0 && !isHarmless) fail(jpeg);
  }

  std::string name_;
  jpeg_error_mgr errors_{};
};

std::string_view exifOf(const jpeg_decompress_struct& jpeg) {
  constexpr std::string_view label("Exif\0\0", 6);
  for (const auto* marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (data.starts_with(label)) return data.substr(label.size());
  }
  return {};
}

/// Files store inks inverted, as Adobe's programs do: 255 is no ink.
void appendInks(Bytes& samples, const std::vector<JSAMPLE>& row) {
  for (std::size_t pixel = 0; pixel < row.size(); pixel += 4) {
    for (std::size_t ink = 0; ink < 3; ++ink) {
      samples.push_back(static_cast<std::byte>((row[pixel + ink] * row[pixel + 3] + 127) / 255));
    }
  }
}

}  // namespace

Image decodeJpeg(const Bytes& contents, const std::string& name) {
  Decoder decoder(name);
  jpeg_decompress_struct& jpeg = decoder.jpeg;
  jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(contents.data()), contents.size());
  jpeg_save_markers(&jpeg, exifMarker, 0xffff);
  jpeg_read_header(&jpeg, TRUE);
  checkPixelLimit(jpeg.image_height, jpeg.image_width, name);
  jpeg_start_decompress(&jpeg);
  const bool isInk = jpeg.out_color_space == JCS_CMYK;
  if (jpeg.out_color_space == JCS_UNKNOWN) cannotRead(name, "its channels are neither grey, RGB nor CMYK");

  // The samples grow with the rows that are really there.
  Image image{{ScalarType::U8, {jpeg.output_height, jpeg.output_width, isInk ? 3 : jpeg.output_components}, {}}};
  Bytes& samples = image.samples.bytes;
  std::vector<JSAMPLE> row(std::size_t{jpeg.output_width} * jpeg.output_components);
  while (jpeg.output_scanline < jpeg.output_height) {
    JSAMPROW start = row.data();
    jpeg_read_scanlines(&jpeg, &start, 1);
    if (isInk) {
      appendInks(samples, row);
    } else {
      const auto bytes = std::as_bytes(std::span(row));
      samples.insert(samples.end(), bytes.begin(), bytes.end());
    }
  }
  return upright(std::move(image), exifOf(jpeg));
}

}  // namespace rise

#else

rise::Image rise::decodeJpeg(const Bytes& /*contents*/, const std::string& name) {
  cannotRead(name, "this build has no libjpeg; install libjpeg-dev and build again, or convert the picture to PNG");
}

#endif
