#include <fmt/format.h>

#include "cli/manual/manual.h"

namespace gpusym::cli {
namespace {

using ValueKind = ValueSpec::Kind;

std::string Backslashed(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string ZshQuoted(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return quoted + "'";
}

std::string FishQuoted(std::string_view text) { return "'" + Backslashed(text, R"('\)") + "'"; }

std::string ChoiceWords(const ValueSpec& value) { return fmt::format("{}", fmt::join(value.choices, " ")); }

// The arguments that make `compgen` list the value's completions.
std::string BashAction(const ValueSpec& value) {
  if (value.kind == ValueKind::kFile) return "-f";
  if (value.kind == ValueKind::kFolder) return "-d";
  return fmt::format("-W '{}'", ChoiceWords(value));
}

std::string BashFlags(const CommandSpec& command) {
  std::vector<std::string> spellings;
  for (const FlagSpec& flag : command.flags) {
    spellings.insert(spellings.end(), flag.spellings.begin(), flag.spellings.end());
  }
  return fmt::format("{}", fmt::join(spellings, " "));
}

std::string BashCase(const CommandSpec& command) {
  std::string text =
      fmt::format("    {})\n      flags='{}'\n      case $previous in\n", command.name, BashFlags(command));
  for (const FlagSpec& flag : command.flags) {
    if (flag.value.kind == ValueKind::kNone) continue;
    text +=
        fmt::format("        {}) action=({}) ;;\n", fmt::join(flag.spellings, " | "), BashAction(flag.value));
  }
  const ValueSpec argument = command.arguments.empty() ? ValueSpec() : command.arguments.front().value;
  return text + fmt::format("        *) action=({}) ;;\n      esac ;;\n", BashAction(argument));
}

// ":MESSAGE:ACTION"
std::string ZshValue(const ValueSpec& value) {
  const std::string message = ":" + Backslashed(value.name, ":") + ":";
  if (value.kind == ValueKind::kFile) return message + "_files";
  if (value.kind == ValueKind::kFolder) return message + "_files -/";
  return message + (value.kind == ValueKind::kChoice ? "(" + ChoiceWords(value) + ")" : " ");
}

// The arguments of `_arguments`, each on a continued line.
std::string ZshSpecs(const CommandSpec& command, std::string_view indent) {
  std::string text;
  const auto add = [&](const std::string& spec) {
    text += fmt::format(" \\\n{}{}", indent, ZshQuoted(spec));
  };
  for (const FlagSpec& flag : command.flags) {
    const std::string help = "[" + Backslashed(flag.help, R"([]:\)") + "]";
    for (const std::string& spelling : flag.spellings) {
      const char* const joiner = spelling.starts_with("--") ? "=" : "+";
      add(flag.value.kind == ValueKind::kNone
              ? fmt::format("{}{}", spelling, help)
              : fmt::format("*{}{}{}{}", spelling, joiner, help, ZshValue(flag.value)));
    }
  }
  for (const ArgumentSpec& argument : command.arguments)
    add((argument.repeats ? "*" : "") + ZshValue(argument.value));
  return text;
}

std::string FishValue(const ValueSpec& value) {
  if (value.kind == ValueKind::kFile) return " -F";
  if (value.kind == ValueKind::kFolder) return " -f -a '(__fish_complete_directories)'";
  return value.kind == ValueKind::kChoice ? " -f -a " + FishQuoted(ChoiceWords(value)) : " -f";
}

std::string FishFlags(const CommandSpec& command, const std::string& start) {
  std::string text;
  for (const FlagSpec& flag : command.flags) {
    text += start;
    for (const std::string& spelling : flag.spellings) {
      text += spelling.starts_with("--") ? " -l " + spelling.substr(2) : " -s " + spelling.substr(1);
    }
    if (flag.value.kind != ValueKind::kNone) text += " -r" + FishValue(flag.value);
    text += " -d " + FishQuoted(flag.help) + "\n";
  }
  return text;
}

}  // namespace

std::string BashCompletion(const CommandSpec& program) {
  std::vector<std::string> names;
  std::string cases;
  for (const CommandSpec& command : program.commands) {
    names.push_back(command.name);
    cases += BashCase(command);
  }
  return fmt::format(R"sh(# Written by `{program} generate bash`.
_{program}() {{
  local current=$2 previous=$3 command='' flags action
  # Bash splits --flag=value into three words.
  [[ $previous == = ]] && previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  ((COMP_CWORD > 1)) && command=${{COMP_WORDS[1]}}
  case $command in
    '') flags='{flags}' action=(-W '{names}') ;;
{cases}    *) return ;;
  esac
  [[ $current == -* ]] && action=(-W "$flags")
  [[ ${{action[0]}} == -[fd] ]] && compopt -o filenames 2>/dev/null
  mapfile -t COMPREPLY < <(compgen "${{action[@]}}" -- "$current")
}}
complete -F _{program} {program}
)sh",
                     fmt::arg("program", program.name), fmt::arg("flags", BashFlags(program)),
                     fmt::arg("names", fmt::join(names, " ")), fmt::arg("cases", cases));
}

std::string ZshCompletion(const CommandSpec& program) {
  std::string commands;
  std::string cases;
  for (const CommandSpec& command : program.commands) {
    commands += "  " + ZshQuoted(command.name + ":" + command.summary) + "\n";
    cases += fmt::format("  argument:{})\n    _arguments{} ;;\n", command.name, ZshSpecs(command, "      "));
  }
  return fmt::format(R"sh(#compdef {program}
# Written by `{program} generate zsh`.
local curcontext=$curcontext state state_descr line
local -A opt_args
local -a subcommands=(
{commands})
_arguments -C{flags} \
  '1: :->command' '*:: :->argument' && return
case $state:$words[1] in
  command:*) _describe command subcommands ;;
{cases}esac
)sh",
                     fmt::arg("program", program.name), fmt::arg("commands", commands),
                     fmt::arg("flags", ZshSpecs(program, "  ")), fmt::arg("cases", cases));
}

std::string FishCompletion(const CommandSpec& program) {
  const std::string first_word = fmt::format("complete -c {} -n __fish_use_subcommand", program.name);
  std::string text = fmt::format("# Written by `{0} generate fish`.\ncomplete -c {0} -f\n", program.name);
  text += FishFlags(program, first_word);
  for (const CommandSpec& command : program.commands) {
    text += fmt::format("{} -a {} -d {}\n", first_word, command.name, FishQuoted(command.summary));
    const std::string start =
        fmt::format("complete -c {} -n '__fish_seen_subcommand_from {}'", program.name, command.name);
    if (!command.arguments.empty()) text += start + FishValue(command.arguments.front().value) + "\n";
    text += FishFlags(command, start);
  }
  return text;
}

}  // namespace gpusym::cli
