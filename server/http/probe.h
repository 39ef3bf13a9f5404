#pragma once

#include "server/runtime/config.h"

namespace gpusym::server {

// Asks the server that runs with this configuration for /readyz. Throws kUnavailable unless it is ready.
void ProbeReadiness(const ServerConfig& config);

}  // namespace gpusym::server
