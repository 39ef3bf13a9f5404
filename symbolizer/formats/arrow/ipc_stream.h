// Arrow's IPC streaming format. Unions and big-endian data are refused.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "symbolizer/formats/arrow/array.h"
#include "symbolizer/formats/series/timed_profiles.h"

namespace gpusym::arrow {

// One stream's schema and record batches. Uncompressed buffers point into `bytes`, which must outlive it.
class IpcStream {
 public:
  // Reads up to the end-of-stream mark, or to the end of `bytes`.
  IpcStream(std::string_view bytes, ExpansionBudget& budget);
  IpcStream(const IpcStream&) = delete;
  IpcStream& operator=(const IpcStream&) = delete;

  // Each is a struct whose children are the columns.
  const std::vector<Array>& batches() const { return batches_; }
  const Field& schema() const { return schema_; }
  // Empty if the schema has no such key.
  std::string_view Metadata(std::string_view key) const;
  size_t size() const { return size_; }  // The bytes that it took.

 private:
  class Parser;

  Field schema_;
  std::map<std::string_view, std::string_view> metadata_;
  std::vector<Array> batches_;
  std::deque<Dictionary> dictionaries_;
  std::vector<std::unique_ptr<char[]>> owned_;  // The schema's message, and decompressed buffers.
  size_t size_ = 0;
};

bool StartsIpcStream(std::string_view head);
// The stream's first message, which names every column, if `head` holds all of it.
std::optional<std::string_view> SchemaBytes(std::string_view head);

// A whole stream of one batch with one binary column, and one entry of schema metadata.
std::string WriteBinaryColumn(std::string_view name, std::span<const std::string_view> values,
                              std::string_view metadata_key, std::string_view metadata_value);

}  // namespace gpusym::arrow
