// How a file format joins the list in engine/registry.cc.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "symbolizer/base/error.h"
#include "symbolizer/base/input.h"
#include "symbolizer/profile/profile.h"

namespace gpusym {

struct ProfileFormat {
  static constexpr size_t kHeadBytes = 64 << 10;

  std::string_view name;
  // `head` is the first kHeadBytes or more, decompressed.
  bool (*recognises)(std::string_view head);
  // One profile for each sample type and period in the file, laid out as parca-agent does: the GPU frame
  // is the leaf, its address the offset in the kernel, its last line the kernel, and the instruction and
  // stall are the vendor's labels. The caller puts the input's name before any error.
  std::vector<Profile> (*read)(InputStream& stream, Warnings& warnings);
  // In place of `read`, for a format whose files come in sets. `inputs` are all those given, this one
  // included.
  std::vector<Profile> (*read_among)(InputStream& stream, std::span<const Input> inputs, Warnings& warnings);
};

}  // namespace gpusym
