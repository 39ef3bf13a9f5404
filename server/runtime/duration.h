#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace gpusym::server {

// "500ms", "30s", "1.5m", "2h", "7d" or "0".
std::optional<std::chrono::milliseconds> ParseDuration(const std::string& text);
// In the largest unit that divides it.
std::string DurationText(std::chrono::milliseconds duration);

}  // namespace gpusym::server
