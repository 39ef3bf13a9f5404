// Describes an option of `gpusym serve` without the command-line library.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace gpusym::server {

// "--spool-age" is also $GPUSYM_SPOOL_AGE, and `spool-age` in the config file. The target's value is the
// default. A uint64_t is a size ("64MiB"), and milliseconds are a duration ("500ms", "30s", "15m", "7d").
struct Flag {
  std::string name;
  std::variant<bool*, uint32_t*, uint64_t*, std::chrono::milliseconds*, std::string*,
               std::vector<std::string>*>
      target;
  std::string help;
  std::string value_name;  // For text, in --help: "HOST:PORT", "FILE".
};

}  // namespace gpusym::server
