// Each run leaves its summary in its output folder, so that those of several shards can be merged.
#pragma once

#include <filesystem>
#include <vector>

#include "gpusym/v1/batch.pb.h"

namespace gpusym::batch {

void SaveShardSummary(const std::filesystem::path& output, const v1::FleetSummary& summary);

// Each path is an output folder, of which the latest sharding counts, or a summary as JSON. Shards of one
// split must all be there, once. Summaries of whole trees are simply added.
v1::FleetSummary MergeSummaries(const std::vector<std::filesystem::path>& paths);

}  // namespace gpusym::batch
