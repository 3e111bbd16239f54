// After the magic come the version, the header's length, the header, which is a Python dictionary, and the elements.
#include "executor/files/npy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

#include "executor/values.hpp"

namespace rise {
namespace {

constexpr char hostOrder = std::endian::native == std::endian::little ? '<' : '>';
constexpr char otherOrder = hostOrder == '<' ? '>' : '<';
/// NumPy's own limit.
constexpr std::size_t rankLimit = 64;

/// `f4`, NumPy's name for the type without the byte order.
std::string codeOf(ScalarType type) {
  const char kind = type == ScalarType::Bool ? 'b' : nameOf(type).front();
  return fmt::format("{}{}", kind, bytesOf(type));
}

struct Header {
  std::optional<std::string_view> descriptor;
  std::optional<bool> isFortranOrder;
  std::optional<std::vector<std::int64_t>> shape;
};

class HeaderReader {
 public:
  HeaderReader(std::string_view text, const std::string& name) : rest_(text), name_(name) {}

  Header read() {
    Header header;
    list("{", "}", [&] {
      const std::string_view key = quoted();
      expect(":");
      if (key == "descr") {
        if (accept("[")) cannotRead(name_, "it holds records; save each field as an array of its own");
        header.descriptor = quoted();
      } else if (key == "fortran_order") {
        header.isFortranOrder = accept("True");
        if (!*header.isFortranOrder) expect("False");
      } else if (key == "shape") {
        header.shape.emplace();
        list("(", ")", [&] { header.shape->push_back(length()); });
      } else {
        damaged();
      }
    });
    if (!header.descriptor || !header.isFortranOrder || !header.shape || header.shape->size() > rankLimit) damaged();
    return header;
  }

 private:
  [[noreturn]] void damaged() const { cannotRead(name_, "its .npy header is damaged"); }

  bool accept(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \n"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) damaged();
  }

  template <class ReadItem>
  void list(std::string_view open, std::string_view close, const ReadItem& readItem) {
    expect(open);
    while (!accept(close)) {
      readItem();
      if (!accept(",")) return expect(close);
    }
  }

  std::string_view quoted() {
    const std::string_view quote = accept("\"") ? "\"" : "'";
    if (quote == "'") expect(quote);
    const std::string_view text = rest_.substr(0, rest_.find(quote));
    rest_.remove_prefix(text.size());
    expect(quote);
    return text;
  }

  std::int64_t length() {
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc() || value < 0) damaged();
    rest_.remove_prefix(end - rest_.data());
    accept("L");  // Python 2 wrote its long integers so.
    return value;
  }

  std::string_view rest_;
  const std::string& name_;
};

ScalarType typeOfDescriptor(std::string_view descriptor, const std::string& name) {
  const std::string_view code = descriptor.substr(std::min(descriptor.find_first_not_of("<>|="), descriptor.size()));
  for (const ScalarType type : scalarTypes) {
    if (code == codeOf(type)) return type;
  }
  const auto isOneOf = [&](std::string_view kinds) { return code.find_first_of(kinds) == 0; };
  const char* what = isOneOf("c")    ? "complex numbers"
                     : isOneOf("US") ? "text"
                     : isOneOf("O")  ? "Python objects"
                     : isOneOf("Mm") ? "dates or times"
                     : isOneOf("f")  ? "extended-precision floats"
                                     : "elements";
  cannotRead(name, fmt::format("it holds {} ('{}'), which RISE has no type for", what, descriptor.substr(0, 32)));
}

/// The elements lie with the first index fastest, and are put in row-major order.
void undoFortranOrder(Tensor& tensor) {
  const std::size_t width = bytesOf(tensor.type);
  std::vector<std::size_t> strides = {width};
  for (const std::int64_t length : tensor.shape) strides.push_back(strides.back() * length);
  Bytes ordered(tensor.bytes.size());
  std::vector<std::int64_t> index(tensor.shape.size());
  for (std::size_t to = 0, from = 0; to < ordered.size(); to += width) {
    std::memcpy(&ordered[to], &tensor.bytes[from], width);
    for (std::size_t dimension = index.size(); dimension-- > 0;) {
      from += strides[dimension];
      if (++index[dimension] < tensor.shape[dimension]) break;
      from -= strides[dimension + 1];
      index[dimension] = 0;
    }
  }
  tensor.bytes = std::move(ordered);
}

}  // namespace

Tensor decodeNpy(Bytes contents, const std::string& name) {
  std::size_t position = npyMagic.size();
  const auto take = [&](std::size_t count) {
    if (contents.size() - position < count) cannotRead(name, "it is cut short inside its header");
    position += count;
    return asText(contents).substr(position - count, count);
  };
  const int version = static_cast<unsigned char>(take(2).front());
  if (version < 1 || version > 3) cannotRead(name, fmt::format("it has .npy format {}; 1 to 3 are known", version));
  std::size_t headerLength = 0;
  for (int byte = 0; byte < (version == 1 ? 2 : 4); ++byte) {
    headerLength |= std::size_t{static_cast<unsigned char>(take(1).front())} << (8 * byte);
  }
  const Header header = HeaderReader(take(headerLength), name).read();

  Tensor tensor{typeOfDescriptor(*header.descriptor, name), *header.shape, {}};
  const bool isSwapped = header.descriptor->starts_with(otherOrder);
  const auto needed = bytesOf(tensor.type, tensor.shape);
  const auto present = static_cast<std::int64_t>(contents.size() - position);
  if (!needed) cannotRead(name, fmt::format("its header claims a {}, which is too large to exist", typeOf(tensor)));
  if (present != *needed) {
    cannotRead(name, fmt::format("{}: a {} takes {} bytes, and it has {}",
                                 present < *needed ? "it is cut short" : "it holds more than one array", typeOf(tensor),
                                 *needed, present));
  }
  contents.erase(contents.begin(), contents.end() - present);
  tensor.bytes = std::move(contents);

  if (isSwapped) {
    const int width = bytesOf(tensor.type);
    for (auto element = tensor.bytes.begin(); element != tensor.bytes.end(); element += width) {
      std::reverse(element, element + width);
    }
  }
  if (tensor.type == ScalarType::Bool) {
    for (std::byte& element : tensor.bytes) element = std::min(element, std::byte{1});
  }
  if (*header.isFortranOrder) undoFortranOrder(tensor);
  return tensor;
}

std::string npyHeader(const Tensor& tensor) {
  std::string shape;
  for (const std::int64_t length : tensor.shape) shape += fmt::format("{}{}", shape.empty() ? "" : ", ", length);
  if (tensor.shape.size() == 1) shape += ',';
  std::string text = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}), }}",
                                 bytesOf(tensor.type) == 1 ? '|' : hostOrder, codeOf(tensor.type), shape);
  // The elements start at a multiple of 64 bytes.
  const std::size_t preamble = npyMagic.size() + 4;
  text.append(63 - (preamble + text.size()) % 64, ' ').push_back('\n');
  return std::string(npyMagic) + '\1' + '\0' + static_cast<char>(text.size() % 256) +
         static_cast<char>(text.size() / 256) + text;
}

}  // namespace rise
