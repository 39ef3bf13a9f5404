// From an instruction's text to its class in tables/amd/instructions.tsv.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "symbolizer/amd/counters.h"
#include "symbolizer/amd/isa.h"

namespace gpusym::amd {

struct InstructionClass {
  std::vector<const Event*> events;  // Over all instruction sets.
  std::string_view family;
  std::string_view unit;
  std::string_view weight;
  std::string_view anchor;
  std::string_view label;
  std::string_view description;
};

// Goes by the mnemonic's form, so that a listing from a newer compiler is still traced; IsasWith says
// whether the mnemonic exists. Null if no rule matches.
const InstructionClass* Classify(const InstructionText& text);

// A wait's family is that of its slowest counter.
std::string_view FamilyOf(const InstructionText& text);

// The latency that LLVM's scheduler assumes.
std::optional<uint32_t> SchedulingWeight(const InstructionText& text, const InstructionClass& type, Isa isa);

// The instruction sets to speak of when no GPU is named: those with the mnemonic, less the rarely met ones.
IsaSet LikelyIsas(std::string_view base);
// The one to take where a single answer is needed: gfx942, which most samples come from, else the oldest.
Isa Representative(IsaSet isas);

}  // namespace gpusym::amd
