#pragma once

#include <string>
#include <string_view>

#include "server/runtime/failure.h"
#include "server/runtime/memory_budget.h"

namespace gpusym::server {

// Replaces compressed bytes by what they hold, within the limit and the memory budget. Leaves any other
// bytes alone, and returns false. `what` names them in a refusal: "the body".
bool Inflate(std::string& bytes, ByteLimit limit, std::string_view what, Reservation& memory);

}  // namespace gpusym::server
