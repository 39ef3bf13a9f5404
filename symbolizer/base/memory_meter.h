// Output can be far larger than its input, as when one long name is on every node. The steps that build it
// announce what they are about to allocate, so that a server can refuse in time.
#pragma once

#include <cstddef>
#include <functional>

namespace gpusym {

// While it lives, it is told of what its thread announces, in lumps of at least 64 KiB.
class MemoryMeter {
 public:
  // `charge` may throw, which ends the job.
  explicit MemoryMeter(std::function<void(size_t)> charge);
  ~MemoryMeter();
  MemoryMeter(const MemoryMeter&) = delete;
  MemoryMeter& operator=(const MemoryMeter&) = delete;

  // Does nothing on a thread that has no meter.
  static void Announce(size_t bytes);

 private:
  const std::function<void(size_t)> charge_;
  MemoryMeter* const outer_;
  size_t uncharged_ = 0;
};

}  // namespace gpusym
