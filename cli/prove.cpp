// `rise prove`
#include <iostream>

#include "commands.hpp"

namespace rise::cli {

int proveCommand(const Request& request) {
  std::cout << proofOf(Module::load(request.file), request.claim, request.options);
  return 0;
}

}  // namespace rise::cli
