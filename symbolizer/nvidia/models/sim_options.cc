#include "symbolizer/nvidia/models/sim_options.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "symbolizer/base/error.h"
#include "symbolizer/base/file.h"
#include "symbolizer/base/text.h"
#include "symbolizer/nvidia/models/text_table.h"

namespace gpusym::nvidia {
namespace {

constexpr uint32_t kLargestSetting = 1'000'000;
constexpr int kMostConfigFiles = 64;

struct ConfigWord {
  std::string text;
  size_t line = 0;
  bool quoted = false;

  bool IsOptionName() const {
    return !quoted && text.size() > 1 && text[0] == '-' && absl::ascii_isalpha(text[1]);
  }
};

std::vector<ConfigWord> ConfigWords(std::string_view text, const std::filesystem::path& file) {
  std::vector<ConfigWord> words;
  bool in_quotes = false;
  size_t number = 0;
  for (const std::string_view line : TextLines(text, file)) {
    ++number;
    for (std::string_view word : SplitWords(line.substr(0, line.find('#')))) {
      if (in_quotes) {
        words.back().text += ' ';
      } else {
        in_quotes = word.starts_with('"');
        word.remove_prefix(in_quotes ? 1 : 0);
        words.push_back({.line = number, .quoted = in_quotes});
      }
      if (in_quotes && word.ends_with('"')) {
        word.remove_suffix(1);
        in_quotes = false;
      }
      words.back().text += word;
    }
  }
  if (in_quotes) BadInput("{}: the quote that opens here is never closed", Place(file, words.back().line));
  return words;
}

// The simulator resolves an include against its working directory, where its config files lie too.
std::filesystem::path IncludedFile(const SimOption& include) {
  std::error_code ignored;
  for (const std::filesystem::path& folder : {include.file.parent_path(), std::filesystem::path(".")}) {
    if (std::filesystem::is_regular_file(folder / include.value, ignored)) return folder / include.value;
  }
  BadInput("{}: -config names '{}', which is not a file", Place(include.file, include.line),
           Shortened(include.value, 200));
}

std::vector<std::filesystem::path> ConfigFilesIn(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (entry.path().extension() == ".config") files.push_back(entry.path());
  }
  if (files.empty())
    BadInput("{}: {}", Printable(folder.string()), error ? error.message() : "holds no .config file");
  std::ranges::sort(files);
  return files;
}

}  // namespace

std::vector<uint32_t> SimOption::Numbers(size_t count, std::string_view form) const {
  std::vector<uint32_t> numbers;
  for (const std::string_view cell : Split(value, ',')) {
    const std::string_view digits = Trim(cell);
    const std::optional<uint32_t> number = digits.starts_with("0x")
                                               ? ParseNumber<uint32_t>(digits.substr(2), 16)
                                               : ParseNumber<uint32_t>(digits);
    if (!number || *number > kLargestSetting) break;
    numbers.push_back(*number);
    if (numbers.size() == count) return numbers;
  }
  BadInput("{}: {} is '{}'; expected {}, in whole numbers up to {}", Place(file, line), name,
           Shortened(value, 60), form, Grouped(kLargestSetting));
}

std::vector<SimOption> ParseSimOptions(std::string_view text, const std::filesystem::path& file) {
  std::vector<SimOption> options;
  bool takes_value = false;
  for (ConfigWord& word : ConfigWords(text, file)) {
    const bool is_name = word.IsOptionName();
    if (is_name) {
      options.push_back({.name = std::move(word.text), .file = file, .line = word.line});
    } else if (takes_value) {
      options.back().value = std::move(word.text);
    } else {
      BadInput(
          "{}: expected an Accel-Sim option such as -gpgpu_l1_latency, but found '{}'; a value with spaces "
          "needs double quotes, and a comment starts with #",
          Place(file, word.line), Shortened(word.text, 60));
    }
    takes_value = is_name;
  }
  return options;
}

void SimOptions::Read(const std::filesystem::path& path) {
  if (++files_read_ > kMostConfigFiles) {
    BadInput("{}: a model may read {} config files; does a -config option include its own file?",
             Printable(path.string()), kMostConfigFiles);
  }
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    for (const std::filesystem::path& file : ConfigFilesIn(path)) Read(file);
    return;
  }
  for (SimOption& option : ParseSimOptions(FileBytes(path).view(), path)) {
    if (option.name == "-config") {
      Read(IncludedFile(option));
    } else {
      Set(std::move(option));
    }
  }
}

void SimOptions::Set(SimOption option) {
  SimOption& slot = options_[option.name];
  slot = std::move(option);
}

const SimOption* SimOptions::Find(std::string_view name) const {
  const auto found = options_.find(name);
  return found == options_.end() ? nullptr : &found->second;
}

std::optional<uint32_t> SimOptions::Number(std::string_view name) const {
  const SimOption* const option = Find(name);
  if (option == nullptr) return std::nullopt;
  return option->Numbers(1, "one value").front();
}

}  // namespace gpusym::nvidia
