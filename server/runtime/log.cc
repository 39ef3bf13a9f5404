#include "server/runtime/log.h"

#include <fmt/chrono.h>

#include <array>
#include <atomic>
#include <cstdio>

#include "server/runtime/json_string.h"

namespace gpusym::server {
namespace {

std::atomic<LogLevel> least_level = LogLevel::kWarn;
std::atomic<LogFormat> log_format = LogFormat::kText;

std::string Timestamp() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:03}Z", fmt::gmtime(now.tv_sec), now.tv_nsec / 1'000'000);
}

}  // namespace

void ConfigureLog(LogLevel least, LogFormat format) {
  least_level = least;
  log_format = format;
}

bool Logs(LogLevel level) { return level >= least_level; }

void Log(LogLevel level, std::string_view message, std::initializer_list<LogField> fields) {
  if (!Logs(level)) return;
  constexpr std::array<std::string_view, 4> kNames = {"debug", "info", "warn", "error"};
  const std::string_view name = kNames[static_cast<size_t>(level)];
  std::string line;
  if (log_format == LogFormat::kJson) {
    line = fmt::format(R"({{"time":"{}","level":"{}","msg":{})", Timestamp(), name, JsonString(message));
    for (const LogField& field : fields) {
      line +=
          fmt::format(",{}:{}", JsonString(field.key), field.is_number ? field.text : JsonString(field.text));
    }
    line += '}';
  } else {
    line = fmt::format("{} {:5} {}", Timestamp(), name, Printable(message));
    for (const LogField& field : fields) line += fmt::format(" {}={}", field.key, Printable(field.text));
  }
  line += '\n';
  std::fwrite(line.data(), 1, line.size(), stderr);
}

}  // namespace gpusym::server
