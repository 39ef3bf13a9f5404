// The sample types of GPU profiles, and bringing several inputs to one.
#pragma once

#include <string_view>
#include <vector>

#include "symbolizer/profile/profile.h"
#include "symbolizer/vendor/vendor.h"

namespace gpusym {

// The not-issued part of sample type X is the sample type X_not_issued.
inline constexpr std::string_view kNotIssuedSuffix = "_not_issued";

bool IsKernelTimeType(std::string_view type);
bool IsGpuProfile(const Profile& profile);

// One profile in which the GPU frame is each GPU sample's leaf, not-issued samples count once and have
// their own column, kernel times have theirs, and counts taken at different periods are weighted by them.
Profile NormaliseAndMerge(std::vector<Profile> profiles, Vendors vendors, Warnings& warnings);

// The named type, else the default; PC samples come before kernel times. An unknown name throws.
size_t ChooseColumn(const Profile& profile, std::string_view sample_type);

}  // namespace gpusym
