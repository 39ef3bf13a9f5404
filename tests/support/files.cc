#include "tests/support/files.h"

#include <cstdlib>

#include "symbolizer/base/error.h"
#include "symbolizer/base/file.h"

namespace gpusym::testing {

std::filesystem::path Shared(const std::filesystem::path& relative) {
  const char* const root = std::getenv("GPUSYM_SHARED");
  return std::filesystem::path(root != nullptr ? root : "../shared") / relative;
}

std::string ReadFile(const std::filesystem::path& path) { return std::string(FileBytes(path).view()); }

TempDir::TempDir() {
  std::string pattern = std::filesystem::temp_directory_path() / "gpusym-test-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
  path_ = pattern;
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path TempDir::Write(const std::filesystem::path& name, std::string_view bytes) const {
  std::filesystem::path file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  WriteFileAtomically(file, bytes, Durability::kCached);
  return file;
}

std::string ErrorOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace gpusym::testing
