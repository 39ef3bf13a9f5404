// AMD code as gpusym takes it: an llvm-objdump listing, rocprof-compute's JSON listing, or code objects,
// which llvm-objdump then lists. The functions are those of Vendor.
#pragma once

#include "symbolizer/vendor/vendor.h"

namespace gpusym::amd {

std::vector<CodeObject> IndexAmdBinary(std::string_view file, const Limits& limits, Warnings& warnings);
std::shared_ptr<const KernelCode> LoadAmdKernel(std::string_view file, const CodeObject& object,
                                                std::string_view kernel, const Limits& limits,
                                                Warnings& warnings);

}  // namespace gpusym::amd
