#include "symbolizer/base/error.h"

#include <algorithm>

namespace gpusym {

void Warnings::AddText(std::string message) {
  constexpr size_t kMaxWarnings = 50;
  if (messages_.size() > kMaxWarnings || std::ranges::find(messages_, message) != messages_.end()) return;
  messages_.push_back(messages_.size() < kMaxWarnings ? std::move(message) : "further warnings are left out");
}

}  // namespace gpusym
