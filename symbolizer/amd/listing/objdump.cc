#include "symbolizer/amd/listing/objdump.h"

#include "symbolizer/base/process.h"

namespace gpusym::amd {
namespace {

constexpr int kOldestLlvm = 14;
constexpr int kNewestLlvm = 40;

std::vector<std::filesystem::path> Objdumps() {
  std::vector<std::filesystem::path> programs;
  const auto add = [&](const std::string& name) {
    if (std::filesystem::path program = FindProgram(name); !program.empty())
      programs.push_back(std::move(program));
  };
  add("llvm-objdump");
  for (int version = kNewestLlvm; version >= kOldestLlvm; --version)
    add(fmt::format("llvm-objdump-{}", version));
  return programs;
}

}  // namespace

bool HasObjdump() { return !Objdumps().empty(); }

ListedFunction Disassemble(std::string_view code_object, std::string_view function, const Limits& limits) {
  const std::vector<std::string> arguments = {"-d", "-l", fmt::format("--disassemble-symbols={}", function),
                                              "-"};
  for (const std::filesystem::path& program : Objdumps()) {
    const std::optional<std::string> text =
        RunProgram(program, arguments, code_object, limits.max_binary_bytes);
    if (!text) continue;
    if (ListedFunction listed = ReadObjdumpFunction(*text, function); !listed.empty()) return listed;
  }
  return {};
}

}  // namespace gpusym::amd
