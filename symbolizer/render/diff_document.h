#pragma once

#include <string>

#include "gpusym/v1/report.pb.h"
#include "symbolizer/render/document.h"

namespace gpusym {

// The heaviest kernels' changes in time, share and cycles per issue, and then by cause and line.
std::string DiffDocument(const v1::DiffResponse& diff, Document::Style style);

}  // namespace gpusym
