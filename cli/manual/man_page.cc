#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "cli/manual/manual.h"
#include "symbolizer/base/text.h"

namespace gpusym::cli {
namespace {

// One line of text, with the characters that roff would interpret or restyle kept as typed.
std::string Roff(std::string_view text) {
  const std::map<char, std::string_view> escapes = {{'\\', "\\e"},  {'-', "\\-"},   {'\'', "\\(aq"},
                                                    {'`', "\\(ga"}, {'^', "\\(ha"}, {'~', "\\(ti"},
                                                    {'"', "\\(dq"}, {'\n', " "}};
  std::string roff = text.starts_with('.') ? "\\&" : "";
  for (const char& c : text) {
    const auto escape = escapes.find(c);
    roff += escape == escapes.end() ? std::string_view(&c, 1) : escape->second;
  }
  return roff;
}

std::string FlagEntry(const FlagSpec& flag) {
  std::vector<std::string> spellings;
  spellings.reserve(flag.spellings.size());
  for (const std::string& spelling : flag.spellings) spellings.push_back("\\fB" + Roff(spelling) + "\\fR");
  return fmt::format(".TP\n{}{}\n{}{}\n", fmt::join(spellings, ", "),
                     flag.value.name.empty() ? "" : " \\fI" + Roff(flag.value.name) + "\\fR", Roff(flag.help),
                     flag.default_value.empty() ? "" : " (default: " + Roff(flag.default_value) + ")");
}

// The entries of each group of flags, in the order of --help.
std::vector<std::pair<std::string, std::string>> FlagGroups(const CommandSpec& command) {
  std::vector<std::pair<std::string, std::string>> groups;
  for (const FlagSpec& flag : command.flags) {
    auto group = std::ranges::find_if(groups, [&](const auto& other) { return other.first == flag.group; });
    if (group == groups.end()) group = groups.emplace(group, flag.group, "");
    group->second += FlagEntry(flag);
  }
  return groups;
}

std::string FooterText(std::string_view footer) {
  std::string roff;
  bool starts_paragraph = true;
  bool in_example = false;
  for (const std::string_view line : Split(footer, '\n')) {
    const bool is_example = line.starts_with(' ');
    if (is_example != in_example) roff += is_example ? ".RS 2\n.EX\n" : ".EE\n.RE\n";
    in_example = is_example;
    if (!line.empty()) roff += (starts_paragraph && !is_example ? ".PP\n" : "") + Roff(Trim(line)) + "\n";
    starts_paragraph = line.empty() || is_example;
  }
  return roff + (in_example ? ".EE\n.RE\n" : "");
}

std::string Synopsis(const CommandSpec& program, const CommandSpec& command) {
  std::string roff = fmt::format("\\fB{} {}\\fR [\\fIOPTIONS\\fR]", program.name, Roff(command.name));
  for (const ArgumentSpec& argument : command.arguments) {
    const std::string name =
        fmt::format("\\fI{}\\fR{}", Roff(argument.value.name), argument.repeats ? "..." : "");
    roff += argument.required ? " " + name : " [" + name + "]";
  }
  return roff + "\n";
}

}  // namespace

std::string ManPage(const CommandSpec& program, std::string_view version) {
  std::string roff =
      fmt::format(".TH {0} 1 \"\" \"{1} {2}\" \"User Commands\"\n.nh\n.ad l\n.SH NAME\n{1} \\- {3}\n",
                  Upper(program.name), program.name, version, Roff(program.summary));
  roff += ".SH SYNOPSIS\n.nf\n";
  for (const CommandSpec& command : program.commands) roff += Synopsis(program, command);
  roff +=
      ".fi\n.SH DESCRIPTION\n" + Roff(program.summary) + "\n" + FooterText(program.footer) + ".SH OPTIONS\n";
  for (const FlagSpec& flag : program.flags) roff += FlagEntry(flag);

  roff += ".SH COMMANDS\n";
  std::map<std::string, std::string> first_command_with;  // Commands share most groups, which are given once.
  for (const CommandSpec& command : program.commands) {
    roff += fmt::format(".SS {}\n{}.\n", Roff(command.name), Roff(command.summary));
    for (const ArgumentSpec& argument : command.arguments) {
      roff += fmt::format(".TP\n\\fI{}\\fR\n{}\n", Roff(argument.value.name), Roff(argument.help));
    }
    for (const auto& [group, entries] : FlagGroups(command)) {
      const auto [first, is_new] = first_command_with.try_emplace(entries, command.name);
      roff += is_new ? fmt::format(".PP\n{}:\n.RS 2\n{}.RE\n", Roff(group), entries)
                     : fmt::format(".PP\n{}: as for \\fB{}\\fR.\n", Roff(group), Roff(first->second));
    }
    roff += FooterText(command.footer);
  }
  return roff + fmt::format(".SH SEE ALSO\nThe guides in \\fI/usr/share/doc/{}/docs\\fR.\n", program.name);
}

}  // namespace gpusym::cli
