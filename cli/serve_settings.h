// The server's options from their three sources: a flag, else the environment, else the config file.
#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "server/runtime/flag.h"

namespace gpusym::cli {

void AddServerFlags(CLI::App& app, const std::vector<server::Flag>& flags, const std::string& group);

// Gives options that the command line left out their values from $GPUSYM_<NAME>, then from the file that
// the option --config names. CLI11's own support would let the file win over the environment.
void ApplyEnvironmentAndConfigFile(CLI::App& app);

}  // namespace gpusym::cli
