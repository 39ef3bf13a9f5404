#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace gpusym::server {

// Looks for a build ID on these servers, for BinaryStore::Options::fetch. `cache` may be empty for the
// library's own folder. It sets the library's environment variables, so call it before threads start.
std::function<std::filesystem::path(std::string_view)> DebuginfodFetcher(const std::vector<std::string>& urls,
                                                                         const std::filesystem::path& cache,
                                                                         uint64_t max_bytes);

}  // namespace gpusym::server
