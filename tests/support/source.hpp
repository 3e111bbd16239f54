// Programs written in a test, and the messages of those that are refused.
#pragma once

#include <functional>

#include "types/module.hpp"

inline rise::Module moduleOf(std::string text) { return rise::Module::fromSource({"main.rise", std::move(text)}); }

inline rise::Program programOf(std::string text) { return moduleOf(std::move(text)).entry("main"); }

inline std::string errorOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const rise::Diagnostic& diagnostic) {
    return diagnostic.render();
  }
  return "no error";
}

inline std::string repeated(std::string_view text, int times) {
  std::string result;
  for (int copy = 0; copy < times; ++copy) result += text;
  return result;
}
