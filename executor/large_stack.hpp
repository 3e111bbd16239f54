// The compiler recurses over terms, and a long pipeline is a deep term.
#pragma once

#include <functional>

namespace rise {

/// Runs `work` on a thread whose stack is large enough for any program that the parser accepts, waits for it, and
/// throws what it threw. Terms should be made and dropped inside it.
void onLargeStack(const std::function<void()>& work);

}  // namespace rise
