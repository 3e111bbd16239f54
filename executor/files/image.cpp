#include "executor/files/image.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/diagnostic.hpp"
#include "executor/values.hpp"

namespace rise {
namespace {

double whiteOf(ScalarType type) { return Scalar::highest(type).real(); }

/// Where a pixel's channel lies in an array of this layout.
std::size_t positionOf(ImageLayout layout, std::size_t pixels, std::size_t pixel, std::size_t channel) {
  if (layout == ImageLayout::Grey) return pixel;
  return layout == ImageLayout::Planar ? channel * pixels + pixel : pixel * 3 + channel;
}

}  // namespace

void checkPixelLimit(std::int64_t height, std::int64_t width, const std::string& name) {
  if (height * width <= pixelLimit) return;
  throw Diagnostic(Fault::Limit, {},
                   fmt::format("{} is too large: it claims {} by {} pixels, and the limit is {} in all", name, width,
                               height, pixelLimit));
}

std::optional<ImageLayout> imageLayoutOf(std::span<const Size> shape) {
  if (shape.size() == 2) return ImageLayout::Grey;
  if (shape.size() == 3 && shape.front() == Size(3)) return ImageLayout::Planar;
  if (shape.size() == 3 && shape.back() == Size(3)) return ImageLayout::Interleaved;
  return std::nullopt;
}

Tensor toTensor(const Image& image, ImageLayout layout, ScalarType type, const std::string& name) {
  std::vector<std::int64_t> shape = {image.height(), image.width()};
  if (layout != ImageLayout::Grey) shape.insert(layout == ImageLayout::Planar ? shape.begin() : shape.end(), 3);
  const bool isScaled = isFloat(type) || type == ScalarType::U8;
  Tensor tensor = Tensor::zeros(isScaled ? type : image.samples.type, shape);
  const double storedWhite = whiteOf(image.samples.type);
  const double white = isFloat(type) ? 1 : whiteOf(tensor.type);

  const std::size_t pixels = image.height() * image.width();
  const std::size_t channels = image.channels();
  for (std::size_t pixel = 0; pixel < pixels; ++pixel) {
    const auto sample = [&](std::size_t channel) {
      return image.samples.at(pixel * channels + channel % channels).real();
    };
    const auto put = [&](std::size_t channel, double stored) {
      const double value = stored * white / storedWhite;
      tensor.set(positionOf(layout, pixels, pixel, channel),
                 Scalar::ofFloat(tensor.type, isFloat(type) ? value : std::round(value)));
    };
    if (layout == ImageLayout::Grey) {
      // The luma of ITU-R BT.601, in whole numbers so that a grey pixel keeps its value.
      put(0, (299 * sample(0) + 587 * sample(1) + 114 * sample(2)) / 1000);
    } else {
      for (std::size_t channel = 0; channel < 3; ++channel) put(channel, sample(channel));
    }
  }
  return converted(std::move(tensor), type, name);
}

Image toImage(const Tensor& tensor, ImageLayout layout, const std::string& name) {
  const bool isScaled = !isInteger(tensor.type);
  const ScalarType type = tensor.type == ScalarType::U16 ? ScalarType::U16 : ScalarType::U8;
  const Tensor whole = isScaled ? Tensor() : converted(tensor, type, "the result for " + name);
  const std::size_t first = layout == ImageLayout::Planar ? 1 : 0;
  Image image{Tensor::zeros(type, {tensor.shape[first], tensor.shape[first + 1], layout == ImageLayout::Grey ? 1 : 3})};

  const std::size_t pixels = image.height() * image.width();
  const std::size_t channels = image.channels();
  for (std::size_t sample = 0; sample < pixels * channels; ++sample) {
    const std::size_t from = positionOf(layout, pixels, sample / channels, sample % channels);
    image.samples.set(sample,
                      isScaled ? Scalar::ofFloat(type, std::round(255 * tensor.at(from).real())) : whole.at(from));
  }
  return image;
}

}  // namespace rise
