#include "symbolizer/engine/registry.h"

#include "symbolizer/nvidia/nvidia.h"

namespace gpusym {

Vendors AllVendors() {
  static const std::vector<const Vendor*> vendors = {
      &nvidia::GetVendor(),
  };
  return vendors;
}

std::span<const ProfileFormat> RecognisableFormats() {
  static const std::vector<ProfileFormat> formats = {};
  return formats;
}

}  // namespace gpusym
