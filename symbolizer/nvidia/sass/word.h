#pragma once

#include <cstddef>
#include <cstdint>

namespace gpusym::nvidia {

// One SASS instruction as it is encoded from sm_70 on.
struct Word {
  uint64_t low = 0;
  uint64_t high = 0;

  // `count` is under 64.
  constexpr uint64_t Bits(unsigned first, unsigned count = 1) const {
    uint64_t bits = first < 64 ? low >> first : high >> (first - 64);
    if (first < 64 && first + count > 64) bits |= high << (64 - first);
    return bits & ((uint64_t{1} << count) - 1);
  }

  // Names the opcode together with the kinds of its operands. Bit 91 says that one is a uniform register.
  constexpr uint32_t form_code() const { return Bits(0, 12) | Bits(91) << 12; }
};

inline constexpr size_t kWordBytes = sizeof(Word);
inline constexpr size_t kFormCodes = 1 << 13;

}  // namespace gpusym::nvidia
