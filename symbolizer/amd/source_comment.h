#pragma once

#include <string_view>
#include <vector>

#include "symbolizer/vendor/kernel_code.h"

namespace gpusym::amd {

// The inline chain in one of rocprofv3's comments, outermost first. They are written innermost first, and
// name no function:  hip_runtime.h:258 -> hip_runtime.h:? -> copy.cpp:36
// So the outermost frame is named `kernel`, and the others after their file and line.
std::vector<SourceFrame> ParseSourceComment(std::string_view comment, std::string_view kernel);

}  // namespace gpusym::amd
