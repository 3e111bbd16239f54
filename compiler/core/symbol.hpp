// A variable of a term, a size or a loop. Two symbols with one name are still two variables.
#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <string>

namespace rise {

class Symbol {
 public:
  /// No variable.
  Symbol() = default;
  /// A variable unlike every other. The name is only a hint for whatever prints it.
  static Symbol fresh(std::string name);

  const std::string& name() const { return *name_; }
  std::uint64_t id() const { return id_; }
  explicit operator bool() const { return id_ != 0; }

  bool operator==(const Symbol& other) const { return id_ == other.id_; }
  /// In order of creation, which is the same on every run.
  std::strong_ordering operator<=>(const Symbol& other) const { return id_ <=> other.id_; }

 private:
  std::uint64_t id_ = 0;
  std::shared_ptr<const std::string> name_;
};

}  // namespace rise

template <>
struct std::hash<rise::Symbol> {
  std::size_t operator()(const rise::Symbol& symbol) const noexcept { return symbol.id(); }
};
