#pragma once

#include <string>

#include "gpusym/v1/annotation.pb.h"

namespace gpusym {

// "4 cycles" or "33-623 cycles".
std::string LatencyText(const v1::Latency& latency);

// LDG  (Load/Store Instructions)
//   Loads from global memory ...
//   Unit      lsu
//   Latency   33-623 cycles, typically 262
std::string AnnotationText(const v1::Annotation& annotation);

}  // namespace gpusym
