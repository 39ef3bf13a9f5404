#pragma once

#include <map>
#include <string>
#include <vector>

namespace gpusym::cli {

// The keys of a TOML file, each with its values as a flag would take them. CLI11's own reader knows only a
// part of TOML: it cuts a string at "#", and refuses an array that spans lines.
std::map<std::string, std::vector<std::string>> ReadConfigFile(const std::string& file);

}  // namespace gpusym::cli
