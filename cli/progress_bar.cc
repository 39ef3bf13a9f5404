#include "cli/progress_bar.h"

#include <fmt/core.h>

#include <cstdio>

#include "symbolizer/base/text.h"

namespace gpusym::cli {

void ProgressBar::Update(size_t done, size_t total) {
  constexpr size_t kWidth = 30;
  const Clock::time_point now = Clock::now();
  if (!enabled_ || now < next_draw_) return;
  next_draw_ = now + std::chrono::milliseconds(100);
  const auto left = static_cast<int64_t>(std::chrono::duration<double>(now - start_).count() *
                                         static_cast<double>(total - done) / static_cast<double>(done));
  const std::string line =
      fmt::format("\r[{:<{}}] {} of {} files, {}:{:02} left\033[K", std::string(kWidth * done / total, '#'),
                  kWidth, Grouped(done), Grouped(total), left / 60, left % 60);
  std::fputs(line.c_str(), stderr);
}

void ProgressBar::Clear() {
  if (enabled_) std::fputs("\r\033[K", stderr);
}

}  // namespace gpusym::cli
