// Runs a helper program, such as a disassembler. There is no shell, so arguments stay as they are.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpusym {

// Looks in PATH's absolute folders. Empty if none has it.
std::filesystem::path FindProgram(std::string_view name);

// Its standard output; nothing if it fails, writes more than `most_bytes`, or takes over a minute.
// `input` is its standard input, and is a file, so it may also open /dev/stdin and seek.
// Of the environment it gets only LD_LIBRARY_PATH, so it sees no secrets and fetches no debug information.
std::optional<std::string> RunProgram(const std::filesystem::path& program,
                                      const std::vector<std::string>& arguments, std::string_view input,
                                      uint64_t most_bytes);

}  // namespace gpusym
