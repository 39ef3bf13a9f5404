#pragma once

#include <string>
#include <string_view>

#include "symbolizer/annotate/gpu_profile.h"

namespace gpusym {

struct SourceLine {
  StringId file{};
  uint32_t line = 0;

  bool known() const { return line != 0; }
  auto operator<=>(const SourceLine&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const SourceLine& self) {
    return H::combine(std::move(state), self.file, self.line);
  }
};

bool IsToolkitHeader(std::string_view path);
SourceLine InnermostLine(const GpuProfile& profile, SiteId site);
// The innermost line outside a toolkit's headers: the call of atomicAdd, and not its body.
SourceLine OwnLine(const GpuProfile& profile, SiteId site);
// "join.cu:84", printable.
std::string FileAndLine(std::string_view file, uint32_t line);

}  // namespace gpusym
