#include "symbolizer/batch/shard_summaries.h"

#include <algorithm>
#include <set>

#include "symbolizer/base/file.h"
#include "symbolizer/base/proto_json.h"
#include "symbolizer/base/text.h"
#include "symbolizer/batch/fleet_tally.h"
#include "symbolizer/batch/receipts.h"

namespace gpusym::batch {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSummaryPrefix = "summary-";

std::vector<fs::path> LatestSummariesIn(const fs::path& output) {
  std::vector<fs::path> files;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(output / kStateFolder, absent)) {
    if (entry.path().filename().native().starts_with(kSummaryPrefix)) files.push_back(entry.path());
  }
  if (files.empty()) BadInput("{} holds no summary; name the -o folder of a finished run", output.string());
  const auto sharding = [](const fs::path& file) { return file.native().substr(file.native().rfind('-')); };
  const std::string latest =
      sharding(std::ranges::max(files, {}, [](const fs::path& file) { return fs::last_write_time(file); }));
  std::erase_if(files, [&](const fs::path& file) { return sharding(file) != latest; });
  return files;
}

v1::FleetSummary ReadSummary(const fs::path& file) {
  const FileBytes bytes(file);
  v1::FleetSummary summary;
  try {
    FromJson(bytes.view(), summary);
  } catch (const Error& error) {
    BadInput("{} is not a JSON summary that this release reads: {}", file.string(), error.what());
  }
  if (summary.format_version() == 0 || summary.format_version() > kSummaryVersion) {
    BadInput("{} has format version {}, and this release reads 1", file.string(), summary.format_version());
  }
  return summary;
}

}  // namespace

void SaveShardSummary(const fs::path& output, const v1::FleetSummary& summary) {
  const std::string name =
      fmt::format("{}{}-of-{}.json", kSummaryPrefix, summary.shards(0), summary.shard_count());
  WriteFileAtomically(output / kStateFolder / name, ToJson(summary) + "\n", Durability::kCached);
}

v1::FleetSummary MergeSummaries(const std::vector<fs::path>& paths) {
  FleetTally tally;
  uint32_t count = 1;
  std::set<uint32_t> shards;
  for (const fs::path& path : paths) {
    for (const fs::path& file : fs::is_directory(path) ? LatestSummariesIn(path) : std::vector{path}) {
      const v1::FleetSummary part = ReadSummary(file);
      tally.Add(part);
      if (part.shard_count() <= 1) continue;
      if (count > 1 && count != part.shard_count()) {
        BadInput("{} is one of {} shards, and another summary one of {}", file.string(), part.shard_count(),
                 count);
      }
      count = part.shard_count();
      for (const uint32_t shard : part.shards()) {
        if (!shards.insert(shard).second)
          BadInput("{}: shard {}/{} is given twice", file.string(), shard, count);
      }
    }
  }
  constexpr size_t kMostNamed = 8;
  std::vector<std::string> missing;
  for (uint32_t shard = 0; count > 1 && shard < count && missing.size() < kMostNamed; ++shard) {
    if (!shards.contains(shard)) missing.push_back(fmt::format("{}/{}", shard, count));
  }
  if (!missing.empty()) {
    BadInput("only {} of {} shards have a summary; run --shard {}", shards.size(), count,
             Listed(missing, kMostNamed));
  }
  v1::FleetSummary merged = tally.Summary();
  merged.set_shard_count(1);
  merged.add_shards(0);
  return merged;
}

}  // namespace gpusym::batch
