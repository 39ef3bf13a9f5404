#include "symbolizer/amd/listing/flow.h"

#include "symbolizer/amd/isa.h"
#include "symbolizer/base/text.h"

namespace gpusym::amd {
namespace {

std::optional<int64_t> LastOperand(const InstructionText& text) {
  const std::string_view last = Trim(text.operands.substr(text.operands.rfind(',') + 1));
  return last.starts_with("0x") ? ParseNumber<int64_t>(last.substr(2), 16) : ParseNumber<int64_t>(last);
}

bool IsJumpToRegister(std::string_view base) { return base == "s_setpc_b64" || base == "s_set_pc_i64"; }

// A branch holds a signed 16-bit count of words from the next instruction, and may be printed with a label.
std::optional<uint64_t> NearTarget(const ListedInstruction& branch, uint64_t pc) {
  const std::optional<int64_t> words =
      branch.first_word ? int64_t{*branch.first_word} : LastOperand(InstructionText(branch.text));
  if (!words) return std::nullopt;
  return pc + 4 + 4 * static_cast<int16_t>(*words);
}

// Beyond that reach the compiler writes: s_getpc_b64; s_add_u32 with the distance; s_addc_u32; s_setpc_b64.
std::optional<uint64_t> FarTarget(const std::vector<Instruction>& before) {
  constexpr size_t kLongestSequence = 6;  // With the waits that some chips need in between.
  std::optional<int64_t> distance;
  for (size_t back = 1; back <= std::min(kLongestSequence, before.size()); ++back) {
    const Instruction& earlier = before[before.size() - back];
    const InstructionText text(earlier.text);
    if (text.base == "s_add_u32" || text.base == "s_add_co_u32") distance = LastOperand(text);
    if (text.base == "s_getpc_b64" && distance) return earlier.pc + 4 + static_cast<int32_t>(*distance);
  }
  return std::nullopt;
}

}  // namespace

bool IsPadding(std::string_view mnemonic) { return mnemonic == "s_nop" || mnemonic == "s_code_end"; }

bool FallsThrough(std::string_view mnemonic) {
  return mnemonic != "s_branch" && !mnemonic.starts_with("s_endpgm") && !IsJumpToRegister(mnemonic);
}

std::vector<Instruction> WithFlow(const ListedFunction& function) {
  std::vector<Instruction> code;
  code.reserve(function.size());
  for (const ListedInstruction& listed : function) {
    const InstructionText text(listed.text);
    Instruction instruction{.pc = listed.address - function.front().address, .text = listed.text};
    if (LooksLikeMnemonic(text.base)) instruction.opcode = text.mnemonic;
    if (text.base == "s_branch" || text.base.starts_with("s_cbranch_") ||
        text.base.starts_with("s_subvector_loop")) {
      instruction.flow = Flow::kBranch;
      instruction.conditional = text.base != "s_branch";
      instruction.target = NearTarget(listed, instruction.pc);
    } else if (IsJumpToRegister(text.base)) {
      instruction.target = FarTarget(code);
      instruction.flow = instruction.target ? Flow::kBranch : Flow::kReturn;
    } else if (text.base.starts_with("s_call_")) {
      instruction.flow = Flow::kCall;
      instruction.target = NearTarget(listed, instruction.pc);
    } else if (text.base == "s_swappc_b64" || text.base == "s_swap_pc_i64") {
      instruction.flow = Flow::kCall;
    } else if (text.base.starts_with("s_endpgm")) {
      instruction.flow = Flow::kExit;
    }
    code.push_back(std::move(instruction));
  }
  return code;
}

}  // namespace gpusym::amd
