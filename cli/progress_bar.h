#pragma once

#include <unistd.h>

#include <chrono>
#include <cstddef>

namespace gpusym::cli {

// One line on standard error that is redrawn in place. It draws nothing unless that is a terminal.
class ProgressBar {
 public:
  void Update(size_t done, size_t total);
  // Before anything else is printed.
  void Clear();

 private:
  using Clock = std::chrono::steady_clock;
  const bool enabled_ = ::isatty(STDERR_FILENO) != 0;
  const Clock::time_point start_ = Clock::now();
  Clock::time_point next_draw_ = start_;
};

}  // namespace gpusym::cli
