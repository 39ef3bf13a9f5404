#include "server/http/response_cache.h"

namespace gpusym::server {

std::shared_ptr<const WireResponse> ResponseCache::Find(std::string_view key) {
  const std::lock_guard lock(mutex_);
  if (const auto young = young_.find(key); young != young_.end()) return young->second;
  const auto old = old_.find(key);
  if (old == old_.end()) return nullptr;
  std::shared_ptr<const WireResponse> response = old->second;
  InsertYoung(key, response);
  return response;
}

void ResponseCache::Insert(std::string_view key, const std::shared_ptr<const WireResponse>& response) {
  const std::lock_guard lock(mutex_);
  InsertYoung(key, response);
}

void ResponseCache::InsertYoung(std::string_view key, const std::shared_ptr<const WireResponse>& response) {
  constexpr size_t kEntryOverhead = 256;
  const size_t bytes = key.size() + response->head.capacity() + response->body.capacity() + kEntryOverhead;
  if (bytes > generation_bytes_) return;
  if (young_bytes_ + bytes > generation_bytes_) {
    old_ = std::exchange(young_, {});
    young_bytes_ = 0;
  }
  if (young_.emplace(std::string(key), response).second) young_bytes_ += bytes;
}

}  // namespace gpusym::server
