#pragma once

#include <span>
#include <string_view>

#include "symbolizer/base/error.h"
#include "symbolizer/vendor/instruction.h"

namespace gpusym::nvidia {

// Replaces the text of the instructions decoded from `code` with nvdisasm's, which has the operands. If
// nvdisasm is not on PATH, fails or hangs, they stay as they are and a warning says why.
void AddOperandText(std::string_view code, int sm, std::span<Instruction> instructions, Warnings& warnings);

}  // namespace gpusym::nvidia
