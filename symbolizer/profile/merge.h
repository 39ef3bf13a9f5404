#pragma once

#include <functional>
#include <vector>

#include "symbolizer/base/error.h"
#include "symbolizer/profile/profile.h"

namespace gpusym {

// Adds profiles up as pprof does: the earliest time, the summed duration, the largest period, and the
// sample types that all of them have, in the finest unit. A type that `is_optional` accepts is kept
// even if some lack it, and a profile that has only such types need share none.
Profile Merge(std::vector<Profile> profiles, const std::function<bool(std::string_view type)>& is_optional,
              Warnings& warnings);

// Multiplies a column. Throws if a value no longer fits.
void ScaleColumn(Profile& profile, size_t column, int64_t factor);

// Throws unless each column's absolute values add up within 64 bits. After that, no sum of them can overflow.
void CheckSums(const Profile& profile);

}  // namespace gpusym
