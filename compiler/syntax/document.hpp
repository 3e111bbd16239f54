// Text with places where a line may break, after Wadler's "A prettier printer". Each piece knows its width, so
// laying out takes linear time.
#pragma once

#include <string>
#include <vector>

namespace rise {

class Document {
 public:
  Document() = default;
  // NOLINTBEGIN(*-explicit-*): text is a document
  Document(std::string text) : text_(std::move(text)), width_(text_.size()) {}
  Document(const char* text) : Document(std::string(text)) {}
  // NOLINTEND(*-explicit-*)

  /// A space, or a new line where the nearest group around it does not fit on one.
  static Document space();
  static Document newLine();
  static Document group(Document content);
  /// Lines that begin inside it are indented one step further.
  static Document indented(Document content);

  Document& operator+=(Document next);
  friend Document operator+(Document first, Document second) { return std::move(first += std::move(second)); }

  std::string render() const;

 private:
  enum class Kind { Sequence, Space, Group, Indented };
  enum class Spaces { Kept, Broken };
  struct Output;

  static Document around(Kind kind, Document content);
  void render(Output& output, std::size_t indent, Spaces spaces) const;

  Kind kind_ = Kind::Sequence;
  /// Comes before the parts.
  std::string text_;
  std::vector<Document> parts_;
  std::size_t width_ = 0;
};

}  // namespace rise
