// A derivation as one HTML page, with no script and nothing to fetch.
#pragma once

#include "executor/inspection/trace.hpp"

namespace rise {

std::string pageOf(const Job& job, const Trace& trace, const std::optional<Compiled>& compiled,
                   const std::optional<Verification>& verification);

}  // namespace rise
