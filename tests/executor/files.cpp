#include <sys/stat.h>

#include <cmath>

#include "executor/arguments.hpp"
#include "executor/files/image.hpp"
#include "executor/files/input.hpp"
#include "executor/files/npy.hpp"
#include "executor/files/output.hpp"
#include "support/catch.hpp"
#include "support/folder.hpp"

using namespace rise;

namespace {

Bytes bytesOfText(std::string_view text) {
  const auto bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

Tensor counting(ScalarType type, std::vector<std::int64_t> shape) {
  Tensor tensor = Tensor::zeros(type, std::move(shape));
  for (std::size_t position = 0; position < tensor.count(); ++position) {
    tensor.set(position, Scalar::ofInteger(type, static_cast<std::int64_t>(position) + 1));
  }
  return tensor;
}

Bytes npyWith(const std::string& header, std::size_t elementBytes) {
  return bytesOfText(std::string(npyMagic) + '\1' + '\0' + static_cast<char>(header.size()) + '\0' + header +
                     std::string(elementBytes, '\0'));
}

}  // namespace

TEST_CASE("an .npy file is written as NumPy writes it", "[executor][npy]") {
  const Tensor tensor = counting(ScalarType::U8, {2});
  const std::string header = npyHeader(tensor);
  CHECK(header.size() == 128);
  CHECK(header.starts_with(std::string("\x93NUMPY\1\0v\0", 10) +
                           "{'descr': '|u1', 'fortran_order': False, 'shape': (2,), }  "));
  CHECK(header.ends_with(" \n"));
}

TEST_CASE("every type and rank of .npy file reads back, and no part of one does", "[executor][npy]") {
  for (const ScalarType type : scalarTypes) {
    for (const auto& shape : std::vector<std::vector<std::int64_t>>{{}, {0}, {3}, {2, 0, 3}, {2, 3}}) {
      const Tensor tensor = counting(type, shape);
      const std::string file = npyHeader(tensor).append(asText(tensor.bytes));
      CHECK_FALSE(difference(decodeNpy(bytesOfText(file), "a.npy"), tensor, 0));
      for (std::size_t length = npyMagic.size(); length < file.size(); length += 7) {
        CHECK_THROWS_WITH(decodeNpy(bytesOfText(file.substr(0, length)), "a.npy"),
                          ContainsSubstring("a.npy: it is cut short"));
      }
    }
  }
}

TEST_CASE("an .npy header that cannot be honoured is refused with its cause", "[executor][npy]") {
  const auto read = [](const std::string& descriptor, const std::string& shape, std::size_t bytes) {
    return decodeNpy(npyWith("{'descr': " + descriptor + ", 'fortran_order': False, 'shape': " + shape + "}", bytes),
                     "a.npy");
  };
  CHECK(read("\"<f4\"", "(1L, 2L)", 8).shape == std::vector<std::int64_t>{1, 2});
  CHECK_THROWS_WITH(read("'<f4'", "(4000000000000, 4000000000000)", 0), ContainsSubstring("too large"));
  CHECK_THROWS_WITH(read("'<f4'", "(4000000000000,)", 4), ContainsSubstring("cut short"));
  CHECK_THROWS_WITH(read("'<f4'", "(1,)", 8), ContainsSubstring("more than one array"));
  CHECK_THROWS_WITH(read("'<f4'", "(-1,)", 0), ContainsSubstring("damaged"));
  CHECK_THROWS_WITH(read("[('x', '<f4')]", "(1,)", 4), ContainsSubstring("records"));
  CHECK_THROWS_WITH(read("'|O'", "(1,)", 4), ContainsSubstring("Python objects"));
}

TEST_CASE("a value converts to an integer type only where it fits exactly", "[executor][values]") {
  const auto fits = [](const Scalar& value, ScalarType type) {
    Tensor tensor = Tensor::zeros(value.type(), {});
    tensor.set(0, value);
    try {
      return converted(tensor, type, "a").type == type;
    } catch (const Diagnostic&) {
      return false;
    }
  };
  CHECK(fits(Scalar::ofFloat(ScalarType::F64, 0x1p63), ScalarType::U64));
  CHECK_FALSE(fits(Scalar::ofFloat(ScalarType::F64, 0x1p63), ScalarType::I64));
  CHECK_FALSE(fits(Scalar::highest(ScalarType::U64), ScalarType::I64));
  CHECK_FALSE(fits(Scalar::ofInteger(ScalarType::I64, -1), ScalarType::U64));
  CHECK_FALSE(fits(Scalar::ofFloat(ScalarType::F32, NAN), ScalarType::I32));
  CHECK(fits(Scalar::ofInteger(ScalarType::I32, 1), ScalarType::Bool));
  CHECK_FALSE(fits(Scalar::ofInteger(ScalarType::I32, 2), ScalarType::Bool));
}

TEST_CASE("results are compared within a tolerance, but not across NaN or infinity", "[executor][values]") {
  const auto differs = [](double got, double expected, double tolerance) {
    Tensor left = counting(ScalarType::F32, {10});
    Tensor right = left;
    left.set(0, Scalar::ofFloat(ScalarType::F32, got));
    right.set(0, Scalar::ofFloat(ScalarType::F32, expected));
    return difference(left, right, tolerance).has_value();
  };
  CHECK_FALSE(differs(1.09, 1, 0.01));
  CHECK(differs(1.11, 1, 0.01));
  CHECK(differs(NAN, 1, 0.01));
  CHECK(differs(1, INFINITY, 0.01));
  CHECK_FALSE(differs(NAN, NAN, 0));
  CHECK(differs(-0.0, 0.0, 0));
}

TEST_CASE("each Exif orientation turns the picture upright, in either byte order", "[executor][images]") {
  const std::array<std::string, 8> expected = {"123456", "321654", "654321", "456123",
                                               "142536", "415263", "635241", "362514"};
  for (char orientation = 1; orientation <= 8; ++orientation) {
    using namespace std::string_literals;
    const std::string big = "MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0"s + orientation + "\0\0"s;
    const std::string little = "II*\0\x08\0\0\0\1\0\x12\1\3\0\1\0\0\0"s + orientation + "\0\0\0"s;
    for (const std::string& exif : {big, little}) {
      const Image image = upright({counting(ScalarType::U8, {2, 3, 1})}, exif);
      std::string digits = toString(image.samples);
      std::erase_if(digits, [](char letter) { return letter < '0' || letter > '9'; });
      CHECK(digits == expected[orientation - 1]);
      CHECK(image.height() == (orientation >= 5 ? 3 : 2));
    }
  }
}

TEST_CASE("a picture reads back in the layout that it was written in", "[executor][images]") {
  const Folder folder;
  const Size height(Symbol::fresh("h"));
  const Size width(Symbol::fresh("w"));
  const SizeValues sizes = {{*height.variable(), 3}, {*width.variable(), 5}};
  for (const ScalarType scalar : {ScalarType::U8, ScalarType::U16}) {
    for (const auto& shape : std::vector<std::vector<Size>>{{height, width}, {3, height, width}, {height, width, 3}}) {
      Type type = scalar;
      for (std::size_t dimension = shape.size(); dimension-- > 0;) type = Type::array(shape[dimension], type);
      const Tensor tensor = counting(scalar, shapeOf({scalar, shape}, sizes));
      OutputFiles({folder.path() / "a.PNG"}, leavesOf(type), sizes).write({&tensor, 1});
      CHECK_FALSE(difference(readInput("a.PNG", {Symbol::fresh("a"), type, 0, {}}, folder.path()), tensor, 0));
    }
  }
}

TEST_CASE("outputs appear together or not at all", "[executor][outputs]") {
  const Folder folder;
  const auto first = folder.write("first.npy", "earlier");
  chmod(first.c_str(), 0600);
  std::filesystem::create_symlink("first.npy", folder.path() / "link.npy");
  const OutputFiles files({folder.path() / "link.npy", folder.path() / "second.png"},
                          {{ScalarType::F32, {2}}, {ScalarType::I32, {20, 20}}}, {});
  std::vector<Tensor> results = {counting(ScalarType::F32, {2}), counting(ScalarType::I32, {20, 20})};
  CHECK_THROWS_WITH(files.write(results), ContainsSubstring("256 at [12][15] does not fit u8"));
  CHECK(folder.read("first.npy") == "earlier");
  CHECK(folder.count() == 2);

  results[1] = Tensor::zeros(ScalarType::I32, {20, 20});
  files.write(results);
  CHECK(folder.read("first.npy").starts_with(npyMagic));
  CHECK(std::filesystem::status(first).permissions() == std::filesystem::perms{0600});
  CHECK(folder.count() == 3);
}

TEST_CASE("files that are being written have no names, so a kill leaves none behind", "[executor][outputs]") {
  const Folder folder;
  PendingFiles files;
  files.add(folder.write("first", "earlier"), {"later"});
  files.add(folder.path() / "second", {"two ", "parts"});
  CHECK(folder.count() == 1);
  CHECK(folder.read("first") == "earlier");
  files.commit();
  CHECK(folder.count() == 2);
  CHECK(folder.read("first") + ", " + folder.read("second") == "later, two parts");
}
