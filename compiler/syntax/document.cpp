#include "syntax/document.hpp"

#include <algorithm>

namespace rise {
namespace {

constexpr std::size_t lineWidth = 110;
/// Without a bound, the blanks of a deep term would grow with the square of its size.
constexpr std::size_t deepestIndent = 60;

}  // namespace

struct Document::Output {
  std::string text;
  std::size_t lineStart = 0;
};

Document Document::space() {
  Document result(" ");
  result.kind_ = Kind::Space;
  return result;
}

Document Document::newLine() {
  Document result = space();
  result.width_ = lineWidth + 1;
  return result;
}

Document Document::around(Kind kind, Document content) {
  Document result;
  result += std::move(content);
  result.kind_ = kind;
  return result;
}

Document Document::group(Document content) { return around(Kind::Group, std::move(content)); }

Document Document::indented(Document content) { return around(Kind::Indented, std::move(content)); }

Document& Document::operator+=(Document next) {
  if (kind_ != Kind::Sequence) *this = around(Kind::Sequence, std::move(*this));
  width_ += next.width_;
  parts_.push_back(std::move(next));
  return *this;
}

void Document::render(Output& output, std::size_t indent, Spaces spaces) const {
  if (kind_ == Kind::Space && spaces == Spaces::Broken) {
    output.text += '\n';
    output.lineStart = output.text.size();
    output.text.append(indent, ' ');
    return;
  }
  if (kind_ == Kind::Indented) indent = std::min(indent + 2, deepestIndent);
  if (kind_ == Kind::Group && output.text.size() - output.lineStart + width_ <= lineWidth) spaces = Spaces::Kept;
  output.text += text_;
  for (const Document& part : parts_) part.render(output, indent, spaces);
}

std::string Document::render() const {
  Output output;
  render(output, 0, Spaces::Broken);
  return output.text;
}

}  // namespace rise
