#include "symbolizer/formats/pprof_samples.h"

#include <cstring>

#include "symbolizer/formats/pprof_fields.h"

namespace gpusym::pprof {

void TooDeep(const Limits& limits) {
  Fail(ErrorKind::kTooLarge, "a stack is deeper than the limit of {} frames (--max-stack-depth)",
       limits.max_stack_depth);
}

void SampleReader::Add(std::string_view message) {
  constexpr size_t kBatchBytes = 1 << 20;
  constexpr size_t kBatchSamples = 16 << 10;
  // Location ids go to the front of the room and labels to its second half, since their fields may
  // interleave.
  if (const size_t needed = filling_.used + 2 * message.size(); filling_.bytes.size() <= needed) {
    filling_.bytes.resize(needed + std::min(needed, kBatchBytes) + 1);
  }
  char* const stack = filling_.bytes.data() + filling_.used;
  char* const side = stack + message.size();
  size_t stack_size = 0, side_size = 0, label_count = 0;
  std::string_view run;  // The latest labels that follow each other, as nearly all do.
  const size_t values_before = values_.size();
  for (pbf_reader field(message.begin(), message.size()); field.length() > 0;) {
    const char* const start = field.data().data();
    field.next();
    if (field.tag() == sample_field::kLabel) {
      if (run.end() != start) {
        side_size += run.copy(side + side_size, run.size());
        run = {start, 0};
      }
      run = {run.begin(), BytesOf(field).end()};
      ++label_count;
    } else if (field.tag() == sample_field::kLocationId) {
      stack_size += VarintsOf(field).copy(stack + stack_size, message.size());
    } else if (field.tag() == sample_field::kValue) {
      for (std::string_view values = VarintsOf(field); !values.empty();) {
        values_.push_back(static_cast<int64_t>(TakeVarint(values)));
      }
    } else {
      field.skip();
    }
  }
  if (side_size > 0) std::memmove(stack + stack_size, side, side_size);
  const size_t labels_size = side_size + run.copy(stack + stack_size + side_size, run.size());

  if (label_count > stream_.limits().max_labels) {
    Fail(ErrorKind::kTooLarge, "sample {} has {} labels; the limit is {} (--max-labels)", count_, label_count,
         stream_.limits().max_labels);
  }
  const size_t value_count = values_.size() - values_before;
  if (count_ == 0) values_per_sample_ = value_count;
  if (value_count != values_per_sample_) {
    BadInput("sample {} has {} values, and those before it have {}", count_, value_count, values_per_sample_);
  }
  ++count_;
  filling_.samples.push_back({stack_size, labels_size, label_count});
  filling_.used += stack_size + labels_size;
  if (filling_.used >= kBatchBytes || filling_.samples.size() == kBatchSamples) {
    SendBatch(false);
  }
}

SeenSamples SampleReader::Finish() {
  SendBatch(true);
  AwaitBatch();
  seen_.values = std::move(values_);
  seen_.values_per_sample = values_per_sample_;
  return std::move(seen_);
}

void SampleReader::SendBatch(bool is_last) {
  AwaitBatch();
  stream_.Charge(filling_.samples.size() * (sizeof(Sample) + values_per_sample_ * sizeof(int64_t)));
  std::swap(filling_, sent_);
  filling_.samples.clear();
  filling_.used = 0;
  const auto intern = [this] { uncharged_ = InternBatch(); };
  is_last ? intern() : interning_.Start(intern);
}

void SampleReader::AwaitBatch() {
  interning_.Wait();
  stream_.Charge(std::exchange(uncharged_, 0));
}

size_t SampleReader::InternBatch() {
  const size_t stacks_before = seen_.stacks.size();
  const size_t first = seen_.samples.size();
  last_stack_bytes_ = {};
  last_stack_ = {};
  labels_.clear();
  const char* bytes = sent_.bytes.data();
  for (const auto [stack, labels, label_count] : sent_.samples) {
    seen_.samples.push_back({InternStack({bytes, stack})});
    labels_.emplace_back(bytes + stack, labels);
    bytes += stack + labels;
  }
  size_t memory = (seen_.stacks.size() - stacks_before) * kBytesPerFrame;
  size_t known_sets = seen_.label_bytes.size();
  const std::vector<StringId> ids = seen_.label_bytes.InternAll(labels_);
  for (size_t i = 0; i < ids.size(); ++i) {
    seen_.samples[first + i].labels = static_cast<LabelSetId>(ids[i]);
    if (Index(ids[i]) < known_sets) continue;
    ++known_sets;
    memory += kBytesPerEntry + sent_.samples[i].label_count * sizeof(Label);
  }
  return memory;
}

// The many PCs of a kernel share their callers, so those are looked up by their encoded bytes.
StackId SampleReader::InternStack(std::string_view encoded) {
  if (encoded == last_stack_bytes_) return last_stack_;
  last_stack_bytes_ = encoded;
  if (encoded.empty()) return last_stack_ = {};
  const LocationId leaf = SeenLocation(TakeVarint(encoded));
  if (encoded != caller_bytes_[last_callers_]) last_callers_ = caller_bytes_.Intern(encoded);
  if (last_callers_ == callers_.next_id()) callers_.Add(InternCallers(encoded));
  return last_stack_ = seen_.stacks.Intern({callers_[last_callers_], leaf});
}

StackId SampleReader::InternCallers(std::string_view encoded) {
  path_.clear();
  while (!encoded.empty()) {
    if (path_.size() >= limits_.max_stack_depth) TooDeep(limits_);
    path_.push_back(SeenLocation(TakeVarint(encoded)));
  }
  StackId stack{};
  for (auto location = path_.rbegin(); location != path_.rend(); ++location) {
    stack = seen_.stacks.Intern({stack, *location});
  }
  return stack;
}

LocationId SampleReader::SeenLocation(uint64_t wire_id) {
  LocationId& seen = seen_.locations[wire_id];
  if (seen == LocationId{}) seen = seen_.location_wire_ids.Add(wire_id);
  return seen;
}

}  // namespace gpusym::pprof
