#pragma once

#include <string_view>

#include "symbolizer/vendor/vendor.h"

namespace gpusym::amd {

// As Vendor::DescribeInstruction. Takes a mnemonic or a whole instruction.
bool DescribeInstructionText(std::string_view text, NameMatch match, const DescribeOptions& options,
                             v1::Annotation& out);

}  // namespace gpusym::amd
