#pragma once

#include <gtest/gtest.h>

#include <string_view>

#include "gpusym/v1/annotation.pb.h"
#include "symbolizer/nvidia/nvidia.h"

namespace gpusym::nvidia {

// With no `gpu`, the GPU is unknown.
inline v1::Annotation Described(std::string_view text, std::string_view gpu = "") {
  const Gpu* const model = GetVendor().FindGpu(gpu);
  EXPECT_EQ(model == nullptr, gpu.empty()) << gpu;
  v1::Annotation annotation;
  EXPECT_TRUE(GetVendor().DescribeInstruction(text, NameMatch::kForgiving, {.gpu = model}, annotation))
      << text;
  return annotation;
}

inline v1::Timing TimingOf(std::string_view text, std::string_view gpu = "") {
  return Described(text, gpu).timing();
}

}  // namespace gpusym::nvidia
