// The vendors and the file formats that gpusym knows.
#pragma once

#include <span>

#include "symbolizer/formats/format.h"
#include "symbolizer/vendor/vendor.h"

namespace gpusym {

Vendors AllVendors();

// Tried in order. What none of them recognises is read as pprof, which has no magic number.
std::span<const ProfileFormat> RecognisableFormats();

}  // namespace gpusym
