// The Arrow records that parca-agent writes. In schema v2 a record of samples holds its stacks; in v1 it
// holds their IDs, and a second record holds the stacks.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <string_view>

#include "symbolizer/formats/arrow/ipc_stream.h"

namespace gpusym::arrow {

enum class RecordKind { kSamplesV1, kStacksV1, kSamplesV2 };
// Throws if the stream is not an agent's.
RecordKind KindOf(const IpcStream& record);

// The v1 stacks seen so far, by ID. An agent sends each only when asked, or once in a file.
class KnownStacks {
 public:
  // The oldest records are forgotten beyond `max_bytes`, though never the latest.
  explicit KnownStacks(uint64_t max_bytes = UINT64_MAX) : max_bytes_(max_bytes) {}

  void Add(std::string_view record, ExpansionBudget& budget);
  std::optional<Items> Find(std::string_view id) const;

 private:
  struct Record {
    Record(std::string_view record, ExpansionBudget& budget) : bytes(record), stream(bytes, budget) {}
    std::string bytes;
    IpcStream stream;
    std::vector<std::string_view> ids;
    uint64_t size = 0;  // With what it expands to.
  };
  struct Entry {
    const Record* record;
    Items locations;
  };

  uint64_t max_bytes_;
  uint64_t bytes_ = 0;
  std::deque<Record> records_;
  StringMap<Entry> by_id_;
};

// Adds records of samples to profiles.
class SampleReader {
 public:
  SampleReader(TimedProfiles& profiles, const KnownStacks& stacks) : profiles_(profiles), stacks_(stacks) {}

  void Read(const IpcStream& record);
  // Rows whose v1 stack never came. They are kept, under one frame that says so.
  uint64_t rows_without_stack() const { return rows_without_stack_; }

 private:
  class Batch;
  class Target;

  TimedProfiles& profiles_;
  const KnownStacks& stacks_;
  uint64_t rows_without_stack_ = 0;
  std::map<const TimedProfiles::Builder*, StringMap<StackId>> stacks_by_id_;
};

// A server's answer to a v1 record of samples: the record that asks for all its stacks.
std::string AskForStacks(const IpcStream& samples, ExpansionBudget& budget);

}  // namespace gpusym::arrow
