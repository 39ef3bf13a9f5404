// Decodes SASS as far as timing and blame need: guard, opcode, modifiers, control bits, jump targets and the
// operands of waits. Registers and other operands are not decoded.
#pragma once

#include <string_view>
#include <vector>

#include "symbolizer/vendor/instruction.h"

namespace gpusym::nvidia {

inline constexpr int kOldestDecodableSm = 70;

// One instruction for each whole word of `code`. A word that no learned target knows has no opcode, but
// keeps its control bits.
std::vector<Instruction> DecodeSass(std::string_view code, int sm);

}  // namespace gpusym::nvidia
