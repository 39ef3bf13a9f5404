// Follows source lines through an edit, without the source: a line is known by the opcodes it compiles to.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>

namespace gpusym {

// One file's lines, each to a digest of its opcodes.
using LineDigests = std::map<uint32_t, uint64_t>;

// Opcodes add up to a digest in any order, since the compiler schedules them anew.
inline uint64_t OpcodeDigest(std::string_view opcode) { return std::hash<std::string_view>()(opcode); }

// Base lines to the new lines that they became; no two share one, and a removed line is absent. Lines whose
// digest is unique on both sides, and in the same order, are anchors. The others move as a neighbouring
// anchor did.
std::map<uint32_t, uint32_t> AlignLines(const LineDigests& base, const LineDigests& next);

}  // namespace gpusym
