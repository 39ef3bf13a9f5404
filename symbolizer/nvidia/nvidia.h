// NVIDIA GPUs from Volta on, as parca-agent and CUPTI name their samples.
#pragma once

#include "symbolizer/vendor/vendor.h"

namespace gpusym::nvidia {

const Vendor& GetVendor();

}  // namespace gpusym::nvidia
