#include "symbolizer/nvidia/sass/nvdisasm.h"

#include "symbolizer/base/process.h"
#include "symbolizer/base/text.h"
#include "symbolizer/nvidia/sass/word.h"

namespace gpusym::nvidia {
namespace {

constexpr uint64_t kMostListingBytesPerWord = 512;

// A line reads:    /*00d0*/  @P0 LDG.E R0, [R8.64] ;
void TakeListedText(std::string_view line, std::span<Instruction> instructions) {
  const size_t address_end = line.find("*/");
  if (!line.starts_with("/*") || address_end == std::string_view::npos) return;
  const auto pc = ParseNumber<uint64_t>(line.substr(2, address_end - 2), 16);
  if (!pc || *pc / kWordBytes >= instructions.size()) return;
  const std::string_view rest = line.substr(address_end + 2);
  const std::string_view text = Trim(rest.substr(0, rest.find(';')));
  const std::vector<std::string_view> words = SplitWords(text);
  const size_t operation = text.starts_with('@') ? 1 : 0;
  if (operation >= words.size()) return;
  Instruction& instruction = instructions[*pc / kWordBytes];
  instruction.text = text;
  instruction.opcode = words[operation].substr(0, words[operation].find('.'));
}

}  // namespace

void AddOperandText(std::string_view code, int sm, std::span<Instruction> instructions, Warnings& warnings) {
  const std::filesystem::path program = FindProgram("nvdisasm");
  if (program.empty()) return warnings.Add("operands are not shown, because nvdisasm is not on PATH");
  // It gets the bare code, since it refuses cubins that a driver has loaded.
  const std::optional<std::string> listing =
      RunProgram(program, {"-ndf", "-b", fmt::format("SM{}{}", sm, sm >= 90 ? "a" : ""), "/dev/stdin"}, code,
                 kMostListingBytesPerWord * (instructions.size() + 8));
  if (!listing)
    return warnings.Add("operands are not shown, because nvdisasm failed on sm_{} code; it may be too old",
                        sm);
  for (const std::string_view line : Split(*listing, '\n')) TakeListedText(Trim(line), instructions);
}

}  // namespace gpusym::nvidia
