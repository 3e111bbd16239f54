// The schedules that `auto` chooses from. Each computes the whole of one stage as a low-level term of the stage's type,
// or declines by giving no term, before it has built anything. auto.cpp lists them in the order in which they are
// asked.
//
// A schedule may add stages of its own to the graph and read them. Whatever a built term reads is scheduled in turn and
// stored in global memory.
#pragma once

#include "core/tunables.hpp"
#include "rewrite/stages/pipeline.hpp"
#include "rewrite/stages/rebuilder.hpp"

namespace rise::stages {

struct Scheduling {
  const Target& target;
  const Pipeline& pipeline;
  Graph& graph;
  Rebuilder& rebuilder;

  bool isGpu() const { return target.kind == DeviceKind::Gpu; }
};

using Schedule = Term (*)(const Stage& stage, const Scheduling& scheduling);

/// The lanes of a CPU's vector loop.
inline constexpr std::int64_t cpuLanes = 16;

/// A reduction between rows and columns, in tiles that share the operands of both.
Term scheduleContraction(const Stage& stage, const Scheduling& scheduling);
/// A reduction over one array for every point, several points at a time.
Term scheduleAllPairs(const Stage& stage, const Scheduling& scheduling);
/// Reductions that run along rows or down columns, or that have few points, shared among work-items or lanes.
Term scheduleReduction(const Stage& stage, const Scheduling& scheduling);
/// Rows that depend on reductions over themselves, in one kernel with those reductions.
Term scheduleChain(const Stage& stage, const Scheduling& scheduling);
/// Scans in tiles.
Term scheduleScan(const Stage& stage, const Scheduling& scheduling);
/// `reduceByIndex` with bins for each work-group or task, or with atomic updates where there are too many for that.
Term scheduleHistogram(const Stage& stage, const Scheduling& scheduling);
/// Points that read an array across its rows, through tiles in local memory or in the cache.
Term scheduleTransposition(const Stage& stage, const Scheduling& scheduling);
/// A chain of stages that shuffle within small slices: one kernel, with the chain's arrays in local or private memory.
Term scheduleSlices(const Stage& stage, const Scheduling& scheduling);
/// Up-sampling and concatenation: each point computes all their phases.
Term schedulePhases(const Stage& stage, const Scheduling& scheduling);
/// The stage with the stencils that feed it, in overlapped tiles that stream through circular buffers.
Term scheduleStencil(const Stage& stage, const Scheduling& scheduling);
/// On a GPU, stages with no loop of their own: all points as one row, and several of them for each work-item.
Term schedulePointwise(const Stage& stage, const Scheduling& scheduling);
/// The part of that for points that read or write short rows, which pass through local memory.
Term scheduleRecords(const Stage& stage, const Scheduling& scheduling);
/// The points in parallel, and everything at one point in sequence. It never declines.
Term schedulePlainly(const Stage& stage, const Scheduling& scheduling);

/// A `scatter` of variables as high-level code that runs in parallel, or no term where it is too short to gain.
Term scatterInParallel(const Term& scatter, const Facts& facts);

}  // namespace rise::stages
