// The man page and shell completions, written from a description of the command line.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpusym::cli {

// What a shell offers for a value.
struct ValueSpec {
  enum class Kind { kNone, kText, kFile, kFolder, kChoice };

  Kind kind = Kind::kNone;
  std::string name;  // As in the help: "FILE".
  std::vector<std::string> choices;
};

struct FlagSpec {
  std::vector<std::string> spellings;  // With their dashes, short ones first.
  std::string help;
  std::string group;
  std::string default_value;
  ValueSpec value;
};

struct ArgumentSpec {
  std::string help;
  bool required = false;
  bool repeats = false;
  ValueSpec value;
};

struct CommandSpec {
  std::string name;
  std::string summary;
  std::string footer;  // Prose, and examples as indented lines.
  std::vector<ArgumentSpec> arguments;
  std::vector<FlagSpec> flags;
  std::vector<CommandSpec> commands;
};

std::string ManPage(const CommandSpec& program, std::string_view version);
std::string BashCompletion(const CommandSpec& program);
std::string ZshCompletion(const CommandSpec& program);
std::string FishCompletion(const CommandSpec& program);

}  // namespace gpusym::cli
