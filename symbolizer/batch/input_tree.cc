#include "symbolizer/batch/input_tree.h"

#include <algorithm>

#include "symbolizer/base/error.h"
#include "symbolizer/base/text.h"
#include "symbolizer/symbolize/content_hash.h"

namespace gpusym::batch {

namespace fs = std::filesystem;

Shard Shard::Parse(std::string_view text) {
  const std::vector<std::string_view> parts = Split(text, '/');
  const auto index = parts.size() == 2 ? ParseNumber<uint32_t>(parts[0]) : std::nullopt;
  const auto count = parts.size() == 2 ? ParseNumber<uint32_t>(parts[1]) : std::nullopt;
  if (!index || !count || *index >= *count) {
    Fail(ErrorKind::kBadUsage, "--shard must be I/N with I from 0 to N-1, not '{}'", Shortened(text, 40));
  }
  return {*index, *count};
}

bool Shard::Owns(std::string_view relative_path) const {
  return count == 1 || *ParseNumber<uint64_t>(ContentHash(relative_path).substr(0, 16), 16) % count == index;
}

InputTree ListInputs(const fs::path& input, const fs::path& output, Shard shard) {
  std::error_code error;
  if (!fs::is_directory(input, error)) {
    BadInput("{}: {}", input.string(), error ? error.message() : "not a folder; annotate takes single files");
  }
  const fs::path root = fs::canonical(input);
  const fs::path written = fs::weakly_canonical(fs::absolute(output) / "x").parent_path();
  if (std::ranges::mismatch(written, root).in1 == written.end()) {
    Fail(ErrorKind::kBadUsage, "-o {} holds the inputs, which could be overwritten; name another folder",
         output.string());
  }

  InputTree tree;
  for (std::vector<fs::path> folders = {""}; !folders.empty();) {
    const fs::path folder = std::move(folders.back());
    folders.pop_back();
    for (fs::directory_iterator entry(root / folder, error), end; !error && entry != end;
         entry.increment(error)) {
      const fs::path name = entry->path().filename();
      if (name.native().starts_with('.')) continue;
      std::error_code absent;
      if (entry->is_directory(absent)) {
        if (!entry->is_symlink(absent) && entry->path() != written) folders.push_back(folder / name);
      } else if (entry->is_regular_file(absent) || absent) {  // A broken link is reported when it is read.
        std::string path = (folder / name).string();
        if (shard.Owns(path)) tree.files.push_back(std::move(path));
      }
    }
    if (error && shard.Owns(folder.native())) {
      v1::FileProblem& problem = tree.unreadable_folders.emplace_back();
      problem.set_path(ValidUtf8((folder / "").native()));
      problem.set_reason("cannot list the folder: " + error.message());
    }
  }
  std::ranges::sort(tree.files);
  return tree;
}

}  // namespace gpusym::batch
