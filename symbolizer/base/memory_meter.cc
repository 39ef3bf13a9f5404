#include "symbolizer/base/memory_meter.h"

#include <utility>

namespace gpusym {
namespace {

thread_local MemoryMeter* current_meter = nullptr;

}  // namespace

MemoryMeter::MemoryMeter(std::function<void(size_t)> charge)
    : charge_(std::move(charge)), outer_(std::exchange(current_meter, this)) {}

MemoryMeter::~MemoryMeter() { current_meter = outer_; }

void MemoryMeter::Announce(size_t bytes) {
  constexpr size_t kLump = 64 << 10;
  MemoryMeter* const meter = current_meter;
  if (meter == nullptr) return;
  meter->uncharged_ += bytes;
  if (meter->uncharged_ >= kLump) meter->charge_(std::exchange(meter->uncharged_, 0));
}

}  // namespace gpusym
