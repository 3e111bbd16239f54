#include "rewrite/catalogue.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/support.hpp"

namespace rise {

const Module& ruleLibrary() {
  // Each file sees the declarations of those before it.
  static const Module library = [] {
    const std::initializer_list<std::pair<std::string_view, std::string_view>> files = {
        {
            "tails.rise",
#include "embedded/library/tails.rise.inc"
        },
        {
            "loops.rise",
#include "embedded/library/loops.rise.inc"
        },
        {
            "layouts.rise",
#include "embedded/library/layouts.rise.inc"
        },
        {
            "windows.rise",
#include "embedded/library/windows.rise.inc"
        },
        {
            "vectors.rise",
#include "embedded/library/vectors.rise.inc"
        },
        {
            "lowering.rise",
#include "embedded/library/lowering.rise.inc"
        },
        {
            "products.rise",
#include "embedded/library/products.rise.inc"
        },
        {
            "raising.rise",
#include "embedded/library/raising.rise.inc"
        },
        {
            "sketches.rise",
#include "embedded/library/sketches.rise.inc"
        },
        {
            "strategies.rise",
#include "embedded/library/strategies.rise.inc"
        },
    };
    std::vector<Module> earlier;
    for (const auto& [name, text] : files) {
      earlier.push_back(Module::library({fmt::format("library/{}", name), std::string(text)}, earlier));
    }
    return earlier.back();
  }();
  return library;
}

std::optional<std::vector<ParameterKind>> Catalogue::Entry::parameters(std::size_t arguments) const {
  const auto kindOf = [&](const ast::Node& parameter) {
    const ast::Node* annotation = parameter.annotation();
    if (declaration->kind == ast::DeclarationKind::Rule) return ParameterKind::Size;
    if (annotation == nullptr) return ParameterKind::Any;
    return annotation->isName("nat") ? ParameterKind::Size : ParameterKind::Strategy;
  };
  auto kinds = builtin != nullptr ? builtin->parameters : mapped(declaration->parameters, kindOf);
  if (builtin != nullptr && builtin->repeatsLast && arguments > kinds.size()) kinds.resize(arguments, kinds.back());
  if (builtin != nullptr && arguments < kinds.size())
    kinds.resize(std::max(arguments, kinds.size() - builtin->optional));
  return kinds.size() == arguments ? std::optional(kinds) : std::nullopt;
}

Catalogue::Catalogue(Module module, const Catalogue* outer) : module_(std::move(module)) {
  if (outer != nullptr) {
    entries_ = outer->entries_;
  } else {
    for (const Builtin& builtin : builtins()) entries_[builtin.name] = {&builtin};
  }
  for (const ast::Declaration* declaration : module_.rewrites()) {
    entries_[declaration->name] = {nullptr, declaration, this};
  }
}

const Catalogue::Entry& Catalogue::find(const ast::Node& name) const {
  if (const auto entry = entries_.find(name.text); entry != entries_.end()) return entry->second;
  std::vector<std::string> names = mapped(entries_, [](const auto& entry) { return entry.first; });
  std::ranges::sort(names);
  std::vector<std::string> hints;
  if (std::ranges::count(std::array{"outermost", "innermost", "everywhere", "match", "named"}, name.text) > 0) {
    hints.push_back(fmt::format("`{}` is a place, and stands after `@`", name.text));
  } else if (module_.sourceOf(ast::DeclarationKind::Sketch, name.text)) {
    hints.push_back(fmt::format("it is a sketch: write `saturateTo({0}, RULES)` or `fits({0})`", name.text));
  } else if (const auto closest = closestName(name.text, names)) {
    hints.push_back(fmt::format("did you mean `{}`?", *closest));
  }
  userError(name.span, fmt::format("there is no rule or strategy named `{}`", name.text), std::move(hints));
}

}  // namespace rise
