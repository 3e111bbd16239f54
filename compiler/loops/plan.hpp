// A whole program as buffers, kernels and launches, all symbolic in the sizes.
#pragma once

#include "core/program.hpp"
#include "core/target.hpp"
#include "loops/statement.hpp"

namespace rise::loops {

/// An index variable whose value the launch gives to each work-item.
struct WorkItemId {
  Symbol symbol;
  /// `Global`, `WorkGroup` or `Local`.
  LoopKind kind;
  int dimension;
};

/// Its arguments are, in order: each of `buffers`; each of `sizes`, as a 64-bit integer; and, where `canFail`, the
/// error record.
struct Kernel {
  std::string name;
  std::vector<Symbol> buffers;
  /// Size variables of the program, and the indices of the host loops round the launch.
  std::vector<Symbol> sizes;
  bool canFail = false;

  WorkGroupSize workGroupSize = {1, 1, 1};
  std::array<Size, 3> groups = {1, 1, 1};
  std::vector<WorkItemId> ids;
  /// All the local memory of a work-group.
  Size localMemoryBytes;
  /// What holds wherever it is launched, the ranges of `ids` included.
  Facts facts;
  Block body;
};

/// The first failed index check of a run. The host clears it before the run and reads it afterwards.
struct ErrorRecord {
  /// One more than the check's position in `Plan::checks`; 0 while none has failed.
  std::int32_t check;
  /// Whether `index` is to be read as unsigned.
  std::int32_t isUnsigned;
  std::int64_t index;
  std::int64_t length;
};

struct Plan {
  std::string name;
  Target target;
  std::vector<Symbol> sizes;
  std::vector<Requirement> requirements;
  Facts facts;

  /// One for each parameter that is not a `nat`, in order. A scalar is a buffer of one element. None is written.
  std::vector<Buffer> inputs;
  /// One for each leaf of the result's type, in order.
  std::vector<Buffer> outputs;
  /// A length below 0 belongs to a side of a host branch that does not run, and counts as 0.
  std::vector<Buffer> temporaries;

  std::vector<Kernel> kernels;
  /// Once the passes have run it holds only `Launch`, `Swap` of temporaries, sequential `Loop`s, and `Branch`es on a
  /// `Condition`.
  Block host;
  /// The place of each index check.
  std::vector<Span> checks;
};

enum class IndexWidth { Bits32, Bits64 };

/// The narrowest integers that hold every index of a run with these sizes. Where some size has no value, 64 bits.
IndexWidth indexWidthFor(const Plan& plan, const SizeValues& sizes);

}  // namespace rise::loops
