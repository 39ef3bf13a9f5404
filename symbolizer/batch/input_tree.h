// Which files of a folder a run, or one shard of it, works on.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "gpusym/v1/batch.pb.h"

namespace gpusym::batch {

struct Shard {
  uint32_t index = 0;
  uint32_t count = 1;

  // "I/N", with I from 0.
  static Shard Parse(std::string_view text);
  // By a hash of the path alone, so shards need no coordination and a new file moves no other.
  bool Owns(std::string_view relative_path) const;
};

struct InputTree {
  std::vector<std::string> files;  // Relative and sorted.
  std::vector<v1::FileProblem> unreadable_folders;
};

// Leaves out hidden names, links to folders, whatever is not a regular file, and `output`. Throws if
// writing to `output` could touch an input.
InputTree ListInputs(const std::filesystem::path& input, const std::filesystem::path& output, Shard shard);

}  // namespace gpusym::batch
