#pragma once

#include "symbolizer/annotate/sample_labels.h"

namespace gpusym {

enum class LoneTwins { kStandIn, kLeave };

// `X_not_issued` samples are a subset of the `X` samples. This relabels them as X and moves their values
// to a not-issued column, so that they count once. Where a filter removed the X samples, they stand in.
// It also drops counters that pose as stall reasons, and coalesces the profile.
void CountNotIssuedOnce(Profile& profile, const IdVector<LabelSetId, SampleLabels>& labels,
                        Warnings& warnings, LoneTwins lone_twins = LoneTwins::kStandIn);

}  // namespace gpusym
