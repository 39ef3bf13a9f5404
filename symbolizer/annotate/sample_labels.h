// What a sample's labels say about the GPU, worked out once per distinct label set.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "symbolizer/profile/profile.h"
#include "symbolizer/vendor/vendor.h"

namespace gpusym {

// Labels that gpusym adds to its pprof output. It replaces them when it reads that output again.
inline constexpr std::string_view kOwnLabelPrefix = "gpusym_";
inline constexpr std::string_view kGpuLabel = "gpusym_gpu";
inline constexpr std::string_view kInstructionTextLabel = "gpusym_instruction";

struct SampleLabels {
  const Vendor* vendor = nullptr;  // Null when there is neither an instruction nor a stall.
  StringId instruction{};
  StringId stall{};
  StringId text{};  // The instruction with its modifiers, from an earlier annotation.
  StringId gpu{};
  bool times_kernel = false;  // gpu_view=kernel_time
};

// Of several `gpu_keys`, the earliest that a sample has counts.
IdVector<LabelSetId, SampleLabels> ReadSampleLabels(const Profile& profile, Vendors vendors,
                                                    const std::vector<std::string>& gpu_keys = {});

// A key without what OTLP, Prometheus-style stores and Parca put before it.
std::string_view BareLabelKey(std::string_view key);

// "" for an absent label; a number in decimal.
std::string LabelText(const Profile& profile, LabelSetId labels, std::string_view key);

// Gives every label with this bare key the text, and adds one with exactly this key if there is none.
void SetLabel(Profile& profile, LabelSet& set, std::string_view key, StringId text);

}  // namespace gpusym
