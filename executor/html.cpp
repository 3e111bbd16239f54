#include "executor/html.hpp"

#include <fmt/core.h>

namespace rise {

std::string escapedHtml(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    switch (letter) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      default: escaped += letter;
    }
  }
  return escaped;
}

std::string htmlPage(std::string_view title, std::string_view style, std::string_view body) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title>
<style>
body {{ font: 15px/1.4 system-ui, sans-serif; margin: 2em; color: #1f2328; background: #fff; }}
pre {{ font-size: 13px; white-space: pre-wrap; }}
{1}</style>
</head>
<body>
<h1>{0}</h1>
{2}</body>
</html>
)",
                     escapedHtml(title), style, body);
}

}  // namespace rise
