// `rise prove`
#include <iostream>

#include "commands.hpp"
#include "options.hpp"

namespace rise::cli {

void addProveOptions(CLI::App& app, Claim& claim) {
  addText(app, "--rules", "EXPR", "A choice of rules, as in 'a <+ b' (default: all that could help)",
          [&](const std::string& word) { claim.rules = word; });
  addInteger(app, "--nodes", "The search's limit on e-nodes", 1, [&](int limit) { claim.nodeLimit = limit; });
  addInteger(app, "--steps", "The search's limit on tries of a rule", 1, [&](int limit) { claim.stepLimit = limit; });
}

int proveCommand(const Request& request) {
  std::cout << proofOf(Module::load(request.file), request.claim, request.options);
  return 0;
}

}  // namespace rise::cli
