// OpenCL 1.2 orders nothing between work-groups, so each word carries half a word of the value beside its own mark of
// having been written.
#include "emit/messages.hpp"

#include <fmt/core.h>

namespace rise::emit {
namespace {

const char* bitsOf(ScalarType type) { return bytesOf(type) == 8 ? "ulong" : "uint"; }

}  // namespace

std::string sendFunction(Preamble& preamble, ScalarType type) {
  const std::string name = fmt::format("send_{}", bitsOf(type));
  return preamble.need(
      name, fmt::format("void {}(volatile __global uint* words, {} bits) {{\n"
                        "  for (int i = 0; i < {}; ++i) atomic_xchg(words + i, 0x10000u | (ushort)(bits >> 16 * i));\n"
                        "}}\n",
                        name, bitsOf(type), loops::wordsToSend(type)));
}

std::string awaitFunction(Preamble& preamble, ScalarType type, OpenClVendor vendor) {
  const std::string name = fmt::format("await_{}", bitsOf(type));
  // On NVIDIA a volatile load is a relaxed atomic one, and does not queue behind the others of its word.
  const char* load = vendor == OpenClVendor::Nvidia ? "words[i]" : "atomic_or(words + i, 0)";
  return preamble.need(name, fmt::format("{1} {0}(volatile __global uint* words) {{\n"
                                         "  {1} bits;\n"
                                         "  uint written;\n"
                                         "  do {{\n"
                                         "    bits = 0;\n"
                                         "    written = 0x10000u;\n"
                                         "    for (int i = 0; i < {2}; ++i) {{\n"
                                         "      const uint word = {3};\n"
                                         "      bits |= ({1})(ushort)word << 16 * i;\n"
                                         "      written &= word;\n"
                                         "    }}\n"
                                         "  }} while (written == 0);\n"
                                         "  return bits;\n"
                                         "}}\n",
                                         name, bitsOf(type), loops::wordsToSend(type), load));
}

}  // namespace rise::emit
