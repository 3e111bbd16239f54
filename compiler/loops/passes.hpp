// The passes that take a plan from one block of loops to kernels that can be printed.
#pragma once

#include "loops/plan.hpp"

namespace rise::loops {

/// Runs them all in order, logging each. The result is verified, and a fault names the pass that made it.
void runPasses(Plan& plan);

/// Folds constants, simplifies indices, merges equal values and forwards stores to loads.
void simplify(Block& block, const Facts& facts);
/// Removes what has no effect on a buffer from outside the block or on an index check.
void removeDeadCode(Block& block);

/// Refuses nests of loops that would race, and gives each `Parallel` loop a definite kind.
void resolveNesting(Plan& plan);
/// Cuts the host's block into kernels at its parallel loops.
void splitKernels(Plan& plan);
void chooseLaunch(Plan& plan, Kernel& kernel);
/// Settles the space of each buffer, and leaves in a private one only the elements of its own work-item.
void placeBuffers(Plan& plan, Kernel& kernel);
void insertBarriers(Plan& plan, Kernel& kernel);
/// Gives each work-group or work-item its own copy of a buffer, and each shared element one writer.
void separateWorkItems(Plan& plan, Kernel& kernel);
/// Replaces parallel loops by the ids of work-items.
void mapToWorkItems(Plan& plan, Kernel& kernel);
/// Moves barriers out of the branches that only some work-items take.
void convergeAtBarriers(Plan& plan, Kernel& kernel);
/// Gives loops a copy with no guards or clamps, for the iterations that need none.
void separateInteriors(Plan& plan, Kernel& kernel);
/// Passes values by registers, not local memory, where they stay within the warps of an NVIDIA GPU.
void shuffleWithinWarps(Plan& plan, Kernel& kernel);
/// Drops a barrier where the ones before and after it, now that no branch hides them, are enough.
void removeNeedlessBarriers(Plan& plan, Kernel& kernel);
void vectorize(Plan& plan, Kernel& kernel);
/// Splits the vector operations that the device does no better, or cannot do at all, into scalar ones.
void splitVectors(Plan& plan, Kernel& kernel);
/// Makes one vector access of adjacent scalar ones, where a GPU gains by it.
void mergeAccesses(Plan& plan, Kernel& kernel);
/// For CUDA, makes a fused multiply-add of each sum with a product that other sums use too.
void fuseSharedProducts(Plan& plan, Kernel& kernel);
/// Says how far a GPU's driver should unroll the innermost loops of reductions.
void unrollFolds(Plan& plan, Kernel& kernel);
/// On a CPU, writes large results past the cache.
void streamStores(Plan& plan, Kernel& kernel);
/// Lets temporaries whose lives do not overlap share memory.
void reuseTemporaries(Plan& plan);
/// Works out each kernel's arguments, and numbers the index checks.
void findArguments(Plan& plan);

/// Throws a compiler fault where something is used outside its scope.
void verify(const Plan& plan);

}  // namespace rise::loops
