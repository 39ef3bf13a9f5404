#include "symbolizer/batch/receipts.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <set>

#include "symbolizer/base/embedded.h"
#include "symbolizer/base/file.h"
#include "symbolizer/base/text.h"
#include "symbolizer/engine/models.h"
#include "symbolizer/symbolize/content_hash.h"

namespace gpusym::batch {

namespace fs = std::filesystem;

fs::path ReceiptPath(const fs::path& output, std::string_view output_name) {
  const std::string hash = ContentHash(output_name);
  return output / kStateFolder / "done" / hash.substr(0, 1) / hash;
}

std::optional<Receipt> ReadReceipt(const fs::path& path) {
  if (FileStamp(path).empty()) return std::nullopt;
  const FileBytes file(path);
  const std::string_view header = file.view().substr(0, file.view().find('\n'));
  const std::vector<std::string_view> fields = SplitWords(header);
  if (fields.size() != 6 || header.size() == file.view().size()) return std::nullopt;
  const std::string_view summary = file.view().substr(header.size() + 1);
  Receipt receipt{std::string(fields[0]), std::string(fields[1]), std::string(fields[2]),
                  std::string(fields[3]), std::string(fields[4])};
  if (fields[5] != ContentHash(summary) || !receipt.summary.ParseFromArray(summary.begin(), summary.size())) {
    return std::nullopt;
  }
  return receipt;
}

std::string ReceiptBytes(const Receipt& receipt) {
  const std::string summary = receipt.summary.SerializeAsString();
  return fmt::format("{} {} {} {} {} {}\n{}", receipt.settings, receipt.input, receipt.content,
                     receipt.neighbours, receipt.output_size, ContentHash(summary), summary);
}

std::string SettingsHash(const Engine& engine, const v1::Options& options) {
  const EngineConfig& config = engine.config();
  std::string settings = fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n", Version(), config.gpu,
                                     fmt::join(config.gpu_labels, "\t"), config.binary_store.load.operands,
                                     engine.binaries().Fingerprint(), options.SerializeAsString());
  const auto add_file = [&](const fs::path& file) { settings += ContentHash(FileBytes(file).view()); };
  for (const EmbeddedFile& table : TableFiles()) settings += ContentHash(table.bytes);
  for (const std::string& flag : config.sim_configs) {
    const auto [model, file] = ModelAndFile(flag);
    settings += model;
    add_file(file);
  }
  for (const fs::path& table : config.sched_tables) add_file(table);
  if (!config.sched_classes.empty()) add_file(config.sched_classes);
  for (const fs::path& folder : config.source_dirs) settings += fs::absolute(folder).native() + '\n';
  return ContentHash(settings);
}

std::string FileStamp(const fs::path& file) {
  struct stat status{};
  if (::stat(file.c_str(), &status) != 0) return "";
  return fmt::format("{},{}.{},{}.{}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                     status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

std::string FolderStamp(const fs::path& folder) {
  std::set<std::string> stamps;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    std::error_code absent;
    if (entry.is_regular_file(absent))
      stamps.insert(entry.path().filename().native() + FileStamp(entry.path()));
  }
  return ContentHash(fmt::format("{}", fmt::join(stamps, "/")));
}

}  // namespace gpusym::batch
