// The option files of GPGPU-Sim and Accel-Sim: a stream of "-name value" in which line breaks mean
// nothing, "#" starts a comment, quotes join words, "-config FILE" includes, and the last setting wins.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpusym::nvidia {

struct SimOption {
  // The first `count` comma-separated numbers of the value. Throws, quoting `form`, if it has fewer.
  std::vector<uint32_t> Numbers(size_t count, std::string_view form) const;

  std::string name;  // With its dash.
  std::string value;
  std::filesystem::path file;
  size_t line = 0;
};

// The options of one file in order, includes not yet followed.
std::vector<SimOption> ParseSimOptions(std::string_view text, const std::filesystem::path& file);

class SimOptions {
 public:
  // A file, or a folder of *.config files.
  void Read(const std::filesystem::path& path);
  void Set(SimOption option);

  const SimOption* Find(std::string_view name) const;
  std::optional<uint32_t> Number(std::string_view name) const;

 private:
  std::map<std::string, SimOption, std::less<>> options_;
  int files_read_ = 0;
};

}  // namespace gpusym::nvidia
