// Places in source text, and the one exception that every part throws.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rise {

struct Source {
  std::string name;
  std::string text;
};

/// The bytes `[begin, end)` of a source; no place at all where `source` is null.
struct Span {
  std::shared_ptr<const Source> source;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

/// `file:line:column`, or nothing for no place.
std::string toString(const Span& span);

/// Who is at fault. It decides the exit status.
enum class Fault {
  User,      ///< The program, the strategy or an input
  Limit,     ///< A valid job past a stated limit
  Usage,     ///< The command line
  Device,    ///< The device or its driver
  Compiler,  ///< A bug of ours
};

class Diagnostic : public std::exception {
 public:
  Diagnostic(Fault fault, Span span, std::string message, std::vector<std::string> hints = {});

  const char* what() const noexcept override { return message.c_str(); }
  /// `file:line:column: error: message`, the source line with a caret, and the hints.
  std::string render() const;

  Fault fault;
  Span span;
  std::string message;
  std::vector<std::string> hints;
};

[[noreturn]] void userError(const Span& span, std::string message, std::vector<std::string> hints = {});
[[noreturn]] void compilerFault(std::string message);

/// The candidate that `name` is most likely a misspelling of.
std::optional<std::string> closestName(std::string_view name, std::span<const std::string> candidates);

}  // namespace rise
