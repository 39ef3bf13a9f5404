// Tests run in the repository's root.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>

namespace gpusym::testing {

// A path in the real data that is kept outside the repository: $GPUSYM_SHARED, else ../shared.
std::filesystem::path Shared(const std::filesystem::path& relative);

std::string ReadFile(const std::filesystem::path& path);

// A fresh folder that is removed with this object.
class TempDir {
 public:
  TempDir();
  ~TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path Write(const std::filesystem::path& name, std::string_view bytes) const;

 private:
  std::filesystem::path path_;
};

// The message of the gpusym::Error that `action` throws, or "no error".
std::string ErrorOf(const std::function<void()>& action);

}  // namespace gpusym::testing

#define SKIP_WITHOUT_SHARED_DATA()                                 \
  if (!std::filesystem::exists(::gpusym::testing::Shared("data"))) \
  GTEST_SKIP() << "needs " << ::gpusym::testing::Shared("data")
