#include "symbolizer/analyse/source_line.h"

#include <algorithm>
#include <array>

#include "symbolizer/base/text.h"

namespace gpusym {
namespace {

SourceLine LineOf(const Profile& profile, const Line& frame) {
  if (frame.line <= 0 || frame.line > UINT32_MAX) return {};
  return {profile.functions[frame.function].file, static_cast<uint32_t>(frame.line)};
}

}  // namespace

bool IsToolkitHeader(std::string_view path) {
  constexpr auto kMarks = std::to_array<std::string_view>(
      {"/usr/include/", "/usr/lib/", "/bin/../", "-linux/include/", "/cuda/include/", "GPU Computing Toolkit",
       "/usr/local/cuda", "/opt/rocm", "/include/hip/", "/site-packages/nvidia/", "/triton/language/",
       "/cutlass/arch/", "/cute/arch/", "/.julia/packages/"});
  return std::ranges::any_of(kMarks, [&](std::string_view mark) { return path.find(mark) != path.npos; });
}

SourceLine InnermostLine(const GpuProfile& profile, SiteId site) {
  for (const Line& frame : profile.profile.locations[profile.sites[site].location].lines) {
    if (const SourceLine line = LineOf(profile.profile, frame); line.known()) return line;
  }
  return {};
}

SourceLine OwnLine(const GpuProfile& profile, SiteId site) {
  const auto& frames = profile.profile.locations[profile.sites[site].location].lines;
  if (frames.size() > 1) {
    for (const Line& frame : frames) {
      const SourceLine line = LineOf(profile.profile, frame);
      if (line.known() && !IsToolkitHeader(profile.Text(line.file))) return line;
    }
  }
  return InnermostLine(profile, site);
}

std::string FileAndLine(std::string_view file, uint32_t line) {
  if (file.empty()) return fmt::format("line {}", line);
  return fmt::format("{}:{}", Shortened(BaseName(file), 80), line);
}

}  // namespace gpusym
