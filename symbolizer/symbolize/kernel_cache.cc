#include "symbolizer/symbolize/kernel_cache.h"

#include "symbolizer/base/file.h"
#include "symbolizer/base/text.h"

namespace gpusym {

KernelCache::Entry KernelCache::Read(const KernelCandidate& kernel) const {
  const Binary& binary = *kernel.binary;
  Entry entry{.key = {kernel.binary, kernel.symbol}};
  Warnings warnings;
  try {
    std::optional<FileBytes> on_disk;
    if (!binary.file->path.empty()) on_disk.emplace(binary.file->path);
    entry.code = binary.vendor->LoadKernel(on_disk ? on_disk->view() : binary.file->bytes, binary.object,
                                           kernel.symbol, options_, warnings);
  } catch (const Error& error) {
    warnings.Add("{} is not used for {}: {}", Printable(binary.file->name),
                 Shortened(Demangle(kernel.symbol), 80), error.what());
  }
  entry.warnings = warnings.all();
  entry.bytes = sizeof(Entry) + kernel.symbol.size() + (entry.code ? entry.code->memory_bytes() : 0);
  return entry;
}

std::shared_ptr<const KernelCode> KernelCache::Load(const KernelCandidate& kernel, Warnings& warnings) {
  const auto use = [&](const Entry& entry) {
    for (const std::string& warning : entry.warnings) warnings.AddText(warning);
    return entry.code;
  };
  std::unique_lock lock(mutex_);
  if (const auto found = by_key_.find({kernel.binary, kernel.symbol}); found != by_key_.end()) {
    entries_.splice(entries_.begin(), entries_, found->second);
    return use(entries_.front());
  }
  lock.unlock();
  Entry entry = Read(kernel);
  auto code = use(entry);
  lock.lock();
  // A failure may pass, as when a volume is briefly away, so it is not kept.
  if (code == nullptr || by_key_.contains(entry.key)) return code;
  bytes_ += entry.bytes;
  entries_.push_front(std::move(entry));
  by_key_[entries_.front().key] = entries_.begin();
  while (bytes_ > max_bytes_) {
    bytes_ -= entries_.back().bytes;
    by_key_.erase(entries_.back().key);
    entries_.pop_back();
  }
  return code;
}

}  // namespace gpusym
