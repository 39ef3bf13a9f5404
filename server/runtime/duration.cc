#include "server/runtime/duration.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <cmath>

namespace gpusym::server {
namespace {

constexpr std::pair<std::string_view, int64_t> kTimeUnits[] = {
    {"d", 86'400'000}, {"h", 3'600'000}, {"m", 60'000}, {"s", 1'000}, {"ms", 1}};

}  // namespace

std::optional<std::chrono::milliseconds> ParseDuration(const std::string& text) {
  if (text == "0") return std::chrono::milliseconds();
  double count = 0;
  std::string unit;
  if (!RE2::FullMatch(text, R"((\d{1,9}(?:\.\d+)?)([a-z]+))", &count, &unit)) return std::nullopt;
  constexpr double kTenYears = 3'650 * 86'400'000.0;  // For ever, and far from overflowing a clock.
  for (const auto& [name, size] : kTimeUnits) {
    if (name != unit) continue;
    return std::chrono::milliseconds(std::llround(std::min(count * static_cast<double>(size), kTenYears)));
  }
  return std::nullopt;
}

std::string DurationText(std::chrono::milliseconds duration) {
  for (const auto& [name, size] : kTimeUnits) {
    if (duration.count() >= size && duration.count() % size == 0)
      return fmt::format("{}{}", duration.count() / size, name);
  }
  return "0";
}

}  // namespace gpusym::server
