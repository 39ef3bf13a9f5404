// SASS opcodes, and the class that an opcode and its modifiers put an instruction in.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "symbolizer/nvidia/mnemonic.h"

namespace gpusym::nvidia {

// Names of rows in the tables under tables/nvidia/.
struct InstructionClass {
  std::string_view family;
  std::string_view pipe;
  std::string_view latency;  // Several words are memory levels, nearest first.
  uint32_t extra_cycles = 0;
  std::string_view extra_source;
};

struct OpcodeInfo {
  std::string_view name;
  std::string_view group;
  std::string_view targets;  // For Target::In.
  std::string_view description;
  InstructionClass plain_class;
};

std::span<const OpcodeInfo> Opcodes();
const OpcodeInfo* OpcodeNamed(std::string_view name);
InstructionClass Classify(const OpcodeInfo& opcode, const Mnemonic& mnemonic);

}  // namespace gpusym::nvidia
