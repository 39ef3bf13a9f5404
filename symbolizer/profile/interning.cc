#include "symbolizer/profile/interning.h"

#include <algorithm>

namespace gpusym {

void IdIndex::Grow() {
  std::vector<Slot> grown(std::max<size_t>(64, 2 * slots_.size()));
  for (const Slot& slot : slots_) {
    if (slot.hash == 0) continue;
    size_t at = slot.hash & (grown.size() - 1);
    while (grown[at].hash != 0) at = (at + 1) & (grown.size() - 1);
    grown[at] = slot;
  }
  slots_ = std::move(grown);
}

StringId StringTable::Intern(std::string_view text) {
  const uint32_t id = index_.FindOrInsert(TextHash()(text), texts_.size(),
                                          [&](uint32_t other) { return texts_[other] == text; });
  if (id == texts_.size()) {
    if (text.size() > free_size_) {
      free_size_ = std::max(text.size(), size_t{4096} << std::min<size_t>(blocks_.size(), 8));
      free_ = blocks_.emplace_back(std::make_unique_for_overwrite<char[]>(free_size_)).get();
    }
    texts_.emplace_back(free_, text.size());
    free_ = std::ranges::copy(text, free_).out;
    free_size_ -= text.size();
  }
  return static_cast<StringId>(id);
}

}  // namespace gpusym
