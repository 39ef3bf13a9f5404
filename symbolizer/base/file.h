#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace gpusym {

// A file's bytes: mapped if it is a regular file, else read to its end. "-" is standard input.
class FileBytes {
 public:
  // `pipe_limit` bounds what is read from a pipe or device; the refusal names --max-input-bytes.
  explicit FileBytes(const std::filesystem::path& path, uint64_t pipe_limit = 256ULL << 20);
  ~FileBytes();
  FileBytes(const FileBytes&) = delete;
  FileBytes& operator=(const FileBytes&) = delete;

  std::string_view view() const { return mapped_.empty() ? read_ : mapped_; }

 private:
  std::string_view mapped_;
  std::string read_;
};

enum class Durability { kSynced, kCached };

// Writes under a temporary name (".<name>.<number>.tmp") and renames, so the file is whole or absent.
// A device or a pipe is written in place. Failure throws kUnavailable and leaves nothing behind.
void WriteFileAtomically(const std::filesystem::path& path, std::string_view bytes,
                         Durability durability = Durability::kSynced);

}  // namespace gpusym
