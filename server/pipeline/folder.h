// A folder under --data-dir, which other replicas may share.
#pragma once

#include <filesystem>
#include <vector>

namespace gpusym::server {

// Each throws kUnavailable if the file system fails.
void MakeFolder(const std::filesystem::path& folder);
// Sorted by name, without hidden files.
std::vector<std::filesystem::path> ListFolder(const std::filesystem::path& folder);
// Removes what a killed process left half written.
void RemoveTemporaries(const std::filesystem::path& folder, std::chrono::seconds least_age);
// A file that is gone already is no error.
void RemoveFile(const std::filesystem::path& file);

// Excludes other threads and processes. The system releases it when its holder dies.
class FolderLock {
 public:
  enum class IfHeld { kWait, kGiveUp };
  FolderLock(const std::filesystem::path& folder, IfHeld if_held);
  ~FolderLock();
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

  bool acquired() const { return acquired_; }

 private:
  int descriptor_;
  bool acquired_ = false;
};

}  // namespace gpusym::server
