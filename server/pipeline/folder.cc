#include "server/pipeline/folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "symbolizer/base/error.h"

namespace gpusym::server {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void FolderFailed(std::string_view verb, const fs::path& path, std::string_view cause) {
  Fail(ErrorKind::kUnavailable, "cannot {} {} (--data-dir): {}", verb, path.string(), cause);
}

std::vector<fs::path> AllEntries(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    paths.push_back(entry->path());
  }
  if (error) FolderFailed("list", folder, error.message());
  return paths;
}

bool IsHidden(const fs::path& path) { return path.filename().native().starts_with('.'); }

}  // namespace

void MakeFolder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) FolderFailed("create", folder, error.message());
}

std::vector<fs::path> ListFolder(const fs::path& folder) {
  std::vector<fs::path> paths = AllEntries(folder);
  std::erase_if(paths, IsHidden);
  std::ranges::sort(paths, {}, &fs::path::native);
  return paths;
}

void RemoveTemporaries(const fs::path& folder, std::chrono::seconds least_age) {
  for (const fs::path& path : AllEntries(folder)) {
    if (!IsHidden(path) || path.extension() != ".tmp") continue;
    std::error_code gone;
    const fs::file_time_type written = fs::last_write_time(path, gone);
    if (!gone && fs::file_time_type::clock::now() - written >= least_age) RemoveFile(path);
  }
}

void RemoveFile(const fs::path& file) {
  std::error_code error;
  fs::remove(file, error);
  if (error) FolderFailed("remove", file, error.message());
}

FolderLock::FolderLock(const fs::path& folder, IfHeld if_held)
    : descriptor_(::open((folder / ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) FolderFailed("write to", folder, std::strerror(errno));
  const int operation = if_held == IfHeld::kWait ? LOCK_EX : LOCK_EX | LOCK_NB;
  acquired_ = TEMP_FAILURE_RETRY(::flock(descriptor_, operation)) == 0;
  if (acquired_ || errno == EWOULDBLOCK) return;
  const int cause = errno;
  ::close(descriptor_);
  FolderFailed("lock", folder, std::strerror(cause));
}

FolderLock::~FolderLock() { ::close(descriptor_); }

}  // namespace gpusym::server
