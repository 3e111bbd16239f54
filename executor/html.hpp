// Pages that are one file, and load nothing.
#pragma once

#include <string>
#include <string_view>

namespace rise {

/// For the contents of an element, or of an attribute in double quotes.
std::string escapedHtml(std::string_view text);

/// `title` is text. `style` is CSS to follow the common rules, and `body` is HTML.
std::string htmlPage(std::string_view title, std::string_view style, std::string_view body);

}  // namespace rise
