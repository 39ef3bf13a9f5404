// One line on standard error for each event:
//   {"time":"2026-01-02T03:04:05.678Z","level":"info","msg":"listening","http":"127.0.0.1:7080"}
#pragma once

#include <fmt/core.h>

#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

namespace gpusym::server {

enum class LogLevel { kDebug, kInfo, kWarn, kError };
enum class LogFormat { kText, kJson };

struct LogField {
  template <typename Value>
  LogField(std::string_view key, const Value& value)
      : key(key), text(fmt::format("{}", value)), is_number(std::is_arithmetic_v<Value>) {}

  std::string_view key;
  std::string text;
  bool is_number;
};

void ConfigureLog(LogLevel least, LogFormat format);
bool Logs(LogLevel level);
// Any bytes are safe in the message and the fields.
void Log(LogLevel level, std::string_view message, std::initializer_list<LogField> fields = {});

}  // namespace gpusym::server
