// Reads a pprof's samples before its tables are known: a sample names its locations in the order first seen,
// and its labels by their encoded bytes. In a large profile, a second thread interns one batch of samples
// while the caller inflates and splits the next.
#pragma once

#include <string>
#include <vector>

#include "symbolizer/base/input.h"
#include "symbolizer/base/side_thread.h"
#include "symbolizer/formats/pprof_wire.h"
#include "symbolizer/profile/profile.h"

namespace gpusym::pprof {

inline constexpr size_t kBytesPerFrame = 48;  // A stack node here and a flame graph node later.
inline constexpr size_t kBytesPerEntry = 64;  // A string, function, location or label set, however short.

[[noreturn]] void TooDeep(const Limits& limits);

struct SeenSamples {
  std::vector<Sample> samples;  // Their labels are ids of `label_bytes`.
  std::vector<int64_t> values;
  size_t values_per_sample = 0;
  StackTable stacks;  // Over the ids of `locations`.
  WireIds<LocationId> locations;
  IdVector<LocationId, uint64_t> location_wire_ids{0};
  StringTable label_bytes;
};

class SampleReader {
 public:
  explicit SampleReader(InputStream& stream) : stream_(stream) {}

  [[gnu::flatten]] void Add(std::string_view message);
  SeenSamples Finish();

 private:
  // Each sample's encoded location ids and then its encoded labels, back to back.
  struct Batch {
    struct Sizes {
      size_t stack;
      size_t labels;
      size_t label_count;
    };
    std::vector<Sizes> samples;
    std::vector<char> bytes;
    size_t used = 0;
  };

  [[gnu::noinline]] void SendBatch(bool is_last);
  void AwaitBatch();
  // Returns the memory that it took.
  size_t InternBatch();
  StackId InternStack(std::string_view encoded);
  StackId InternCallers(std::string_view encoded);
  LocationId SeenLocation(uint64_t wire_id);

  InputStream& stream_;
  size_t count_ = 0;
  size_t values_per_sample_ = 0;
  Batch filling_;
  std::vector<int64_t> values_;

  // The second thread's, on cache lines of their own.
  alignas(64) Batch sent_;
  const Limits limits_ = stream_.limits();
  SeenSamples seen_;
  std::vector<std::string_view> labels_;
  StringTable caller_bytes_;
  IdVector<StringId, StackId> callers_{StackId{}};
  StringId last_callers_{};
  std::string_view last_stack_bytes_;
  StackId last_stack_{};
  std::vector<LocationId> path_;
  size_t uncharged_ = 0;

  alignas(64) SideThread interning_;
};

}  // namespace gpusym::pprof
