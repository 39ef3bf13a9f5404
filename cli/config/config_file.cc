#include "cli/config/config_file.h"

#include <toml++/toml.h>

#include "symbolizer/base/error.h"
#include "symbolizer/base/file.h"

namespace gpusym::cli {
namespace {

std::string TextOf(const toml::node& value, const std::string& file) {
  if (const auto* text = value.as_string()) return text->get();
  if (const auto* number = value.as_integer()) return std::to_string(number->get());
  if (const auto* truth = value.as_boolean()) return truth->get() ? "true" : "false";
  Fail(ErrorKind::kBadUsage,
       "{}: line {}: a setting is `name = value`, outside any [section], with a string, a whole number, true "
       "or false, or an array of them",
       file, value.source().begin.line);
}

}  // namespace

std::map<std::string, std::vector<std::string>> ReadConfigFile(const std::string& file) {
  toml::table table;
  try {
    table = toml::parse(FileBytes(file).view());
  } catch (const toml::parse_error& error) {
    Fail(ErrorKind::kBadUsage, "{}: line {} is not valid TOML (a size or a time needs quotes): {}", file,
         error.source().begin.line, error.description());
  }
  std::map<std::string, std::vector<std::string>> settings;
  for (const auto& [key, value] : table) {
    std::vector<std::string>& values = settings[std::string(key.str())];
    if (const toml::array* array = value.as_array()) {
      for (const toml::node& item : *array) values.push_back(TextOf(item, file));
    } else {
      values.push_back(TextOf(value, file));
    }
  }
  return settings;
}

}  // namespace gpusym::cli
