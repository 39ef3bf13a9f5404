#include "symbolizer/formats/arrow/agent_files.h"

#include <endian.h>

#include "symbolizer/base/bytes.h"
#include "symbolizer/base/text.h"
#include "symbolizer/formats/arrow/agent_records.h"

namespace gpusym {
namespace {

// Takes a file's records in order. In v1, samples wait for the stacks that follow them.
class RecordSequence {
 public:
  explicit RecordSequence(const InputStream& stream) : profiles_(stream), reader_(profiles_, stacks_) {}

  // Returns the size of the stream that starts `bytes`.
  size_t Add(std::string_view bytes) {
    const arrow::IpcStream record(bytes, profiles_.budget());
    const arrow::RecordKind kind = arrow::KindOf(record);
    bytes = bytes.substr(0, record.size());
    if (kind == arrow::RecordKind::kStacksV1) stacks_.Add(bytes, profiles_.budget());
    ReadWaiting();
    if (kind == arrow::RecordKind::kSamplesV1) waiting_ = bytes;
    if (kind == arrow::RecordKind::kSamplesV2) reader_.Read(record);
    if (kind != arrow::RecordKind::kSamplesV1) ++whole_batches_;
    return bytes.size();
  }

  size_t whole_batches() const { return whole_batches_; }
  void DropWaiting() { waiting_.clear(); }

  std::vector<Profile> Finish(Warnings& warnings) {
    ReadWaiting();
    if (reader_.rows_without_stack() > 0) {
      warnings.Add(
          "{} rows name stacks that the file lacks; in schema v1 those are in the record after the samples",
          Grouped(reader_.rows_without_stack()));
    }
    return profiles_.TakeProfiles();
  }

 private:
  void ReadWaiting() {
    if (!waiting_.empty()) reader_.Read(arrow::IpcStream(waiting_, profiles_.budget()));
    waiting_.clear();
  }

  TimedProfiles profiles_;
  arrow::KnownStacks stacks_;
  arrow::SampleReader reader_;
  std::string waiting_;
  size_t whole_batches_ = 0;
};

bool IsPadata(std::string_view head) { return head.starts_with("\xa6\xe7\xcc\xca"); }

// Nothing at the end of the file, or if the record is cut short.
std::optional<std::string_view> PeekPadataRecord(InputStream& stream) {
  constexpr size_t kLengthBytes = sizeof(uint32_t);
  if (stream.Peek(kLengthBytes).size() < kLengthBytes) return std::nullopt;
  const size_t size = be32toh(LoadAt<uint32_t>(stream.Peek(kLengthBytes), 0, "a record"));
  const std::string_view rest = stream.Peek(kLengthBytes + size).substr(kLengthBytes);
  return rest.size() < size ? std::nullopt : std::optional(rest.substr(0, size));
}

std::vector<Profile> ReadPadata(InputStream& stream, Warnings& warnings) {
  constexpr size_t kHeaderBytes = 8;
  const std::string_view header = stream.Peek(kHeaderBytes);
  const unsigned version = be16toh(LoadAt<uint16_t>(header, 4, "the .padata header"));
  const size_t declared = be16toh(LoadAt<uint16_t>(header, 6, "the .padata header"));
  if (version != 0) BadInput("it is a .padata file of version {}; only version 0 is supported", version);
  stream.Skip(kHeaderBytes);

  RecordSequence records(stream);
  while (const std::optional<std::string_view> record = PeekPadataRecord(stream)) {
    try {
      records.Add(*record);
    } catch (const Error& error) {
      Fail(error.kind(), "the record at byte {}: {}", stream.offset(), error.what());
    }
    stream.Skip(sizeof(uint32_t) + record->size());
  }
  // The agent counts a batch once it is synced, so only what follows the counted ones may be unfinished.
  if (records.whole_batches() < declared) {
    BadInput("it is cut short: its header counts {} batches, but only {} are whole", declared,
             records.whole_batches());
  }
  if (!stream.Peek(1).empty()) {
    records.DropWaiting();
    warnings.Add("the unfinished batch at byte {} of a .padata file is left out", stream.offset());
  }
  return records.Finish(warnings);
}

std::vector<Profile> ReadArrowStreams(InputStream& stream, Warnings& warnings) {
  RecordSequence records(stream);
  for (std::string_view rest = stream.PeekAll(); !rest.empty();) rest.remove_prefix(records.Add(rest));
  return records.Finish(warnings);
}

}  // namespace

const ProfileFormat kPadataFormat = {"parca-agent .padata", IsPadata, ReadPadata};
const ProfileFormat kArrowFormat = {"parca-agent Arrow", arrow::StartsIpcStream, ReadArrowStreams};

}  // namespace gpusym
