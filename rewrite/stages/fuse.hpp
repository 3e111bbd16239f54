// Inlines stages into their readers, wherever that repeats little work or none.
//
// What remains is either stored or taken into a group by a schedule: stages that are read through a window, reductions
// that are broadcast or read twice, scans, histograms, and costly stages with several readers.
#pragma once

#include "rewrite/stages/pipeline.hpp"

namespace rise::stages {

/// The same outputs over new stages. A remaining `Map` stage keeps only the results that are read, and its sibling
/// reductions are merged.
Pipeline fuse(Graph& graph, const Pipeline& pipeline);

}  // namespace rise::stages
