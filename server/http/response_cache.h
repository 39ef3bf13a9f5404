#pragma once

#include <memory>
#include <mutex>
#include <string_view>

#include "server/http/wire_response.h"
#include "symbolizer/base/containers.h"

namespace gpusym::server {

// Keeps recently used responses within a bound, in two generations: when the young one is full it
// replaces the old one, so what was not used for a whole generation goes. Safe to share between threads.
class ResponseCache {
 public:
  explicit ResponseCache(size_t max_bytes) : generation_bytes_(max_bytes / 2) {}

  std::shared_ptr<const WireResponse> Find(std::string_view key);
  void Insert(std::string_view key, const std::shared_ptr<const WireResponse>& response);

 private:
  void InsertYoung(std::string_view key, const std::shared_ptr<const WireResponse>& response);

  const size_t generation_bytes_;
  std::mutex mutex_;
  StringMap<std::shared_ptr<const WireResponse>> young_;
  StringMap<std::shared_ptr<const WireResponse>> old_;
  size_t young_bytes_ = 0;
};

}  // namespace gpusym::server
