// The text form of `gpusym simulate`: for each kernel a summary, stall shares, pressure, loops and a row per
// hot instruction.
#pragma once

#include <string>

#include "gpusym/v1/simulation.pb.h"

namespace gpusym {

std::string SimulationText(const v1::SimulateResponse& response);

}  // namespace gpusym
